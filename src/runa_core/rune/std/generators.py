"""Generators, streams and futures."""

from runa_core.rune.std.arguments import optional
from runa_core.rune.std.iterators.base import Iter
from runa_core.rune.std.iterators.sources import GeneratorIter
from runa_core.rune.std.traits import PARTIAL_EQ, implement, implement_clone
from runa_core.rune.vm import futures
from runa_core.rune.vm.generators import Resumable
from runa_core.rune.vm.instances import Wrapper
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.values import (
    Future,
    Generator,
    RuneType,
    Stream,
    Tuple,
    Value,
    Vec,
    expected,
)

_ops = Module("std::ops", "")
_generators = Module("std::ops::generator", "Functions that `yield`.")
_streams = Module("std::stream", "Async functions that `yield`.")
_futures = Module("std::future", "Values that are awaited.")
MODULES = [_ops, _generators, _streams, _futures]

_STATE = RuneType("std::ops::generator::GeneratorState")


class Yielded(Wrapper):
    __slots__ = ()
    rune_type, label = _STATE, "Yielded"


class Complete(Wrapper):
    __slots__ = ()
    rune_type, label, rank = _STATE, "Complete", 1


_state = _ops.add(_generators.type(_STATE, "What resuming a generator or a stream led to."))
_state.variant(Yielded, "It stopped at a `yield`, with this value.")
_state.variant(Complete, "It returned this value.")
implement(_state, PARTIAL_EQ)
implement_clone(_state, lambda state, nesting: type(state)(state.value))

_generators.type(GeneratorIter.rune_type, "An iterator over what a generator yields.")
_generator = _ops.add(
    _generators.type(Generator.rune_type, "A call of a function that uses `yield`, in progress.")
)
_stream = _streams.type(Stream.rune_type, "A call of an async function that uses `yield`.")
implement_clone(_generator, lambda generator, nesting: generator.clone())
implement_clone(_stream, lambda stream, nesting: stream.clone())


@_generator.method
def next_(depth: int, generator: Resumable) -> Value:
    """Runs to the next `yield` and gives its value, or `None` once the body has returned."""
    return optional(generator.next(depth))


@_generator.method
def resume(depth: int, generator: Resumable, value: Value) -> Value:
    """Like `next`, but the waiting `yield` gives `value`, and the result is a `GeneratorState`."""
    result = generator.resume(depth, value)
    return Complete(result) if generator.completed else Yielded(result)


@_generator.method
def iter_(generator: Generator) -> Iter:
    """An iterator over what the generator yields."""
    return GeneratorIter(generator)


_stream.method(lambda stream: Future(next_, stream), "next", next_.__doc__, is_async=True)
_stream.method(
    lambda stream, value: Future(resume, stream, value), "resume", resume.__doc__, is_async=True
)

_futures.type(Future.rune_type, "Work that starts when it is awaited, and then gives a value.")


def _join(depth: int, group: Value) -> Value:
    if group is None:
        return None
    if isinstance(group, Vec):
        return Vec(futures.join(depth, group.items))
    if type(group) is Tuple:
        return Tuple(futures.join(depth, group.items))
    raise expected("Vec", group)


_futures.function(
    lambda futures: Future(_join, futures),
    "join",
    "Awaits a vector or a tuple of futures side by side, and gives their values in the same shape.",
    is_async=True,
)
