"""The actor's own breakpoint list, bounded steps, and sessions over one actor."""

import pytest

from runa_core.ops import debug as ops
from runa_core.ops.execution import InspectExecution, SetBreakpoints, StepActor
from tests.support.debugging import Connection, Editor, World, marks, refused
from tests.support.images import mail, operation, state

TEXT = """
fn inner(n) {
    let m = n + 1;                                  // @inner
    m                                               // @result
}
fn dive(n) { if n > 0 { dive(n - 1) } else {
    n                                               // @bottom
} }
pub async fn handle(ctx, msg) {
    let a = inner(1);                               // @first
                                                    // @blank
    if msg == "spin" { loop {} }                    // @spin
    if msg == "wait" { ctx.sleep(9).await; }        // @wait
    if msg == "fail" { panic!("no"); }              // @fail
    if msg == "dive" { dive(100); }
    ctx.state = a;                                  // @last
}
"""
LINE = marks(TEXT)


def paused_at(*names, message="go"):
    world = World(main=TEXT)
    actor, client = world.spawn(), Connection(world)
    client.call(SetBreakpoints("main", [LINE[name] for name in names]))
    world.deliver(actor, message, "next")
    return world, actor, client


@pytest.mark.parametrize(
    ("lines", "message", "mode", "reason", "place"),
    [
        (["first"], "go", "into", "step", "inner"),
        (["first"], "go", "over", "step", "spin"),
        (["inner"], "go", "out", "step", "spin"),
        (["first", "result"], "go", "over", "breakpoint", "result"),
        (["first"], "spin", "out", "budget", "spin"),
        (["wait"], "wait", "over", "await", "wait"),
        (["first"], "go", "out", "completed", None),
        (["fail"], "fail", "into", "failed", None),
    ],
)
def test_bounded_steps(lines, message, mode, reason, place):
    world, actor, client = paused_at(*lines, message=message)
    result = client.call(StepActor("main", mode))
    frames = result.execution.frames
    assert (result.reason, world.name_of(frames[0].location) if frames else None) == (reason, place)
    assert result.execution.stop_reason == reason
    assert result.execution.awaiting == (reason == "await")
    assert result.error == ("panicked: no" if reason == "failed" else None)
    world.settle()
    assert actor.status == ("failed" if reason == "failed" else "paused")
    assert mail(actor)[-1] == "next"


def test_inspection_shows_the_loaded_text_and_at_most_64_frames():
    world, _, client = paused_at("bottom", message="dive")
    world.save("main", "// newer")
    found = client.call(InspectExecution("main"))
    assert (found.stop_reason, len(found.frames), found.truncated) == ("breakpoint", 64, True)
    assert ([source.text for source in found.sources], found.breakpoints) == ([TEXT], [7])


def test_only_a_paused_handler_can_be_stepped():
    world = World(main=TEXT)
    actor, client = world.spawn(), Connection(world)
    assert client.call(InspectExecution("main")).frames == []
    with refused("invalid_state", "not paused"):
        client.call(StepActor("main"))
    world.image.control.pause(actor)
    with refused("invalid_state", "in no handler"):
        client.call(StepActor("main"))


def test_the_list_is_the_actors_own():
    world, actor, client = paused_at("first")
    statuses = client.call(SetBreakpoints("main", [LINE["blank"], LINE["first"]])).breakpoints
    assert [status.verified for status in statuses] == [False, True]
    other = world.spawn(name="other")
    world.deliver(other, "go")
    client.context.close()
    world.image.control.resume(actor)
    world.settle()
    assert (other.handled, actor.handled, actor.status) == (1, 1, "paused")
    with refused("limit_exceeded"):
        client.call(SetBreakpoints("main", list(range(1, 130))))


