"""A replay token's JSON: it is refused, or else a test runs to its end under the token's plan."""

import base64
import zlib
from contextlib import suppress
from functools import cache

from fuzz.json_trees import mutate
from runa_core.errors import ImageError
from runa_core.image import Behavior, MemoryFiles, Sources, actor_compiler
from runa_core.testing.plan import Token
from runa_core.testing.run import Run, Subject
from runa_core.testing.search.trials import Shuffle, Trials
from runa_core.testing.story import Story

__all__ = ["check", "mutate", "seeds"]

_PROGRAM = """
pub async fn handle(ctx, msg) {
    if msg != () { ctx.ask(msg, (), 5).await; }
    ctx.reply(());
}

#[test]
fn t(image) {
    image.faults(#{ delay: 9, loss: 20, duplicate: 20, crashes: 1 });
    let actors = [image.spawn("a", ()), image.spawn("a", ())];
    image.send(actors[0], actors[1]);
    image.send(actors[image.random(2)], actors[0]);
    image.settle();
    assert!(false);
}
"""


def _drive(run: Run) -> None:
    while run.advance(100_000):
        pass


@cache
def _trials() -> Trials:
    sources, compiler = Sources(MemoryFiles({"a": _PROGRAM})), actor_compiler()
    behavior = Behavior("a", compiler.compile(sources.read("a"), sources))
    return Trials(Subject(behavior, "t", sources, compiler), _drive, str)


@cache
def seeds() -> list[bytes]:
    plans = [_trials().attempt(Shuffle(seed, 5, 3)).plan for seed in range(6)]
    digits = [Token(1, 0, plan).encode().removeprefix("r1").upper() for plan in plans]
    return [zlib.decompress(base64.b32decode(each + "=" * (-len(each) % 8))) for each in digits]


def check(data: bytes) -> None:
    with suppress(ImageError):
        Token.decode(data.decode(errors="surrogateescape"))
    try:
        token = Token.decode("r1" + base64.b32encode(zlib.compress(data, 0)).decode())
    except ImageError:
        return
    assert Token.decode(token.encode()) == token
    stories: list[Story] = []
    trial = _trials().follow(token.plan, lambda run: stories.append(Story(run)))
    assert trial.failed
    stories[0].tell(trial.plan)
