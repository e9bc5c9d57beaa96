"""Binding: finding the sites that a line, function or instruction breakpoint names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache

from runa_core.debug.breakpoints.breakpoint import Breakpoint
from runa_core.debug.expressions.evaluation import compile_at, parse
from runa_core.debug.programs import Program, plain_text, split_address
from runa_core.errors import ErrorCode, ImageError
from runa_core.rune.source import SourceFile
from runa_core.rune.vm.sites import Site

NO_CODE = "no instruction starts on this line"
_NOT_LOADED = "no actor has loaded this text yet; a spawn, a reload or a retry will"

Place = tuple[Program, Site]


def bind(found: Breakpoint, programs: Sequence[Program]) -> list[Place]:
    """Its sites in those programs. If it has none, the error says why."""
    return _usable(found, _places(found, programs))


def bind_in_past(found: Breakpoint, program: Program) -> list[Place]:
    """Its sites in a program that may be an older version of the text that it is bound to."""
    with suppress(ImageError):
        return bind(found, [program])
    bound = found.status.location
    for file in program.unit.sources:
        if found.lines and bound and program.source(file).path == bound.path:
            text, line = next(reversed(found.lines.items()))
            line = moved_lines(text, plain_text(file.text), True).get(line, 0)
            sites = line_sites(program, file, line, found.spec.column)
            with suppress(ImageError):
                return _usable(found, [(program, site) for site in sites])
    return []


def _places(found: Breakpoint, programs: Sequence[Program]) -> list[Place]:
    target = found.spec.target.strip()
    if found.kind == "instruction":
        number, position = split_address(target)
        for program in programs:
            if program.number == number and 0 <= position < len(program.instructions):
                return [(program, program.instructions[position])]
        raise ImageError(ErrorCode.INVALID_ARGUMENT, "no loaded instruction has this address")
    if found.kind == "function":
        if entries := [(p, site) for p in programs for site in _function_entries(p, target)]:
            return entries
        raise ImageError(ErrorCode.INVALID_ARGUMENT, f"no loaded function is named `{target}`")
    texts = [
        (program, program.files[text], line)
        for text, line in reversed(found.lines.items())
        for program in programs
        if text in program.files
    ]
    if not texts:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, _NOT_LOADED)
    column = found.spec.column
    return [(p, site) for p, file, line in texts for site in line_sites(p, file, line, column)]


def _usable(found: Breakpoint, places: list[Place]) -> list[Place]:
    """Those at which its condition and log message compile."""
    problems = {place: _check_expressions(found, *place) for place in places}
    if usable := [place for place, problem in problems.items() if not problem]:
        return usable
    raise ImageError(ErrorCode.INVALID_ARGUMENT, next(filter(None, problems.values()), NO_CODE))


def line_sites(
    program: Program, file: SourceFile, line: int, column: int | None = None
) -> list[Site]:
    """A column names the last instruction that starts at or before it."""
    if not 1 <= line <= file.line_count:
        return []
    if column is not None:
        offset = file.offset(line - 1, column - 1, "utf-16")
        before = [site for site in program.sites_on(file, line, line) if site.start <= offset]
        if before:
            return before[-1:]
    return program.unit.line_sites(file.name, line - 1)


def _function_entries(program: Program, name: str) -> Iterator[Site]:
    """`name` is the end of a function's path, which may begin with its source's."""
    for function in program.unit.functions:
        if function.sites and f"::{program.code.source.path}::{function.name}".endswith(
            "::" + name
        ):
            yield function.sites[0]


def _check_expressions(found: Breakpoint, program: Program, site: Site) -> str | None:
    in_scope = {"ctx", "msg", *(b.name for b in (site.scope.chain() if site.scope else ()))}
    for text in found.expressions():
        try:
            compile_at(program, site, tuple(sorted(parse(text).names & in_scope)), text)
        except ImageError as error:
            return f"`{text}`: {error.message}"
    return None


@lru_cache(maxsize=16)
def moved_lines(before: str, after: str, strictly: bool = False) -> dict[int, int]:
    """Where each line went. A rewritten line keeps its place among those around it.

    `strictly` leaves out a rewritten passage of another length, whose lines match only by chance.
    """
    old, new = ([line.strip() for line in text.split("\n")] for text in (before, after))
    moved = {}
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        is_kept = new_end - new_start == end - start if strictly else new_end > new_start
        for offset in range(end - start if is_kept else 0):
            moved[start + offset + 1] = min(new_start + offset, new_end - 1) + 1
    return moved
