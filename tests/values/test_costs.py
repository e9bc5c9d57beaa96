"""A message costs what it touches, and Rune code cannot tell a draft from what it has just built.

Cost is counted in parts thawed and in bytes allocated, which do not depend on the machine.
"""

import tracemalloc

import pytest

from runa_core.rune.std import std_library
from runa_core.rune.vm.values import Bytes, Vec
from runa_core.values import HashMap, HashSet, Struct, Tuple, VecDeque, from_python, to_python
from runa_core.values.drafts import Thawer
from runa_core.values.freezing import FreezeError, Freezer
from runa_core.values.stored import ValueWriter
from tests.support.images import deliver, image_of, start
from tests.support.values import assert_identical

ITEMS = """use std::collections::{HashMap, HashSet, VecDeque};
struct Row { n }
fn row(n) { Row { n } }
fn cleared(c) { c.clear(); c }
fn rows(count) { (0..count).iter().map(row) }
fn keyed(count) { rows(count).map(|row| (`k${row.n}`, row)) }
fn paired(count) { rows(count).map(|row| ((row.n, "a"), row)) }
"""
BUILDERS = {
    "std::vec::Vec": "rows(count).collect::<Vec>()",
    "std::collections::VecDeque": "rows(count).collect::<VecDeque>()",
    "std::object::Object": "keyed(count).collect::<Object>()",
    "std::collections::HashMap": "paired(count).collect::<HashMap>()",
    "std::collections::HashSet": "paired(count).map(|pair| pair.0).collect::<HashSet>()",
}

COUNTS = "c.len(); c.is_empty()"
ORDERS = """c.partial_cmp(o) == Some(c.cmp(o)); c.lt(o); c.le(o); c.gt(o); c.ge(o); c.min(o);
c.max(o).len()"""
EQUALS = "c.eq(o); c.ne(o); c == o; o != c"
ITERATES = """c.iter().next(); c.iter().nth(3); c.iter().size_hint();
c.iter().into_iter().next(); c.iter().peekable().peek();
c.iter().find(|_| true); c.iter().any(|_| true); c.iter().all(|_| false);
c.iter().filter(|_| true).next(); c.iter().filter_map(Some).next(); c.iter().chain(c).next();
c.iter().flat_map(|x| [x]).next(); c.iter().enumerate().next(); c.iter().map(|x| x).next();
c.iter().skip(2).take(2).collect::<Vec>(); for x in c { break }; for x in c.iter() { break }"""
BACKWARD = (
    "c.iter().next_back(); c.iter().nth_back(3); c.iter().rev().next(); c.iter().skip(90).next()"
)
CLONES = "cleared(c.clone()); c.clone().iter().next()"
FEW = {
    "std::vec::Vec": f"""{COUNTS}; {ORDERS}; {EQUALS}; {ITERATES}; {BACKWARD}; {CLONES};
        c.capacity(); c == []; c[70].n += 1; c[70] = 0; c[5..7]; c.get(70); c.get(5..7); c.push(1);
        c.pop(); c.insert(0, 1); c.insert(70, 1); c.remove(0); c.remove(70); c.push(c.remove(0));
        c.extend([1]); c.resize(c.len() + 1, 0); c.resize(c.len() - 2, 0); c.clear();
        if let [first, ..] = c {{ first.n = 7 }}; ctx.send("collector", c)""",
    "std::collections::VecDeque": f"""{COUNTS}; {ORDERS}; {EQUALS}; {ITERATES}; {BACKWARD};
        c.capacity(); c.reserve(1); c == []; c[70].n += 1; c[70] = 0; c.front(); c.back();
        c.push_front(1); c.push_back(1); c.pop_front(); c.pop_back(); c.insert(70, 1); c.remove(70);
        c.extend([1]); c.rotate_left(2); c.rotate_right(2); c.clear()""",
    "std::object::Object": f"""{COUNTS}; {EQUALS}; {ITERATES}; {CLONES}; c.k70.n += 1; c["k70"] = 0;
        c.contains_key("k70"); c.get("k70"); c.insert("new", 1); c.remove("k70"); c.clear();
        c.keys().next(); c.values().next(); for (key, value) in c {{ break }};
        c.remove(c.keys().next().unwrap()); if let #{{ k70, .. }} = c {{ k70.n = 7 }}""",
    "std::collections::HashMap": f"""{COUNTS}; {EQUALS}; {ITERATES}; {CLONES}; c.capacity();
        c[(70, "a")].n += 1; c[(70, "a")] = 0; c.contains_key((70, "a")); c.get((70, "a"));
        c.insert("new", 1); c.extend([(1, 2)]); c.remove((70, "a")); c.clear(); c.keys().next();
        c.values().next(); for (key, value) in c {{ break }}""",
    "std::collections::HashSet": f"""{COUNTS}; {EQUALS}; {ITERATES}; {CLONES}; c.capacity();
        c.contains((70, "a")); c.insert(1); c.extend([1]); c.remove((70, "a")); c.clear();
        c.intersection(o).collect::<Vec>(); o.difference(c).next()""",
}
"""Expressions on a large collection `c` and a small one `o`, which touch only a few items."""