@pytest.mark.parametrize(("command", "is_kept"), [("restart", True), ("reload", False)])
def test_installing_code_clears_the_list(command, is_kept):
    world = World(main=TEXT)
    actor, client = world.spawn(), Connection(world)
    client.call(SetBreakpoints("main", [LINE["first"]]))
    operation(world.image, command)(actor)
    assert bool(client.call(InspectExecution("main")).breakpoints) is is_kept


def test_an_image_session_hears_of_the_list_and_leaves_its_pause():
    world = World(main=TEXT)
    actor, editor = world.spawn(), Editor(world)
    editor.call(SetBreakpoints("main", [LINE["first"]]))
    world.deliver(actor, "go")
    editor.call(StepActor("main", "into"))
    assert (len(editor.stops), editor.where()) == (2, "inner")
    editor.context.close()
    assert actor.status == "paused"


def session_at(mark, message="go"):
    world = World(main=TEXT)
    actor, editor = world.spawn(), Editor(world, "main")
    assert (editor.stops[0].reason, editor.frames(), actor.status) == ("pause", [], "paused")
    editor.break_at(mark)
    editor.go("continue")
    world.deliver(actor, message, "next")
    return world, actor, editor


def test_a_session_steps_to_the_end_and_no_further():
    _, actor, editor = session_at("fail")
    assert editor.walk("over", "back", "back", "over", "over", "over", "over") == [
        15, "fail", "wait", "fail", 15, "last", "nowhere",
    ]  # fmt: skip
    assert (state(actor), mail(actor), actor.status) == (2, ["next"], "paused")
    assert editor.ask(ops.DebugEvaluate, "ctx.state").value == "2"
    assert editor.output[-1] == "The handler has completed"
    with refused("invalid_state", "in no handler"):
        editor.go("over")
    assert editor.go("back") == "last"


def test_a_session_reports_a_failure_and_a_cut_stack():
    _, _, editor = session_at("fail", "fail")
    assert editor.go("over") == "fail"
    assert (editor.stops[-1].reason, editor.stops[-1].text) == ("exception", "panicked: no")
    _, _, editor = session_at("bottom", "dive")
    assert len(editor.frames()) == 64 and "64" in editor.stops[-1].description


def test_a_session_leaves_the_pause_and_the_plain_lines():
    world, actor, editor = session_at("first")
    editor.context.close()
    found = Connection(world).call(InspectExecution("main"))
    assert (actor.status, found.breakpoints) == ("paused", [LINE["first"]])


def test_a_later_writer_unverifies_and_restores_a_breakpoint():
    _, _, editor = session_at("first")
    editor.call(SetBreakpoints("main", []))
    editor.call(SetBreakpoints("main", [LINE["first"]]))
    assert [event.breakpoint.verified for event in editor.told("breakpoint")] == [False, True]


def test_a_document_that_stops_matching_loses_its_lines():
    world, _, editor = session_at("first")
    world.save("main", TEXT + " ")
    assert not editor.break_at("first")[0].verified
    assert editor.call(InspectExecution("main")).breakpoints == []


def test_a_condition_in_a_session_stops_only_its_actor():
    world, actor, editor = session_at("first")
    editor.break_at("last", condition='msg == "next"')
    world.deliver(world.spawn(name="other"), "next")
    assert editor.go("continue") == "last"
    assert (len(editor.stops), actor.handled, actor.paused) == (3, 1, True)


@pytest.mark.parametrize(
    ("command", "why"), [("restart", "restarted"), ("reload", "new code"), ("kill", "killed")]
)
def test_what_ends_a_session(command, why):
    world = World(main=TEXT)
    actor, editor = world.spawn(), Editor(world, "main")
    operation(world.image, command)(actor)
    assert editor.events[-1].kind == "ended" and why in editor.events[-1].text
    with refused("unknown_session"):
        editor.frames()


def test_who_cannot_be_attached_to():
    world, _, editor = session_at("fail", "fail")
    with refused("invalid_state", "already has"):
        Editor(world, "main")
    editor.go("continue")
    editor.context.close()
    with refused("invalid_state", "has failed"):
        Editor(world, "main")
