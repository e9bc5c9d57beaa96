"""Which files may load or spawn a given file. It goes by text, so the checker confirms each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runa_core.rune.analysis.module_files import LIB, module_candidates
from runa_core.rune.source import SourceFile
from runa_core.workspace.actors.entries import SOURCE_PATH_METHODS
from runa_core.workspace.environment import Environments
from runa_core.workspace.files import SUFFIX, Files, folder_of
from runa_core.workspace.project import SOURCE_FOLDER

# A pattern that starts with a literal is searched for much faster than one that starts with `\b`.
_MOD_LINE = re.compile(r"mod(?<=\bmod)\s+(\w+)")
_LIB_PATH = re.compile(rf"{LIB}(?<=\b{LIB})\b")
_USES_LIB = '"'
"""A key in the index of literals that no literal has."""
_PATH_OR_NAME = re.compile(
    rf'(?:(?:{"|".join(SOURCE_PATH_METHODS)})\s*\([^"()]*|name"?\s*:\s*)"([^"\n]*)"'
)


class _Mentions(NamedTuple):
    modules: frozenset[str] = frozenset()
    names_lib: bool = False
    literals: frozenset[str] = frozenset()
    """What may be a source path, or the name of an actor."""


class ModuleGraph:
    """An index of the `mod` lines, `lib` paths and spawns of files, read as far as questions need.

    It follows the editor's buffers at each `refresh`, but the disk only at a `clear`.
    """

    def __init__(self, files: Files, environments: Environments) -> None:
        self._files = files
        self._environments = environments
        self._mentions: dict[str, tuple[SourceFile, _Mentions]] = {}
        self._declarers: dict[str, dict[str, list[str]]] = {}
        self._mentioners: dict[str, dict[str, list[str]]] = {}
        self._listings: dict[str, list[str]] = {}

    def refresh(self) -> None:
        for name in self._files.buffers.keys() & self._mentions.keys():
            if self._mentions[name][1] != self._mentions_in(name):
                self._declarers.clear()
                self._mentioners.clear()

    def clear(self) -> None:
        for index in (self._declarers, self._mentioners, self._listings):
            index.clear()

    def forget(self, name: str) -> None:
        self._mentions.pop(name, None)

    def declarers(self, name: str) -> Iterator[str]:
        """The files whose `mod` lines may lead to this one, the nearest first."""
        rest = name.removesuffix(SUFFIX).removesuffix("/mod")
        while name.endswith(SUFFIX):
            rest, slash, module = rest.rpartition("/")
            if not (slash and module.isidentifier()):
                return
            if rest.endswith(f"/{LIB}"):
                yield from filter(self._files.exists, module_candidates(f"{rest}/", module))
            yield from self._declarers_in(f"{rest}/").get(module, ())

    def is_in_lib(self, name: str) -> bool:
        root = self._environments.of(name).source_root
        return bool(root) and name.startswith(f"{root}{LIB}/")

    def lib_users(self, name: str) -> Iterator[str]:
        """The files that may name this one through `lib`."""
        yield from self.mentioning(name, _USES_LIB) if self.is_in_lib(name) else ()

    def mentioning(self, name: str, literal: str) -> list[str]:
        """The files of this one's project that may have a literal as a path or an actor's name."""
        root = self._environments.of(name).source_root
        if root not in self._mentioners:
            index = self._mentioners[root] = {}
            for other in self.project_files(name):
                mentions = self._mentions_in(other)
                uses_lib = mentions.names_lib or self.is_in_lib(other)
                for found in [*mentions.literals, *[_USES_LIB] * uses_lib]:
                    index.setdefault(found, []).append(other)
        return self._mentioners[root].get(literal, [])

    def project_files(self, name: str) -> list[str]:
        """The files that share this one's source root: its actors, scripts and tests."""
        environment = self._environments.of(name)
        root = environment.source_root
        top = folder_of(environment.manifest or root.removesuffix(f"{SOURCE_FOLDER}/"))
        names = self.files_under(top) or self.files_under(root)
        return [other for other in names if self._environments.of(other).source_root == root]

    def files_under(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = self._files.under(folder) if folder else []
        return self._listings[folder]

    def _declarers_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._declarers:
            declarers = self._declarers[folder] = {}
            for name in self._files.in_folder(folder):
                for module in self._mentions_in(name).modules:
                    declarers.setdefault(module, []).append(name)
        return self._declarers[folder]

    def _mentions_in(self, name: str) -> _Mentions:
        if (source := self._files.find(name)) is None:
            return _Mentions()
        if name not in self._mentions or self._mentions[name][0] is not source:
            self._mentions[name] = (
                source,
                _Mentions(
                    frozenset(_MOD_LINE.findall(source.text)),
                    _LIB_PATH.search(source.text) is not None,
                    frozenset(_PATH_OR_NAME.findall(source.text)),
                ),
            )
        return self._mentions[name][1]