READS_ALL = """c.iter().count(); c.iter().fold(0, |n, _| n + 1); c.iter().reduce(|a, _| a);
c.iter().map(|_| 1).sum::<i64>(); c.iter().map(|_| 1).product::<i64>(); format!("{:?}", c);
c == build(c.len() as i64); c.iter().collect::<VecDeque>()"""
ALL = {
    "std::vec::Vec": f"""{READS_ALL}; c.sort_by(|a, b| b.n.cmp(a.n)); c.sort();
        VecDeque::from::<Vec>(c); while let Some(_) = c.pop() {{ }};
        {{ for n in 0..c.len() {{ c.insert(2 * n, n) }} }}; for row in c {{ row.n += 1 }}""",
    "std::collections::VecDeque": f"{READS_ALL}; c.rotate_left(60); VecDeque::from_iter(c)",
    "std::object::Object": f"{READS_ALL}; HashMap::from_iter(c)",
    "std::collections::HashMap": f"{READS_ALL}; for (_, row) in c {{ row.n += 1 }}",
    "std::collections::HashSet": f"""{READS_ALL}; c.union(o).collect::<Vec>();
        c.difference(o).collect::<Vec>(); json::to_string(c.iter().collect::<Vec>())?""",
}
"""Those that have to go through every item."""

LARGE = 10_000
MOST_PARTS = 40
MOST_BYTES = 40_000
"""Half of a list of the large collection's items."""


def expressions(table, path):
    return [each.strip() for each in table[path].split(";")]


def actor_for(image, path, table):
    arms = "".join(f"{n} => {{ {each} }}\n" for n, each in enumerate(expressions(table, path)))
    body = f"""let (number, count) = msg;
        let o = build(2);
        let c = if count == 0 {{ ctx.state.0 }} else {{ build(count) }};
        let result = match number {{ {arms} }};
        ctx.state = (c, result);"""
    return start(image, body, ITEMS, f"fn build(count) {{ {BUILDERS[path]} }}")


def run(image, actor, number, count=0, state=None):
    """With a count, on a collection that it builds. Else on the one in `state`."""
    actor.state = state
    deliver(image, actor, Tuple([number, count]))
    assert actor.failure is None, actor.failure.text
    return actor.state


@pytest.fixture
def thawed(monkeypatch):
    found, thaw = [], Thawer.thaw
    monkeypatch.setattr(Thawer, "thaw", lambda self, value: found.append(1) or thaw(self, value))
    return found


@pytest.mark.parametrize("path", BUILDERS)
def test_every_method_is_listed(path):
    library, listed = std_library(), FEW[path] + ALL[path]
    iterator = "std::slice::Iter" if BACKWARD in listed else "std::iter::Iterator"
    for owner in path, iterator:
        methods = library.methods(library.lookup(owner).rune_type)
        assert [name for name in methods if f".{name}(" not in listed.replace("::<", "(")] == []


