"""The tree of scopes and variables that a client opens, one handle at a time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from runa_core.debug.breakpoints.breakpoint import data_target
from runa_core.debug.expressions.display import PREVIEW_LENGTH, show
from runa_core.debug.expressions.paths import StatePath, at_path, path_expression
from runa_core.debug.history.views import View
from runa_core.debug.inspect.editing import obstacle
from runa_core.debug.inspect.handles import Handles
from runa_core.debug.inspect.scopes import Listing, Part, children, scopes_of
from runa_core.debug.inspect.stack import FramePlace
from runa_core.debug.model import Choice, Location, Variable
from runa_core.debug.programs import Program
from runa_core.debug.target import Target
from runa_core.errors import ErrorCode, ImageError
from runa_core.rune.vm.values import Function, Value, type_name
from runa_core.values.reference import ActorRef

MAX_PAGE = 1_000


class _Node(NamedTuple):
    place: FramePlace
    lister: Callable[[], Listing]
    served: dict[str, Part]

    def listing(self) -> Listing:
        """List the children afresh, since an edit may have changed them."""
        if self.place.stop:
            self.place.stop.refresh()
        return self.lister()


class VariableTree:
    """Describes values as variables, and gives a handle to each one that has children."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._nodes: Handles[_Node] = Handles("variable")

    def scopes(self, place: FramePlace) -> list[Variable]:
        def relist(view: View, name: str) -> Listing:
            return scopes_of(view, place.position)[name]

        found = []
        for name, listing in scopes_of(place.view, place.position).items() if place.view else ():
            assert place.view
            handle = self._handle(place, partial(relist, place.view, name))
            found.append(Variable(name, "", "", handle, listing.named, listing.indexed))
        return found

    def children(
        self, handle: int, only: str | None, start: int, count: int | None, hexadecimal: bool
    ) -> list[Variable]:
        node = self._nodes.get(handle)
        listing = node.listing()
        parts = list(listing.parts(only, start, start + min(count or MAX_PAGE, MAX_PAGE)))
        node.served.update((part.name, part) for part in parts)
        found = [self.describe(node.place, part, hexadecimal) for part in parts]
        total = (only != "named") * listing.indexed + (only != "indexed") * listing.named
        end = min(start + count, total) if count else total
        if (left_out := end - start - len(parts)) > 0:
            found.append(Variable("…", f"{left_out:,} more", read_only=True))
        return found

    def child(self, handle: int, name: str) -> tuple[FramePlace, Part]:
        node = self._nodes.get(handle)
        listing = node.listing()
        everything = listing.parts(None, 0, listing.size + len(listing.extra))
        part = node.served.get(name) or next((p for p in everything if p.name == name), None)
        if part is None:
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"there is no variable `{name}` here")
        return node.place, part

    def describe(
        self, place: FramePlace, part: Part, hexadecimal: bool, length: int = PREVIEW_LENGTH
    ) -> Variable:
        listing = children(part)
        return Variable(
            part.name,
            part.text or show(part.value, length, hexadecimal, self._name_of),
            "" if part.text else type_name(part.value),
            self._handle(place, partial(_children_now, place, part)) if listing.size else 0,
            listing.named,
            listing.indexed,
            part.expression,
            read_only=not part.settable or obstacle(self._target, place) is not None,
            location=_definition(place.view.program, part.value) if place.view else None,
        )

    def _name_of(self, ref: ActorRef) -> str | None:
        actor = self._target.image.find(ref)
        return actor.name if actor else None

    def _handle(self, place: FramePlace, lister: Callable[[], Listing]) -> int:
        return self._nodes.add(place.stop, _Node(place, lister, {}))


def watchable(name: str, place: FramePlace, path: StatePath | None) -> Choice:
    """What a data breakpoint on that variable would watch."""
    if path is None or place.view is None:
        return Choice(name, "field", detail="only an actor's state can be watched")
    turn = place.view.context.turn
    owner = turn.name or turn.actor.text  # a name outlasts a restart of the image
    return Choice(path_expression(path), "field", data_target(owner, path), f"of {owner}")


def _children_now(place: FramePlace, part: Part) -> Listing:
    """An edit of the committed state replaces all of it, so its parts are found again."""
    view = place.view
    if view and view.moment.kind == "rest" and part.state_path is not None:
        part = part._replace(value=at_path(view.context.state, part.state_path))
    return children(part)


def _definition(program: Program, value: Value) -> Location | None:
    if type(value) is not Function:
        return None
    name = getattr(value, "name", None)
    found = [function for function in program.unit.functions if function.name == name]
    return program.span(found[0].source, found[0].start, found[0].end) if len(found) == 1 else None
