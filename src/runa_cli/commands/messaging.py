"""The commands that start actors and write to them: `spawn`, `send` and `ask`."""

from typing import Annotated

from cyclopts import Parameter

from runa_cli.arguments import OR_STDIN, json_argument, source_path
from runa_cli.connection import Address, Json, Ref, call
from runa_cli.output import json_text, report
from runa_core.ops.actors import AskActor, SendMessage, SpawnActor
from runa_core.values import to_natural

Message = Annotated[str, OR_STDIN, Parameter(help="JSON, or - for standard input.")]


async def spawn(
    path: str,
    state: Annotated[str, OR_STDIN] = "null",
    /,
    *,
    name: str | None = None,
    mailbox: int = 64,
    address: Address = None,
    json: Json = False,
) -> None:
    """Start an actor and print its reference.

    Parameters
    ----------
    path
        A source path, such as actors/counter.
    state
        The first state, as JSON.
    name
        A name that works wherever the reference does. If it is in use, that actor is printed.
    mailbox
        How many messages the mailbox holds.
    """
    request = SpawnActor(source_path(path), json_argument(state, "state"), name, mailbox)
    spawned = await call(address, request)
    report(spawned, spawned.actor_ref, as_json=json)


async def send(
    ref: Ref,
    message: Message,
    /,
    *,
    key: str | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """Queue a message.

    Parameters
    ----------
    key
        The actor gets at most one message for this key, so the command is safe to repeat.
    """
    sent = await call(address, SendMessage(ref, json_argument(message, "message"), key))
    report(sent, None if sent.queued else "that key was sent before", as_json=json)


async def ask(
    ref: Ref,
    message: Message,
    /,
    *,
    timeout: int = 5000,
    address: Address = None,
    json: Json = False,
) -> None:
    """Send a message and print the reply.

    Parameters
    ----------
    timeout
        How many milliseconds to wait.
    """
    reply = await call(address, AskActor(ref, json_argument(message, "message"), timeout))
    answer = to_natural(reply.value, bare_lengths=True)
    report(answer, json_text(answer), as_json=json)
