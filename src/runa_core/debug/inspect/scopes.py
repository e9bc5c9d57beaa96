"""Scopes and values as trees, of which only the page that is asked for is ever built."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from runa_core.debug.expressions.display import key_text, show
from runa_core.debug.expressions.paths import StatePath, member_expression
from runa_core.debug.history.views import View
from runa_core.image import Actor, Context, Effect, Message, Spawn, Timer, describe_effect
from runa_core.rune.std.collections import Collection
from runa_core.rune.std.deques import VecDeque
from runa_core.rune.std.hash_maps import HashMap
from runa_core.rune.vm.frames import Frame
from runa_core.rune.vm.values import Boxed, Bytes, Char, Function, Instance, Obj, Str, Value, Vec

MAX_UNPAGED_FIELDS = 100
"""An object or a map with more entries is offered in pages, like a vector."""


class Part(NamedTuple):
    """A named value. `expression` is Rune that reads it in its frame."""

    name: str
    value: Value
    expression: str | None = None
    settable: bool = False
    state_path: StatePath | None = None
    """Where it lies in the actor's state, if it does."""
    text: str | None = None
    """To show in place of the value."""


class Listing(NamedTuple):
    """The children of a value or a scope: `size` that `page` gives, and then `extra`."""

    size: int
    page: Callable[[int, int], Iterable[Part]]
    is_paged: bool = False
    extra: Sequence[Part] = ()

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Listing":
        return cls(len(parts), lambda start, stop: parts[start:stop])

    @property
    def indexed(self) -> int:
        return self.size if self.is_paged else 0

    @property
    def named(self) -> int:
        return self.size - self.indexed + len(self.extra)

    def parts(self, only: str | None, start: int, stop: int) -> Iterable[Part]:
        size = self.size if only in (None, "indexed" if self.is_paged else "named") else 0
        extra = () if only == "indexed" else self.extra[max(start - size, 0) : max(stop - size, 0)]
        return chain(self.page(min(start, size), min(stop, size)), extra)


def children(parent: Part) -> Listing:
    try:
        return _children(parent)
    except AttributeError:  # how the VM marks a value that `drop` has taken
        return Listing.of(())


def _children(parent: Part) -> Listing:
    value = parent.value
    if isinstance(value, Obj):
        return Listing(value.length(), _fields(parent, value), value.length() > MAX_UNPAGED_FIELDS)
    if isinstance(value, HashMap):
        return Listing(value.length(), _entries(parent, value), value.length() > MAX_UNPAGED_FIELDS)
    if isinstance(value, Vec | Bytes | Collection):
        size = len(value.data) if isinstance(value, Bytes) else value.length()
        return Listing(size, _items(parent, value), is_paged=True)
    if not isinstance(value, Boxed):
        return Listing.of(())
    owner = Part("", None) if isinstance(value, Function) else parent
    parts = [
        _member(owner, name, int(name) if name.isdigit() else name, part, f".{name}")
        for name, part in value.parts()
    ]
    if isinstance(value, Context):
        state, *others = parts
        others = [part._replace(settable=False) for part in others]
        return Listing.of([state._replace(state_path=[]), *others])
    return Listing.of(parts)


def _member(parent: Part, name: str, key: str | int | None, value: Value, step: str) -> Part:
    """`key` leads from the parent to this child in a path, if any key does, and `step` in Rune."""
    expression = parent.expression and parent.expression + step
    path = None if parent.state_path is None or key is None else [*parent.state_path, key]
    return Part(name, value, expression, bool(expression) and parent.settable, path)


def _fields(parent: Part, value: Obj) -> Callable[[int, int], Iterable[Part]]:
    def page(start: int, stop: int) -> Iterable[Part]:
        chosen = list(islice(value.entries, start, stop))
        return (
            _member(parent, key_text(key), key, value.lookup(key), member_expression("", key))
            for key in chosen
        )

    return page


def _items(parent: Part, value: Boxed) -> Callable[[int, int], Iterable[Part]]:
    def page(start: int, stop: int) -> Iterable[Part]:
        if isinstance(value, Vec | VecDeque):
            items: Iterable[Value] = map(value.get_index, range(start, min(stop, value.length())))
        else:
            items = (item for _, item in islice(value.parts(), start, stop))
        owner = parent if isinstance(value, Vec | Bytes | VecDeque) else Part("", None)
        return (
            _member(owner, f"[{at}]", at, item, f"[{at}]") for at, item in enumerate(items, start)
        )

    return page


