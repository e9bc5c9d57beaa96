"""Calling a `#[test]` function inside its turn, and the `image` that it is given."""

from collections.abc import Callable
from typing import Any

from runa_core.image.turn.logs import shortened
from runa_core.rune.codegen.unit import Unit
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.generators import Generator, Stream
from runa_core.rune.vm.running import call_to_end
from runa_core.rune.vm.types import Boxed, RuneType
from runa_core.rune.vm.values import NOTHING, Err, Function


class TestImage(Boxed):
    """Holds only what the test has told it. Its methods reach the image through the test's turn."""

    __slots__ = ("checking", "expected", "invariants")
    rune_type = RuneType("runa::Image")

    def __init__(self) -> None:
        self.invariants: tuple[tuple[str, Function], ...] = ()
        self.checking: str | None = None
        """The name of the invariant that is being checked."""
        self.expected: set[tuple[str, str]] = set()
        """The failures that `image.failure` has shown, each as a reference and a text."""

    def invalidate(self) -> None:
        """The end of the test still needs it, so `drop(image)` does nothing."""


def run_test(unit: Unit, path: str, answer: Callable[..., Any]) -> str | None:
    """Call the test. Give the reason why it has failed, if it returns and yet has."""
    test = unit.function(path)
    if test is None:
        return f"the code has no test `{path}`"
    if test.arity > 1:
        return "a test takes either no parameter or one, the `image`"
    image = TestImage()
    result = call_to_end(test, *[image] * test.arity)
    if type(result) is Err or type(result) is type(NOTHING):
        return f"the test returned {shortened(debug(result))}"
    if isinstance(result, Generator | Stream):
        return "a test cannot `yield`, since nothing would run its body"
    for failed in answer("look", "failures") if test.arity else ():
        if (failed["actor"].text, failed["text"]) not in image.expected:
            return (
                f"the test never asked about the failure of {failed['label']}: {failed['text']}\n"
                "if it is meant to fail, check that with `image.failure`"
            )
    return None
