"""`--explore` and `--replay`: how many runs, which claim, and what a token survives."""

import json
import textwrap

import pytest

from runa_core.errors import ImageError
from runa_core.suite import workers
from runa_core.testing.plan import Departure, MessageId, Plan, StepId, Token

ACTOR = """\
pub fn handle(ctx, msg) {
    match msg {
        (to, n) => ctx.send(to, n),
        "again" => ctx.send(ctx.me, msg),
        "spin" => loop {},
        "ping" => ctx.reply(()),
        n => ctx.state.push(n),
    }
}
fn ask_beside(image, busy) {
    image.send(image.spawn("a", ()), busy);
    image.ask(image.spawn("a", ()), "ping");
}
fn arrivals(image, senders) {
    let sink = image.spawn("a", []);
    for n in 0..senders { image.send(image.spawn("a", ()), (sink, n)); }
    image.settle();
    image.state(sink)
}
"""
RACE = "assert_ne!(arrivals(image, 4)[0], 3);"


@pytest.fixture
def search(runa_test):
    def run(body, *arguments):
        files = {"a.rn": f"{ACTOR}#[test] fn t(image) {{ {body} }}"}
        return json.loads(runa_test(files, "--format", "json", *arguments)[1])["tests"][0]

    return run


@pytest.mark.parametrize(
    ("body", "explore", "runs", "exhausted"),
    [
        ("arrivals(image, 5);", 1000, 120, True),
        ("arrivals(image, 5);", 120, 120, True),
        ("arrivals(image, 5);", 119, 119, False),
        ("arrivals(image, 1);", 9, 1, True),
        ('for n in 0..9 { image.send(image.spawn("a", []), n); } image.settle();', 9, 1, True),
        ("image.random(3); image.random(4);", 99, 12, True),
        ("arrivals(image, 3);", None, 1, False),
        ("image.explore(50); arrivals(image, 3);", None, 6, True),
        ("image.explore(50); arrivals(image, 3);", 4, 4, False),
        ("image.faults(#{ delay: 1 }); arrivals(image, 1);", None, 100, False),
        ('ask_beside(image, "spin");', 5, 5, False),
        ('ask_beside(image, "again");', 30, 30, False),
    ],
)  # fmt: skip
def test_it_says_how_far_it_got(search, body, explore, runs, exhausted):
    found = search(body, *["--explore", str(explore)] * bool(explore))
    assert (found["status"], found["runs"], found["exhausted"]) == ("passed", runs, exhausted)


def test_a_failure_is_shrunk_to_what_matters(search):
    body = (
        "image.faults(#{ loss: 60, delay: 9 }); assert!(arrivals(image, 9).iter().any(|n| n == 4));"
    )
    report = search(body)["failure"]["report"]
    (marked,) = [line for line in report.splitlines() if line.startswith("  *")]
    assert marked.endswith(": 4  (lost)")
    assert report.splitlines()[-1].startswith("  runa test a.rn::t --replay r1")


def test_other_processes_give_the_same_answer(search, monkeypatch):
    body = "assert_ne!(arrivals(image, 5), [4, 3, 2, 0, 1]);"
    alone = search(body, "--explore", "500")
    monkeypatch.setattr(workers, "SECONDS_ALONE", 0)
    monkeypatch.setattr(workers.Workers, "can_help", True)
    shared = search(body, "--explore", "500")
    assert alone["runs"] > 10
    assert alone | {"seconds": 0} == shared | {"seconds": 0}


def test_a_token_checks_a_fix_or_says_that_it_cannot(search):
    token = search(RACE, "--explore", "99")["replay"]
    assert "assertion failed" in search(RACE, "--replay", token)["failure"]["message"]
    assert search("arrivals(image, 4);", "--replay", token)["status"] == "passed"
    changed = search("arrivals(image, 2);", "--replay", token)
    assert "changed too much" in changed["failure"]["message"]
    changed = search("arrivals(image, 2); assert!(false)", "--replay", token)
    assert "this was another run" in changed["failure"]["report"]


def test_a_token_finds_its_test(search, runa_test):
    token = search(RACE, "--explore", "99")["replay"]
    _, output = runa_test({"b.rn": "#[test] fn t(image) {}"}, "--replay", token)
    assert output.endswith("0 passed, 1 failed, 1 filtered out\n")
    assert "the token is for another test" in runa_test({}, "b.rn", "--replay", token)[1]


STEP = StepId("abcdefgh", 3)
TOKEN = Token(
    7, -1, Plan(5, (Departure(STEP, STEP),), frozenset([MessageId("a", "b", 9)]), (STEP,))
)


@pytest.mark.parametrize(
    "paste",
    [
        " {} \r\n".format,
        "\ufeff`{}`.".format,
        "\u201c{}\u201d\u200b".format,
        "--replay {}".format,
        "runa test a.rn::t --replay {}".format,
        str.upper,
        lambda text: textwrap.fill(text, 20, initial_indent="> ", subsequent_indent="> "),
    ],
)
def test_a_token_is_read_as_people_paste_it(paste):
    assert Token.decode(paste(TOKEN.encode())) == TOKEN


def test_a_token_that_is_cut_or_mistyped_is_refused():
    text = TOKEN.encode()
    for at in range(len(text) - 1):
        for damaged in (text[:at], text[:at] + "ab"[text[at] == "a"] + text[at + 1 :]):
            try:
                assert Token.decode(damaged) == TOKEN  # Some bits only pad a block.
            except ImageError as error:
                assert "is not a replay token" in error.message
