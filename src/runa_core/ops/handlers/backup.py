"""Makes a backup in a temporary file, and hands it to its client in parts."""

import base64
import tempfile
from typing import IO

from runa_core.errors import ErrorCode
from runa_core.ops import backup as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import OpError, require_range
from runa_core.ops.table import Job, handles
from runa_core.store import Store

PART_BYTES = 256 * 1024


class _Backup:
    """The latest backup that one connection has asked for."""

    def __init__(self, context: Context) -> None:
        self.file: IO[bytes] | None = None
        context.on_close(self.discard)

    def discard(self) -> None:
        if self.file is not None:
            self.file.close()
        self.file = None


@handles(ops.MakeBackup)
def make_backup(context: Context, request: ops.MakeBackup) -> Job[ops.BackupMade]:
    store = context.owner.store
    if store is None or not store.persist:
        problem = "this image stores no actors, so it has no backup; serve a folder, and persist"
        raise OpError(ErrorCode.INVALID_STATE, problem)
    making = context.owner.in_background(lambda: _written_by(store))
    try:
        yield making
    except GeneratorExit:
        making.add_done_callback(lambda made: made.exception() or made.result().close())
        raise
    backup = context.local(_Backup)
    backup.discard()
    backup.file = making.result()
    return ops.BackupMade(backup.file.tell())


def _written_by(store: Store) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        store.back_up(file)
    except BaseException:
        file.close()
        raise
    return file


@handles(ops.ReadBackup)
def read_backup(context: Context, request: ops.ReadBackup) -> ops.BackupPart:
    require_range("offset", request.offset, 0, 2**53 - 1)
    file = context.local(_Backup).file
    if file is None:
        raise OpError(ErrorCode.INVALID_STATE, "this connection has made no backup")
    file.seek(request.offset)
    return ops.BackupPart(base64.b64encode(file.read(PART_BYTES)).decode())
