"""Building the diagnostics of name resolution and of the checks that follow it."""

from collections.abc import Callable, Iterable

from runa_core.rune.analysis.suggest import closest
from runa_core.rune.diagnostics import Code, Diagnostic, Edit, Fix, Related, Severity
from runa_core.rune.source import SourceFile, Span
from runa_core.rune.syntax import nodes as n

MAX_SUGGESTIONS = 100
"""Each suggestion looks at every name in scope, so only this many errors get one."""


class Reporter:
    """Adds errors and warnings to a list, with a suggestion for each misspelt name."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self.diagnostics = diagnostics
        self._suggestions_left = MAX_SUGGESTIONS
        self._mentioned: set[tuple[SourceFile, str]] = set()

    def is_first(self, source: SourceFile, subject: str) -> bool:
        """For what is reported once a file: whether this is the first time that it is asked."""
        is_new = (source, subject) not in self._mentioned
        self._mentioned.add((source, subject))
        return is_new

    def error(
        self,
        code: Code,
        message: str,
        source: SourceFile,
        at: n.Node | Span,
        *fixes: Fix,
        related: Related | None = None,
    ) -> None:
        span, notes = Span(at.start, at.end), (related,) if related else ()
        self.diagnostics.append(
            Diagnostic(Severity.ERROR, code, message, source, span, notes, fixes)
        )

    def warn(
        self, code: Code, message: str, source: SourceFile, at: n.Node | Span, *fixes: Fix
    ) -> None:
        span = Span(at.start, at.end)
        self.diagnostics.append(
            Diagnostic(Severity.WARNING, code, message, source, span, (), fixes)
        )

    @property
    def may_suggest(self) -> bool:
        return self._suggestions_left > 0

    def count_suggestion(self) -> None:
        self._suggestions_left -= 1

    def misspelt(
        self,
        code: Code,
        message: str,
        source: SourceFile,
        name: n.Name,
        candidates: Iterable[str],
        *fixes: Fix,
        severity: Severity = Severity.ERROR,
        choose: Callable[[str, Iterable[str]], str | None] = closest,
    ) -> str | None:
        """Report an unknown name. Gives the candidate that it suggested, if any."""
        meant = choose(name.text, candidates) if self.may_suggest else None
        self.count_suggestion()
        if meant is not None:
            message += f"; did you mean `{meant}`?"
            # A label's quote, or the quotes of a key, lie inside the name's span.
            start = source.text.find(name.text, name.start, name.end)
            if start >= 0:
                edit = Edit(Span(start, start + len(name.text)), meant)
                fixes = (*fixes, Fix(f"Change to `{meant}`", (edit,)))
        self.diagnostics.append(Diagnostic(severity, code, message, source, name.span, (), fixes))
        return meant


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
