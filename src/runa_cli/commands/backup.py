"""The commands that copy an image to a file and back: `backup` and `restore`."""

import base64
from pathlib import Path

from runa_cli.connection import Address, connected
from runa_cli.errors import CommandError
from runa_cli.terminal import one_line
from runa_core.errors import ImageError
from runa_core.files import replacing
from runa_core.ops.backup import MakeBackup, ReadBackup


async def backup(file: Path, /, *, address: Address = None) -> None:
    """Copy a running image's store and sources, as of one moment, to a file.

    Parameters
    ----------
    file
        The ZIP archive to write. It holds real data, so only its owner can read it.
    """
    if file.parent.name == ".runa" and file.name.startswith("image.db"):
        raise CommandError(one_line(f"{file} is the store itself; name another file"))
    async with connected(address) as client:
        try:
            with replacing(file, private=True) as stream:
                size = (await client.call(MakeBackup())).size
                while stream.tell() < size:
                    part = await client.call(ReadBackup(stream.tell()))
                    stream.write(base64.b64decode(part.data))
        except OSError as error:
            raise CommandError(one_line(f"cannot write {file}: {error.strerror}")) from None
    print(one_line(f"wrote {file} ({size:,} bytes)"))


def restore(file: Path, dir: Path, /) -> None:
    """Put a backup's store and sources in a project, and set aside those that were there.

    Parameters
    ----------
    file
        What `runa backup` wrote.
    dir
        The project, which must not be served meanwhile. It is created if need be.
    """
    from runa_core.store.replacement import restore_backup

    try:
        time, set_aside = restore_backup(file, dir)
    except ImageError as error:
        raise CommandError(error.message) from None
    print(one_line(f"restored {dir} to the backup of {time.isoformat(' ')}"))
    if set_aside is not None:
        print(one_line(f"what it replaced is in {set_aside}"))
    print("what came after the backup will run again, and its messages will have new ids")
