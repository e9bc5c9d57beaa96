"""`runa failures`, `record`, `replay` and `why`."""

import json
import zlib
from itertools import combinations
from pathlib import Path

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.debug.history import checking
from runa_core.ops.actors import SetState
from runa_core.values import from_python, same
from tests.recordings.conftest import SHOP, run_shop
from tests.support.images import deliver, image_of, start
from tests.support.server import project, serve
from tests.support.values import random_values


@pytest.fixture
def runa(capsys):
    def run(*arguments):
        status = run_command([str(each) for each in arguments])
        return status, "".join(capsys.readouterr())

    return run


def test_a_skipped_failure_stays_listed_and_recordable_after_a_restart(runa, shop):
    with serve(shop) as server:
        assert server.runa("skip", "ledger").returncode == 0
    with serve(shop) as server:
        at = ("--address", server.address)
        [failure] = json.loads(runa("failures", "--json", *at)[1])["failures"]
        assert (failure["name"], failure["location"], failure["still_failed"]) == (
            "ledger",
            "ledger.rn:7:5",
            False,
        )
        assert "a sale of -300" in runa("failures", *at)[1]
        assert runa("record", failure["id"], "--output", shop / "again.runa", *at)[0] == 0
    assert (shop / "again.runa").read_bytes() == (shop / "failure.runa").read_bytes()


def test_a_failed_upgrade_is_printed_kept_and_replayed_on_the_mended_code(runa, shop):
    upgrade = "pub fn upgrade(ctx) { ctx.state = 1 / 0; }"
    with serve(shop, "--run") as server:
        project(shop, {"prices": SHOP["prices"] + upgrade})
        assert server.runa("reload", "prices").returncode == 1
        server.process.kill(), server.process.wait()
        assert "`upgrade` failed in prices at prices.rn:6:35: division by zero" in server.stderr
    with serve(shop) as server:
        failure, _ = server.json("failures")["failures"]
        assert (failure["location"], failure["still_failed"]) == ("prices.rn:6:35", False)
        assert server.runa("record", failure["id"], "-o", shop / "up.runa").returncode == 0
    assert "  fails: division by zero" in runa("replay", shop / "up.runa")[1].splitlines()
    project(shop, {"prices": SHOP["prices"] + upgrade.replace("/", "+")})
    assert "no longer fails with" in runa("replay", shop / "up.runa", "--source", shop)[1]


def test_a_recording_replays_alone_and_on_unchanged_code(runa, shop):
    for source in [(), ("--source", shop), ("--source", shop / "source")]:
        status, text = runa("replay", shop / "ledger.runa", *source)
        assert (status, text.splitlines()[-1]) == (0, "9 turns ended as recorded")
        assert "fails: panicked: assertion failed: a sale of -300" in text


def test_a_reply_is_shown_with_the_name_of_its_asker(runa, shop):
    assert "  reply -300 to till" in runa("replay", shop / "ledger.runa")[1].splitlines()


def test_a_recording_of_the_first_format_still_replays(runa):
    status, text = runa("replay", Path(__file__).with_name("format-1.runa"))
    assert status == 0, text


@pytest.mark.parametrize(
    ("path", "old", "new", "difference"),
    [
        ("ledger", "a + b", "a + b + 1", "ctx.state.totals.eur is 201, but was recorded as 200"),
        (
            "ledger",
            "cents > 0",
            "cents != 0",
            "it no longer fails with: panicked: assertion failed: a sale of -300",
        ),
        (
            "ledger",
            "cents > 0",
            "cents > 100",
            "it fails with: panicked: assertion failed: a sale of 100",
        ),
        ("ledger", "+= 1;", "+= 1; ctx.stop();", "it has the further effect `stop`"),
        (
            "ledger",
            "+= 1;",
            "+= ctx.now();",
            "it calls `ctx.now()` where the recording has no call",
        ),
        ("till", '"prices"', '"costs"', 'it calls `ctx.ask("costs", "tea", 1000)` where'),
        ("till", "price * order", "price + order", '"total": 102'),
        (
            "prices",
            "reply(price)",
            "reply(7)",
            "`reply 7 to till` for the recorded `reply 100 to till`",
        ),
        ("till", "let total", "let total total", "'till' does not compile"),
    ],
)
def test_a_replay_on_changed_code_shows_the_first_difference(
    runa, shop, path, old, new, difference
):
    project(shop, {path: SHOP[path].replace(old, new)})
    status, text = runa("replay", shop / "ledger.runa", "--source", shop)
    assert (status, difference.replace(" ", "") in text.replace(" ", "")) == (1, True), text


