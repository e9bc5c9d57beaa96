"""Checking programs, and keeping each result until something that it depends on changes.

A *root* is a file that no `mod` line loads, and a *program* is a root with all that it loads.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from runa_core.rune.analysis import Analysis, LoadModule, analyze
from runa_core.rune.analysis.module_files import LIB, lib_name
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.source import SourceDecodeError, SourceFile
from runa_core.rune.syntax import Parsed, parse
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax.reparse import Reparser
from runa_core.workspace.actors.neighbours import Interface, Spawn, interface_of, spawns_in
from runa_core.workspace.checks import findings
from runa_core.workspace.environment import Environments
from runa_core.workspace.files import SUFFIX, Buffer, Files, folder_of, is_on_disk
from runa_core.workspace.graph import ModuleGraph
from runa_core.workspace.knowledge import Knowledge
from runa_core.workspace.project import SOURCE_FOLDER

_T = TypeVar("_T")

_KEPT_ANALYSES = 8
_KEPT_TREES = 32


class Inputs:
    """The questions that a result was worked out from. It holds while they get the same answers."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        """Of the files, whether they exist or not, that were loaded."""
        self._answers: dict[tuple[Callable[..., object], tuple[str, ...]], Any] = {}

    def ask(self, question: Callable[..., _T], *arguments: str) -> _T:
        if (question, arguments) not in self._answers:
            self._answers[question, arguments] = question(*arguments)
        answer: _T = self._answers[question, arguments]
        return answer

    def hold(self) -> bool:
        return all(ask(*arguments) == was for (ask, arguments), was in self._answers.items())


class Result(NamedTuple):
    inputs: Inputs
    files: dict[str, list[Diagnostic]]
    """By name, the root first."""


class Programs:
    """The results of all programs, and the analyses of the few that were used last."""

    def __init__(self, files: Files, environments: Environments, graph: ModuleGraph) -> None:
        self._files = files
        self._environments = environments
        self._graph = graph
        self._results: dict[str, Result] = {}
        self._interfaces: dict[str, tuple[Inputs, Interface]] = {}
        self._spawns: dict[str, tuple[SourceFile, list[Spawn]]] = {}
        self._verified: set[Inputs] = set()
        self._knowledge: OrderedDict[str, Knowledge] = OrderedDict()
        self._reparsers: dict[str, Reparser] = {}
        self._parse_saved = lru_cache(_KEPT_TREES)(parse)

    def refresh(self) -> None:
        self._verified.clear()

    def forget(self, name: str) -> None:
        for kept in (self._results, self._interfaces, self._knowledge, self._reparsers):
            kept.pop(name, None)

    def result(self, root: str) -> Result:
        if root not in self._results or not self._hold(self._results[root].inputs):
            self._check(root)
        return self._results[root]

    def knowledge(self, root: str) -> Knowledge:
        if root not in self._knowledge or not self._hold(self._results[root].inputs):
            return self._check(root)
        self._knowledge.move_to_end(root)
        return self._knowledge[root]

    def analyze(self, root: SourceFile, load: LoadModule) -> Analysis:
        """Analyse a text as its project would, and keep nothing."""
        environment = self._environments.of(root.name)
        provided = environment.provisions.provided
        return analyze(
            root,
            provided.natives.library,
            load,
            parse=self.parse,
            source_root=environment.source_root or f"{root.name}/",
            provided=provided,
        )

    def parse(self, source: SourceFile) -> Parsed:
        if not isinstance(source, Buffer):
            return self._parse_saved(source)
        reparser = self._reparsers.setdefault(source.name, Reparser())
        if not reparser.is_at(source):  # so it will take apart the tree that these analyses have
            for root, kept in list(self._knowledge.items()):
                if source.name in kept.analysis.files:
                    del self._knowledge[root]
        return reparser.parse(source)

    def source_paths(self, name: str) -> list[str]:
        """The paths that `ctx.spawn` could be given in this file."""
        root = self._environments.of(name).source_root
        return [found[len(root) : -len(SUFFIX)] for found in self._graph.files_under(root)]

    def lib_modules(self, user: str) -> list[str]:
        """The names that can follow `lib::` in this file."""
        return list(self._lib_files(user))

    def lib_paths(self, user: str, name: str) -> list[str]:
        """The paths of the module of `lib`, and of the public items of one, that have this name."""
        paths = []
        for module, file in self._lib_files(user).items():
            paths += [f"{LIB}::{module}"] * (module == name)
            if (source := self._files.find(file)) and name in source.text:
                paths += [
                    f"{LIB}::{module}::{name}"
                    for item in self.parse(source).tree.statements
                    if isinstance(item, n.Fn | n.Struct | n.Enum | n.Const | n.Mod)
                    and (item.visibility, item.name.text) == ("pub", name)
                ]
        return paths

    def source_name(self, user: str, path: str) -> str | None:
        """The file that a source path stands for in the file `user`, if there is one."""
        is_canonical = all(part and part[0] != "." for part in path.split("/"))
        names = self._source_names(user, path) if is_canonical else ()
        return next(filter(self._files.exists, names), None)

    def has_source(self, user: str, path: str) -> bool:
        if not is_on_disk(user) and (
            self._files.image_texts is None or not self._files.source_root(user)
        ):
            return True  # nobody can tell
        return self.source_name(user, path) is not None

    def spawns_of(self, root: str) -> tuple[Spawn, ...]:
        folder = self._environments.of(root).source_root
        path = root.removeprefix(folder).removesuffix(SUFFIX)
        return tuple(spawn for spawn in self._spawns_naming(root, path) if spawn.path == path)

    def spawn_named(self, user: str, name: str) -> Spawn | None:
        """One that gives this name, outside a test if possible, if all agree on the source."""
        spawns = [spawn for spawn in self._spawns_naming(user, name) if spawn.name == name]
        is_agreed = len({spawn.path for spawn in spawns}) == 1
        return min(spawns, key=lambda spawn: spawn.is_in_test) if is_agreed else None

    def interface(self, user: str, path: str) -> Interface:
        if (root := self.source_name(user, path)) is None:
            return Interface()
        if root not in self._interfaces or not self._hold(self._interfaces[root][0]):
            inputs = Inputs()
            self._interfaces[root] = inputs, interface_of(self._analyze_root(root, inputs))
            self._verified.add(inputs)
        return self._interfaces[root][1]

    def _hold(self, inputs: Inputs) -> bool:
        if inputs not in self._verified and inputs.hold():
            self._verified.add(inputs)
        return inputs in self._verified

    def _check(self, root: str) -> Knowledge:
        inputs = Inputs()
        knowledge = Knowledge(self._analyze_root(root, inputs), _Neighbours(self, root, inputs))
        files: dict[str, list[Diagnostic]] = {name: [] for name in knowledge.analysis.files}
        for found in findings(knowledge):
            files[found.source.name].append(found)
        self._results[root] = Result(inputs, files)
        self._verified.add(inputs)
        self._knowledge[root] = knowledge
        self._knowledge.move_to_end(root)
        if len(self._knowledge) > _KEPT_ANALYSES:
            self._knowledge.popitem(last=False)
        return knowledge

    def _analyze_root(self, root: str, inputs: Inputs) -> Analysis:
        def load(name: str) -> SourceFile | None:
            inputs.names.add(name)
            found = inputs.ask(self._read_or_explain, name)
            return self._files.read(name) if isinstance(found, str) else found

        inputs.names.add(root)
        source = inputs.ask(self._read_or_explain, root)
        declared = inputs.ask(self._environments.of, root).provisions.declarations.get(root)
        return declared or self.analyze(
            source if isinstance(source, SourceFile) else SourceFile(root, ""), load
        )

    def _read_or_explain(self, name: str) -> SourceFile | str | None:
        try:
            return self._files.read(name)
        except (OSError, SourceDecodeError) as error:
            return str(error)

    def _lib_files(self, user: str) -> dict[str, str]:
        root = self._environments.of(user).source_root
        files = self._graph.files_under(root) if root else ()
        return {module: file for file in files if (module := lib_name(file, root))}

    def _spawns_naming(self, user: str, literal: str) -> Iterator[Spawn]:
        for name in self._graph.mentioning(user, literal):
            if source := self._files.find(name):
                if name not in self._spawns or self._spawns[name][0] is not source:
                    self._spawns[name] = source, spawns_in(self.parse(source).tree)
                yield from self._spawns[name][1]

    def _source_names(self, user: str, path: str) -> Iterator[str]:
        folder = self._environments.of(user).source_root
        yield from [f"{folder}{path}{SUFFIX}"] if folder else ()
        # With no `source/`, a launch can be given any folder above the file as its `root`.
        while not folder.endswith(f"/{SOURCE_FOLDER}/") and (folder := folder_of(folder[:-1])):
            yield f"{folder}{SOURCE_FOLDER}/{path}{SUFFIX}"
            yield f"{folder}{path}{SUFFIX}"


class _Neighbours(NamedTuple):
    """Answers one program's questions about its project, and notes them among its inputs."""

    programs: Programs
    root: str
    inputs: Inputs

    def has_source(self, path: str) -> bool:
        return self.inputs.ask(self.programs.has_source, self.root, path)

    def source_paths(self) -> list[str]:
        return self.inputs.ask(self.programs.source_paths, self.root)

    def lib_modules(self) -> list[str]:
        return self.inputs.ask(self.programs.lib_modules, self.root)

    def lib_paths(self, name: str) -> list[str]:
        return self.inputs.ask(self.programs.lib_paths, self.root, name)

    def spawns_of_this(self) -> tuple[Spawn, ...]:
        return self.inputs.ask(self.programs.spawns_of, self.root)

    def spawn_named(self, name: str) -> Spawn | None:
        return self.inputs.ask(self.programs.spawn_named, self.root, name)

    def interface(self, path: str) -> Interface:
        return self.inputs.ask(self.programs.interface, self.root, path)
