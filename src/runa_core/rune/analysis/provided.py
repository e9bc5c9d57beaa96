"""Names that a checker takes on trust, though no library has them and no program can run them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from runa_core.rune.analysis.model import Definition, FunctionDef, Import, TypeDef
from runa_core.rune.analysis.natives import Native, Natives


class Provided(NamedTuple):
    """What an embedder or a host module provides. All programs of a project share it."""

    natives: Natives
    names: Mapping[str, Definition | Import] = MappingProxyType({})
    """The top-level items of the declarations, which are in scope everywhere."""
    methods: Mapping[TypeDef | Native, Mapping[str, FunctionDef]] = MappingProxyType({})
    definitions: tuple[Definition, ...] = ()
    doubtful: frozenset[Definition | Import] = frozenset()
    """Those of `names` that the project may well lack, so that using one gets a warning."""
    has_embedder: bool = False
    """Whether the project says that a Rust program runs its files."""
    open_modules: frozenset[str] = frozenset()
    """Native modules that may have more functions than the library knows."""
    knows_all_modules: bool = True
