"""Random values of every portable type, as Python writes them, and Rune to go with them."""

import random
import struct

from runa_core.values import (
    NONE,
    U64,
    ActorRef,
    Char,
    Err,
    HashMap,
    HashSet,
    Ok,
    Range,
    Some,
    Struct,
    Tuple,
    Variant,
    VecDeque,
)

TYPES = """
use std::collections::{HashMap, HashSet, VecDeque};

pub struct Point { x, y }
pub struct Pair(a, b);
pub struct Unit;
pub enum Shape { Dot, Circle(radius), Named { name } }

// Takes the value apart and builds another, so that no draft is passed on unread.
pub fn rebuild(v) {
    let pair = |(key, value)| (rebuild(key), rebuild(value));
    match v {
        Point { x, y } => Point { x: rebuild(x), y: rebuild(y) },
        Pair(a, b) => Pair(rebuild(a), rebuild(b)),
        Unit => Unit,
        Shape::Dot => Shape::Dot,
        Shape::Circle(radius) => Shape::Circle(rebuild(radius)),
        Shape::Named { name } => Shape::Named { name: rebuild(name) },
        Some(inner) => Some(rebuild(inner)),
        None => None,
        Ok(inner) => Ok(rebuild(inner)),
        Err(inner) => Err(rebuild(inner)),
        () => (),
        _ if v is Tuple => v.iter().map(rebuild).collect::<Tuple>(),
        _ if v is Vec => v.iter().map(rebuild).collect::<Vec>(),
        _ if v is VecDeque => v.iter().map(rebuild).collect::<VecDeque>(),
        _ if v is HashSet => v.iter().map(rebuild).collect::<HashSet>(),
        _ if v is HashMap => v.iter().map(pair).collect::<HashMap>(),
        _ if v is Object => v.iter().map(pair).collect::<Object>(),
        _ => v,
    }
}
"""
"""The text of `lib/types`."""

SOURCE = "lib/types"
_TEXTS = ["", "a", "é😀", '"\\\n\0', "$some", "$record", "$ref", "long " * 300]
_FLOATS = [0.0, -0.0, 1.0, 2.5, 0.1, 1e300, 5e-324, 1e21, float("inf"), float("-inf")]


def _scalar(chance, is_key):
    [any_float] = struct.unpack("d", chance.randbytes(8))
    return chance.choice([
        None, True, False, 0, 1, -(2**63), 2**63 - 1, U64(2), U64(2**64 - 1), NONE,
        chance.choice(_TEXTS), chance.choice(_FLOATS), Char(chance.choice("a'\né😀")),
        any_float if any_float == any_float else 0.5, 1.5 if is_key else float("nan"),
        chance.randbytes(chance.randrange(4)), ActorRef("@" + chance.choice("ab") * 21),
        Struct("Unit", None, SOURCE), Variant("Shape::Dot", None, SOURCE),
    ])  # fmt: skip


def random_value(chance, levels=3, is_key=False):
    if levels == 0 or chance.random() < 0.15:
        return _scalar(chance, is_key)
    is_wide = not is_key and chance.random() < 0.1
    count = chance.randrange(65, 140) if is_wide else chance.randrange(4)

    def part():
        return random_value(chance, int(chance.random() < 0.1) if is_wide else levels - 1, is_key)

    def keys():
        # Rune takes `0.0` and `-0.0` for one key.
        found = [random_value(chance, min(levels - 1, 2), is_key=True) for _ in range(count % 4)]
        return [*(key for key in found if "-0.0" not in repr(key)), *range(10, 7 + count)]

    hashable = [
        lambda: [part() for _ in range(count)],
        lambda: Tuple([part() for _ in range(count % 3 + 1)]),
        lambda: chance.choice([Some, Ok, Err])(part()),
        lambda: Struct("Point", {"x": part(), "y": part()}, SOURCE),
        lambda: Struct("Pair", [part(), part()], SOURCE),
        lambda: Variant("Shape::Circle", [part()], SOURCE),
        lambda: Variant("Shape::Named", {"name": part()}, SOURCE),
    ]
    others = [
        lambda: {f"k{n}" if n > 1 else chance.choice(_TEXTS): part() for n in range(count)},
        lambda: VecDeque([part() for _ in range(count)]),
        lambda: HashMap([(key, part()) for key in keys()]),
        lambda: HashSet(keys()),
        lambda: chance.choice(
            [Range(), Range(1), Range(end=2.5), Range(Char("a"), Char("z"), True)]
        ),
    ]
    return chance.choice(hashable if is_key else hashable + others)()


def random_values(seed, count):
    chance = random.Random(seed)
    return [random_value(chance) for _ in range(count)]


def assert_identical(found, expected):
    """Unlike `==`, this tells the types, the order of keys and the sign of zero, and takes NaN."""
    assert repr(found) == repr(expected)
