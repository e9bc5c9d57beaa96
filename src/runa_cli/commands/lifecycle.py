"""The commands that pause, stop, restart, reload and edit actors."""

import sys
from collections.abc import Awaitable, Callable
from typing import Annotated

from runa_cli.arguments import OR_STDIN, json_argument, source_path
from runa_cli.connection import Address, Json, Ref, call, connected, reached
from runa_cli.errors import CommandError
from runa_cli.output import count, report
from runa_cli.terminal import one_line
from runa_core.ops import actors, behaviors
from runa_core.ops.messages import Done, Request
from runa_core.values import Array, Record

JsonText = Annotated[str | None, OR_STDIN]


def _command(operation: Callable[[str], Request[Done]]) -> Callable[..., Awaitable[None]]:
    async def command(ref: Ref, /, *, address: Address = None, json: Json = False) -> None:
        report(await call(address, operation(ref)), None, as_json=json)

    return command


pause = _command(actors.PauseActor)
resume = _command(actors.ResumeActor)
stop = _command(actors.StopActor)
restart = _command(actors.RestartActor)
skip = _command(actors.SkipMessage)


async def kill(
    ref: str | None = None, /, *, all: bool = False, address: Address = None, json: Json = False
) -> None:
    """Remove an actor at once, without its `shutdown`. Its messages become dead letters.

    Parameters
    ----------
    ref
        The actor's reference or name.
    all
        Every actor and timer, so that the next `runa serve` starts `main` afresh.
    """
    if all == (ref is not None):
        raise CommandError("say which actors to kill: REF or --all")
    if ref is not None:
        report(await call(address, actors.KillActor(ref)), None, as_json=json)
        return
    async with reached(address) as (client, where, info):
        image = f"the image of {one_line(info.root)}" if info.root else "the image in memory"
        print(f"{image}, at {where}, has {count(info.actor_count, 'actor')}", file=sys.stderr)
        if info.actor_count and sys.stdin.isatty() and not await _agrees("kill them all?"):
            raise CommandError("nothing was killed")
        killed = await client.call(actors.KillAllActors())
    report(killed, f"killed {count(killed.count, 'actor')}", as_json=json)


async def _agrees(question: str) -> bool:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
    try:
        return (await session.prompt_async(f"{question} [y/N] ")).strip().lower() in ("y", "yes")
    except (EOFError, KeyboardInterrupt):
        return False


async def reload(
    ref: str | None = None,
    /,
    *,
    source: str | None = None,
    all: bool = False,
    address: Address = None,
    json: Json = False,
) -> None:
    """Install the current source in actors, between two of their messages.

    It fails if an `upgrade` does, and says so if it cannot wait for that.

    Parameters
    ----------
    ref
        One actor's reference or name.
    source
        Every actor on this source path.
    all
        Every actor.
    """
    if [ref is not None, source is not None, all].count(True) != 1:
        raise CommandError("say which actors to reload: one of REF, --source PATH and --all")
    if ref is not None:
        _report_one(await call(address, behaviors.ReloadActor(ref)), json)
        return
    reloaded = await call(address, behaviors.ReloadActors(source and source_path(source)))
    report(reloaded, reloaded.describe(), as_json=json)


def _report_one(reloaded: behaviors.Reloaded, as_json: bool) -> None:
    report(reloaded, reloaded.describe() if reloaded.pending else None, as_json=as_json)


async def become(ref: Ref, path: str, /, *, address: Address = None, json: Json = False) -> None:
    """Move an actor to another source, keeping its state and mailbox.

    Parameters
    ----------
    path
        A source path, such as actors/counter.
    """
    _report_one(await call(address, behaviors.BecomeActor(ref, source_path(path))), json)


async def edit(
    ref: Ref,
    /,
    *,
    state: JsonText = None,
    messages: JsonText = None,
    log_level: actors.LogLevel | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """Change an actor's state, messages or log level.

    Parameters
    ----------
    state
        The new state, as JSON. The actor must be paused between messages, or failed.
    messages
        The new mailbox, as {"reserved":[],"queued":[]}, under the same condition.
    log_level
        The lowest level that the actor's log keeps.
    """
    requests: list[Request[Done]] = []
    if messages is not None:  # first, since the image has the most reasons to refuse it
        requests.append(_set_mailbox(ref, messages))
    if state is not None:
        requests.append(actors.SetState(ref, json_argument(state, "state")))
    if log_level is not None:
        requests.append(actors.SetLogLevel(ref, log_level))
    if not requests:
        raise CommandError("say what to change: --state, --messages or --log-level")
    async with connected(address) as client:
        for request in requests:
            await client.call(request)
    report(Done(), None, as_json=json)


def _set_mailbox(ref: str, text: str) -> actors.SetMailbox:
    mailbox = json_argument(text, "messages")
    if isinstance(mailbox, Record) and set(mailbox) == {"reserved", "queued"}:
        reserved, queued = mailbox["reserved"], mailbox["queued"]
        if isinstance(reserved, Array) and isinstance(queued, Array):
            return actors.SetMailbox(ref, list(reserved), list(queued))
    raise CommandError('--messages takes two arrays, as in {"reserved":[],"queued":[]}')
