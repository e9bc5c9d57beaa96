"""Choosing the image to talk to, so that nobody reaches another project's by accident."""

import os
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from runa_core.errors import ErrorCode
from runa_core.host.discovery import find_address, project_folder
from runa_core.ops.errors import OpError
from runa_core.ops.scheduler import DescribeImage, ImageInfo
from runa_ws.address import ADDRESS_VARIABLE, DEFAULT_ADDRESS
from runa_ws.client import SocketClient, open_client


class Found(NamedTuple):
    client: SocketClient
    address: str
    info: ImageInfo


async def open_image(address: str | None, folder: Path) -> Found:
    """Connect to `address`, else to `RUNA_ADDRESS`, else to the image of `folder`'s project."""
    if address := address or os.environ.get(ADDRESS_VARIABLE):
        return await _open(address)
    project = project_folder(folder)
    if project is None:
        return await _open(DEFAULT_ADDRESS)
    if advertised := find_address(project):
        return await open_project(project, advertised)
    # `runa serve` with no folder leaves no file, and serves no other project either.
    return await open_project(project, DEFAULT_ADDRESS, or_in_memory=True)


async def open_again(earlier: Found) -> Found:
    """Connect to whatever serves the same project now, which may be on another port."""
    if earlier.info.root is None:
        return await _open(earlier.address, roots=[None])
    project = Path(earlier.info.root)
    return await open_project(project, find_address(project) or earlier.address)


async def open_project(project: Path, address: str, or_in_memory: bool = False) -> Found:
    """Connect to `address`, but only if its image serves `project`."""
    try:
        return await _open(address, roots=[str(project), None] if or_in_memory else [str(project)])
    except OpError as error:
        message = f"{project} is not being served: {error.message}"
        raise OpError(ErrorCode.CONNECTION_FAILED, message, {"project": str(project)}) from None


async def _open(address: str, roots: Container[str | None] | None = None) -> Found:
    client = await open_client(address)
    try:
        info = await client.call(DescribeImage())
        if roots is not None and info.root not in roots:
            message = f"the image at {address} serves {info.root or 'no folder'}"
            raise OpError(ErrorCode.CONNECTION_FAILED, message)
    except BaseException:
        await client.close()
        raise
    return Found(client, address, info)
