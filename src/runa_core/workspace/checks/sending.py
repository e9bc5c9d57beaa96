"""Warnings about what leaves a handler: a value that is not portable, and a message for no arm."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from runa_core.rune.analysis import Body, FunctionDef
from runa_core.rune.analysis.reporter import Reporter
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.analysis.types import owner_of
from runa_core.rune.diagnostics import Code, Diagnostic, Related, Severity
from runa_core.rune.syntax import nodes as n
from runa_core.rune.vm.values import Function, Future
from runa_core.workspace.actors.entries import context_type
from runa_core.workspace.actors.forms import Form, may_match
from runa_core.workspace.actors.neighbours import Arm
from runa_core.workspace.knowledge import Knowledge

_STORING_METHODS = ("push", "push_back", "push_front", "insert")
_MAX_SHOWN_CHARACTERS = 120
_MAX_COMPARED_WORDS = 4


def check_portable(knowledge: Knowledge, report: Reporter) -> None:
    analysis = knowledge.analysis
    kinds = {
        owner_of(Function, analysis): "a function or a closure",
        owner_of(Future, analysis): "a future",
        context_type(analysis): "`ctx`",
    }
    for value, body, where in _kept_values(knowledge):
        pending = [value]
        while pending:
            node = pending.pop()
            pending += _parts(node, knowledge)
            if kind := kinds.get(owner_of(knowledge.inference.of(node), analysis)):
                advice = "add `.await`" if kind == "a future" else "only data is portable"
                message = f"{where} cannot hold {kind}; {advice}"
                report.warn(Code.NOT_PORTABLE, message, body.source, node)


def check_messages(knowledge: Knowledge, report: Reporter) -> None:
    if any(call.name.text == "switch" and len(call.args) > 1 for call, _ in knowledge.calls()):
        return  # a test gives some actor other code
    indexes: dict[int, dict[str, Arm]] = {}
    for send in knowledge.sends():
        receiver = knowledge.receiver(send.call) if send.form.kind != "any" else None
        if receiver is None or not receiver.is_complete or not report.may_suggest:
            continue
        if id(receiver.arms) not in indexes:  # so that a send seldom has to try every arm
            indexes[id(receiver.arms)] = {_name_of(arm.form): arm for arm in receiver.arms}
        likely = filter(None, [indexes[id(receiver.arms)].get(_name_of(send.form))])
        if not any(may_match(arm.form, send.form) for arm in chain(likely, receiver.arms)):
            report.count_suggestion()
            if receiver.may_be_fake and not _has_typo(receiver.arms, send.form):
                continue
            nearest = _nearest(receiver.arms, send.form)
            shown = str(nearest.form)[:_MAX_SHOWN_CHARACTERS]
            message = f"no arm of the receiver takes this message; did you mean `{shown}`?"
            related = Related(nearest.source, nearest.span, "the nearest arm")
            report.diagnostics.append(
                Diagnostic(
                    Severity.WARNING,
                    Code.UNHANDLED_MESSAGE,
                    message,
                    send.body.source,
                    send.message.span,
                    (related,),
                )
            )


def _name_of(form: Form) -> str:
    return next(form.words(), "")


def _has_typo(arms: Sequence[Arm], message: Form) -> bool:
    """Whether the word that names the operation is close to an arm's, or is one."""
    known = sorted({_bare(word) for arm in arms for word in arm.form.words()})
    name = _bare(_name_of(message))
    return name in known or closest(name, known) is not None


def _bare(word: str) -> str:
    """Without the quotes or the enum's name, which make all words look alike."""
    return word.strip('"').rpartition("::")[2]


def _nearest(arms: Sequence[Arm], message: Form) -> Arm:
    """Its words count for more than its keys, as they name the operation."""
    known = {word for arm in arms for word in arm.form.words()}
    words = islice(message.words(), _MAX_COMPARED_WORDS)
    meant = {word if word in known else closest(word, sorted(known)) for word in words}
    keys = {key for key, _ in message.parts}

    def likeness(arm: Arm) -> tuple[int, int]:
        return len(meant.intersection(arm.form.words())), len(
            keys.intersection(dict(arm.form.parts))
        )

    return max(arms, key=likeness)


def _kept_values(knowledge: Knowledge) -> Iterator[tuple[n.Expr, Body, str]]:
    def is_in_state(place: n.Expr) -> bool:
        while not knowledge.is_state(place) and isinstance(place, n.Field | n.Index | n.TupleField):
            place = place.target
        return knowledge.is_state(place)

    if not knowledge.image_parameters:
        return
    for send in knowledge.sends():
        yield send.message, send.body, "a message"
    for call, body in knowledge.calls():
        if call.name.text in ("spawn", "spawn_with") and len(call.args) > 1:
            yield call.args[1], body, "the state"
    for assign, body in knowledge.analysis.nodes[n.Assign]:
        if not isinstance(assign.target, n.Path) and is_in_state(assign.target):
            yield assign.value, body, "the state"
    for call, body in knowledge.analysis.nodes[n.MethodCall]:
        if call.name.text in _STORING_METHODS and call.args and is_in_state(call.receiver):
            yield call.args[-1], body, "the state"


def _parts(node: n.Expr, knowledge: Knowledge) -> list[n.Expr]:
    """The expressions that a literal is made of."""
    match node:
        case n.VecExpr(items=items) | n.TupleExpr(items=items):
            return items
        case n.ObjectExpr(entries=entries):
            return [entry.value for entry in entries]
        case n.Call(callee=callee, args=arguments):
            target = knowledge.analysis.targets.get(callee)
            is_made = not isinstance(target, FunctionDef) and getattr(target, "shape", None)
            return arguments if is_made else []
    return []
