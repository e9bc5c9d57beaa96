"""`rand` and `time` get their chance and their clock from whoever runs the code."""

from runa_core.image import Replay
from runa_core.rune.vm.invocation import Outcome
from runa_core.values import to_python
from tests.support.images import image_of, send, spawn, state
from tests.support.server import run_runa

RACE = """
use time::{Duration, Instant, sleep};

async fn race() {
    let start = Instant::now();
    let slow = sleep(Duration::from_secs(1000));
    let quick = sleep(Duration::from_millis(20));
    let winner = select { _ = slow => "slow", _ = quick => "quick" };
    let timer = time::interval(Duration::from_millis(5)).await;
    for _ in 0..3 { timer.tick().await; }
    [winner, start.elapsed().as_millis() as i64, rand::int().unwrap(), rand::Pcg64::new().int()]
}
"""
ACTOR = RACE + "pub async fn handle(ctx, msg) { ctx.state = race().await; }"


def test_a_script_uses_the_systems(tmp_path):
    script = tmp_path / "race.rn"
    script.write_text(RACE + 'for part in race().await { println!("{part}") }')
    first, second = (run_runa("run", script).stdout.split() for _ in range(2))
    assert first[0] == "quick" and int(first[1]) >= 30
    assert first[2] != second[2] and first[3] != second[3]


def raced(seed):
    image = image_of(seed, racer=ACTOR)
    racer = spawn(image, "racer")
    send(image, racer, 1)
    image.settle()
    turn = racer.active.turn
    for _ in range(30):
        image.advance(1), image.settle()
    return racer, turn


def test_an_actor_uses_the_images_and_replays():
    racer, turn = raced(seed=1)
    assert state(racer)[:2] == ["quick", 30]
    assert state(raced(seed=1)[0]) == state(racer) != state(raced(seed=2)[0])
    replay = Replay(turn, racer.code)
    assert replay.run() is Outcome.RETURNED
    assert to_python(replay.invocation.result) == state(racer)
