"""Whatever is evaluated at a stop, outside the console, the run ends as it would have."""

import contextlib
import random
import re

import pytest

from runa_core.debug.expressions import copying
from runa_core.errors import ImageError
from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, stopped_in
from tests.support.images import logs, state

TEXT = """
use std::collections::{HashMap, HashSet, VecDeque};
struct Point { x, y }
impl Point { fn len(self) { self.x += 1; self.x } }
const LIMITS = [1, 2];
fn count() { yield 1; yield 2; }
fn spoil(value) { drop(value); }
pub async fn handle(ctx, msg) {
    let parts = "x,y".split(',');
    let items = [3, 1, 2];
    let nested = #{ items, pair: (items, "p"), ctx };
    let text = "abc";
    let bytes = b"ab";
    let maybe = Some([1]);
    let point = Point { x: 1, y: [2] };
    let table = HashMap::from_iter([("k", [1]), ("j", items)]);
    let set = HashSet::from_iter([1, (2, "t")]);
    let queue = [[1], [2]].iter().collect::<VecDeque>();
    let numbers = count();
    let later = async { items.len() };
    let add = |n| items.push(n);
    let wide = ctx.state.wide;
    let seen = [];
    for part in parts {
        seen.push(part);
        add(seen.len());
        wide[seen.len()].push(numbers.next().unwrap());
    }
    for item in items {
        text.push_str(`${item}`);
    }
    ctx.state.out = format!("{:?}", (seen, items, nested.pair, text, bytes, maybe, point, table));
    ctx.state.more = format!("{:?}", (set, queue, later.await, LIMITS, msg, None));
    ctx.info(ctx.state.out);
    ctx.send("collector", msg);
}
"""
VALUES = """
parts items nested text bytes maybe point table set queue numbers later add wide seen msg
ctx ctx.state ctx.state.wide[3] nested.pair nested.ctx.state point.y table["j"] queue[0] msg.list
LIMITS None""".split()  # noqa: SIM905
SHAPES = """\
["x", "y"] == A;  A == B;  A != B;  A < B;  [A] == [B];  move || A;  || A;  (move || A)()
async move { A };  drop(A);  spoil(A);  A = B;  A += B;  A[0] = B;  A.x = B;  A[0];  A[0..1];  A?
A.len();  A.next();  A.push(B);  A.pop();  A.clear();  A.sort();  A.take();  A.extend(B);  A.clone()
A.insert(0, B);  A.insert("k", B);  A.remove(0);  A.push_str("z");  A.push_front(B);  A.contains(B)
A.into_bytes();  A.into_vec();  A.iter().next();  A.unwrap();  A.get(0);  A(7);  A.await;  Some(A)
for each in A { drop(each); };  let [a, ..] = A;  format!("{:?}", A);  `${A}`;  ctx.send(ctx.me, A)
match A { Some(inner) => inner.clear(), other => other };  json::to_string(A);  println!("{:?}", A)
""".replace("\n", ";  ").split(";  ")[:-1]


def expression(chance, depth=2):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(VALUES)
    filled = re.sub(r"\b[AB]\b", lambda _: expression(chance, depth - 1), chance.choice(SHAPES))
    return "({ " + filled + " })"


def run(look):
    world = World(main=TEXT)
    collector = world.spawn("collector")
    actor = world.spawn(state={"wide": [[n] for n in range(300)]})
    world.send(actor, {"list": [1, "a"]})
    look(world)
    world.settle()
    assert actor.failure is None
    return state(actor), logs(actor), state(collector)


@pytest.mark.parametrize("seed", range(6))
def test_random_expressions_at_random_stops_change_nothing(seed):
    chance, answered = random.Random(seed), []

    def look(world):
        editor = Editor(world)
        logged, condition = "{" + expression(chance) + "}", f"{expression(chance)}; true"
        editor.break_at(*chance.sample(range(23, 36), 4), log_message=logged, condition=condition)
        editor.break_on("event", "receive", condition="@main")
        world.settle()
        while editor.frames() and "between" not in editor.frames()[0].name:
            for _ in range(chance.randrange(12) * ("seen" in editor.values())):
                with contextlib.suppress(ImageError):
                    purpose = chance.choice(["watch", "hover", "clipboard"])
                    result = editor.result(expression(chance), purpose, -1)
                    answered.append(result.handle and editor.children(result))
            editor.go("over")
        editor.context.close()

    assert run(look) == run(lambda world: None)
    assert len(answered) > 10


@pytest.mark.parametrize("text", ['["x", "y"] == parts', "move || items", "parts"])
def test_an_innocent_looking_hover(text):
    def look(world):
        editor = Editor(world)
        editor.break_at(23)
        world.settle()
        with contextlib.suppress(ImageError):
            editor.evaluate(text, "hover")
        assert editor.evaluate("parts", "hover") == editor.values()["parts"]
        editor.context.close()

    assert run(look) == run(lambda world: None)


def test_copies_answer_as_the_values_themselves_do():
    """The console is given the handler's own values, which a retry then makes afresh."""
    chance = random.Random(0)
    editor, _ = stopped_in(
        TEXT.replace("seen = [];", "seen = []; // @here"),
        message={"list": [1, "a"]},
        state={"wide": [[n] for n in range(300)]},
    )
    editor.break_at("here")

    def answer(text, purpose):
        try:
            return editor.evaluate(f'format!("{{:?}}", {text})', purpose)[:100]
        except ImageError as error:
            return error.message

    for shape in SHAPES:
        if not any(effect in shape for effect in ("send", "println", "await")):
            name = chance.choice(["items", "table", "queue", "wide", "nested.pair", "set", "msg"])
            text = "{ " + shape.replace("A", name).replace("B", "[1]") + " }"
            assert answer(text, "watch") == answer(text, "console"), text
            editor.ask(ops.DebugRetry)
            editor.world.settle()


def test_an_expression_costs_what_it_touches(monkeypatch):
    editor, _ = stopped_in(
        """pub fn handle(ctx, msg) {
            let rows = (0..5000).iter().map(|n| #{ n }).collect::<Vec>();
            ctx.state = rows.len(); // @here
        }"""
    )
    burned = []
    monkeypatch.setattr(copying, "burn", burned.append)
    assert editor.evaluate("rows.len() > 3 && rows[4000].n == 4000") == "true"
    assert sum(burned) < 10
