"""Step-in targets: the calls that a line makes, and the receivers of the messages that it sends."""

from collections.abc import Iterator

from runa_core.debug.breakpoints.sites import line_of
from runa_core.debug.control.stepping import Step
from runa_core.debug.history.views import View
from runa_core.debug.model import Choice
from runa_core.errors import ErrorCode, ImageError
from runa_core.image import Message, Timer
from runa_core.rune.analysis.model import FunctionDef, Variable
from runa_core.rune.source import SourceFile
from runa_core.rune.stack import deep_recursion
from runa_core.rune.syntax import nodes as n

SENT = "sent"
"""The target at a stop on a send: the message that has just been made."""

_SENDS = frozenset({"send", "reply", "ask", "send_after"})
_MAX_LABEL = 60


@deep_recursion
def on_line(view: View, can_follow: bool) -> list[Choice]:
    """The calls in the instructions that remain on the innermost frame's line."""
    if not view.frames:
        return []
    location = view.frames[0].location
    file, analysis = location.function.source, view.program.unit.analysis
    choices = []
    if can_follow and type(view.moment.effect) is int:
        choices.append(Choice("the receiver of this message", "receiver", SENT))
    here = location.site or location
    line = line_of(here)
    end = max([here.end, *(s.end for s in location.function.sites if line_of(s) == line)])
    methods = {name for defined in analysis.methods.values() for name in defined}
    for call, awaited_end in _calls(location.function.node, here.start, end):
        if isinstance(call, n.MethodCall):
            name = call.name
            runs_rune = name.text in methods or any(isinstance(a, n.Closure) for a in call.args)
            is_send = name.text in _SENDS and name.text not in methods
        else:
            target = analysis.targets.get(call.callee)
            runs_rune, is_send = isinstance(target, FunctionDef | Variable | None), False
        start = call.name.start if isinstance(call, n.MethodCall) else call.start
        label, span = _label(file, start, call.end), view.program.span(file, start, call.end)
        if runs_rune:
            choices.append(Choice(label, "call", f"call:{call.end}:{awaited_end}", location=span))
        elif is_send and can_follow and not (choices and call.end == location.end):
            identity = f"send:{call.end}:{call.end}"
            choices.append(Choice(f"the receiver of {label}", "receiver", identity, location=span))
    return choices


def _calls(node: n.Node, start: int, end: int) -> Iterator[tuple[n.Call | n.MethodCall, int]]:
    """In the order in which they are made, each with the end of its `.await` if it has one."""
    for child in n.children(node):
        overlaps = child.start < end and child.end > start
        if overlaps and not isinstance(child, n.Closure | n.AsyncBlock | n.Item):
            yield from _calls(child, start, end)
            if isinstance(child, n.Call | n.MethodCall) and start <= child.start < child.end <= end:
                yield child, node.end if isinstance(node, n.Await) else child.end


def _label(file: SourceFile, start: int, end: int) -> str:
    text = " ".join(file.text[start : min(end, start + 10 * _MAX_LABEL)].split())
    return text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 1] + "…"


def aim(view: View, target: str) -> Step:
    """A step over the line, which ends early inside the target or follows its message."""
    if target not in [choice.id for choice in on_line(view, can_follow=True)]:
        raise ImageError(
            ErrorCode.INVALID_ARGUMENT, "that is not a target of the line that comes next"
        )
    step = Step(view.context.invocation, "over")
    if target != SENT:
        kind, *ends = target.split(":")
        if kind == "send":
            step.send_end = int(ends[0])
        else:
            step.enter_call({int(end) for end in ends}, view.program.unit.functions)
    return step


def message_sent(view: View) -> Message | None:
    """The message that has just been made, at a stop on a send."""
    effects = (e.message if isinstance(e, Timer) else e for e in view.context.outbox)
    return next((e for e in effects if isinstance(e, Message) and e.id == view.moment.effect), None)
