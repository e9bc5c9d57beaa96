"""Finding the `#[test]` functions of some files and folders. It runs and imports none of them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import frozen

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.source import SourceFile
from runa_core.testing.plan import fingerprint
from runa_core.testing.verdict import Place
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, name_of, relative_path, unreadable, walk_sources


@frozen
class Listed:
    """A test that has been found, and not yet compiled."""

    place: Place
    """Its item path and where its name stands, in a file named from the current folder."""
    takes_image: bool
    root: str
    """The file through which it is compiled: its own, or one that loads that as a module."""

    @property
    def id(self) -> str:
        return f"{self.place.file}::{self.place.name}"

    @property
    def fingerprint(self) -> int:
        return fingerprint(self.place.file, self.place.name)


@frozen
class Found:
    tests: Sequence[Listed]
    roots: Sequence[str]
    """The files to compile, also those that have no test, unless a Rust program runs those."""
    problems: Sequence[Diagnostic]
    """What could not be read, and the errors of the files that are not to be compiled."""
    has_files: bool


def find_tests(paths: Sequence[Path]) -> Found:
    """A path is a folder, a file with its modules, or one test as `FILE::NAME`."""
    checker = Checker()
    tests: dict[tuple[str, int, int], Listed] = {}
    roots: dict[str, None] = {}
    problems: list[Diagnostic] = []
    has_files = False
    for path in paths:
        file, item = _split(path)
        found: list[Listed] = []
        for name in walk_sources(str(file)) if os.path.isdir(file) else [name_of(file)]:
            if isinstance(name, OSError):
                problems.append(unreadable(name_of(name.filename), name, "folder"))
                continue
            for root in () if checker.is_declaration(name) else checker.roots(name):
                has_files = True
                if checker.read(root) is None or _is_for_an_embedder(checker, root):
                    problems += _errors_of(checker, root)
                else:
                    roots[root] = None
                    found += _tests_of(checker, root, name)
        for test in found if item is None or problems else _named(found, file, item):
            # Several roots may load one module. Its tests count once.
            tests.setdefault((test.place.file, test.place.line, test.place.column), test)
    return Found(list(tests.values()), list(roots), for_report(problems), has_files)


def for_report(errors: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each error once, in a file that is named from the current folder."""
    unique = {(relative_path(each.source.name), each.span, each.message): each for each in errors}
    return [
        error._replace(source=SourceFile(name, error.source.text))
        for (name, _, _), error in unique.items()
    ]


def _split(path: Path) -> tuple[Path, str | None]:
    file, separator, item = str(path).rpartition(f"{SUFFIX}::")
    return (Path(file + SUFFIX), item) if separator and not os.path.lexists(path) else (path, None)


def _is_for_an_embedder(checker: Checker, root: str) -> bool:
    """It may use what is only declared, and having no test, it need not compile here."""
    analysis = checker.analysis(root)
    return analysis.provided.has_embedder and not analysis.tests


def _errors_of(checker: Checker, root: str) -> list[Diagnostic]:
    names = [root] if checker.read(root) is None else checker.files_of(root)
    return [each for name in names for each in checker.diagnostics(name) if each.is_error]


def _tests_of(checker: Checker, root: str, name: str) -> Iterable[Listed]:
    for test in checker.analysis(root).tests:
        source = test.source
        is_in_own_module = root == name and test.path.startswith("lib::") == _is_lib(checker, root)
        if source.name == name or is_in_own_module:
            place = Place.at(test.path, relative_path(source.name), source, test.name_node.start)
            yield Listed(place, bool(test.node.params), root)


def _is_lib(checker: Checker, root: str) -> bool:
    return root.startswith(f"{checker.files.source_root(root)}lib/")


def _named(tests: list[Listed], file: Path, item: str) -> list[Listed]:
    own = [test for test in tests if name_of(test.place.file) == name_of(file)]
    if chosen := [test for test in own if test.place.name == item]:
        return chosen
    meant = closest(item, [test.place.name for test in own])
    hint = f"; did you mean {quote(meant)}?" if meant else ""
    raise ImageError(ErrorCode.INVALID_ARGUMENT, f"{file} has no test {quote(item)}{hint}")
