"""Spawning, messages, the scheduler, the lifecycle and edits, over a real socket."""

import re

import pytest

from tests.support.wire import Wire, tag, untag


def facts(wire, actor, *names):
    snapshot = wire.inspect(actor)
    return tuple(snapshot[name] for name in names)


@pytest.fixture
def failed(wire):
    actor = wire.spawn("divider", 9)
    wire.send(actor, 0, 2)
    wire.settle()
    return actor


def test_a_new_actor_is_idle_with_a_null_state_and_room_for_64(wire):
    actor = wire.call("spawn_actor", path="echo")["actor_ref"]
    assert re.fullmatch(r"@\S{21}", actor)
    assert facts(wire, actor, "status", "state", "mailbox_capacity") == ("idle", None, 64)
    assert facts(wire, actor, "behavior_path", "log_level", "execution") == ("echo", "info", None)


def test_a_name_works_as_a_reference_and_is_not_spawned_twice(wire):
    first = wire.call("spawn_actor", path="echo", name="e")
    again = wire.call("spawn_actor", path="adder", name="e")
    assert (first["created"], again) == (True, first | {"created": False})
    assert wire.inspect("e")["actor_ref"] == first["actor_ref"]


def test_send_only_queues_in_order(wire):
    actor = wire.spawn("adder", 0)
    wire.send(actor, 1, 2, 3)
    assert facts(wire, actor, "state", "queued", "reserved") == (0, [1, 2, 3], [])


def test_a_tick_finishes_at_most_one_message_and_moves_the_clock_by_one(wire):
    actor = wire.spawn("adder", 0)
    wire.send(actor, 1, 2, 3)
    assert wire.call("tick", count=2) == {"ticks": 2, "idle": False, "clock_ms": 2}
    assert facts(wire, actor, "state", "queued", "handled") == (3, [3], 2)


def test_a_snapshot_shows_committed_state_and_telemetry_in_the_middle_of_a_handler(wire):
    actor = wire.spawn("slow", 0)
    wire.send(actor, 1000, 1)
    wire.call("tick")
    assert facts(wire, actor, "status", "state", "reserved") == ("running", 0, [1000])
    assert wire.inspect(actor)["execution"] == {
        "function": "handle",
        "steps": 32,
        "waiting_for": None,
    }
    wire.call("tick", budget=100)
    assert wire.inspect(actor)["execution"]["steps"] == 132


def test_a_full_mailbox_refuses_and_counts_the_reserved_message(wire):
    actor = wire.spawn("slow", 0, mailbox=2)
    wire.send(actor, 1000, 1)
    wire.call("tick")
    wire.refused("mailbox_full", "send_message", actor_ref=actor, message=tag(1))


def test_a_paused_actor_is_passed_over_until_it_resumes(wire):
    actor, bystander = wire.spawn("slow", 0), wire.spawn("adder", 0)
    wire.send(actor, 100)
    wire.call("tick")
    wire.call("pause_actor", actor_ref=actor)
    wire.send(bystander, 5)
    wire.settle()
    assert (facts(wire, actor, "status", "state"), wire.state(bystander)) == (("paused", 0), 5)
    wire.call("resume_actor", actor_ref=actor)
    wire.settle()
    assert facts(wire, actor, "status", "state") == ("idle", 100)


def test_a_failure_commits_nothing_and_keeps_the_actor_and_its_message(wire, failed):
    assert facts(wire, failed, "status", "state", "reserved", "queued") == ("failed", 9, [0], [2])
    (listed,) = wire.call("list_actors")["actors"]
    assert "zero" in listed["failure"]
    site = listed["failed_at"]
    text = wire.call("read_source", path=site["path"])["text"]
    assert "ctx.state / msg" in text[site["start"] : site["end"]]


def test_restart_keeps_identity_and_retries_the_message(wire, failed):
    before = wire.inspect(failed)["incarnation"]
    wire.call("restart_actor", actor_ref=failed)
    assert facts(wire, failed, "incarnation", "failure", "state") == (before + 1, None, 9)
    wire.settle()
    assert facts(wire, failed, "status", "reserved") == ("failed", [0])


def test_skip_drops_the_reserved_message(wire, failed):
    wire.call("skip_message", actor_ref=failed)
    wire.settle()
    assert facts(wire, failed, "status", "state") == ("idle", 5)


def test_stop_takes_ticks_finishes_the_handler_and_runs_shutdown(wire):
    actor = wire.spawn("slow", 0)
    wire.send(actor, 100, 7)
    wire.call("tick")
    wire.call("subscribe", logs=True)
    wire.call("stop_actor", actor_ref=actor)
    assert wire.inspect(actor)["stopping"]
    wire.settle()
    assert [entry["message"] for entry in wire.hear("logged")["entries"]] == ["bye at 100"]
    assert wire.call("list_actors") == {"actors": [], "total": 0}


