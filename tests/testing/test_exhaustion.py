"""`every distinct order` is true: on random small programs it reaches all that brute force does."""

import random
from contextlib import closing

import pytest

from runa_core.image import Behavior, MemoryFiles, Sources, actor_compiler
from runa_core.testing.plan import Plan
from runa_core.testing.run import Run, Subject
from runa_core.testing.search.search import Search
from runa_core.testing.search.trials import Trials
from runa_core.testing.steps import Ledger

MOST_BRUTE_RUNS = 400
COMPILER = actor_compiler()

ACTOR = """\
pub async fn handle(ctx, msg) {
    if msg is Object {
        ctx.state.push(msg.kind);
        return;
    }
    let (tag, actions) = msg;
    ctx.state.push(tag);
    for action in actions {
        match action {
            ("send", to, next) => ctx.send(to, next),
            ("later", to, next) => { ctx.send_after(1, to, next); }
            ("now", to, next) => { ctx.send_after(0, to, next); }
            ("ask", to, next) => ctx.state.push(ctx.ask(to, next, 2).await),
            ("tell", to, next) => { ctx.ask(to, next, 2); }
            ("first", to, next) => {
                let (one, other) = (ctx.ask(to, next, 2), ctx.ask("a", (0, [("reply",)]), 2));
                ctx.state.push(select { x = one => (1, x), x = other => (2, x) });
            }
            ("spawn", to, next) => ctx.send(ctx.spawn("actor", []), next),
            ("name", to, next) => ctx.send(ctx.spawn_with("actor", [tag], #{ name: "d" }), next),
            ("lookup", to) => ctx.state.push(ctx.lookup(to).is_some()),
            ("kill", to) => ctx.kill(to),
            ("skip", to) => ctx.skip(to),
            ("monitor", to) => ctx.monitor(to),
            ("reply",) => ctx.reply((ctx.state.len(), [])),
            ("stop",) => ctx.stop(),
            ("fail",) => panic!("failed"),
        }
    }
}
"""
TEST = """\
#[test]
fn t(image) {
    for (name, mailbox) in %s { image.spawn_with("actor", [], #{ name, mailbox }); }
    let seen = [];
    let look = || ["a", "b", "c", "d"].iter().filter_map(|name| image.lookup(name))
        .map(|actor| (image.state(actor), image.failure(actor))).collect::<Vec>();
    %s
    let letters = image.dead_letters().iter().map(|it| it.message).collect::<Vec>();
    println!("{:?}", (seen, look(), letters));
}
"""
CARRYING = ["send"] * 6 + ["ask"] * 4 + ["later", "now", "tell", "first", "spawn", "name"]
AIMED = ["lookup", "kill", "skip", "monitor"]


def message(chance, depth, replies=False):
    actions = ['("reply",)'] * replies
    for _ in range(chance.choice([1, 1, 2]) if depth else chance.random() < 0.2):
        to, kind = chance.choice("aabbccd"), chance.random()
        if depth and kind < 0.85:
            verb = chance.choice(CARRYING)
            replies = verb in ("ask", "tell", "first") and chance.random() < 0.9
            inner = message(chance, chance.randrange(depth), replies)
            actions.append(f'("{verb}", "{to}", {inner})')
        elif chance.random() < 0.7:
            actions.append(f'("{chance.choice(AIMED)}", "{to}")')
        else:
            actions.append(f'("{chance.choice(["stop", "fail"])}",)')
    return f"({chance.randrange(100)}, [{', '.join(actions)}])"


def program(seed):
    chance = random.Random(seed)
    boxes = ", ".join(f'("{name}", {chance.choice([2, 64, 64, 64])})' for name in "abc")
    lines = [f'image.send("{name}", {message(chance, 2)});' for name in chance.sample("abc", 2)]
    if chance.random() < 0.15:
        lines.append('image.invariant("seen", || { seen.push(look()); true });')
    lines += chance.choice([
        ["image.advance(5);"],
        ["image.advance(5);"],
        ["image.settle();"],
        ["image.tick(2);", "seen.push(look());", "image.settle();"],
        ["seen.push(image.random(2));", "image.advance(image.random(2) * 5);"],
        [f'seen.push(image.ask(image.spawn("actor", []), {message(chance, 1, True)}));'],
    ])  # fmt: skip
    return TEST % (f"[{boxes}]", "\n    ".join(lines))