def test_a_failed_message_is_traced_and_recorded_after_a_kill(runa, shop):
    with serve(shop) as server:
        at = ("--address", server.address)
        lines = runa("trace", "--actor", "ledger", *at)[1].splitlines()
        assert "client → till" in lines[0] and "a sale of -300" in lines[-1]
        failed = lines[-1].split()[1]
        assert runa("trace", failed, *at)[1] == lines[-1].removeprefix("└─ ") + "\n"
        assert runa("record", failed, "--output", shop / "one.runa", *at)[0] == 0
        assert "from till" in runa("why", "ledger", "totals.eur", *at)[1]


@pytest.mark.parametrize(
    ("call", "ending"),
    [
        ('ctx.lookup("till").unwrap()', "9 turns ended as recorded"),
        ("(ctx.time(), ctx.now(), ctx.random(9))", "9 turns ended as recorded"),
        ("ctx.send_after(5, ctx.me, ())", "9 turns ended as recorded"),
        ('ctx.ask("till", 1, 5).await', 'calls `ctx.ask("till", 1, 5)`, which a replay cannot'),
    ],
)
def test_an_upgrade_may_look_outside_in_a_replay(runa, shop, call, ending):
    upgrade = f"pub async fn upgrade(ctx) {{ ctx.state.extra = {call}; }}"
    project(shop, {"ledger": SHOP["ledger"] + upgrade})
    assert runa("replay", shop / "ledger.runa", "--source", shop)[1].endswith(ending + "\n")


