"""The tools. Their docstrings are what a model is told of them."""

import asyncio
import base64
import json
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from attrs import asdict

from runa_core.debug.jobs import Job
from runa_core.debug.recorded import RecordedImage
from runa_core.errors import ErrorCode, ImageError
from runa_core.host.recordings import open_recording
from runa_core.ops import actors
from runa_core.ops.behaviors import ReloadActor
from runa_core.ops.errors import OpError
from runa_core.ops.history import ExplainState, ListFailures, Record
from runa_core.ops.messages import R, Request
from runa_core.recording.recording import SUFFIX, unpack
from runa_core.values import parse_natural, to_natural
from runa_mcp.past import Past
from runa_ws.finding import open_image

MAX_OPEN_RECORDINGS = 16
COMMAND_SECONDS = 600
REPLAY_SECONDS = 60
_RETRY_LOOKS = 20
_SECONDS_BETWEEN_LOOKS = 0.05

_T = TypeVar("_T")


class Recordings:
    """The recordings that an agent has open, and the tools that read them."""

    def __init__(self) -> None:
        self._open: dict[str, Past] = {}
        self._numbers = count(1)

    def add(self, recorded: RecordedImage) -> str:
        name = f"r{next(self._numbers)}"
        self._open[name] = Past(recorded)
        if len(self._open) > MAX_OPEN_RECORDINGS:
            del self._open[next(iter(self._open))]
        return name

    def get(self, name: str) -> Past:
        """An open one by its name, or a file."""
        if name.endswith(SUFFIX):
            return Past(open_recording(Path(_checked(name))))
        if name not in self._open:
            advice = "`test` and `record` give one, and the latest few stay open"
            raise ImageError(ErrorCode.INVALID_ARGUMENT, f"there is no such recording; {advice}")
        return self._open[name]

    async def turns(self, recording: str, before: int | None = None) -> object:
        """List a recording's turns, newest first. A turn is one run of an actor's handler.

        `recording` is a name that `test` or `record` gave, or the path of a `.runa` file.
        If the list is cut, give its last turn as `before` for the rest.
        """
        return self.get(recording).turns(before)

    async def stack(
        self, recording: str, turn: int | None = None, step: int | None = None
    ) -> object:
        """Show the frames, locals and state at a step of a turn, and those of its senders.

        By default, that is the recording's failure. Start here to learn why something failed.
        """
        return await run(self.get(recording).stack(turn, step))

    async def steps(self, recording: str, turn: int | None = None, start: int = 0) -> object:
        """List the lines that a turn ran, in order, with their step numbers; 100 from `start`."""
        return await run(self.get(recording).steps(turn, max(start, 0)))

    async def evaluate(
        self,
        recording: str,
        expression: str,
        turn: int | None = None,
        step: int | None = None,
        frame: int = 0,
    ) -> object:
        """Evaluate Rune just before a step of a turn. It sees the locals, `ctx` and `msg`."""
        return await run(self.get(recording).evaluate(expression, turn, step, frame))


class Project:
    """The tools that work on the files of the current folder."""

    def __init__(self, recordings: Recordings) -> None:
        self._recordings = recordings

    async def check(self, paths: list[str] | None = None) -> object:
        """Report the errors and warnings of Rune files or folders; by default, of the project."""
        return await _runa("check", "--format=json", "--", *paths or ())

    async def test(
        self,
        paths: list[str] | None = None,
        name: str | None = None,
        explore: int | None = None,
        replay: str | None = None,
    ) -> object:
        """Run `#[test]` functions; with `name`, those whose names contain it.

        `explore` tries up to that many orders of messages, to find races, and `replay` repeats
        the run of a token. A failed test of actors comes with a `recording` to debug.
        """
        options = {"filter": name, "explore": explore, "replay": replay}
        given = [f"--{option}={value}" for option, value in options.items() if value is not None]
        with tempfile.TemporaryDirectory() as folder:
            report = await _runa(
                "test", "--format=json", f"--record={folder}", *given, "--", *paths or ()
            )
            failed = [test for test in report["tests"] if test["status"] != "passed"]
            for position, test in enumerate(failed):
                if not (file := test.pop("recording", None)):
                    continue
                failure = test["failure"]  # Its report names the file, which is about to go.
                failure["report"] = failure["report"].replace(f"\nrecorded in {file}", "")
                if position < MAX_OPEN_RECORDINGS:
                    test["recording"] = self._recordings.add(open_recording(Path(file)))
        passed = [
            {field: test[field] for field in ("name", "runs", "exhausted")}
            for test in report.pop("tests")
            if test["status"] == "passed"
        ]
        return {"failed": failed, "passed": passed, **report}


