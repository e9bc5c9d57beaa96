"""A recording's JSON: it is refused, or else it opens, and its turns replay or say why not."""

import zlib
from contextlib import closing, suppress
from functools import cache
from itertools import islice

from fuzz.json_trees import mutate
from runa_core.debug.history.replaying import Replayer
from runa_core.debug.jobs import finish
from runa_core.debug.recorded import RecordedImage
from runa_core.errors import ImageError
from runa_core.image import HostFunction, HostModule, Image, MemoryFiles, Sources, actor_compiler
from runa_core.recording.making import record
from runa_core.recording.recording import unpack
from runa_core.values import from_python

__all__ = ["check", "mutate", "seeds"]

_HEADER = b"Runa recording 1\n"
_SLICES = 5
_BODIES = [
    'ctx.state.list.push(Some(2.5)); ctx.send(ctx.me, (1, "b"));',
    'ctx.cancel(ctx.send_after(1, ctx.spawn("a", 1), ctx.now())); ctx.monitor("a"); ctx.stop();',
    'ctx.switch("a"); ctx.kill("b"); ctx.lookup("a"); ctx.ask("b", 1, 2).await?;',
    "web::get(ctx.random(5));",
]


@cache
def seeds() -> list[bytes]:
    return [zlib.decompress(_recording(body).removeprefix(_HEADER)) for body in _BODIES]


def _recording(body: str) -> bytes:
    files = MemoryFiles({"a": f"pub async fn handle(ctx, msg) {{ {body} }}"})
    hosts = [HostModule("web", [HostFunction("get", ("url",))])]
    with closing(Image(0, Sources(files), actor_compiler(hosts))) as image:
        actor = image.control.spawn("a", from_python({"list": [0] * 40}), name="a")
        image.mail.send(actor, 1)
        image.tick(), image.tick()
        return finish(record(image, str(next(iter(image.journal)).message.id)))


def check(data: bytes) -> None:
    with suppress(ImageError):
        unpack(data)
    try:
        recording = unpack(_HEADER + zlib.compress(data, 0))
    except ImageError:
        return
    replayer = Replayer(RecordedImage(recording).image)
    for turn in recording.turns:
        with closing(replayer.replay(turn)) as job:
            list(islice(job, _SLICES))
