"""The bank's host module: a witness of message ids, and a disk that SIGUSR1 fills or frees."""

import gc
import os
import signal
import threading
from functools import cache

from runa_core.host import expose
from runa_core.store.database import Database

_NO_QUOTA = 10**9


@expose
def note(op, number, message_id):
    os.write(1, f"seen {op} {number} {message_id}\n".encode())


@cache
def _database():
    gc.unfreeze()
    return next(each for each in gc.get_objects() if isinstance(each, Database))


def _fill_or_free():
    """SQLite reports a quota on its pages just as it does a full disk."""
    with _database()._in_use:
        run = _database().connection.execute
        [(quota,)] = run("PRAGMA max_page_count")
        if quota >= _NO_QUOTA:
            run("VACUUM")  # leaves no spare pages
        run(f"PRAGMA max_page_count = {1 if quota >= _NO_QUOTA else _NO_QUOTA}").fetchall()
    os.write(1, b"done\n")


signal.signal(signal.SIGUSR1, lambda *_: threading.Thread(target=_fill_or_free).start())
