"""Portable values: what state and messages hold, and their JSON, wire, stored and Python forms.

This much loads no part of the VM that runs code. `drafts` and `freezing` lead to and from that.
"""

from runa_core.values.codecs import (
    dump_natural,
    from_natural,
    from_python,
    from_tagged,
    parse_natural,
    to_natural,
    to_python,
    to_tagged,
)
from runa_core.values.json_text import DuplicateKeys, load_json
from runa_core.values.kinds.maps import HashMap, HashSet
from runa_core.values.kinds.numbers import U64
from runa_core.values.kinds.options import NONE, Err, Ok, Some
from runa_core.values.kinds.ranges import Range
from runa_core.values.kinds.sequences import Tuple, VecDeque
from runa_core.values.kinds.structs import Struct, Variant
from runa_core.values.kinds.text import Char
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Array, Container, Record, Value, same

__all__ = [
    "NONE", "U64", "ActorRef", "Array", "Char", "Container", "DuplicateKeys", "Err", "HashMap",
    "HashSet", "Ok", "Range", "Record", "Some", "Struct", "Tuple", "Value", "Variant", "VecDeque",
    "dump_natural", "from_natural", "from_python", "from_tagged", "load_json", "parse_natural",
    "same", "to_natural", "to_python", "to_tagged",
]  # fmt: skip
