"""The error that the store raises, and how trouble with a file becomes one."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runa_core.errors import ErrorCode, ImageError


class StoreError(ImageError):
    def __init__(self, message: str) -> None:
        super().__init__(ErrorCode.STORAGE_ERROR, message)


class UnusableStore(StoreError):
    """The file holds something that this Runa cannot open. `problem` says what, with no advice."""

    def __init__(self, file: Path, problem: str, advice: str) -> None:
        super().__init__(f"{file} {problem}{advice}")
        self.problem = problem


@contextmanager
def file_errors(verb: str, file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        raise StoreError(f"cannot {verb} {file}: {cause}") from None