@pytest.mark.parametrize("op", ["inspect_actor", "restart_actor", "resume_actor", "get_behavior"])
def test_kill_removes_even_a_failed_actor_at_once_and_for_good(wire, failed, op):
    wire.call("kill_actor", actor_ref=failed)
    assert failed in wire.refused("unknown_actor", op, actor_ref=failed)
    assert wire.log(failed)[-1].startswith("failed: division by zero")
    wire.refused("unknown_actor", "get_logs", actor_refs=["nobody"])


def test_editing_a_failed_actor_does_not_restart_it(wire, failed):
    wire.call("set_state", actor_ref=failed, state=tag(19))
    wire.call("set_mailbox", actor_ref=failed, reserved=[], queued=[tag(4)])
    wire.settle()
    assert facts(wire, failed, "status", "state", "reserved", "queued") == ("failed", 19, [], [4])
    wire.call("restart_actor", actor_ref=failed)
    wire.settle()
    assert facts(wire, failed, "status", "state") == ("idle", 5)


def test_editing_a_paused_actor_does_not_resume_it(wire):
    actor = wire.spawn("echo", 0)
    wire.call("pause_actor", actor_ref=actor)
    wire.call("set_mailbox", actor_ref=actor, reserved=[tag(None)], queued=[])
    wire.settle()
    assert facts(wire, actor, "status", "editable", "reserved") == ("paused", True, [None])


def test_an_edit_that_expects_an_older_state_or_mailbox_changes_nothing(wire, failed):
    seen = wire.call("inspect_actor", actor_ref=failed)
    state = {"actor_ref": failed, "expected_state_id": seen["state_id"]}
    mailbox = {"actor_ref": failed, "expected_mailbox_id": seen["mailbox_id"]}
    wire.call("set_state", **state, state=tag(19))
    wire.call("set_mailbox", **mailbox, reserved=[], queued=[*seen["reserved"], *seen["queued"]])
    edited = facts(wire, failed, "state", "reserved", "queued")
    wire.refused("edit_conflict", "set_state", **state, state=tag(20))
    wire.refused("edit_conflict", "set_mailbox", **mailbox, reserved=[], queued=[])
    assert facts(wire, failed, "state", "reserved", "queued") == edited


def test_at_most_one_message_is_reserved(wire, failed):
    two = [tag(1), tag(2)]
    wire.refused("invalid_argument", "set_mailbox", actor_ref=failed, reserved=two, queued=[])
    assert wire.inspect(failed)["reserved"] == [0]


@pytest.mark.parametrize(
    ("path", "messages", "status"),
    [
        ("slow", [], "idle"),
        ("slow", [1000], "running"),
        ("sleeper", [1000], "suspended"),
        ("slow", [1000], "paused"),
    ],
)
def test_only_the_log_level_is_writable_otherwise(wire, path, messages, status):
    actor = wire.spawn(path, 0)
    wire.send(actor, *messages)
    wire.call("tick")
    if status == "paused":
        wire.call("pause_actor", actor_ref=actor)
    assert facts(wire, actor, "status", "editable") == (status, False)
    wire.refused("invalid_state", "set_state", actor_ref=actor, state=tag(1))
    wire.refused("invalid_state", "set_mailbox", actor_ref=actor, reserved=[], queued=[])
    wire.call("set_log_level", actor_ref=actor, level="warn")
    assert facts(wire, actor, "state", "log_level") == (0, "warn")


def test_actors_are_listed_in_spawn_order_by_page_and_filter(wire, failed):
    actors = [failed, *(wire.spawn("echo") for _ in range(4))]

    def listed(**params):
        page = wire.call("list_actors", **params)
        return [actor["actor_ref"] for actor in page["actors"]], page["total"]

    assert listed() == (actors, 5)
    assert listed(offset=1, limit=2) == (actors[1:3], 5)
    assert listed(path="echo", offset=3) == (actors[4:], 4)
    assert listed(status="failed") == ([failed], 1)
    named = wire.call("spawn_actor", path="echo", name="Zoë")["actor_ref"]
    assert listed(search="ZOË") == listed(search="zo ech idle") == ([named], 1)
    assert listed(search="failed") == listed(search=failed[:12]) == ([failed], 1)
    assert listed(search="zoë failed") == ([], 0)
    assert "1,000" in wire.refused("invalid_argument", "list_actors", limit=1001)


def test_an_ask_is_answered_after_later_requests(wire):
    asked = wire.start("ask_actor", actor_ref=wire.spawn("adder", 40), message=tag(2))
    wire.settle()
    assert untag(wire.answer(asked)["result"]["value"]) == 42


