"""Sources, their history, hot code and temporary behaviors, over a real socket."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.protocol.programs import ADDER, BROKEN, DIVIDER, MULTIPLIER, SLOW
from tests.support.wire import tag


def text_of(wire, path, **params):
    return wire.call("read_source", path=path, **params)["text"]


def revisions(wire, path):
    return [each["revision"] for each in wire.call("source_history", path=path)["revisions"]]


def after(wire, actor, message):
    wire.send(actor, message)
    wire.settle()
    return wire.state(actor)


def override(wire, actor, text):
    current = wire.call("get_behavior", actor_ref=actor)["source_id"]
    return wire.call("save_behavior", actor_ref=actor, text=text, expected_source_id=current)


def test_a_new_source_is_a_file_in_nested_folders_and_is_not_committed(wire, root):
    text = "\ufeff// é😀\r\n"
    saved = wire.call("write_source", path="a/b c/d", text=text)
    assert (root / "source/a/b c/d.rn").read_bytes() == text.encode()
    assert saved["size"] == len(text.encode())
    assert saved in wire.call("list_sources")["sources"]
    assert (text_of(wire, "a/b c/d"), revisions(wire, "a/b c/d")) == (text, [])


def test_a_save_never_overwrites_what_the_client_has_not_seen(wire, other, root):
    seen = wire.call("read_source", path="adder")["source_id"]
    newer = other.save("adder", MULTIPLIER)
    wire.refused("source_conflict", "write_source", path="adder", text="", expected_source_id=seen)
    wire.refused("source_exists", "write_source", path="adder", text="")
    (root / "source/adder.rn").write_text(SLOW)
    wire.refused("source_conflict", "write_source", path="adder", text="", expected_source_id=newer)
    assert text_of(wire, "adder") == SLOW


def test_broken_code_can_be_saved_and_committed_but_not_run(wire):
    actor = wire.spawn("adder", 1)
    wire.save("adder", BROKEN)
    wire.call("commit_source", path="adder")
    assert "adder.rn:1:" in wire.refused("compile_error", "spawn_actor", path="adder")
    wire.refused("compile_error", "reload_actor", actor_ref=actor)
    wire.refused("compile_error", "become_actor", actor_ref=actor, path="broken")
    assert after(wire, actor, 2) == 3


def test_spawn_takes_the_working_text_and_rollback_changes_no_actor(wire):
    first = wire.call("commit_source", path="adder")["revision"]
    wire.save("adder", MULTIPLIER)
    actor = wire.spawn("adder", 3)
    second = wire.call("commit_source", path="adder")["revision"]
    rolled_back = wire.call("rollback_source", path="adder", revision=first)
    assert rolled_back["source_id"] == wire.call("read_source", path="adder")["source_id"]
    assert (text_of(wire, "adder"), text_of(wire, "adder", revision=second)) == (ADDER, MULTIPLIER)
    assert revisions(wire, "adder") == [first, second]
    assert (after(wire, actor, 5), wire.inspect(actor)["stale"]) == (15, True)
    wire.refused("unknown_revision", "rollback_source", path="adder", revision="99")


def test_new_code_waits_for_the_end_of_the_handler(wire):
    actor = wire.spawn("slow", 0)
    wire.send(actor, 100, 3)
    wire.call("tick")
    wire.call("become_actor", actor_ref=actor, path="multiplier")
    waiting = wire.inspect(actor)
    assert (waiting["behavior_path"], waiting["pending_path"]) == ("slow", "multiplier")
    assert wire.call("get_behavior", actor_ref=actor)["text"] == SLOW
    wire.settle()
    done = wire.inspect(actor)
    assert (done["behavior_path"], done["pending_path"], done["state"]) == ("multiplier", None, 300)
    assert done["implementation_id"] != waiting["implementation_id"]


def test_reloading_many_is_all_or_nothing(wire):
    adder, echo = wire.spawn("adder", 3), wire.spawn("echo")
    wire.save("adder", MULTIPLIER)
    wire.save("echo", BROKEN)
    wire.refused("compile_error", "reload_actors")
    assert after(wire, adder, 1) == 4
    assert wire.call("reload_actors", path="adder") == {"actor_refs": [adder], "pending": []}
    assert after(wire, adder, 5) == 20
    assert [wire.inspect(actor)["stale"] for actor in (adder, echo)] == [False, True]


def test_a_rename_moves_history_and_only_on_request_the_actors(wire):
    revision = wire.call("commit_source", path="adder")["revision"]
    installed, pending = wire.spawn("adder", 3), wire.spawn("slow", 0)
    wire.send(pending, 100)
    wire.call("tick")
    wire.call("become_actor", actor_ref=pending, path="adder")
    wire.refused("source_in_use", "rename_source", path="adder", new_path="sums/add")
    wire.refused("source_exists", "rename_source", path="echo", new_path="adder")
    loaded = wire.inspect(installed)["implementation_id"]

    wire.call("rename_source", path="adder", new_path="sums/add", update_actors=True)
    assert revisions(wire, "sums/add") == [revision]
    wire.refused("unknown_source", "read_source", path="adder")
    assert wire.inspect(pending)["pending_path"] == "sums/add"
    assert wire.inspect(installed)["implementation_id"] == loaded
    wire.save("sums/add", MULTIPLIER)
    wire.call("reload_actor", actor_ref=installed)
    assert after(wire, installed, 5) == 15


def test_a_source_that_a_paused_actor_has_installed_or_pending_cannot_be_deleted(wire):
    actor = wire.spawn("slow", 0)
    wire.send(actor, 100)
    wire.call("tick")
    wire.call("pause_actor", actor_ref=actor)
    wire.call("become_actor", actor_ref=actor, path="adder")
    for path in ("slow", "adder"):
        wire.refused("source_in_use", "delete_source", path=path)


def test_a_failed_actor_outlives_its_source_and_the_history_does_not(wire, root):
    wire.call("commit_source", path="divider")
    actor = wire.spawn("divider", 0)
    after(wire, actor, 0)
    wire.call("delete_source", path="divider")
    assert not (root / "source/divider.rn").exists()
    assert wire.call("get_behavior", actor_ref=actor)["text"] == DIVIDER
    wire.refused("unknown_source", "reload_actor", actor_ref=actor)
    wire.save("divider", ADDER)
    wire.call("reload_actor", actor_ref=actor)
    assert revisions(wire, "divider") == []


@pytest.mark.parametrize("path", ["", "../out", "/abs", "a//b", "a/./b", "a.rn", "a\\b", "a\0"])
def test_a_path_must_be_canonical(wire, path):
    wire.refused("invalid_path", "write_source", path=path, text="")
    wire.refused("invalid_path", "read_source", path=path)
    wire.refused("invalid_path", "rename_source", path="echo", new_path=path)


def test_no_symlink_leads_out_of_the_sources(wire, root):
    (root / "outside").mkdir()
    (root / "outside/private.rn").write_text(ADDER)
    (root / "source/link").symlink_to(root / "outside", target_is_directory=True)
    wire.refused("invalid_path", "read_source", path="link/private")
    wire.refused("invalid_path", "write_source", path="link/new", text="")
    assert not any("link" in each["path"] for each in wire.call("list_sources")["sources"])


def test_a_temporary_behavior_belongs_to_one_actor_until_it_is_reloaded(wire, other):
    actor, sibling = wire.spawn("adder", 3), wire.spawn("adder", 3)
    saved = override(wire, actor, MULTIPLIER)
    assert saved["temporary"] and other.call("get_behavior", actor_ref=actor) == saved
    assert (after(wire, actor, 5), after(wire, sibling, 5)) == (15, 8)
    assert (text_of(wire, "adder"), revisions(wire, "adder")) == (ADDER, [])
    wire.call("restart_actor", actor_ref=actor)
    assert (after(wire, actor, 2), wire.inspect(actor)["temporary_behavior"]) == (30, True)
    wire.call("reload_actor", actor_ref=actor)
    assert (after(wire, actor, 2), wire.inspect(actor)["temporary_behavior"]) == (32, False)


def test_a_stale_or_broken_behavior_is_refused_and_the_last_one_stays(wire, other):
    actor = wire.spawn("adder", 3)
    seen = wire.call("get_behavior", actor_ref=actor)["source_id"]
    current = override(other, actor, MULTIPLIER)["source_id"]
    for code, text, expected in [
        ("source_conflict", SLOW, seen),
        ("compile_error", BROKEN, current),
    ]:
        wire.refused(code, "save_behavior", actor_ref=actor, text=text, expected_source_id=expected)
    assert after(wire, actor, 5) == 15


def test_a_behavior_for_a_failed_actor_waits_for_a_restart(wire):
    actor = wire.spawn("divider", 7)
    after(wire, actor, 0)
    override(wire, actor, MULTIPLIER)
    wire.settle()
    snapshot = wire.inspect(actor)
    assert (snapshot["status"], snapshot["reserved"], snapshot["state"]) == ("failed", [0], 7)
    wire.call("restart_actor", actor_ref=actor)
    wire.settle()
    assert wire.state(actor) == 0


def test_promoting_a_behavior_checks_three_things_and_reloads_nobody(wire):
    actor, sibling = wire.spawn("adder", 3), wire.spawn("adder", 3)
    expected = {
        "expected_path": "adder",
        "expected_source_id": wire.call("read_source", path="adder")["source_id"],
        "expected_behavior_id": override(wire, actor, MULTIPLIER)["source_id"],
    }
    for key in expected:
        wire.refused(
            "source_conflict", "promote_behavior", actor_ref=actor, **expected | {key: "x"}
        )
    assert text_of(wire, "adder") == ADDER
    wire.call("promote_behavior", actor_ref=actor, **expected)
    assert (text_of(wire, "adder"), revisions(wire, "adder")) == (MULTIPLIER, [])
    assert after(wire, sibling, 5) == 8


def test_a_temporary_behavior_names_the_shared_text_that_it_began_from(wire):
    actor, base = wire.spawn("adder", 3), wire.call("read_source", path="adder")["source_id"]
    wire.save("adder", SLOW)
    for text in (MULTIPLIER, MULTIPLIER + "\n"):
        assert override(wire, actor, text)["base_source_id"] == base


def test_a_rollback_that_expects_an_older_text_changes_nothing(wire):
    first = wire.call("commit_source", path="adder")
    wire.save("adder", MULTIPLIER)
    stale = {"revision": first["revision"], "expected_source_id": first["source_id"]}
    wire.refused("source_conflict", "rollback_source", path="adder", **stale)
    assert text_of(wire, "adder") == MULTIPLIER


def test_validation_gives_utf16_ranges_and_changes_nothing(wire):
    before = wire.call("list_sources")
    wire.call("get_events")
    text = 'pub fn handle(ctx, msg) {\r\n    let s = "😀é"; nope(s);\r\n}\r\n'
    (problem,) = wire.call("validate_source", text=text, path="adder")["diagnostics"]
    assert (problem["severity"], "nope" in problem["message"]) == ("error", True)
    assert problem["range"] == {
        "start": {"line": 1, "character": 19},
        "end": {"line": 1, "character": 23},
    }
    assert wire.call("get_events")["events"] == []
    assert wire.call("list_sources") == before


def test_validation_reports_warnings_and_runs_nothing(wire):
    text = 'pub fn handle(ctx, msg) { let unused = 1; panic("ran") }'
    problems = wire.call("validate_source", text=text)["diagnostics"]
    assert {problem["severity"] for problem in problems} == {"warning"}
    assert wire.call("validate_source", text=ADDER) == {"diagnostics": []}


def test_a_source_id_depends_only_on_the_text(wire):
    assert wire.save("one", "// a") == wire.save("two", "// a") != wire.save("one", "// b")


def test_an_unknown_source_is_named_with_a_suggestion(wire):
    said = wire.refused("unknown_source", "spawn_actor", path="adderr", state=tag(0))
    assert "'adderr'" in said and "'adder'" in said


def test_a_revision_has_its_time_and_its_first_changed_line(wire, root):
    for text in ("// a\n// b\n", "// a\n  // c\n", "\ufeff// a\r\n  // c\r\n", "// a"):
        (root / "source/told.rn").write_bytes(text.encode())
        wire.call("commit_source", path="told")
    found = wire.call("source_history", path="told")["revisions"]
    assert [each["first_change"] for each in found] == [
        {"line": 1, "text": "// a"},
        {"line": 2, "text": "// c"},
        None,
        {"line": 2, "text": ""},
    ]
    age = datetime.now(UTC) - datetime.fromisoformat(found[0]["committed_at"])
    assert timedelta(0) <= age < timedelta(minutes=5)
