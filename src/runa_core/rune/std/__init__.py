"""Rune's standard library, and the modules `json`, `rand` and `time`."""

from functools import cache

from runa_core.rune.std import (
    basics,
    byte_strings,
    chars,
    collecting,
    deques,
    floats,
    generators,
    hash_maps,
    hash_sets,
    integers,
    json,
    memory,
    objects,
    ops,
    options,
    parsing,
    rand,
    results,
    strings,
    time,
    traits,
    vectors,
)
from runa_core.rune.vm.library import Library

__all__ = ["std_library"]

_PRELUDE = (
    "std::any::Type",
    "std::bool",
    "std::bytes::Bytes",
    "std::char",
    "std::clone::clone",
    "std::f64",
    "std::i64",
    "std::io::dbg",
    "std::io::print",
    "std::io::println",
    "std::is_readable",
    "std::is_writable",
    "std::mem::drop",
    "std::object::Object",
    "std::option::Option",
    "std::option::Option::None",
    "std::option::Option::Some",
    "std::panic",
    "std::result::Result",
    "std::result::Result::Err",
    "std::result::Result::Ok",
    "std::string::String",
    "std::tuple::Tuple",
    "std::u64",
    "std::vec::Vec",
)


@cache
def std_library() -> Library:
    """`std`, `json`, `rand` and `time`. It is shared: add to it with `Library.extended`."""
    modules = [
        *basics.MODULES,
        *byte_strings.MODULES,
        *chars.MODULES,
        *deques.MODULES,
        *floats.MODULES,
        *generators.MODULES,
        *hash_maps.MODULES,
        *hash_sets.MODULES,
        *integers.MODULES,
        *json.MODULES,
        *memory.MODULES,
        *collecting.MODULES,
        *objects.MODULES,
        *ops.MODULES,
        *options.MODULES,
        *parsing.MODULES,
        *rand.MODULES,
        *results.MODULES,
        *strings.MODULES,
        *time.MODULES,
        *traits.MODULES,
        *vectors.MODULES,
    ]
    return Library(modules, {path.rpartition("::")[2]: path for path in _PRELUDE})
