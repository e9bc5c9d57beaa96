"""The diagnostics of a project's files. A module is checked in every program that has it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from runa_core.image import HostModule
from runa_core.rune.analysis import Analysis
from runa_core.rune.diagnostics import Code, Diagnostic
from runa_core.rune.source import SourceDecodeError, SourceFile
from runa_core.workspace.environment import Environments
from runa_core.workspace.files import Files, unreadable
from runa_core.workspace.graph import ModuleGraph
from runa_core.workspace.knowledge import Knowledge
from runa_core.workspace.programs import Programs
from runa_core.workspace.project import MANIFEST

_FEW_USERS = 4
"""Up to this many, even a quick answer checks a module in each of the files that load it."""


class Checker:
    """Answers questions about files. Call `refresh` or `rescan` when any may have changed."""

    def __init__(self, host_modules: Iterable[HostModule] = (), files: Files | None = None) -> None:
        self.files = files or Files()
        self.environments = Environments(host_modules, self.files)
        self.graph = ModuleGraph(self.files, self.environments)
        self._programs = programs = Programs(self.files, self.environments, self.graph)
        self.analyze, self.parse = programs.analyze, programs.parse
        self.source_paths = programs.source_paths
        self._deciders: dict[str, list[str]] = {}
        """For each file: the few programs that gave the same diagnostics as all together."""

    def refresh(self) -> None:
        """Look again at the files that a question needs, but not for others that load them."""
        self.environments.refresh()
        self.graph.refresh()
        self._programs.refresh()

    def rescan(self) -> None:
        """As `refresh`, and also find out afresh which files there are, and which load which."""
        self.graph.clear()
        self.refresh()

    def forget(self, name: str) -> None:
        self._deciders.pop(name, None)
        self._programs.forget(name)
        self.graph.forget(name)
        self.rescan()

    def read(self, name: str) -> SourceFile | None:
        """None for a file that is missing or unreadable."""
        return self.files.find(name)

    def diagnostics(self, name: str) -> list[Diagnostic]:
        """Every error that any program finds in the file, and the warnings on which they agree."""
        if (found := self._without_a_program(name)) is not None:
            return found
        found, self._deciders[name] = self._merged(name, self.programs(name))
        return found

    def quick_diagnostics(self, name: str) -> list[Diagnostic]:
        """As `diagnostics`, but a much used file is checked only where it last mattered."""
        if (found := self._without_a_program(name)) is not None:
            return found
        found, _ = self._merged(name, self._likely_programs(name))
        if name not in self._deciders and self._has_many_users(name):  # another may use anything
            return [each for each in found if each.code != Code.UNUSED_ITEM]
        return found

    def home(self, name: str) -> str:
        """The root of one program that has the file, found without visiting the others."""
        return next(chain(self._known_programs(name), self.programs(name)))

    def roots(self, name: str) -> list[str]:
        """The roots whose `mod` lines load this file; or else the file itself."""
        return list(self._roots(name))

    def programs(self, name: str) -> Iterator[str]:
        """The root of each program that has this file. Each step analyses one."""
        seen: set[str] = set()
        for root in chain.from_iterable(map(self._roots, self._users(name))):
            if root not in seen and name in self._programs.result(root).files:
                seen.add(root)
                yield root

    def files_of(self, root: str) -> list[str]:
        return list(self._programs.result(root).files)

    def inputs(self, name: str) -> set[str]:
        """The files, whether they exist or not, that are loaded for a quick answer on this one."""
        results = map(self._programs.result, self._likely_programs(name))
        return set().union(*(result.inputs.names for result in results))

    def knowledge(self, root: str) -> Knowledge:
        return self._programs.knowledge(root)

    def analysis(self, root: str) -> Analysis:
        return self.knowledge(root).analysis

    def settings_of(self, name: str) -> list[str]:
        """The `runa.toml` of a file's project, and the declarations that it lists."""
        provisions, _, manifest = self.environments.of(name)
        listed = [found for found in provisions.declarations if found in provisions.texts]
        return [manifest, *listed] if manifest else []

    def is_declaration(self, name: str) -> bool:
        return name in self.environments.of(name).provisions.declarations

    def find_source(self, name: str, path: str) -> SourceFile | None:
        found = self._programs.source_name(name, path)
        return self.read(found) if found else None

    def _without_a_program(self, name: str) -> list[Diagnostic] | None:
        if name.endswith(f"/{MANIFEST}"):
            return self.environments.problems(name)
        try:
            self.files.require(name)
        except (OSError, SourceDecodeError) as error:
            return [unreadable(name, error)]
        return None

    def _merged(self, name: str, programs: Iterable[str]) -> tuple[list[Diagnostic], list[str]]:
        """The diagnostics, and the programs that each changed them."""
        merged: dict[tuple[object, ...], Diagnostic] = {}
        deciders: list[str] = []
        for root in programs:
            found = {
                (d.span, d.code, d.message): d for d in self._programs.result(root).files[name]
            }
            agreed = {
                key: each
                for key, each in (merged | found).items()
                if not (deciders and each.code.startswith("unused-"))
                or (key in merged and key in found)
            }
            if not deciders or agreed.keys() != merged.keys():
                deciders.append(root)
            merged = agreed
        return [merged[key] for key in sorted(merged)], deciders

    def _known_programs(self, name: str) -> Iterator[str]:
        deciders = self._deciders.get(name, ())
        return (root for root in deciders if name in self._programs.result(root).files)

    def _likely_programs(self, name: str) -> list[str]:
        if not self._has_many_users(name):
            return [*self.programs(name)]
        return [*self._known_programs(name)] or [self.home(name)]

    def _has_many_users(self, name: str) -> bool:
        users = chain(self.graph.declarers(name), self.graph.lib_users(name))
        return next(islice(users, _FEW_USERS, None), None) is not None

    def _users(self, name: str) -> Iterator[str]:
        yield name
        yield from self.graph.lib_users(name)

    def _roots(self, name: str, visiting: tuple[str, ...] = ()) -> Iterator[str]:
        is_root = True
        for root in dict.fromkeys(self.graph.declarers(name)):
            if (
                root not in (name, *visiting)
                and name in self._programs.result(root).files
                and (len(visiting) > 1 or next(self._roots(root, (*visiting, name))) == root)
            ):
                is_root = False
                yield root
        if is_root:
            yield name
