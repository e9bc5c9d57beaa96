"""The members that a value may have: those of its type, or of every type if that is unknown."""

from runa_core.rune.analysis import Variable
from runa_core.rune.analysis.types import Method, Owner, method_named, methods_of
from runa_core.rune.syntax import nodes as n
from runa_core.workspace.actors.entries import context_type, image_type
from runa_core.workspace.knowledge import Knowledge


class Members:
    """The checker's knowledge of types, and the guesses that only an editor may make."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._analysis = analysis = knowledge.analysis
        self._of_the_image = {"ctx": context_type(analysis), "image": image_type(analysis)}

    def owner(self, node: n.Expr) -> Owner | None:
        if isinstance(variable := self._analysis.targets.get(node), Variable):
            return self.owner_of_variable(variable)
        return self._knowledge.owner(self._knowledge.inference.of(node))

    def owner_of_variable(self, variable: Variable) -> Owner | None:
        """A parameter called `ctx` is taken for one, so that a helper gets help before its use."""
        known = self._knowledge.owner(self._knowledge.inference.types.get(variable))
        is_conventional = variable.is_parameter and not self._analysis.provided.has_embedder
        return known or (self._of_the_image.get(variable.name) if is_conventional else None)

    def methods(self, receiver: Owner | None) -> list[Method]:
        owners = [receiver] if receiver else self._all_types()
        return [*dict.fromkeys(m for owner in owners for m in methods_of(owner, self._analysis))]

    def methods_named(self, name: str, receiver: Owner | None) -> list[Method]:
        analysis = self._analysis
        owners = [receiver] if receiver else self._extended_types()
        found = [method for owner in owners if (method := method_named(owner, name, analysis))]
        natives = () if receiver else analysis.natives.library.methods_named(name)
        return [*dict.fromkeys([*found, *map(analysis.natives.of, natives)])]

    def _extended_types(self) -> list[Owner]:
        """Those that have an `impl`, but for the reference's optional modules if none is in use."""
        analysis, provided = self._analysis, self._analysis.provided
        declared = provided.methods if provided.has_embedder or analysis.uses_doubtful else ()
        return [*dict.fromkeys([*analysis.methods, *declared])]

    def _all_types(self) -> list[Owner]:
        natives = self._analysis.natives
        common = (natives.of(found) for found in natives.library.types())
        return [
            *self._extended_types(),
            *(t for t in common if t not in self._of_the_image.values()),
        ]
