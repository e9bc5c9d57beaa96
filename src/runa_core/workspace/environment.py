"""What a project provides to its files beyond Rune's own library, as its `runa.toml` says."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from runa_core.image import HostModule, actor_library
from runa_core.rune.analysis import Analysis, analyze
from runa_core.rune.analysis.declarations import with_declarations
from runa_core.rune.analysis.natives import natives_of
from runa_core.rune.analysis.provided import Provided
from runa_core.rune.diagnostics import Diagnostic
from runa_core.rune.source import BOM, SourceFile
from runa_core.workspace.files import Files, as_folder, folder_of, is_on_disk, name_of
from runa_core.workspace.host_stubs import HostStubs
from runa_core.workspace.manifest import Manifest, read_manifest
from runa_core.workspace.project import find_project

REFERENCE_MODULES = name_of(Path(__file__).with_name("reference.d.rn"))
"""The declarations of the reference's optional modules that Runa does not run."""


class Provisions(NamedTuple):
    """The names that all files of a project can use, and the files that they were read from."""

    provided: Provided
    declarations: dict[str, Analysis]
    texts: dict[str, SourceFile | None]


class Environment(NamedTuple):
    """All that the analysis of a file depends on, apart from the Rune files that it loads."""

    provisions: Provisions
    source_root: str
    manifest: str | None = None


class Environments:
    """Finds the environment of each folder, and gives an equal one while nothing has changed."""

    def __init__(self, host_modules: Iterable[HostModule], files: Files) -> None:
        self.host_modules = tuple(host_modules)
        """They have really been imported, so they hide those that are known only from text."""
        self._files = files
        self._by_folder: dict[str, Environment] = {}
        self._manifests: dict[Path, Manifest] = {}
        self._provisions: dict[Path | None, tuple[object, Provisions]] = {}

    def refresh(self) -> None:
        self._by_folder.clear()
        self._manifests.clear()

    def of(self, name: str) -> Environment:
        if not is_on_disk(name):
            return Environment(self._provisions_of(None), self._files.source_root(name))
        folder = folder_of(name)
        if folder not in self._by_folder:
            root, file = find_project(folder)
            self._by_folder[folder] = Environment(
                self._provisions_of(file), as_folder(root), name_of(file) if file else None
            )
        return self._by_folder[folder]

    def files(self) -> list[str]:
        """The names of all the files that environments have been made from."""
        manifests = [name_of(file) for file in self._provisions if file]
        return manifests + [name for _, kept in self._provisions.values() for name in kept.texts]

    def problems(self, manifest: str) -> list[Diagnostic]:
        return list(self._manifest(Path(manifest)).problems)

    def _manifest(self, file: Path) -> Manifest:
        if file not in self._manifests:
            self._manifests[file] = read_manifest(file, self._files)
        return self._manifests[file]

    def _provisions_of(self, file: Path | None) -> Provisions:
        manifest = self._manifest(file) if file else Manifest(Path())
        key = self.host_modules, manifest.hosts, manifest.declarations
        kept_key, kept = self._provisions.get(file, (None, None))
        if (
            kept is None
            or kept_key != key
            or any(self._files.find(name) is not text for name, text in kept.texts.items())
        ):
            kept = self._read(manifest)
            self._provisions[file] = key, kept
        return kept

    def _read(self, manifest: Manifest) -> Provisions:
        texts: dict[str, SourceFile | None] = {}

        def read(path: Path) -> str | None:
            source = texts[name_of(path)] = self._files.find(name_of(path))
            return source.text.removeprefix(BOM) if source else None

        stubs = HostStubs(manifest, read)
        real = {module.name for module in self.host_modules}
        modules = [*self.host_modules, *(each for each in stubs.modules if each.name not in real)]
        shipped, provided = _built_in(
            tuple(evolve(module, functions=tuple(module.functions)) for module in modules)
        )
        has_embedder = manifest.declarations is not None
        provided = provided._replace(
            doubtful=frozenset(() if has_embedder else provided.names.values()),
            has_embedder=has_embedder,
            open_modules=frozenset(stubs.open - real),
            knows_all_modules=stubs.knows_all_names,
        )
        analyses = {REFERENCE_MODULES: shipped}
        for name in map(name_of, manifest.declarations or ()):
            texts[name] = self._files.find(name)
            analyses[name] = _declare(texts[name] or SourceFile(name, ""), provided)
            provided = with_declarations(provided, analyses[name])
        return Provisions(provided, analyses, texts)


def _declare(source: SourceFile, provided: Provided) -> Analysis:
    return analyze(source, provided.natives.library, provided=provided, is_declaration=True)


@lru_cache(maxsize=8)
def _built_in(host_modules: tuple[HostModule, ...]) -> tuple[Analysis, Provided]:
    """The library, and the reference's optional modules but for those that a host's hide."""
    library = actor_library(host_modules)
    provided = Provided(natives_of(library))
    analysis = _declare(Files().require(REFERENCE_MODULES), provided)
    provided = with_declarations(provided, analysis)
    names = {name: item for name, item in provided.names.items() if name not in library.roots}
    return analysis, provided._replace(names=names)