def test_an_ask_that_nobody_ticks_times_out_and_says_why(wire):
    actor = wire.spawn("adder", 0)
    said = wire.refused("timeout", "ask_actor", actor_ref=actor, message=tag(1), timeout_ms=1)
    assert "manual" in said


def test_an_ask_hears_of_failure_and_of_removal(wire):
    doomed = wire.spawn("adder", 0)
    gone = wire.start("ask_actor", actor_ref=doomed, message=tag(1))
    wire.call("kill_actor", actor_ref=doomed)
    failed = wire.start("ask_actor", actor_ref=wire.spawn("divider", 0), message=tag(0))
    wire.settle()
    assert [wire.answer(each)["error"]["code"] for each in (gone, failed)] == ["gone", "failed"]


def test_the_message_of_an_asker_who_left_is_still_handled(wire, address):
    actor = wire.spawn("adder", 0)
    with Wire(address) as asker:
        asker.start("ask_actor", actor_ref=actor, message=tag(3))
        asker.call("describe_image")
    wire.settle()
    assert wire.state(actor) == 3


def test_advancing_the_clock_runs_each_timer_at_its_own_time(wire):
    day = 24 * 60 * 60 * 1000
    early, late = wire.spawn("sleeper"), wire.spawn("sleeper")
    wire.send(early, 1000)
    wire.send(late, 2 * day)
    assert wire.call("tick", count=0, advance_ms=day)["clock_ms"] == day
    assert wire.state(early) == 1000
    assert facts(wire, late, "status", "state") == ("suspended", None)


def test_a_running_scheduler_ticks_by_itself_and_follows_real_time(wire):
    wire.call("set_scheduler", running=True)
    reply = wire.call("ask_actor", actor_ref=wire.spawn("sleeper"), message=tag(30))
    image = wire.call("describe_image")
    assert (untag(reply["value"]), image["running"]) == ("awake", True)
    assert image["clock_ms"] >= 30


def test_a_spinning_handler_starves_nobody_and_can_be_paused(wire):
    wire.call("set_scheduler", running=True)
    spinner = wire.spawn("spinner")
    wire.send(spinner, None)
    assert wire.call("ask_actor", actor_ref=wire.spawn("echo"), message=tag(1))["value"] == tag(1)
    wire.call("pause_actor", actor_ref=spinner)
    stopped_at = wire.inspect(spinner)["execution"]["steps"]
    wire.call("ask_actor", actor_ref=wire.spawn("echo"), message=tag(1))
    assert wire.inspect(spinner)["execution"]["steps"] == stopped_at > 0


def test_endless_recursion_fails_that_actor_alone(wire):
    wire.save("deep", "fn f(n) { f(n + 1) + 1 } pub fn handle(ctx, msg) { f(0); }")
    deep, echo = wire.spawn("deep"), wire.spawn("echo")
    wire.send(deep, None)
    wire.send(echo, 1)
    wire.settle()
    assert (wire.inspect(deep)["status"], wire.state(echo)) == ("failed", 1)


def test_a_long_tick_holds_up_nobody_and_ends_with_its_client(wire, address):
    wire.send(wire.spawn("spinner"), None)
    with Wire(address) as ticker:
        ticker.start("tick", count=1_000_000_000)
        wire.until(lambda: wire.call("describe_image")["clock_ms"] > 0)
    while wire.call("describe_image") != wire.call("describe_image"):
        pass
    assert wire.call("describe_image")["clock_ms"] < 1_000_000_000


@pytest.mark.parametrize(
    "params", [{"count": 0}, {"count": -1}, {"budget": 0}, {"budget": 10**9}, {"advance_ms": -1}]
)
def test_a_tick_out_of_range_is_refused(wire, params):
    assert next(iter(params)) in wire.refused("invalid_argument", "tick", **params)


def test_dead_letters_come_whole_in_pages_and_are_resent_under_their_ids(wire):
    wire.spawn("adder", 0, name="a")
    wire.send("a", 5, *["x" * 200_000] * 3)
    wire.call("kill_actor", actor_ref="a")
    page = wire.call("list_dead_letters")
    assert (len(page["letters"]), page["total"]) == (3, 4)
    [last] = wire.call("list_dead_letters", offset=3)["letters"]
    assert (last["message"]["value"], last["name"]) == ("x" * 200_000, "a")

    five = page["letters"][0]["message_id"]
    wire.refused("unknown_actor", "resend_dead_letter", message_id=five)
    heir = wire.spawn("adder", 1, name="a")
    assert wire.call("resend_dead_letter", message_id=five) == {"actor_ref": heir}
    wire.settle()
    assert wire.state("a") == 6
    for wrong in (five, "five", "9" * 5000):
        wire.refused("invalid_argument", "resend_dead_letter", message_id=wrong)
