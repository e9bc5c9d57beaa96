"""Charging fuel by the block, while every instruction keeps its exact number.

Within a function, the safepoints that follow one another with no call or loop between them form a
graph with no cycle. Its first site pays for the shortest path ahead. The others only compare the
fuel, which costs a fraction as much, and is enough for the VM to stop at any of them.
"""

from __future__ import annotations

import ast

from runa_core.rune.codegen import templates
from runa_core.rune.codegen.linker import Linker
from runa_core.rune.vm.countdown import HIGHEST_PRICE, after_paying
from runa_core.rune.vm.sites import Location, Site


class Point:
    """A stretch of code that calls nothing and passes no safepoint, though it may start at one."""

    __slots__ = (
        "block",
        "check",
        "credit",
        "ends",
        "locations",
        "need",
        "parents",
        "refund",
        "site",
    )

    def __init__(self, parents: list[Point], site: Site | None = None) -> None:
        self.parents = parents
        self.site = site
        self.check: ast.If | None = None
        self.block: list[ast.stmt] | None = None
        """The statements among which the check stands. Cleared if it pays, and so cannot move."""
        self.locations: list[Location] = []
        self.refund: list[ast.stmt] | None = None
        """The body of a branch that is seldom taken: it gives back what was paid for the other."""
        self.ends: list[ast.stmt] | None = None
        """The body of the branch that this ends, if another branch then joins it."""
        self.need = self.credit = 0


def plan(points: list[Point], linker: Linker) -> None:
    """Decide which sites pay, and how much. A point comes after its parents."""
    if linker.optimize:
        _find_needs(points)
    for point in points:
        point.credit = max([parent.credit for parent in point.parents], default=0)
        if point.credit and len(point.parents) > 1:
            _level(point)
        if point.credit and point.refund is not None:
            point.refund.insert(0, _payment(-point.credit))
            point.credit = 0
        if point.site:
            point.credit = (point.credit or _charge(point, point.site, linker)) - 1
        for location in point.locations:
            location.prepaid = point.credit
    if linker.optimize:
        _fold_neighbours(points)


def _fold_neighbours(points: list[Point]) -> None:
    """Move a check that pays nothing into the slow path of one that stands directly before it.

    Both see the same fuel, and arming the second raises the floor of the first too.
    """
    checks = {point.check: point for point in points if point.check}
    blocks = {id(point.block): point.block for point in points if point.block}
    for block in blocks.values():
        kept: list[ast.stmt] = []
        leader: Point | None = None
        for statement in block:
            point = checks.get(statement) if isinstance(statement, ast.If) else None
            if leader and point and point.block:
                assert leader.check and point.site
                leader.check.body.append(statement)
                point.site.leader = leader.site
            else:
                kept.append(statement)
                leader = point
        block[:] = kept


def _find_needs(points: list[Point]) -> None:
    """How many instructions are sure to follow, unless a rare branch is taken."""
    ahead: dict[Point, int] = {}
    for point in reversed(points):
        point.need = min(ahead.get(point, 0) + (point.site is not None), HIGHEST_PRICE)
        for parent in point.parents if point.refund is None else ():
            ahead[parent] = min(ahead.get(parent, point.need), point.need)


def _level(join: Point) -> None:
    """Have all the branches arrive with the same credit."""
    join.credit = join.need
    for parent in join.parents:
        assert parent.ends is not None
        if parent.credit != join.credit:
            parent.ends.append(_payment(join.credit - parent.credit))


def _payment(amount: int) -> ast.stmt:
    holes = {"amount": templates.constant(amount)}
    return templates.statement("fuel -= amount", templates.NO_LINE, holes)


def _charge(point: Point, site: Site, linker: Linker) -> int:
    assert point.check
    price, point.block = max(point.need, 1), None
    point.check.test = templates.expression(
        "(fuel := after[fuel]) < floor",
        point.check.lineno,
        {"after": linker.refer(after_paying(price)), "floor": templates.name(site.floor)},
    )
    return price
