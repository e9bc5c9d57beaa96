"""Messages between actors: completing one, and going from a send to its arm and back."""

from collections.abc import Iterator

from lsprotocol import types

from runa_core.rune.source import Span
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.actors.forms import Form, by_meaning, form_of, may_match
from runa_core.workspace.actors.neighbours import Arm, Interface, interface_of
from runa_core.workspace.knowledge import MESSAGE_POSITIONS, Knowledge, Send
from runa_lsp.view import View

_Kind = types.CompletionItemKind


def message_items(view: View, offset: int) -> list[types.CompletionItem]:
    """Whole messages where one is due; inside an object, its keys or the literals of one key."""
    for call in reversed(n.nodes_at(view.tree, offset)):
        if isinstance(call, n.MethodCall) and (receiver := view.knowledge.receiver(call)):
            position = MESSAGE_POSITIONS[call.name.text]
            before, given = call.args[position - 1], call.args[position : position + 1]
            if "," not in view.source.text[before.end : offset]:
                break
            forms = [arm.form for arm in receiver.arms if arm.form.kind != "any"]
            if not given or isinstance(given[0], n.ErrorExpr) or offset <= given[0].start:
                return _items(map(str, forms), _Kind.Value)
            return _parts(view, offset, given[0], forms) if offset <= given[0].end else []
    return []


def arms_for_send(view: View, offset: int) -> list[types.Location]:
    """If the receiver is unknown: the arms, of any actor, that name this very message."""
    knowledge = view.knowledge
    sends = [
        send
        for send in knowledge.sends()
        if send.body.source is view.source and send.call.name.start <= offset <= send.call.end
    ]
    if not sends:
        return []
    send = max(sends, key=lambda inner: inner.call.name.start)
    if receiver := knowledge.receiver(send.call):
        arms = _taking(receiver, send.form)
    else:
        paths = view.checker.source_paths(view.analysis.root.file.name)
        everyone = (arm for path in paths for arm in knowledge.neighbours.interface(path).arms)
        arms = [arm for arm in everyone if _names(arm, send.form)]
    return [view.documents.location(arm.source, arm.span) for arm in dict.fromkeys(arms)]


def sends_for_arm(view: View, offset: int) -> list[types.Location]:
    arms = interface_of(view.analysis).arms
    here = [a for a in arms if a.source is view.source and a.span.start <= offset <= a.span.end]
    places = {
        (send.body.source, send.message.span): None
        for arm in here[:1]
        for knowledge in _programs(view)
        for send in knowledge.sends()
        if _reaches(knowledge, send, arm)
    }
    return [view.documents.location(*place) for place in places]


def _programs(view: View) -> Iterator[Knowledge]:
    checker = view.checker
    names = [view.source.name, *checker.graph.project_files(view.source.name)]
    for root in dict.fromkeys(root for name in names for root in checker.roots(name)):
        yield checker.knowledge(root)


def _reaches(knowledge: Knowledge, send: Send, arm: Arm) -> bool:
    receiver = knowledge.receiver(send.call)
    if receiver is None:
        return _names(arm, send.form)
    return send.form.kind != "any" and arm in _taking(receiver, send.form)


def _taking(receiver: Interface, message: Form) -> list[Arm]:
    """The arms that may take a message. One that takes anything counts if no other does."""
    arms = [arm for arm in receiver.arms if may_match(arm.form, message)]
    return [arm for arm in arms if arm.form.kind != "any"] or arms[:1]


def _names(arm: Arm, message: Form) -> bool:
    return may_match(arm.form, message) and not set(arm.form.words()).isdisjoint(message.words())


def _parts(
    view: View, offset: int, message: n.Expr, forms: list[Form]
) -> list[types.CompletionItem]:
    if isinstance(message, n.Path) and len(message.segments) == 1:
        return _items(map(str, forms), _Kind.Value)
    if isinstance(message, n.Lit):
        return _strings(view, message, forms)
    if not isinstance(message, n.ObjectExpr) or message.path:
        return []
    entry = next((e for e in message.entries if e.start <= offset <= e.end), None)
    given = dict(form_of(message, by_meaning(view.analysis)).parts)
    given.pop(entry.key.text if entry else "", None)
    candidates = [
        dict(form.parts)
        for form in forms
        if form.kind in ("object", "fields")
        and all(may_match(part, given[key]) for key, part in form.parts if key in given)
    ]
    if entry is None or offset <= entry.key.end:
        return _items((key for keys in candidates for key in keys if key not in given), _Kind.Field)
    values = [keys[entry.key.text] for keys in candidates if entry.key.text in keys]
    if isinstance(entry.value, n.Lit):
        return _strings(view, entry.value, values)
    return _items((str(value) for value in values if value.kind != "any"), _Kind.Value)


def _strings(view: View, literal: n.Lit, forms: list[Form]) -> list[types.CompletionItem]:
    inside = view.range(Span(literal.start + 1, literal.end - 1))
    texts = (form.label[1:-1] for form in forms if form.literal_kind == literal.kind == "string")
    items = _items(texts, _Kind.Value)
    for item in items:
        item.text_edit = types.TextEdit(inside, item.label)
    return items


def _items(labels: Iterator[str], kind: types.CompletionItemKind) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(label, kind=kind, sort_text=f" {rank:04}")
        for rank, label in enumerate(dict.fromkeys(labels))
    ]
