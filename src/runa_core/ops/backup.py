"""Fetching a backup. The client writes it, since a server must not write where it is told."""

from attrs import frozen

from runa_core.ops.messages import Request


@frozen
class BackupMade:
    size: int


@frozen
class MakeBackup(Request[BackupMade]):
    op = "make_backup"


@frozen
class BackupPart:
    data: str


@frozen
class ReadBackup(Request[BackupPart]):
    op = "read_backup"
    offset: int
