import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runa_core.values import (
    U64,
    ActorRef,
    Char,
    HashMap,
    Some,
    Struct,
    Tuple,
    dump_natural,
    from_python,
    from_tagged,
    load_json,
    parse_natural,
    same,
    to_python,
    to_tagged,
)
from tests.support.images import refused

REF = "@" + "a" * 21

plain_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.text(st.characters(codec="utf-8"), max_size=4)
    | st.just(ActorRef(REF)),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "é", "$actor", "$record"]), inner, max_size=2)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(plain_values)
def test_every_form_round_trips(plain):
    value = from_python(plain)
    assert repr(to_python(value)) == repr(plain)
    assert same(parse_natural(dump_natural(value)), value)
    assert same(from_tagged(load_json(json.dumps(to_tagged(value)))), value)


def test_markers():
    assert parse_natural(f'{{"$actor": "{REF}"}}') == ActorRef(REF)
    assert to_python(parse_natural('{"$record": {"$actor": "literal"}}')) == {"$actor": "literal"}
    assert to_python(parse_natural('{"$actor": 1, "b": 2}')) == {"$actor": 1, "b": 2}


def test_a_python_map_tells_keys_apart_as_rune_does():
    point = Struct("Point", {"x": 1, "y": Some(2)}, "lib/shapes")
    table = HashMap([(1, "a"), (True, "b"), (1.0, "c"), ([1], "d"), (point, "e"), (b"1", "f")])
    keys = [U64(1), True, 1.0, Tuple([1]), Struct("Point", {"y": Some(2), "x": 1}), bytearray(b"1")]
    assert [table[key] for key in keys] == list("abcdef")
    assert Char("1") not in HashMap({"1": 0})


def test_true_is_not_one():
    assert not same(from_python([True]), from_python([1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [0, 1e400]}', "$.a[1]: no float equals '1e400'"),
        ("9007199254740993.0", "the nearest is 9007199254740992.0"),
        ("[NaN]", '$[0]: NaN is not JSON; write {"$float": "NaN"}'),
        ('{"a b": 9223372036854775808}', '$["a b"]: an integer must fit in i64'),
        ("-9223372036854775809", "must fit in i64"),
        pytest.param("9" * 100_000, "must fit in i64", id="a long number"),
        ('{"a": {"k": 1, "k": 2}}', "$.a: duplicate key 'k'"),
        ('["\\ud800"]', "$[0]: a string may not hold a lone surrogate"),
        ('{"\\ud800": 1}', '$["\\ud800"]: a string may not hold a lone surrogate'),
        ('[{"$actor": "@short"}]', "$[0]: an actor reference"),
        ('{"$u64": "-1"}', "a u64 must be from 0"),
        ('{"$char": "ab"}', "one character"),
        ('{"$bytes": "!"}', "base64"),
        ('{"$tuple": []}', "written as null"),
        ('{"$none": 1}', '"none" takes null'),
        ('{"$range": {"inclusive": true}}', '"range" takes an object'),
        ('{"$hashmap": [[1]]}', "[key, value] pairs"),
        ('{"$hashmap": [[1, 0], [{"$u64": "1"}, 0]]}', "$[1]: duplicate key"),
        ('{"$hashset": [{}]}', "$[0]: a key cannot be or hold an object"),
        ('{"$struct": {"name": "a b"}}', "is not a name such as `Point`"),
        ('{"$variant": {"name": "Add"}}', "is not a name such as `Enum::Variant`"),
        ('{"$struct": {"name": "A", "fields": {"x": 1e999}}}', "$.x: no float equals"),
        ('{"$record": 1}', "$: the $record marker must hold an object"),
        ("{a: 1}", "invalid JSON at line 1, column 2"),
        ("", "invalid JSON"),
        pytest.param("[" * 65 + "]" * 65, "at most 64 levels", id="too deep"),
        pytest.param("[" * 1_000_000, "at most 64 levels", id="far too deep"),
        pytest.param('"' + "é" * 131_073 + '"', "at most 256 KiB", id="a long string"),
        pytest.param(str([0] * 250_000), "at most 250,000 nodes", id="too many nodes"),
    ],
)
def test_natural_json_is_refused_by_name(text, message):
    with refused("invalid_value", re.escape(message)):
        parse_natural(text)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (5, 'must be an object with a "type"'),
        ({"type": "real", "value": 1.5}, "'real' is not one of the tags"),
        ({"type": "integer", "value": 5}, "decimal text"),
        ({"type": "integer", "value": "1_0"}, "not a decimal integer"),
        ({"type": "integer", "value": str(2**63)}, "must fit in i64"),
        ({"type": "bool", "value": True, "extra": 1}, "nothing else"),
        ({"type": "array", "value": [{"type": "actor", "value": "x"}]}, "$[0]: an actor reference"),
    ],
)
def test_tagged_json_is_refused_by_name(data, message):
    with refused("invalid_value", re.escape(message)):
        from_tagged(data)


def test_python_values_are_refused_by_name():
    cycle = []
    cycle.append(cycle)
    for data, message in [
        ({"a": {1, 2}}, "$.a: a Python set"),
        ({1: 2}, "a key must be a string"),
        (cycle, "at most 64 levels"),
        (["x" * 262_144] * 64, "at most 16 MiB"),
    ]:
        with refused("invalid_value", re.escape(message)):
            from_python(data)


def test_values_at_the_limits_are_accepted():
    assert parse_natural("[" * 64 + "]" * 64).depth == 64
    assert from_python([0] * 249_999).nodes == 250_000
    assert len(from_python("é" * 131_072)) == 131_072
    assert parse_natural('\ufeff"' + "[" * 1000 + '"') == "[" * 1000
