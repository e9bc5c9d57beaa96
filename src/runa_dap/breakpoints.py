"""The breakpoints that the editor asked for.

They outlive a target: some editors set them before they launch, and a restart keeps them. So the
ids that the editor sees are given here, and stand for whichever ids the present target gave.
"""

from itertools import count

from attrs import evolve

from runa_core.debug.model import BreakpointKind, BreakpointSpec, BreakpointStatus
from runa_core.ops.debug import DebugSetBreakpoints
from runa_core.ops.errors import OpError
from runa_dap.documents import Document
from runa_dap.editor import Editor
from runa_dap.errors import RequestError
from runa_dap.framing import Json
from runa_dap.target import Target


class _Breakpoint:
    def __init__(self, number: int, spec: BreakpointSpec) -> None:
        self.id = number
        self.spec = spec
        self.shown: Json = {}
        """What the editor was last told of it."""


class _Group:
    """What one request sets: a document's line breakpoints, or all of another kind."""

    def __init__(self, kind: BreakpointKind, document: Document | None) -> None:
        self.kind = kind
        self.document = document
        self.breakpoints: list[_Breakpoint] = []
        self.target_ids: list[int] = []


class Breakpoints:
    """Keeps the editor's breakpoints, so that they outlast a restart, and sets them in a target."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._numbers = count(1)
        self._groups: dict[tuple[BreakpointKind, Document | None], _Group] = {}
        self._by_target_id: dict[int, tuple[_Group, _Breakpoint]] = {}

    async def replace(
        self,
        target: Target | None,
        kind: BreakpointKind,
        specs: list[BreakpointSpec],
        document: Document | None = None,
    ) -> Json:
        """Gives the response's body. A breakpoint that is sent again keeps its id."""
        group = self._groups.setdefault((kind, document), _Group(kind, document))
        kept = {old.spec: old for old in group.breakpoints}
        group.breakpoints = [
            kept.pop(spec) if spec in kept else _Breakpoint(next(self._numbers), spec)
            for spec in specs
        ]
        statuses = await self._bind(target, group)
        for breakpoint, status in zip(group.breakpoints, statuses, strict=True):
            breakpoint.shown = self._render(group, breakpoint, status)
        return {"breakpoints": [breakpoint.shown for breakpoint in group.breakpoints]}

    async def bind_all(self, target: Target) -> None:
        """Give them to a new target."""
        self._by_target_id.clear()
        if not target.debugging:
            await self.disarm(target)
        for group in self._groups.values():
            group.target_ids = []
            await self._rebind(target, group)

    async def rebind_document(self, target: Target, document: Document) -> None:
        if group := self._groups.get(("line", document)):
            await self._rebind(target, group)

    async def disarm(self, target: Target) -> None:
        """Let nothing stop the target, not even a failure."""
        for kind, document in {*self._groups, ("event", None)}:
            await _clear(target, _Group(kind, document))

    def note_status(self, status: BreakpointStatus) -> None:
        if found := self._by_target_id.get(status.id):
            group, breakpoint = found
            is_editable = group.document is not None and group.document.copy_of is None
            if is_editable and status.location is not None:  # it may have followed an edit
                breakpoint.spec = evolve(breakpoint.spec, line=status.location.line)
            self._tell(group, breakpoint, status)

    def has(self, editor_id: int) -> bool:
        return any(found.id == editor_id for _, found in self._by_target_id.values())

    def editor_ids(self, target_ids: list[int]) -> list[int]:
        return [self._by_target_id[n][1].id for n in target_ids if n in self._by_target_id]

    async def _rebind(self, target: Target, group: _Group) -> None:
        statuses = await self._bind(target, group)
        for breakpoint, status in zip(group.breakpoints, statuses, strict=True):
            self._tell(group, breakpoint, status)

    def _tell(self, group: _Group, breakpoint: _Breakpoint, status: BreakpointStatus) -> None:
        shown = self._render(group, breakpoint, status)
        if shown != breakpoint.shown:
            breakpoint.shown = shown
            self._editor.event("breakpoint", {"reason": "changed", "breakpoint": shown})

    async def _bind(self, target: Target | None, group: _Group) -> list[BreakpointStatus]:
        for number in group.target_ids:
            self._by_target_id.pop(number, None)
        group.target_ids = []
        if target is None:
            return _unverified(group, "nothing has been launched or attached to yet")
        if not target.debugging:
            return _unverified(group, "the program is running without debugging")
        if not group.breakpoints:
            await _clear(target, group)
            return []
        try:
            text = None if group.document is None else await group.document.text(target)
            specs = [breakpoint.spec for breakpoint in group.breakpoints]
            request = DebugSetBreakpoints(target.session, group.kind, specs, _key(group), text)
            statuses = (await target.call(request)).breakpoints
        except (RequestError, OpError) as error:
            await _clear(target, group)
            return _unverified(group, str(error))
        for breakpoint, status in zip(group.breakpoints, statuses, strict=True):
            group.target_ids.append(status.id)
            self._by_target_id[status.id] = group, breakpoint
        return statuses

    def _render(self, group: _Group, breakpoint: _Breakpoint, status: BreakpointStatus) -> Json:
        shown: Json = {"id": breakpoint.id, "verified": status.verified}
        if status.message:
            shown["message"] = status.message
        if group.kind == "instruction":
            shown["instructionReference"] = breakpoint.spec.target
        if group.kind == "line":
            # Helix moves a breakpoint that comes back without a line, and VS Code turns one that
            # comes back with a column into an inline breakpoint.
            place = status.location or breakpoint.spec
            shown["line"] = self._editor.own_line(breakpoint.spec.line)
            if breakpoint.spec.column is not None and place.column is not None:
                shown["column"] = self._editor.own_column(place.column)
        return shown


def _key(group: _Group) -> str:
    return "" if group.document is None else group.document.name


def _unverified(group: _Group, cause: str) -> list[BreakpointStatus]:
    return [BreakpointStatus(0, False, cause)] * len(group.breakpoints)


async def _clear(target: Target, group: _Group) -> None:
    text = "" if group.kind == "line" else None
    await target.call(DebugSetBreakpoints(target.session, group.kind, [], _key(group), text))
