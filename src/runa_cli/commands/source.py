"""The `source` commands, which read, write and commit an image's sources."""

import sys
from typing import Annotated

from cyclopts import App, Parameter

from runa_cli.arguments import OR_STDIN, read_text, source_path
from runa_cli.connection import Address, Json, call, connected
from runa_cli.output import report, table
from runa_cli.terminal import printable
from runa_core.errors import ErrorCode
from runa_core.ops import sources as ops
from runa_core.ops.client import Client
from runa_core.ops.errors import OpError

app = App(name="source")

SourcePath = Annotated[str, Parameter(help="A source path, such as actors/counter.")]


@app.command(name="list")
async def list_sources(*, address: Address = None, json: Json = False) -> None:
    """List the working sources."""
    sources = (await call(address, ops.ListSources())).sources
    rows = ([source.path, source.size, source.source_id] for source in sources)
    report(sources, table(["PATH", "BYTES", "SOURCE ID"], rows), as_json=json)


@app.command
async def show(
    path: SourcePath,
    /,
    *,
    revision: str | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """Print a source.

    Parameters
    ----------
    revision
        Print this revision instead of the working text.
    """
    source = await call(address, ops.ReadSource(source_path(path), revision))
    if json or sys.stdout.isatty():
        report(source, printable(source.text).removesuffix("\n"), as_json=json)
    else:
        sys.stdout.buffer.write(source.text.encode())


@app.command
async def save(
    path: SourcePath,
    file: Annotated[str, OR_STDIN] = "-",
    /,
    *,
    expect: str | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """Write a working source, and print its source id.

    Parameters
    ----------
    file
        The file to take the text from, or - for standard input.
    expect
        Refuse unless the source still has this id.
    """
    path, text = source_path(path), read_text(file)
    async with connected(address) as client:
        expected = expect or await _current_id(client, path)
        saved = await client.call(ops.WriteSource(path, text, expected))
    report(saved, saved.source_id, as_json=json)


async def _current_id(client: Client, path: str) -> str | None:
    try:
        return (await client.call(ops.ReadSource(path))).source_id
    except OpError as error:
        if error.code != ErrorCode.UNKNOWN_SOURCE:
            raise
        return None


@app.command
async def commit(path: SourcePath, /, *, address: Address = None, json: Json = False) -> None:
    """Record the working text as a revision, and print the revision."""
    revision = await call(address, ops.CommitSource(source_path(path)))
    report(revision, revision.revision, as_json=json)


@app.command
async def history(path: SourcePath, /, *, address: Address = None, json: Json = False) -> None:
    """List a source's revisions, oldest first."""
    revisions = (await call(address, ops.SourceHistory(source_path(path)))).revisions
    rows = (
        [each.revision, each.source_id, each.committed_at or "", _change(each.first_change)]
        for each in revisions
    )
    header = ["REVISION", "SOURCE ID", "TIME", "FIRST CHANGE"]
    report(revisions, table(header, rows), as_json=json)


def _change(changed: ops.ChangedLine | None) -> str:
    return f"{changed.line}: {changed.text}" if changed else ""


@app.command
async def rollback(
    path: SourcePath, revision: str, /, *, address: Address = None, json: Json = False
) -> None:
    """Replace the working text with a revision's. Actors keep their code until reloaded.

    Parameters
    ----------
    revision
        As `runa source history` lists it.
    """
    source = await call(address, ops.RollbackSource(source_path(path), revision))
    report(source, source.source_id, as_json=json)


@app.command
async def rename(
    path: SourcePath,
    new_path: SourcePath,
    /,
    *,
    update_actors: bool = False,
    address: Address = None,
    json: Json = False,
) -> None:
    """Move a source and its history.

    Parameters
    ----------
    update_actors
        Also move the actors that use it. Without this, such actors make the rename fail.
    """
    request = ops.RenameSource(source_path(path), source_path(new_path), update_actors)
    report(await call(address, request), None, as_json=json)


@app.command
async def delete(path: SourcePath, /, *, address: Address = None, json: Json = False) -> None:
    """Delete a source and its history, unless an actor that has not failed uses it."""
    report(await call(address, ops.DeleteSource(source_path(path))), None, as_json=json)