class EveryChoice:
    """A guide that counts through all lists of choices, like an odometer."""

    whole_steps = True

    def __init__(self):
        self.digits, self.position = [], 0

    def goes_on_with(self, rest):
        return False

    def choose(self, options):
        if self.position == len(self.digits):
            self.digits.append([0, len(options)])
        self.position += 1
        return options[self.digits[self.position - 1][0]]

    def draw(self, bound):
        return self.choose(range(bound))

    def turn(self):
        while self.digits and self.digits[-1][0] + 1 == self.digits[-1][1]:
            self.digits.pop()
        if self.digits:
            self.digits[-1][0] += 1
        self.position = 0
        return bool(self.digits)


def compare(text, most=MOST_BRUTE_RUNS):
    """Give the number of outcomes, or None if the program is too large or its test fails."""
    sources = Sources(MemoryFiles({"actor": ACTOR, "t": text}))
    code = COMPILER.compile(sources.read("t"), sources)
    subject, outcomes = Subject(Behavior("t", code), "t", sources, COMPILER), []

    def drive(run):
        while run.advance(10**9):
            pass
        outcomes.append(run.test.failure is None and run.test.logs[-1].text)

    guide = EveryChoice()
    while not outcomes or guide.turn():
        with closing(Run(subject, Plan(), guide, Ledger())) as run:
            drive(run)
        if len(outcomes) > most or not outcomes[-1]:
            return None
    expected, trials = set(outcomes), Trials(subject, drive, str)

    def attempt_all(jobs):
        for job in jobs:
            yield trials.attempt(job)
            if isinstance(job, tuple):  # Only the reduction's runs back the claim.
                outcomes.pop()

    first = trials.follow(Plan())
    outcomes.clear()
    found = Search(trials, attempt_all, id).explore(first, 10 * most)
    assert found.exhausted, text
    assert set(outcomes) == expected, text
    return len(expected)


def test_an_exhausted_search_has_seen_every_outcome_of_random_programs():
    counts = [compare(program(seed), 60) for seed in range(40)]
    assert sum(count is not None and count > 1 for count in counts) >= 10


REPLY = '(0, [("reply",)])'
ONE_WAY_TO_TELL = {
    "timers": {"a": '("later", "c", (1, []))', "b": '("later", "c", (2, []))'},
    "timers of no time": {"a": '("now", "c", (1, []))', "b": '("send", "c", (2, []))'},
    "the first reply": {"b": f'("first", "c", {REPLY})'},
    "a reply to nobody": {"a": f'("tell", "c", {REPLY})', "b": '("send", "d", (2, []))'},
    "a deadlock": {"a": f'("ask", "b", {REPLY})', "b": f'("ask", "a", {REPLY})'},
    "dead letters": {"a": '("send", "d", (1, []))', "b": '("send", "d", (2, []))'},
    "a name": {"a": '("name", "d", (1, []))', "b": '("lookup", "d")'},
    "a kill": {"a": '("kill", "b")', "b": '("send", "c", (2, []))'},
    "a stop": {"a": '("stop",)', "b": '("lookup", "a")'},
    "a failure": {"a": '("fail",)', "b": '("skip", "a")'},
    "a full mailbox": {"a": '("send", "c", (1, [])), ' * 2, "b": f'("ask", "c", {REPLY})'},
}  # fmt: skip


@pytest.mark.parametrize("way", ONE_WAY_TO_TELL)
def test_it_misses_no_way_to_tell_two_orders_apart(way):
    sends = [f'image.send("{to}", (9, [{acts}]));' for to, acts in ONE_WAY_TO_TELL[way].items()]
    boxes = f'[("a", 64), ("b", 64), ("c", {2 if way == "a full mailbox" else 64})]'
    assert compare(TEST % (boxes, f"{' '.join(sends)} image.advance(5);")) > 1