@pytest.mark.parametrize("table", [FEW, ALL], ids=["few", "all"])
@pytest.mark.parametrize("path", BUILDERS)
def test_a_draft_behaves_like_a_plain_value(path, table):
    image = image_of()
    actor = actor_for(image, path, table)
    image.control.spawn("collector", None, name="collector")
    state = run(image, actor, -1, 150)
    for number, text in enumerate(expressions(table, path)):
        drafted, plain = run(image, actor, number, state=state), run(image, actor, number, 150)
        assert_identical((text, to_python(drafted)), (text, to_python(plain)))
        assert drafted.weight == plain.weight


@pytest.mark.parametrize("path", BUILDERS)
def test_touching_a_few_items_costs_only_those(path, thawed):
    image = image_of()
    actor = actor_for(image, path, FEW)
    image.control.spawn("collector", None, name="collector")
    image.sources.save(
        "grow", f"{ITEMS} pub fn handle(ctx, count) {{ ctx.state = {BUILDERS[path]} }}"
    )
    grower = image.control.spawn("grow", None)
    image.mail.send(grower, LARGE)
    assert image.settle(budget=100_000)
    state = from_python(Tuple([grower.state, None]))
    costly = {}
    for number, text in enumerate(expressions(FEW, path)):
        thawed.clear()
        tracemalloc.start()
        try:
            after = run(image, actor, number, state=state)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        writer = ValueWriter()
        stored = len(repr([writer.write(after, state), writer.table]))
        if not 0 < len(thawed) <= MOST_PARTS or peak > MOST_BYTES or stored > 2_000:
            costly[text] = len(thawed), peak, stored
    assert costly == {}


def test_emptying_a_vector_from_either_end_thaws_each_item_once(thawed):
    image = image_of()
    body = "while !ctx.state.is_empty() { ctx.state.pop(); ctx.state.remove(0); }"
    actor = start(image, body, state=[str(n) for n in range(2_000)])
    image.mail.send(actor, None)
    assert image.settle(budget=100_000)
    assert (len(actor.state), len(thawed)) == (0, 2_000 + 2)


def test_aliases_are_not_all_copied_before_the_value_is_refused():
    data, freezer = Bytes(bytes(2**18)), Freezer()
    with pytest.raises(FreezeError, match="at most 16 MiB"):
        freezer.freeze(Vec([Vec([data])] * 1_000), "state")
    assert freezer.allocated < 2**25


@pytest.mark.parametrize("size", [1, 16, 17, 64, 65])
def test_a_move_closure_leaves_the_state_its_value_at_any_size(size):
    image = image_of()
    body = "let all = ctx.state.all; let grow = move || all.push(0); grow();"
    actor = start(image, body, state={"all": [1] * size})
    deliver(image, actor, None)
    assert to_python(actor.state) == {"all": [1] * size + [0]}


@pytest.mark.parametrize(
    ("state", "body", "failure"),
    [
        ([0] * 99, "ctx.state[99]", "index 99 is out of range: the length is 99"),
        ([0] * 99, "ctx.state[99] = 1", "index 99 is out of range: the length is 99"),
        ({"a": [[]]}, "ctx.state.b", "the object has no field `b`"),
        (VecDeque([[]]), "ctx.state[1]", "index 1 is out of range"),
        (HashMap({1: []}), "ctx.state[2]", "the map has no key 2"),
        (HashSet([[1]]), "for k in ctx.state { k.push(2) }", "a key was changed"),
        ([[]] * 99, "for _ in ctx.state { ctx.state.pop(); }", "while it is being iterated"),
        ([[]] * 99, "ctx.state.remove(0); ctx.state[70].push(|| 1)", "ctx.state[70][0]: "),
        (Struct("Old", {"a": []}), "ctx.state.a.push(ctx)", "ctx.state.a[0]: `Context` is not"),
    ],
)
def test_a_draft_fails_as_a_plain_value_does(state, body, failure):
    image = image_of()
    actor = start(image, body, state=state)
    deliver(image, actor, None)
    assert failure in actor.failure.text
