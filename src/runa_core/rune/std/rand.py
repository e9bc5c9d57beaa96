"""The `rand` module. A seed gives the same numbers as it does in the reference."""

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import U64_MAX
from runa_core.rune.vm.operators import wrap_i64
from runa_core.rune.vm.scalars import as_i64
from runa_core.rune.vm.values import Boxed, Ok, RuneType, Value
from runa_core.rune.vm.world import world

_rand = Module("rand", "Random numbers. In an actor or a test, the image's seed decides them.")
MODULES = [_rand]

_U128_MAX = 2**128 - 1


class _Generator(Boxed):
    __slots__ = ("seed",)

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def next_u64(self) -> int:
        raise NotImplementedError


class WyRand(_Generator):
    __slots__ = ()
    rune_type = RuneType("rand::WyRand")

    def next_u64(self) -> int:
        self.seed = self.seed + 0xA0761D6478BD642F & U64_MAX
        product = self.seed * (self.seed ^ 0xE7037ED1A0B428DB)
        return (product >> 64 ^ product) & U64_MAX


class Pcg64(_Generator):
    """The reference's variant, which seeds itself afresh from its state for every number."""

    __slots__ = ()
    rune_type = RuneType("rand::Pcg64")

    def next_u64(self) -> int:
        increment = self.seed << 1 | 1
        state = increment + self.seed
        for _ in range(2):
            state = state * 0x2360ED051FC65DA44385DF649FCCF645 + increment & _U128_MAX
        self.seed = state
        return (state >> 64 ^ state) & U64_MAX


def _next_int(generator: _Generator) -> int:
    """The next number, which may be any `i64`."""
    return wrap_i64(generator.next_u64())


def _next_in_range(generator: _Generator, lower: Value, upper: Value) -> int:
    """The next number from `lower` up to, but not including, `upper`."""
    first, end = as_i64(lower), as_i64(upper)
    if end < first:
        raise RuneError(f"the range from {first} to {end} runs backwards")
    # Lemire's method: scale a number to the range, and draw again if it would favour some results.
    width = end - first
    scaled = generator.next_u64() * width
    while width and scaled & U64_MAX < 2**64 % width:
        scaled = generator.next_u64() * width
    return first + (scaled >> 64)


def _register(kind: type[_Generator], doc: str) -> None:
    owner = _rand.type(kind.rune_type, doc)
    owner.function(lambda: kind(world().seed()), "new", "A generator with a random seed.")
    same = "A generator that always gives the same numbers for this seed."
    owner.function(lambda seed: kind(as_i64(seed) & _U128_MAX), "new_seed", same)
    owner.method(_next_int, "int")
    owner.method(_next_in_range, "int_range")


_register(WyRand, "A fast generator of random numbers. It is not fit for secrets.")
_register(Pcg64, "A permuted congruential generator of random numbers. It is not fit for secrets.")


@_rand.function
def int_() -> Value:
    """`Ok` of any `i64`."""
    return Ok(_next_int(WyRand(world().seed())))


@_rand.function
def int_range(lower: Value, upper: Value) -> Value:
    """`Ok` of an integer from `lower` up to, but not including, `upper`."""
    return Ok(_next_in_range(WyRand(world().seed()), lower, upper))