def test_a_replay_converts_the_state_as_a_reload_would(runa, shop):
    renamed = SHOP["ledger"].replace("state.count", "state.sales")
    upgrade = 'pub fn upgrade(ctx) { ctx.state.sales = ctx.state.remove("count").unwrap(); }'
    project(shop, {"ledger": renamed + upgrade})
    status, text = runa("replay", shop / "ledger.runa", "--source", shop)
    assert status == 0, text


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "is not one of Runa's"),
        (lambda data: data[:-20], "is cut short"),
        (lambda data: data[:200] + b"\xff" * 9 + data[209:], "is damaged"),
        (lambda data: data.replace(b"\n", b"\r\n"), "line ends converted"),
        (lambda data: data.replace(b"recording 1", b"recording 2"), "upgrade Runa"),
        (lambda data: data[:17] + zlib.compress(b" " * 2**27, 1), "more than 64 MiB"),
        (lambda data: data[:17] + zlib.compress(b"[]," * 10**7), "more than 2,000,000 parts"),
        (lambda data: data[:17] + zlib.compress(b"[" * 10**6), "is damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(runa, shop, damage, cause):
    (shop / "bad.runa").write_bytes(damage((shop / "ledger.runa").read_bytes()))
    status, text = runa("replay", shop / "bad.runa")
    assert (status, cause in text, "bad.runa" in text) == (1, True, True), text


def test_why_names_the_line_and_the_chain_or_says_why_not(runa, tmp_path):
    with serve(project(tmp_path, SHOP)) as server, runa_ws.connect(server.address) as image:
        run_shop(image)

        def why(path):
            return runa("why", "ledger", path, "--address", server.address)[1].splitlines()

        change, ledger, till = why("totals.usd")
        assert change.startswith("ctx.state.totals.usd changed from 0 to 100 at ledger.rn:8")
        assert ledger.endswith("from till at till.rn:5") and till.endswith("from a client")
        assert why("totals.gbp") == [
            "ctx.state.totals.gbp is 0: no turn has changed it since the spawn"
        ]
        assert "is not a path" in why("1 +")[0]
        image.call(SetState("ledger", {"count": 9}))
        assert "set it between two turns, when it was 2" in why("count")[0]
    with serve(tmp_path) as server:
        assert "set it between two turns" in why("count")[0]
        assert "older than the history" in runa("why", "till", ".", "--address", server.address)[1]


COUNTER = """
pub fn init(ctx) { ctx.state = 0; }
pub fn handle(ctx, msg) { ctx.state += msg; }
"""


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    """The recording of a counter that was killed before it was recorded."""
    root = project(tmp_path_factory.mktemp("counter"), {"counter": COUNTER})
    with serve(root) as server, runa_ws.connect(server.address) as image:
        image.spawn("counter", name="counter"), image.send("counter", 5)
        image.settle(), image.kill("counter")
        assert server.runa("record", "counter", "-o", root / "counter.runa").returncode == 0
    return root / "counter.runa"


def test_what_init_made_is_converted_too(runa, counted, tmp_path):
    text = COUNTER.replace("= 0", "= #{ total: 0 }").replace("state +=", "state.total +=")
    upgrade = "pub fn upgrade(ctx) { ctx.state = #{ total: ctx.state }; }"
    status, text = runa(
        "replay", counted, "--source", project(tmp_path, {"counter": text + upgrade})
    )
    assert (status, text.splitlines()[-1]) == (0, "2 turns ended as recorded")


@pytest.mark.parametrize(
    ("recorded", "made", "difference"),
    [
        ("[[1]]", "[Some(1)]", ("[0]", "[1]", "Some(1)")),
        ("#{ a: [0] }", "#{ a: 0..1 }", (".a", "[0]", "0..1")),
        ("[[1], 2]", "[(1,), 3]", ("[0]", "[1]", "(1,)")),
        ("[f64::NAN, 1]", "[f64::NAN, 2]", ("[1]", "1", "2")),
        ("[5, 0.0]", "[5, -0.0]", ("[1]", "0.0", "-0.0")),
        ("[5, 1]", "[5, 1u64]", ("[1]", "1 (`i64`)", "1 (`u64`)")),
    ],
)
def test_a_difference_is_one_of_data_and_not_of_runes_equality(recorded, made, difference):
    image = image_of()
    actor = start(image, f"ctx.state = [{recorded}, {made}];")
    deliver(image, actor, None)
    assert checking.innermost_difference(*actor.state) == difference


def test_a_difference_is_found_between_any_two_values():
    for one, other in combinations(random_values(seed=0, count=60), 2):
        if not same(from_python(one), from_python(other)):
            path, *_ = checking.innermost_difference(from_python([0, one]), from_python([0, other]))
            assert path.startswith("[1]")


@pytest.mark.parametrize(
    "text",
    [COUNTER.replace("ctx.state = 0;", "loop {}"), COUNTER + "pub fn upgrade(ctx) { loop {} }"],
)
def test_an_endless_loop_is_named(runa, counted, tmp_path, monkeypatch, text):
    monkeypatch.setattr(checking, "MAX_CHECKED_FUEL", 50_000)
    status, text = runa("replay", counted, "--source", project(tmp_path, {"counter": text}))
    assert (status, "does not end within 50,000 instructions" in text) == (1, True), text


def test_an_endless_edit_is_not_run(runa, counted, tmp_path):
    header, _, packed = counted.read_bytes().partition(b"\n")
    contents = json.loads(zlib.decompress(packed))
    edit = {"steps": 0, "effect": None, "frame": 0, "text": "loop {}", "fuel": 2**62}
    contents["turns"][0]["edits"] = [edit]
    file = tmp_path / "edited.runa"
    file.write_bytes(header + b"\n" + zlib.compress(json.dumps(contents).encode()))
    assert "edits in it take more than" in runa("replay", file)[1]


def test_an_error_cannot_pose_as_the_verdict_or_drive_the_terminal(runa, counted, tmp_path):
    panic = r'panic!("\u{1b}[2J\n2 turns ended as recorded");'
    project(tmp_path, {"counter": COUNTER.replace("ctx.state = 0;", panic)})
    text = runa("replay", counted, "--source", tmp_path)[1]
    assert text.endswith("\\x1b[2J\n    2 turns ended as recorded\n")


def test_why_points_into_a_long_value_and_notices_a_misspelt_path(runa, tmp_path):
    project(tmp_path, {"long": "pub fn handle(ctx, msg) { ctx.state[900] = msg; }"})
    with serve(tmp_path) as server, runa_ws.connect(server.address) as image:
        image.spawn("long", [0] * 1000, name="long"), image.send("long", 7), image.settle()
        at = ("--address", server.address)
        assert runa("why", "long", ".", *at)[1].startswith("ctx.state[900] changed from 0 to 7")
        assert "long's state has no such part" in runa("why", "long", "totl", *at)[1]
