"""A model hears "cleared" only of text that was checked."""

import os

import pytest

from rivumi_ide import ContextTracker, Severity, write_diagnostics
from tests.rivumi.helpers import diagnostic, scripted

CLEARED = (
    "All diagnostics have cleared in these files, which were checked as now saved: a.rn [lsp]."
)
UNCHECKED = "No longer listed, but not checked again, so maybe still there: a.rn [lsp]."


def news(tracker):
    lines = [line for each in tracker.changes().contexts for line in each.content.splitlines()[2:]]
    return [line for line in lines if not line.startswith(("- ", "Lines that", "..."))]


@pytest.fixture
def tracker(root):
    """It has told of an error in a file saved at 100 s, found at 200 s."""
    (root / "a.rn").touch()
    os.utime(root / "a.rn", (100, 100))
    write_diagnostics(root, "editor", [diagnostic(checked_at=200_000)])
    tracker = ContextTracker(root)
    assert news(tracker) == []
    return tracker


@pytest.mark.parametrize(
    ("saved", "checked", "said"),
    [
        (100, None, UNCHECKED),
        (300, {"b.rn": 400_000}, UNCHECKED),
        (300, {"a.rn": 250_000}, UNCHECKED),
        (100, {"a.rn": 150_000}, UNCHECKED),
        (300, {"a.rn": 400_000}, CLEARED),
    ],
    ids=["tab closed", "another file", "saved since", "before the error", "mended"],
)
def test_an_error_that_is_no_longer_listed(root, tracker, saved, checked, said):
    os.utime(root / "a.rn", (saved, saved))
    write_diagnostics(root, "editor", [], checked)
    assert news(tracker) == [said]
    assert tracker.changes().contexts == []


def test_another_source_cannot_clear_it_but_the_same_can_later(root, tracker):
    for writer, source in ("linter", "other"), ("watcher", "lsp"):
        write_diagnostics(root, writer, [diagnostic(source=source)])
    write_diagnostics(root, "linter", [], {"a.rn": 400_000})
    for writer in "editor", "watcher":
        write_diagnostics(root, writer, [])
    assert news(tracker) == [UNCHECKED]
    write_diagnostics(root, "watcher", [], {"a.rn": 400_000})
    assert news(tracker) == [CLEARED]


def test_all_is_not_said_while_another_file_is_in_doubt(root, tracker):
    (root / "b.rn").touch()
    write_diagnostics(root, "editor", [diagnostic(path="b.rn")])
    assert news(tracker) == [UNCHECKED]
    write_diagnostics(root, "editor", [], {"b.rn": 2**50})
    assert news(tracker) == [
        "Checked as now saved, and cleared of all but what is listed below: b.rn [lsp]."
    ]


def test_a_warning_about_unsaved_text_proves_nothing(root, tracker):
    write_diagnostics(root, "editor", [diagnostic(severity=Severity.WARNING, checked_at=0)])
    assert news(tracker) == [UNCHECKED]


def test_an_error_that_others_push_past_the_cap_has_not_cleared(root, tracker):
    write_diagnostics(root, "editor", [], {"a.rn": 400_000})
    others = [diagnostic(path="0.rn", line=line) for line in range(200)]
    write_diagnostics(root, "watcher", [*others, diagnostic()])
    assert news(tracker) == [UNCHECKED]


def test_a_deleted_file_is_said_to_be_deleted(root, tracker):
    (root / "a.rn").unlink()
    write_diagnostics(root, "editor", [])
    assert news(tracker) == ["These files no longer exist: a.rn [lsp]."]


@pytest.mark.parametrize(
    ("habits", "said"), [([], CLEARED), (["pull-only"], CLEARED), (["unversioned"], UNCHECKED)]
)
async def test_a_server_vouches_only_for_text_that_its_answer_names(root, habits, said):
    tracker = ContextTracker(root)
    async with scripted(root, *habits) as server:
        for text, expected in ("bad", []), ("fine", [said]):
            (root / "a.rn").write_text(text)
            await server.settled()
            assert news(tracker) == expected
