"""Declarations: Rune files of items with empty bodies, which describe what an embedder provides.

Each is analysed once, as a program whose items are all public. Other programs then refer to its
definitions without loading it.
"""

from copy import copy

from runa_core.rune.analysis.model import ModuleDef
from runa_core.rune.analysis.names import Names
from runa_core.rune.analysis.natives import Native
from runa_core.rune.analysis.provided import Provided
from runa_core.rune.analysis.tables import Analysis


def with_declarations(provided: Provided, analysis: Analysis) -> Provided:
    """Add what a file declares, given its analysis. Its names hide those declared before."""
    _expand_globs(analysis)
    names = analysis.root.inner.names
    owners = [*provided.methods, *analysis.methods]
    return provided._replace(
        names={**provided.names, **names},
        methods={owner: analysis.methods_of(owner) for owner in owners},
        definitions=(*provided.definitions, *analysis.definitions),
    )


def _expand_globs(analysis: Analysis) -> None:
    """Only the analysis that resolved a `*` can look through it, so turn each into its names."""
    names = Names(analysis)
    modules = [found for found in analysis.definitions if isinstance(found, ModuleDef)]
    importers = [module for module in (analysis.root, *modules) if module.inner.globs]
    expanded = {module: names.members(module, module) for module in importers}
    for module, members in expanded.items():
        for name, entry in members.items():
            if isinstance(entry, Native):  # a scope holds one only as the target of an import
                glob = copy(module.inner.globs[0])
                glob.target, entry = entry, glob
            module.inner.names[name] = entry
        module.inner.globs = []
