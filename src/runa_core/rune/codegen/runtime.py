"""The only names that generated code can see. It has no Python builtins but these."""

from typing import Any

from runa_core.rune.std import arguments, collecting
from runa_core.rune.std.iterators import adapters
from runa_core.rune.vm import (
    assertions,
    comparison,
    formatting,
    functions,
    futures,
    instances,
    intrinsics,
    invocation,
    operators,
    ownership,
    ranges,
    scalars,
    values,
)

_NAMES_BY_MODULE = (
    (adapters, "each_before last_callbacks"),
    (arguments, "as_bool"),
    (assertions, "assertion_holds fail_comparison"),
    (collecting, "check_total"),
    (comparison, "equal hash_key"),
    (formatting, "debug display format_value"),
    (functions, "with_captures"),
    (futures, "as_future select"),
    (instances, "EQUAL Foreign GREATER LESS refuse_misfit"),
    (invocation, "trap"),
    (ownership, "moved"),
    (scalars, "as_i64"),
    (ranges, "Range RangeFrom RangeFull RangeInclusive RangeTo RangeToInclusive"),
    (
        intrinsics,
        "concatenate contents_of each each_pair each_unlocked get_index "
        "matches_constant overflow_stack panic returns_early set_field set_index write",
    ),
    (
        operators,
        "add add_in_place bit_and bit_or bit_xor cast divide greater greater_or_equal invert less "
        "less_or_equal multiply negate remainder shift_left shift_right subtract",
    ),
    (
        values,
        "ABSENT Bytes Char Function Future Generator NOTHING Nothing Obj Ok Some Str Stream Tuple "
        "U64 Vec callback type_of",
    ),
)

RUNTIME: dict[str, Any] = {
    "__builtins__": {},
    **{builtin.__name__: builtin for builtin in (bool, float, int, range, str, tuple, type)},
    "isinstance": isinstance,
    "len": len,
    **{name: getattr(module, name) for module, names in _NAMES_BY_MODULE for name in names.split()},
}