class Served:
    """The tools that talk to the image which serves the project."""

    def __init__(self, address: str | None, recordings: Recordings) -> None:
        self._address, self._recordings = address, recordings

    async def actors(self, search: str | None = None, offset: int = 0) -> object:
        """List 50 of the served image's actors. `search` matches a name, source or status."""
        return asdict(await self._call(actors.ListActors(offset=offset, limit=50, search=search)))

    async def inspect(self, actor: str) -> object:
        """Show a served actor's state, mailbox and failure. Give its name or reference."""
        found = await self._call(actors.InspectActor(actor))
        return asdict(found, recurse=False) | {
            "failed_at": found.failed_at and asdict(found.failed_at),
            "execution": found.execution and asdict(found.execution),
            "state": to_natural(found.state),
            "reserved": [to_natural(message) for message in found.reserved],
            "queued": [to_natural(message) for message in found.queued[:50]],
        }

    async def failures(self) -> object:
        """List the failures that the served image has kept, newest first."""
        return asdict(await self._call(ListFailures()))

    async def record(self, subject: str) -> object:
        """Open a served image's failure (by id), actor or message as a recording.

        It gives the recording's name, and its stack at the failure or the last turn.
        """
        data = base64.b64decode((await self._call(Record(subject))).data)
        name = self._recordings.add(RecordedImage(unpack(data)))
        return {"recording": name, "stack": await self._recordings.stack(name)}

    async def why(self, actor: str, path: str, recording: str | None = None) -> object:
        """Find the turn, line and messages that last changed a part of an actor's state.

        `path` is such as `totals.eur`. It looks in the served image, unless given a `recording`.
        """
        if recording is not None:
            return await run(self._recordings.get(recording).why(actor, path))
        return {"explanation": (await self._call(ExplainState(actor, path))).lines()}

    async def send(self, actor: str, message: str) -> object:
        """Queue a message for a served actor. `message` is JSON text."""
        return asdict(
            await self._call(actors.SendMessage(actor, parse_natural(message, "message")))
        )

    async def reload(self, actor: str) -> object:
        """Install the saved source in a served actor. Its state stays."""
        return asdict(await self._call(ReloadActor(actor)))

    async def retry(self, actor: str) -> object:
        """Install the saved source in a failed actor, and have it handle its message again.

        It waits a moment, and says whether the message was handled.
        """
        look = actors.InspectActor(actor)
        if (await self._call(look)).status != "failed":
            raise ImageError(ErrorCode.INVALID_STATE, "only a failed actor can be retried")
        await self._call(ReloadActor(actor))
        now = before = await self._call(look)
        await self._call(actors.RestartActor(actor))
        for _ in range(_RETRY_LOOKS):
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            try:
                now = await self._call(look)
            except OpError as error:
                if error.code != ErrorCode.UNKNOWN_ACTOR:
                    raise
                return {"status": "gone"}
            if now.failure or now.handled > before.handled:
                break
        if (
            now.implementation_id != before.implementation_id
            and now.behavior_path == before.behavior_path
        ):
            advice = "`failures` lists it, and `record` opens it"
            raise ImageError(ErrorCode.FAILED, f"`upgrade` failed, so the old code stays; {advice}")
        return {
            "handled": now.handled > before.handled,
            "status": now.status,
            "failure": now.failure,
        }

    async def _call(self, request: Request[R]) -> R:
        async with (await open_image(self._address, Path())).client as client:
            return await client.call(request)


async def run(job: Job[_T]) -> _T:
    """Drive a replay, so that it can be cancelled and cannot go on for ever."""
    async with asyncio.timeout(REPLAY_SECONDS):
        try:
            while True:
                next(job)
                await asyncio.sleep(0)
        except StopIteration as end:
            result: _T = end.value
            return result
        finally:
            job.close()


def _checked(argument: str) -> str:
    if "\0" in argument:
        raise ImageError(ErrorCode.INVALID_ARGUMENT, "a path or a name cannot hold a NUL")
    return argument


async def _runa(*arguments: str) -> Any:
    """Run a command in a process of its own, since it may import and run the project's Python."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "runa_cli", *map(_checked, arguments)),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), COMMAND_SECONDS)
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    try:
        return json.loads(output)
    except ValueError:
        raise ImageError(ErrorCode.FAILED, errors.decode(errors="replace")) from None
