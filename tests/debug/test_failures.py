import pytest

from runa_core.ops import debug as ops
from tests.support.debugging import Editor, World, refused, stopped_in
from tests.support.images import handler, mail, state

DIVIDER = """
fn share(total, people) {
    let each = total / people;              // @divide
    each
}
pub fn handle(ctx, msg) {
    ctx.state += 1;                         // @count
    if msg < 0 { return Err("negative"); }  // @error
    let each = share(12, msg);              // @call
    ctx.state = each;                       // @here
}
"""
WATCHER = """
pub fn handle(ctx, msg) {
    if let () = msg { ctx.monitor("main"); return; }
    ctx.state = msg.kind;                   // @heard
}
"""


def failing(message=0):
    world = World(main=DIVIDER, watcher=WATCHER)
    actor = world.spawn(state=0)
    world.deliver(world.spawn("watcher"), None)
    editor = Editor(world)
    world.deliver(actor, message)
    return editor, actor


@pytest.mark.parametrize("attaches_later", [False, True])
def test_a_failure_shows_its_stack_and_locals(attaches_later):
    editor, _ = failing()
    if attaches_later:
        editor.context.close()
        editor = Editor(editor.world)
    [stop] = editor.stops
    assert stop.reason == "exception" and "zero" in stop.text
    assert editor.stack() == ["share divide", "handle call"]
    assert editor.values() == {"total": "12", "people": "0"}
    assert editor.values("State") == {"state": "1", "(committed)": "0"}
    report = editor.ask(ops.DebugFailure, stop.thread)
    places = [(frame.name, frame.location.line, frame.location.column) for frame in report.frames]
    assert places == [("share", 3, 16), ("handle", 9, 16)]


def test_a_returned_error_shows_the_last_instruction():
    editor, _ = failing(-1)
    assert editor.stack() == ["handle error"]


def test_endless_recursion_has_a_paged_stack():
    world = World(main="fn f(n) { f(n + 1) }\npub fn handle(ctx, msg) { f(0); }")
    editor = Editor(world)
    world.deliver(world.spawn(), None)
    page = editor.ask(ops.DebugStack, editor.thread, start=100, count=3)
    assert len(page.frames) == 3 and page.total > 10_000


@pytest.mark.parametrize("leave", [lambda e: e.go("continue"), lambda e: e.context.close()])
def test_monitors_hear_of_it_when_the_stop_ends(leave):
    editor, _ = failing()
    watcher = editor.world.image.actor("watcher")
    assert editor.output[-1].startswith("failed") and state(watcher) is None
    leave(editor)
    editor.world.settle()
    assert state(watcher) == "failed"


def test_a_notice_of_failure_shows_the_failed_frames_as_its_sender():
    editor, _ = failing()
    editor.break_at("heard", path="watcher")
    editor.go("continue")
    assert editor.stack()[1:] == ["notice caused by main", "share divide", "handle call"]


def test_a_failure_can_be_undone_by_stepping_back_and_editing():
    editor, actor = failing()
    with refused("invalid_state", "has failed"):
        editor.go("over")
    with refused("read_only", "step back"):
        editor.assign("people", "3")
    assert editor.walk("back", "over") == ["divide", "divide"]
    assert editor.stops[-1].reason == "exception"
    editor.go("back")
    editor.assign("people", "3")
    assert editor.go("continue") is None
    assert (state(actor), actor.status) == (4, "idle")
    assert state(editor.world.image.actor("watcher")) is None


def test_retry_installs_the_edit_and_breakpoints_follow_their_lines():
    editor, actor = failing()
    [before] = editor.break_at("here")
    mended = DIVIDER.replace(
        "    let each = total /", "    if people == 0 { return 99; }\n let each = total /"
    )
    editor.world.save("main", mended)
    editor.ask(ops.DebugRetry)
    editor.world.settle()
    moved = editor.told("breakpoint")[-1].breakpoint
    assert (moved.id, moved.location.line) == (before.id, before.location.line + 1)
    assert [event.kind for event in editor.events[-2:]] == ["continued", "stopped"]
    assert (editor.where(), editor.values("State")["state"]) == ("here", "1")
    editor.go("continue")
    assert (state(actor), mail(actor)) == (99, [])
    assert state(editor.world.image.actor("watcher")) is None


def test_retry_at_a_breakpoint_drops_the_draft():
    editor, actor = stopped_in(DIVIDER, message=2, state=0)
    editor.world.save("main", DIVIDER.replace("ctx.state = each", "ctx.state += each"))
    editor.ask(ops.DebugRetry)
    editor.world.settle()
    assert state(actor) == 7


def test_a_retry_that_does_not_compile_keeps_the_stop():
    editor, _ = failing()
    editor.world.save("main", "pub fn handle(")
    with refused("compile_error"):
        editor.ask(ops.DebugRetry)
    assert editor.where() == "divide"


def test_retry_runs_upgrade_and_then_the_message_with_no_tick():
    editor, actor = stopped_in(DIVIDER, message=2, state=0)
    upgrade = "pub fn upgrade(ctx) { ctx.state = 100; }"
    editor.world.save("main", DIVIDER.replace("ctx.state = each", "ctx.state += each") + upgrade)
    editor.ask(ops.DebugRetry)
    editor.world.finish_work()
    assert state(actor) == 107


@pytest.mark.parametrize("first", ["", 'ctx.ask("echo", 1, 50).await;', "for _ in 0..90000 {}"])
@pytest.mark.parametrize("is_running", [False, True])
def test_a_retry_whose_upgrade_fails_commits_nothing_on_the_old_code(first, is_running):
    editor, actor = stopped_in(DIVIDER, message=3, state=0, echo=handler("ctx.reply(msg);"))
    world, mended = editor.world, DIVIDER.replace("12", "24")
    world.image.running = is_running
    world.save("main", mended + f'pub async fn upgrade(ctx) {{ {first} panic!("not yet"); }}')
    editor.ask(ops.DebugRetry, actor.order)
    world.settle()
    assert (state(actor), mail(actor)) == (0, [3]) and "not yet" in editor.stops[-1].text
    world.save("main", mended)
    editor.ask(ops.DebugRetry, actor.order)
    world.settle()
    assert state(actor) == 8


def test_a_retry_passes_over_a_failed_upgrade_that_was_in_line_before_its_own_code():
    editor, actor = stopped_in(DIVIDER, message=3, state=0)
    world, mended = editor.world, DIVIDER.replace("12", "24")
    world.save("main", DIVIDER + 'pub fn upgrade(ctx) { panic!("not yet"); }')
    world.image.code.reload(actor)
    world.save("main", mended)
    editor.ask(ops.DebugRetry, actor.order)
    world.settle()
    assert (state(actor), len(editor.stops)) == (8, 1)


def test_a_failed_upgrade_stops_nobody_once_a_retry_is_over():
    editor, actor = stopped_in(DIVIDER, message=3, state=0)
    world = editor.world
    world.save("main", DIVIDER + "pub fn upgrade(ctx) {}")
    editor.ask(ops.DebugRetry, actor.order)
    world.settle()
    world.save("main", DIVIDER + 'pub fn upgrade(ctx) { panic!("not yet"); }')
    world.image.code.reload(actor)
    world.deliver(actor, 2)
    assert (state(actor), len(editor.stops)) == (6, 1)
