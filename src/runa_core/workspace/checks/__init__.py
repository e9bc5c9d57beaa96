"""All the diagnostics of one program: the resolver's, and those that need types or the project."""

from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.resolver import arrange
from runa_core.rune.diagnostics import Code, Diagnostic, Severity
from runa_core.workspace.actors.entries import handler_of
from runa_core.workspace.checks.hooks import check_hooks
from runa_core.workspace.checks.lib_hints import with_lib_hints
from runa_core.workspace.checks.members import check_members
from runa_core.workspace.checks.sending import check_messages, check_portable
from runa_core.workspace.knowledge import Knowledge

_CHECKS = (check_hooks, check_members, check_portable, check_messages)


def findings(knowledge: Knowledge) -> list[Diagnostic]:
    analysis = knowledge.analysis
    report = Reporter([])
    for found in with_lib_hints(knowledge):
        is_fatal = found.code == Code.NOT_RUNNABLE and handler_of(analysis)  # only Runa runs actors
        report.diagnostics.append(found._replace(severity=Severity.ERROR) if is_fatal else found)
    for check in _CHECKS:
        check(knowledge, report)
    return arrange(report.diagnostics, analysis)