def _entries(parent: Part, table: HashMap) -> Callable[[int, int], Iterable[Part]]:
    def page(start: int, stop: int) -> Iterable[Part]:
        for position, hashed in enumerate(list(islice(table.entries, start, stop)), start):
            key = table.original(hashed)
            name = index = show(key)
            if type(key) not in (int, bool, Str, Char) or name.endswith("…"):
                index = f"{parent.expression}.keys().nth({position}).unwrap()"
            in_path = hashed if type(hashed) is int or type(hashed) is str else None
            yield _member(parent, name, in_path, table.entries[hashed], f"[{index}]")

    return page


def scopes_of(view: View, frame: int) -> dict[str, Listing]:
    context = view.context
    mailbox = _mailbox(view, view.image.find(context.turn.actor))
    state = Part("state", context.state, "ctx.state", True, [])
    if view.moment.kind == "rest":
        return {"State": _opened(state, ()), "Mailbox": mailbox}
    variables = _locals(view.frames[frame], context) if view.frames else Listing.of(())
    entry = context.turn
    if entry.function == "script":
        return {"Locals": variables}

    visible = view.scope(frame).values()
    if visible["ctx"] is not context:
        state = state._replace(expression=None, settable=False)
    about, message = [], Listing.of(())
    if entry.message:
        about.append(Part("(id)", entry.message.id))
        if sender := entry.message.sender:
            about.append(Part("(sender)", sender))
        name = "msg" if visible["msg"] is context.message else None
        is_open = bool(name) and _has_fields(context.message)
        message = _opened(Part("msg", context.message, name, is_open), about)
    outbox = context.outbox
    return {
        "Locals": variables,
        "State": _opened(state, [Part("(committed)", context.code.thaw(entry.state))]),
        "Message": message,
        "Outbox": _numbered(len(outbox), lambda at: _effect(view, f"[{at}]", outbox[at])),
        "Mailbox": mailbox,
    }


def _opened(part: Part, extra: Sequence[Part]) -> Listing:
    """The fields of an object or a struct stand directly in the scope."""
    listing = children(part) if _has_fields(part.value) else Listing.of([part])
    return listing._replace(extra=extra)


def _has_fields(value: Value) -> bool:
    if isinstance(value, Instance):
        return value.form == "struct" and not value.layout.is_variant
    return isinstance(value, Obj)


def _locals(frame: Frame, context: Context) -> Listing:
    parts, taken = [], {"": 0}
    for local in frame.locals():
        if local.shadowed:
            taken[local.name] = times = taken.get(local.name, 0) + 1
            mark = f"shadowed {times}" if times > 1 else "shadowed"
            parts.append(Part(f"{local.name} ({mark})", local.value))
        else:
            is_state = isinstance(local.value, Boxed) and local.value is context.state
            parts.append(Part(local.name, local.value, local.name, True, [] if is_state else None))
    return Listing.of(parts)


def _numbered(size: int, part: Callable[[int], Part]) -> Listing:
    return Listing(size, lambda start, stop: map(part, range(start, stop)), is_paged=True)


def _effect(view: View, name: str, effect: Effect) -> Part:
    thaw = view.context.code.thaw
    message = effect.message if isinstance(effect, Timer) else effect
    if not isinstance(message, Message):
        state = effect.state if isinstance(effect, Spawn) else None
        return Part(name, thaw(state), text=describe_effect(effect))
    value, receiver = thaw(message.value), view.receivers.label(view.context, message)
    if isinstance(effect, Timer):
        return Part(name, value, text=f"send {show(value)} to {receiver} after {effect.delay} ms")
    preposition = "of" if message.kind == "ask" else "to"
    return Part(name, value, text=f"{message.kind} {show(value)} {preposition} {receiver}")


def _mailbox(view: View, actor: Actor | None) -> Listing:
    queued, thaw = view.moment.mailbox, view.context.code.thaw
    if queued is None:
        queued = tuple(actor.queued) if actor else ()
    listing = _numbered(len(queued), lambda at: Part(f"[{at}]", thaw(queued[at].value)))
    if actor and actor.reserved and actor.active is None and view.moment.kind == "rest":
        return listing._replace(extra=[Part("(reserved)", thaw(actor.reserved.value))])
    return listing
