"""The stored form of many values, which recordings and the store share."""

import json
import random
from contextlib import suppress

import pytest

from runa_core.errors import ImageError
from runa_core.rune.vm.formatting import debug
from runa_core.values import HashMap, HashSet, VecDeque, from_python, load_json, same, to_python
from runa_core.values.drafts import thaw
from runa_core.values.stored import ValueReader, ValueWriter
from tests.support.images import image_of, refused, start
from tests.support.values import assert_identical, random_values


def to_bytes(writer):
    return json.dumps(writer.table).encode()


def read_values(data):
    return ValueReader(load_json(data.decode())).table


def test_values_come_back_whole_or_as_patches_on_any_other():
    plain = random_values(seed=1, count=300)
    writer, values = ValueWriter(), [from_python(each) for each in plain]
    numbers = [writer.share(new, old) for new, old in zip(values, [None, *values], strict=False)]
    read = read_values(to_bytes(writer))
    for number, value, expected in zip(numbers, values, plain, strict=True):
        assert_identical(to_python(read[number]), expected)
        assert same(read[number], value)


def test_a_shared_part_is_stored_once_and_shared_again():
    table, writer = from_python({f"key {n}": n for n in range(5_000)}), ValueWriter()
    numbers = [writer.share(from_python({"n": n, "table": table})) for n in range(100)]
    data = to_bytes(writer)
    assert data.count(b'"key 4999"') == 1
    read = read_values(data)
    assert len({id(read[number]["table"]) for number in numbers}) == 1


EDITS = """
    let (map, set, queue) = (ctx.state.map, ctx.state.set, ctx.state.queue);
    for _ in 0..ctx.random(4) {
        let n = ctx.random(300);
        let key = [n, n as u64, (n, "a"), Row { n: n % 9 }][ctx.random(4)];
        match ctx.random(12) {
            0 => { map.remove(key); set.remove(key); }
            1 => { map.remove(key); map[key] = Row { n }; set.remove(key); set.insert(key); }
            2 => if let Some(row) = map.get(key) { row.n = Some(row.n is i64) },
            3 => { for m in n..n + 90 { map[m] = Row { n: m }; set.insert((m, "a")); } }
            4 => { for m in 0..n { map.remove(m); set.remove((m, "a")); queue.pop_front(); } }
            5 => queue.extend((0..n).iter().map(|n| Row { n })),
            6 => queue.rotate_left(n % (queue.len() as i64 + 1)),
            7 => queue.push_front(Row { n: map.get(key).map(|row| row.n) }),
            8 => { queue.remove(n); }
            9 => if n < queue.len() { queue[n].n = 0.5 },
            10 => ctx.state.other = [Some(queue), Ok(map), Err(set), None][n % 4],
            _ => if n < 30 { map.clear(); },
        }
    }
    ctx.reply(format!("{:?}", ctx.state));"""


@pytest.mark.parametrize("seed", range(2))
def test_a_log_of_patches_rebuilds_each_state_in_its_order(seed):
    image, writer, reader = image_of(seed), ValueWriter(), ValueReader()
    first = {"map": HashMap(), "set": HashSet(), "queue": VecDeque(), "other": None}
    actor = start(image, EDITS, "struct Row { n }", state=first)
    written = stored = None
    for _ in range(100):
        ask = image.mail.ask(actor, None, lambda ask: None)
        assert image.settle(budget=100_000)
        patch = json.loads(json.dumps(writer.write(actor.state, written)))
        reader.extend(json.loads(json.dumps(writer.take_entries())))
        written, stored = actor.state, reader.read(patch, stored)
        assert debug(thaw(stored)) == ask.reply
        assert same(stored, written)


def doubling(first, times):
    return [[None, first], *([None, ["array", [["shared", n]] * 2]] for n in range(times))]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([[None, ["hashset", [1]]], [0, ["pairs", [], [[2, 3]]]]], "does not fit"),
        ([[None]], "not a pair"),
        ([[0, 1]], "the table lacks"),
        ([[None, ["shared", 0]]], "the table lacks"),
        ([[None, ["shared", -1]]], "the table lacks"),
        ([[None, ["pickle", "x"]]], "unknown tag"),
        ([[None, ["keys", [], {}]]], "does not fit"),
        ([[None, {}], [0, ["keys", ["a"], {}]]], "does not fit"),
        ([[None, ["array", [1]]], [0, ["runs", [["copy", 0, 2]]]]], "does not fit"),
        ([[None, 2**63]], "must fit in i64"),
        (doubling(0, 40), "at most 250,000 nodes"),
        (doubling("x" * 2**18, 10), "at most 16 MiB"),
        (doubling(["struct", {"name": "x" * 2**17}], 10), "at most 16 MiB"),
        ([[None, 0], *([None, ["some", ["shared", n]]] for n in range(65))], "at most 64 levels"),
    ],
)
def test_a_bad_table_is_refused(table, cause):
    with refused("invalid_value", cause):
        read_values(json.dumps(table).encode())


@pytest.mark.parametrize(
    ("first", "entry"),
    [
        (["array", [0] * 10_000], [0, ["runs", [["copy", 0, 5_000], ["copy", 0, 5_000]]]]),
        (["array", [0] * 10_000], [None, ["hashset", [["shared", 0]]]]),
        (["tuple", [0] * 10_000], [0, ["items", []]]),
        (["hashmap", [[n * 157, 0] for n in range(10_000)]], [0, ["pairs", [0], []]]),
        ("é" * 100_000, [None, ["array", [["shared", 0]] * 10]]),
    ],
    ids=range(5),
)
def test_short_entries_cannot_take_long(first, entry):
    reader = ValueReader([[None, first], entry], budget=200_000)
    with refused("limit_exceeded"):
        reader.extend([entry] * 30)


def test_a_damaged_table_is_read_or_refused():
    chance, writer, earlier = random.Random(2), ValueWriter(), None
    for plain in random_values(seed=2, count=8):
        writer.share(value := from_python([plain, {"a": plain}]), earlier)
        earlier = value
    data = to_bytes(writer)
    for _ in range(300):
        at, other = chance.randrange(len(data)), chance.randrange(len(data))
        with suppress(ImageError):
            for value in read_values(data[:at] + data[other : other + 2] + data[at + 2 :]):
                assert same(from_python(to_python(value)), value)
