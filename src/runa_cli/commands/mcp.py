"""The `mcp` command, which serves a coding agent."""

from importlib.util import find_spec

from runa_cli.connection import Address
from runa_cli.errors import CommandError


def mcp(*, address: Address = None, allow_changes: bool = False) -> None:
    """Let a coding agent check, test and debug, over the Model Context Protocol on stdio.

    Parameters
    ----------
    allow_changes
        Also let it send, reload and retry in the served image.
    """
    if find_spec("mcp") is None:
        hint = "install Runa with its `mcp` extra, as in `pip install '.[mcp]'`"
        raise CommandError("this needs the `mcp` package", hint=hint)
    from runa_mcp.server import build_server

    build_server(address, allow_changes).run()
