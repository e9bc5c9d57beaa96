"""The diagnostics of a file: found through the roots that load it, and kept while they hold."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from runa_core.image import HostModule, actor_library
from runa_core.image.context import Context
from runa_core.rune.analysis import Analysis, analyze
from runa_core.rune.analysis.actors import Provided, Sources, actor_findings, check_actors
from runa_core.rune.diagnostics import Code, Diagnostic, Severity
from runa_core.rune.source import SourceDecodeError, SourceFile, Span
from runa_core.rune.syntax import Parsed, parse
from runa_core.rune.vm.library import Library
from runa_core.testing import IMAGE_MODULE, Rig
from runa_lsp.files import SUFFIX, Buffer, Files, folder_of, is_on_disk
from runa_lsp.recheck import Recheck
from runa_lsp.reparse import Reparser

MAX_MODULE_DEPTH = 8
"""How many folders above a file are searched for a root that loads it."""

_KEPT_ANALYSES = 8
_MODULE_DECLARATION = re.compile(r"mod(?<=\bmod)\s+(\w+)")  # a literal start is searched for fast


def checking_library(host_modules: Iterable[HostModule] = ()) -> Library:
    """All that a script, an actor or a test may name."""
    return actor_library(host_modules).extended([IMAGE_MODULE])


@lru_cache(maxsize=1)
def _provided_by(library: Library) -> Provided:
    types = {found.rune_type: found for found in library.types()}
    return Provided(types[Context.rune_type], types[Rig.rune_type])


class _Result(NamedTuple):
    """It holds while the files give the same answers in `loaded` and `spawned`."""

    library: Library
    loaded: dict[str, SourceFile | str | None]
    """By name: the text, or why it could not be read."""
    spawned: dict[str, bool]
    """By source path: whether there is such a source."""
    files: dict[str, list[Diagnostic]]
    """By name, the root first."""


class Project:
    def __init__(self, library: Library, files: Files | None = None) -> None:
        self.library = library
        self.files = files or Files()
        self._results: dict[str, _Result] = {}
        self._analyses: OrderedDict[str, Analysis | Recheck] = OrderedDict()
        self._reparsers: dict[str, Reparser] = {}
        self._declared: dict[str, tuple[SourceFile, set[str]]] = {}
        self._declarers: dict[str, dict[str, list[str]]] = {}
        self._listings: dict[str, list[str]] = {}
        self._verified: set[str] = set()

    @property
    def provided(self) -> Provided:
        return _provided_by(self.library)

    def refresh(self) -> None:
        """Files may have changed since the last question."""
        self._declarers.clear()
        self._listings.clear()
        self._verified.clear()

    def forget(self, name: str) -> None:
        for kept in (self._results, self._analyses, self._reparsers, self._declared):
            kept.pop(name, None)
        self.refresh()

    def diagnostics(self, name: str) -> list[Diagnostic]:
        """Every error that any of its roots finds, and the warnings on which they agree.

        After an edit they may lack their fixes.
        """
        try:
            if self.files.read(name) is None:
                return [unreadable(name, "there is no such file")]
        except SourceDecodeError as error:
            return [unreadable(name, str(error), error.line)]
        except OSError as error:
            return [unreadable(name, f"cannot read the file: {error.strerror}")]
        verdicts = [
            {(d.span, d.code, d.message): d for d in self._result(root).files.get(name, ())}
            for root in self.roots(name)
        ]
        merged = {
            key: found
            for verdict in verdicts
            for key, found in verdict.items()
            if not found.code.startswith("unused-") or all(key in other for other in verdicts)
        }
        return [merged[key] for key in sorted(merged)]

    def diagnostics_with_fixes(self, name: str) -> list[Diagnostic]:
        for root in self.roots(name):
            self.analysis(root)
        return self.diagnostics(name)

    def roots(self, name: str, visiting: tuple[str, ...] = ()) -> list[str]:
        """The files that load this one as a module; or else itself."""
        found = [
            root
            for root in self._possible_roots(name)
            if root != name
            and root not in visiting
            and name in self._result(root).files
            and (len(visiting) > 1 or self.roots(root, (*visiting, name)) == [root])
        ]
        return found or [name]

    def files_of(self, root: str) -> list[str]:
        return list(self._result(root).files)

    def inputs(self, name: str) -> set[str]:
        """The names, of files that exist or not, on which this file's diagnostics depend."""
        names: set[str] = set()
        for root in self.roots(name):
            result = self._result(root)
            names.update(result.loaded, result.files)
            names.update(*(self._source_names(root, path) for path in result.spawned))
        return names

    def analysis(self, root: str) -> Analysis:
        kept = self._analyses.get(root)
        if not (isinstance(kept, Analysis) and self._holds(root)):
            return self._analyse(root)
        self._analyses.move_to_end(root)
        return kept

    def parse(self, source: SourceFile) -> Parsed:
        if not isinstance(source, Buffer):
            return parse(source)
        reparser = self._reparsers.setdefault(source.name, Reparser())
        if not reparser.is_at(source):  # so it will take apart the tree that these analyses have
            for root in [r for r in self._analyses if source.name in self._results[r].files]:
                del self._analyses[root]
        return reparser.parse(source)

    def read(self, name: str) -> SourceFile | None:
        """None for a file that is missing or unreadable."""
        try:
            return self.files.read(name)
        except (OSError, SourceDecodeError):
            return None

    def source_paths(self, name: str) -> list[str]:
        """The paths that `ctx.spawn` could be given in this file."""
        here = folder_of(name)
        nearby = f"{here}source/", f"{folder_of(here[:-1])}source/", here
        enclosing = self.files.sources_folder(name)
        for folder in [enclosing] if enclosing else nearby if here else ():
            if folder not in self._listings:
                names = self.files.under(folder)
                self._listings[folder] = [found[len(folder) : -len(SUFFIX)] for found in names]
            if self._listings[folder]:
                return self._listings[folder]
        return []

    def find_source(self, name: str, path: str) -> SourceFile | None:
        return next(filter(None, map(self.read, self._source_names(name, path))), None)

    def _source_names(self, root: str, path: str) -> Iterator[str]:
        if folder := self.files.sources_folder(root):
            yield f"{folder}{path}{SUFFIX}"
            return
        # With no `source/` above it, as for a test, any folder above the file may be the one.
        folder = folder_of(root)
        while folder:
            yield f"{folder}source/{path}{SUFFIX}"
            yield f"{folder}{path}{SUFFIX}"
            folder = folder_of(folder[:-1])

    def _source_exists(self, root: str, path: str) -> bool:
        if not is_on_disk(root) and (
            self.files.image_texts is None or self.files.sources_folder(root) is None
        ):
            return True  # nobody can tell
        is_canonical = all(part and part[0] != "." for part in path.split("/"))
        return is_canonical and any(map(self.files.exists, self._source_names(root, path)))

    def _possible_roots(self, name: str) -> Iterator[str]:
        if not name.endswith(SUFFIX):
            return
        rest = name.removesuffix(SUFFIX).removesuffix("/mod")
        for _ in range(MAX_MODULE_DEPTH):
            rest, slash, module = rest.rpartition("/")
            if not (slash and module.isidentifier()):
                return
            yield from self._declarers_in(f"{rest}/").get(module, ())

    def _declarers_in(self, folder: str) -> dict[str, list[str]]:
        """For each module name, the files of the folder that seem to declare it."""
        if folder not in self._declarers:
            declarers = self._declarers[folder] = {}
            for name in self.files.in_folder(folder):
                if (source := self.read(name)) is None:
                    continue
                if self._declared.get(name, (None,))[0] is not source:
                    self._declared[name] = source, set(_MODULE_DECLARATION.findall(source.text))
                for module in self._declared[name][1]:
                    declarers.setdefault(module, []).append(name)
        return self._declarers[folder]

    def _result(self, root: str) -> _Result:
        if not (self._holds(root) or self._recheck(root)):
            self._analyse(root)
        return self._results[root]

    def _holds(self, root: str) -> bool:
        result = self._results.get(root)
        if result is None or result.library is not self.library:
            return False
        if root not in self._verified and (
            any(self._read_or_explain(name) != was for name, was in result.loaded.items())
            or any(self._source_exists(root, path) != was for path, was in result.spawned.items())
        ):
            return False
        self._verified.add(root)
        return True

    def _analyse(self, root: str) -> Analysis:
        loaded: dict[str, SourceFile | str | None] = {}

        def load(name: str) -> SourceFile | None:
            loaded[name] = self._read_or_explain(name)
            return self.files.read(name)

        try:
            source = load(root)
        except (OSError, SourceDecodeError):
            source = None
        analysis = analyze(source or SourceFile(root, ""), self.library, load, parse=self.parse)
        spawned: dict[str, bool] = {}
        found = check_actors(analysis, self.provided, self._sources(root, spawned))
        self._keep(
            root, analysis, _Result(self.library, loaded, spawned, _by_file(analysis, found))
        )
        return analysis

    def _recheck(self, root: str) -> bool:
        """Bring the result up to date, if nothing has changed but the insides of functions."""
        kept = self._analyses.pop(root, None)
        if kept is None or (result := self._results[root]).library is not self.library:
            return False
        recheck = kept if isinstance(kept, Recheck) else Recheck(kept)
        loaded = {name: self._read_or_explain(name) for name in result.loaded}
        for was, now in zip(result.loaded.values(), loaded.values(), strict=True):
            if was != now and not (
                isinstance(was, SourceFile)
                and isinstance(now, SourceFile)
                and was.name == now.name
                and recheck.follow(now)
            ):
                return False
        spawned: dict[str, bool] = {}
        more = actor_findings(recheck.analysis, self.provided, self._sources(root, spawned))
        files = _by_file(recheck.analysis, recheck.diagnostics(more))
        self._keep(root, recheck, _Result(self.library, loaded, spawned, files))
        return True

    def _keep(self, root: str, analysis: Analysis | Recheck, result: _Result) -> None:
        self._results[root], self._analyses[root] = result, analysis
        self._verified.add(root)
        self._analyses.move_to_end(root)
        if len(self._analyses) > _KEPT_ANALYSES:
            self._analyses.popitem(last=False)

    def _sources(self, root: str, answers: dict[str, bool]) -> Sources:
        def exists(path: str) -> bool:
            if path not in answers:
                answers[path] = self._source_exists(root, path)
            return answers[path]

        return Sources(exists, partial(self.source_paths, root))

    def _read_or_explain(self, name: str) -> SourceFile | str | None:
        try:
            return self.files.read(name)
        except (OSError, SourceDecodeError) as error:
            return str(error)


def _by_file(analysis: Analysis, diagnostics: list[Diagnostic]) -> dict[str, list[Diagnostic]]:
    files: dict[str, list[Diagnostic]] = {name: [] for name in analysis.files}
    for found in diagnostics:
        files[found.source.name].append(found)
    return files


def unreadable(name: str, message: str, line: int = 0) -> Diagnostic:
    """A diagnostic for a file that has no text, and so only a line number to go by."""
    source = SourceFile(name, "\n" * line)
    return Diagnostic(Severity.ERROR, Code.UNREADABLE_FILE, message, source, Span(line, line))
