"""How commands reach an image, and how its refusals are shown."""

import contextlib
import shlex
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from runa_cli.errors import CommandError
from runa_cli.options import Json
from runa_core.errors import ErrorCode
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError
from runa_core.ops.messages import R, Request
from runa_ws.address import ADDRESS_VARIABLE

if TYPE_CHECKING:
    from runa_ws.finding import Found

__all__ = ["Address", "Json", "Ref", "call", "client_wrapper", "connected", "reached"]

Address = Annotated[
    str | None,
    Parameter(
        env_var=ADDRESS_VARIABLE,
        help="Where the image listens. By default, it is the one that serves this project.",
    ),
]
Ref = Annotated[str, Parameter(help="The actor's reference or name.")]

client_wrapper: ContextVar[Callable[[Client], Client] | None] = ContextVar("wrapper", default=None)
"""The REPL sets it, to put its local names between the commands and the image."""

_HINTS: dict[str, str] = {
    ErrorCode.CONNECTION_FAILED: (
        f"start one with `runa serve`, or name another with --address or {ADDRESS_VARIABLE}"
    ),
    ErrorCode.UNKNOWN_ACTOR: "`runa actors` lists the actors",
    ErrorCode.UNKNOWN_SOURCE: "`runa source list` lists the sources",
    ErrorCode.UNKNOWN_REVISION: "`runa source history PATH` lists the revisions",
    ErrorCode.MAILBOX_FULL: "`runa inspect REF` shows why the actor is not taking its messages",
    ErrorCode.FAILED: "`runa restart REF` retries the message, and `runa skip REF` drops it",
}


@contextlib.asynccontextmanager
async def reached(address: str | None) -> AsyncIterator["Found"]:
    """The image that a command is meant for. A refusal inside the block ends the command."""
    from runa_ws.finding import open_image

    try:
        found = await open_image(address, Path())
        async with found.client:
            yield found
    except OpError as error:
        raise CommandError(error.message, hint=_hint(error)) from None


@contextlib.asynccontextmanager
async def connected(address: str | None) -> AsyncIterator[Client]:
    async with reached(address) as found:
        wrap = client_wrapper.get()
        yield found.client if wrap is None else wrap(found.client)


async def call(address: str | None, request: Request[R]) -> R:
    async with connected(address) as client:
        return await client.call(request)


def _hint(error: OpError) -> str | None:
    if error.code == ErrorCode.TIMEOUT and error.data.get("running") is False:
        return "`runa scheduler running` lets the image run by itself, and `runa tick` steps it"
    if error.data.get("hook") == "upgrade":
        return "mend `upgrade`, then reload again"
    if project := error.data.get("project"):
        return f"run `runa serve {shlex.quote(project)}`, or name another image with --address"
    return _HINTS.get(error.code)
