import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from rivumi_ide import Severity, SnapshotError, load_diagnostics, write_diagnostics
from tests.rivumi.helpers import diagnostic, found, item, save


def test_fault_1_writers_keep_each_others_diagnostics(root):
    write_diagnostics(root, "one", [diagnostic("first"), diagnostic("shared")])
    write_diagnostics(root, "two", [diagnostic("second"), diagnostic("shared")])
    assert [message for _, message in found(load_diagnostics(root))] == [
        "first",
        "second",
        "shared",
    ]
    write_diagnostics(root, "one", [])
    assert [message for _, message in found(load_diagnostics(root))] == ["second", "shared"]


def test_a_tool_without_a_ledger_is_a_writer_too(root):
    for theirs in [item(message="theirs")], []:
        save(root, theirs)
        for _ in range(2):
            write_diagnostics(root, "one", [diagnostic("ours")])
        assert len(load_diagnostics(root).diagnostics) == 1 + len(theirs)


def test_looplane_gets_the_same_snapshot_and_its_own_writers_are_kept(root):
    write_diagnostics(root, "one", [diagnostic("ours")])
    assert not (root / ".looplane").exists()
    theirs = root / ".looplane/ide/diagnostics.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text(json.dumps([item(message="theirs")]))
    for _ in range(2):
        write_diagnostics(root, "one", [diagnostic("ours")])
    assert found(load_diagnostics(root)) == [("a.rn", "ours"), ("a.rn", "theirs")]
    assert theirs.read_bytes() == (root / ".rivumi/ide/diagnostics.json").read_bytes()


def test_another_write_does_not_freshen_old_diagnostics(root):
    (root / "a.rn").touch()
    write_diagnostics(root, "one", [diagnostic("old", checked_at=1000)])
    write_diagnostics(root, "two", [diagnostic("new")])
    stale = {each.message: each.stale for each in load_diagnostics(root).diagnostics}
    assert stale == {"old": True, "new": False}


def test_fault_5_the_cap_cuts_hints_and_counts_them(root):
    hints = [diagnostic(line=line, severity=Severity.HINT) for line in range(300)]
    write_diagnostics(root, "one", hints)
    write_diagnostics(root, "two", [diagnostic(path="z.rn")])
    snapshot = load_diagnostics(root)
    assert snapshot.diagnostics[0].path == "z.rn"
    assert snapshot.omitted == {Severity.HINT: 101}


def test_fault_8_what_is_written_loads(root):
    huge = {"source": "s" * 200, "code": "c" * 200}
    items = [diagnostic("\0\ud800" + "😀" * 3000, line=line, **huge) for line in range(250)]
    write_diagnostics(root, "one", items)
    assert load_diagnostics(root).totals == {Severity.ERROR: 250}
    written = json.loads((root / ".rivumi/ide/diagnostics.json").read_bytes())
    assert set(written["diagnostics"][0]) == {"path", "range", "severity", "message", *huge}
    with pytest.raises(SnapshotError, match="outside"):
        write_diagnostics(root, "one", [diagnostic(path="../a.rn")])


def test_fault_8_overlapping_writes_lose_nothing(root):
    def write(writer):
        for turn in range(5):
            mine = diagnostic(f"{writer} {turn}")
            write_diagnostics(root, writer, [mine])
            assert mine in load_diagnostics(root).diagnostics

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    assert found(load_diagnostics(root)) == [("a.rn", f"{writer} 4") for writer in "abcd"]
    assert not list(root.rglob("*.tmp"))


def test_an_abandoned_lock_and_a_damaged_ledger_stop_nobody(root):
    save(root, b"{", "writers/damaged.json")
    lock = root / ".rivumi/ide/diagnostics.lock"
    lock.mkdir()
    os.utime(lock, (0, 0))
    write_diagnostics(root, "one", [diagnostic()])
    assert found(load_diagnostics(root)) == [("a.rn", "broken")]


def test_nothing_is_written_through_a_symlink_or_a_name(root):
    with pytest.raises(SnapshotError, match="writer name"):
        write_diagnostics(root, "../one", [])
    (root / ".rivumi").symlink_to(root.parent)
    with pytest.raises(SnapshotError, match="symlink"):
        write_diagnostics(root, "one", [])
    assert list(root.parent.iterdir()) == [root]
