"""A bank in a real `runa serve`, killed at random moments while money is on the move.

Between kills it is reloaded and backed up, its dead letters are resent, and its disk fails.
"""

import base64
import random
import resource
import shutil
import signal
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

import runa_ws
from runa_core.ops.actors import ListDeadLetters, ResendDeadLetter
from runa_core.ops.backup import MakeBackup, ReadBackup
from runa_core.ops.behaviors import ReloadActors
from runa_core.store.replacement import restore_backup
from runa_core.values import to_python
from tests.support.bank_audit import ACCOUNTS, OPENING_BALANCE, RESTLESS, Promises, audit, receipt
from tests.support.server import project, serve

FILES = Path(__file__).parents[1] / "store/bank"
ACCOUNT = (FILES / "account.rn").read_text("utf-8")


def survive_kills(root, kills, seed=0):
    """Audits the books after each kill, and counts how often each thing happened."""
    teller = _Teller(project(root, {"account": ACCOUNT}), random.Random(seed))
    for round_number in range(kills):
        with (
            serve(root, "--run", "--host", FILES / "outside.py") as server,
            runa_ws.connect(server.address) as image,
        ):
            if round_number == 0:
                _open_accounts(image)
            teller.work_until_killed(server.process, image)
            teller.check_ids(server.process.stdout)
        # A copy, so that the next server is the first to see the file as the kill left it.
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(root, copy, dirs_exist_ok=True)
            audit(copy, teller.promises)
        teller.check_backup()
    return teller.tally


def _open_accounts(image):
    for name in ACCOUNTS:
        books = {"balance": OPENING_BALANCE, "receipts": runa_ws.HashMap(), "editions": []}
        books |= {"transfer": [], "deposit": [], "lost": []}
        account = image.spawn("account", books, name=name, mailbox=1000)
    for name in ACCOUNTS:
        deposit = {"op": "deposit", "id": RESTLESS, "amount": 0}
        image.send(name, deposit | {"receipt": receipt(RESTLESS, account)})


def _is_refused(action):
    try:
        action()
    except runa_ws.OpError as error:
        if error.code != "storage_error":
            raise
        return True
    return False


class _Teller:
    """The bank's client. It remembers what the server has acknowledged."""

    def __init__(self, root, rng):
        self._root, self._rng, self._numbers = root, rng, count()
        self.promises, self.tally = Promises(), Counter()
        self._unsure = []
        """Keyed sends that were not acknowledged, and so are sent again."""
        self._message_ids, self._messages, self._backup = {}, {}, None

    def work_until_killed(self, process, image):
        self._process, self._image = process, image
        killer = threading.Timer(self._rng.uniform(0, 0.1), process.kill)
        jobs = [self._ask, self._send, self._send_keyed, self._resend]
        jobs += [self._reload, self._back_up, self._fail_writes, self._fill_disk]
        try:
            self.tally["retries"] += len(self._unsure)
            self._retry()
            for calm_jobs_left in count(self._rng.randrange(12), -1):
                if calm_jobs_left == 0:
                    killer.start()
                self._rng.choices(jobs, [8, 8, 12, 2, 1, 1, 1, 1])[0]()
        except runa_ws.OpError as error:
            assert error.code.startswith("connection"), error
        except ProcessLookupError:
            pass
        killer.join()
        assert process.wait() == -signal.SIGKILL

    def _transfer(self):
        self.tally["transfers"] += 1
        return self._rng.choice(ACCOUNTS), {"op": "transfer", "id": next(self._numbers)}

    def _ask(self):
        account, message = self._transfer()
        self._image.ask(account, message, timeout_ms=600_000)
        self.promises.acknowledged.add(message["id"])
        self.promises.answered.add(message["id"])

    def _send(self):
        account, message = self._transfer()
        self._image.send(account, message)
        self.promises.acknowledged.add(message["id"])

    def _send_keyed(self):
        account, message = self._transfer()
        self._unsure.append((account, message))
        self._retry()

    def _retry(self):
        while self._unsure:
            account, message = self._unsure[-1]
            self._image.send(account, message, key=str(message["id"]))
            self.promises.acknowledged.add(self._unsure.pop()[1]["id"])

    def _resend(self):
        for letter in self._image.call(ListDeadLetters(limit=50)).letters:
            if (message := to_python(letter.message)) is not True:  # a late reply
                self._note_id("lost", message["id"], int(letter.message_id))
                self._image.call(ResendDeadLetter(letter.message_id, "a0"))
                self.tally["resent dead letters"] += 1

    def _reload(self):
        edition = next(self._numbers) + 1
        project(self._root, {"account": ACCOUNT.replace("EDITION = 0", f"EDITION = {edition}")})
        self._image.call(ReloadActors())
        self.promises.editions.add(edition)
        self.tally["reloads"] += 1

    def _back_up(self):
        promises, data = self.promises.copy(), b""
        size = self._image.call(MakeBackup()).size
        while len(data) < size:
            data += base64.b64decode(self._image.call(ReadBackup(len(data))).data)
        self._backup = data, promises

    def _fail_writes(self):
        """Writes past some point of a file fail, so a transaction is cut in the middle."""
        log, kind = self._root / ".runa/image.db-wal", resource.RLIMIT_FSIZE
        limit = 4096 + self._rng.randrange(log.stat().st_size + 20_000)
        resource.prlimit(self._process.pid, kind, (limit, resource.RLIM_INFINITY))
        with self._refusals("failed writes"):
            resource.prlimit(self._process.pid, kind, (resource.RLIM_INFINITY,) * 2)

    def _fill_disk(self):
        self._fill_or_free()
        with self._refusals("full disks"):
            self._fill_or_free()

    def _fill_or_free(self):
        self._process.send_signal(signal.SIGUSR1)
        self.check_ids(takewhile("done\n".__ne__, self._process.stdout))

    @contextmanager
    def _refusals(self, kind):
        """Send until the disk refuses. The block then mends it, and the sends are repeated."""
        self.tally[kind] += any(_is_refused(self._send_keyed) for _ in range(100))
        yield
        while _is_refused(self._retry):  # by a flush that had begun before
            pass

    def check_ids(self, output):
        for _, op, number, message_id in (s.split() for s in output if s.startswith("seen ")):
            self.tally["repeated calls"] += (op, int(number)) in self._message_ids
            self._note_id(op, int(number), int(message_id))

    def _note_id(self, op, number, message_id):
        assert self._message_ids.setdefault((op, number), message_id) == message_id, "an id changed"
        assert self._messages.setdefault(message_id, (op, number)) == (op, number), "one was reused"

    def check_backup(self):
        if self._backup is not None:
            (data, promises), self._backup = self._backup, None
            with tempfile.TemporaryDirectory() as copy:
                Path(copy, "backup").write_bytes(data)
                restore_backup(Path(copy, "backup"), Path(copy))
                audit(copy, promises)
            self.tally["backups"] += 1
