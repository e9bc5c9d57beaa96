"""The `repl` command, which reads other commands from a terminal or a script."""

import asyncio
import os
import sys

from runa_cli.connection import Address, reached
from runa_cli.repl.shell import Shell
from runa_core.ops.scheduler import ImageInfo
from runa_ws.address import ADDRESS_VARIABLE


def repl(*, address: Address = None) -> int:
    """Give commands to an image, with history, completion and local names for actors."""
    found, image = asyncio.run(_describe(address))
    if address is not None:
        os.environ[ADDRESS_VARIABLE] = address
    shell = Shell()
    if not sys.stdin.isatty():
        return shell.run_script(sys.stdin.buffer)
    from runa_cli.repl.prompt import converse

    mode = "running" if image.running else "manual"
    print(f"Connected to {found}, whose scheduler is {mode}. Try `help`; Ctrl-D leaves.")
    converse(shell, address)
    return 0


async def _describe(address: str | None) -> tuple[str, ImageInfo]:
    async with reached(address) as found:
        return found.address, found.info
