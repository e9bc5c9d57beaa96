"""What an image is after it has been reopened."""

import random
import secrets
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from runa_core.errors import ImageError
from runa_core.image import HostFunction, HostModule
from runa_core.store import Store
from runa_core.values import from_python
from tests.support.images import (
    COLLECTOR,
    deliver,
    handler,
    mail,
    refused,
    send,
    spawn,
    start,
    state,
)


class Folder:
    """An image on disk."""

    def __init__(self, path):
        self.path = path
        self.file = path / ".runa" / "image.db"
        self.store = None
        self.wall_ms = 0

    def open(self, persist=True, **options):
        self.store = Store.open(self.path, persist, lambda: self.wall_ms)
        return self.store.load_image(**options)

    def close(self):
        store, self.store = self.store, None
        if store:
            store.close()

    def crash(self, **options):
        """Reopen with only what was flushed."""
        self.store._image = None
        self.close()
        return self.open(**options)

    def reopen(self, **options):
        self.store.flush()
        return self.crash(**options)

    def sql(self, statement):
        with closing(sqlite3.connect(self.file)) as connection, connection:
            return connection.execute(statement).fetchall()


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    yield folder
    folder.close()


@pytest.fixture
def image(folder):
    image = folder.open()
    image.sources.save("collector", COLLECTOR)
    return image


def summary(image):
    actors = [
        (
            (a.ref, a.name, a.path, a.code.id, a.capacity, a.incarnation, a.handled, a.log_level),
            (a.paused, a.stopping, a.failure and (a.failure.text, a.failure.site), repr(a.state)),
            [(m.id, m.kind, m.sender, m.value) for m in [a.reserved, *a.queued] if m],
            [watcher.ref for watcher in image.parts.monitors.watchers.get(a, ())],
        )
        for a in image.actors.values()
    ]
    timers = [(id, alarm.due, m.to, m.value) for id, (alarm, m) in image.parts.post.timers.items()]
    return actors, timers, image.now


WANDERER = handler("""
    if msg is Object { ctx.state.last = msg; return; }
    let other = `n${ctx.random(5)}`;
    match ctx.random(9) {
        0 => { ctx.state.timer = ctx.send_after(ctx.random(60), other, msg); }
        1 => if let Some(id) = ctx.state.get("timer") { ctx.cancel(id) },
        2 => ctx.monitor(other),
        3 => panic!("unlucky"),
        4 => { ctx.ask(other, msg, 5).await; }
        5 => { ctx.spawn_with("wanderer", ctx.state, #{ name: other, mailbox: 4 }); }
        _ => { ctx.state.log.push([msg, ctx.me]); ctx.send(other, msg + 1); }
    }
""")


@pytest.mark.parametrize("seed", range(6))
def test_a_reopened_image_is_the_flushed_one(folder, image, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(secrets, "randbits", rng.getrandbits)  # A reopened image draws a new seed.
    image.sources.save("wanderer", WANDERER)
    for _ in range(6):
        folder.store.min_log_bytes = rng.choice([0, 10**6])
        for _ in range(120):
            name = f"n{rng.randrange(5)}"
            try:
                match rng.randrange(16):
                    case 0 | 1:
                        spawn(image, "wanderer", {"log": [0] * 60}, name=name, mailbox=6)
                    case 2 | 3 | 4:
                        send(image, name, 0, 100)
                    case 5:
                        getattr(image.control, rng.choice(["kill", "stop", "pause", "skip"]))(name)
                    case 6 | 7:
                        image.control.restart(name)
                    case 8:
                        image.mail.set_mailbox(
                            name, [], [*map(from_python, mail(image.actor(name)))][::-1]
                        )
                    case 9 | 10:
                        folder.store.flush()
                    case _:
                        image.tick(rng.choice([3, 32]))
            except ImageError as refusal:
                assert refusal.code in ("unknown_actor", "mailbox_full", "invalid_state")
        image.elapse(0)  # Reopening fires a timer that is due already.
        before = summary(image)
        image.close()
        image = folder.reopen(seed=seed)
        assert summary(image) == before


def test_actors_keep_their_loaded_code_but_not_a_temporary_behavior(folder, image):
    image.sources.save("lib", "pub fn value() { 1 }")
    actor = start(image, "ctx.state = lib::value();", "mod lib;", name="a")
    image.code.set_behavior(actor, handler("ctx.state = 2;"))
    image.sources.save("lib", "(")
    image = folder.reopen()
    deliver(image, "a", 0)
    assert (state(image.actor("a")), image.actor("a").temporary) == (1, False)


def test_an_interrupted_handler_runs_again_and_pending_code_is_installed(folder, image):
    actor = start(image, "ctx.sleep(100).await;", name="a")
    deliver(image, actor, "again")
    image.sources.save("next", COLLECTOR + 'pub fn upgrade(ctx) { ctx.state = ["upgraded"]; }')
    image.code.become(actor, "next")
    folder.reopen()
    image = folder.reopen()
    image.settle()
    assert state(image.actor("a")) == ["upgraded", "again"]


def test_what_was_not_flushed_is_gone_whole_and_its_ids_are_not_reused(folder, image):
    spawn(image, "collector", name="kept")
    folder.store.flush()
    lost, message = spawn(image, "collector"), image.mail.send("kept", 1)
    image = folder.crash()
    assert (len(image.actors), mail(image.actor("kept"))) == (1, [])
    assert spawn(image, "collector").ref != lost.ref
    assert image.mail.send("kept", 1).id != message.id


def test_the_clock_never_goes_back_and_overdue_timers_fire_in_order(folder, image):
    spawn(image, "collector", name="sink")
    body = 'for ms in [9000, 7000, 8000] { ctx.send_after(ms, "sink", ms); }'
    deliver(image, start(image, body), 0)
    image.running = True
    for _ in range(5):
        image.elapse(300)
        folder.store.flush()
    seen = image.now
    image = folder.crash()
    assert image.now >= seen
    image.elapse(60_000)
    image.settle()
    assert state(image.actor("sink")) == [7000, 8000, 9000]


def test_downtime_counts_once_whatever_the_scheduler_does_meanwhile(folder, image):
    spawn(image, "collector", [], name="sink")
    deliver(image, start(image, 'for ms in [5000, 9000] { ctx.send_after(ms, "sink", ms); }'), 0)
    folder.close()
    folder.wall_ms += 6000
    folder.open()
    image = folder.reopen()
    image.settle()
    assert state(image.actor("sink")) == [5000]


def test_history_always_survives_and_stored_actors_wait_for_persist(folder, image):
    image.sources.commit("collector")
    spawn(image, "collector", name="kept")
    image = folder.reopen(persist=False)
    assert (image.actors, len(image.sources.history("collector"))) == ({}, 1)
    spawn(image, "collector", name="fleeting")
    image.code.rename_source("collector", "moved", update_actors=True)
    image = folder.reopen()
    assert [actor.name for actor in image.actors.values()] == ["kept"]
    assert image.sources.revision("moved", "1").text == COLLECTOR


def test_the_log_is_replaced_by_a_snapshot_when_it_outgrows_the_state(folder, image):
    folder.store.min_log_bytes = 0
    actor = start(image, "ctx.state[0] = msg;", state=list(range(1000)))
    for number in range(100):
        deliver(image, actor, number)
        folder.store.flush()
    folder.close()
    [(count, size)] = folder.sql("SELECT count(*), sum(length(lines)) FROM batches")
    assert count > 1
    assert size < 12_000


def test_a_second_server_finds_the_file_locked(folder, image):
    with refused("storage_error", "is locked"):
        Store.open(folder.path)


def overwrite(folder, old, new):
    data = folder.file.read_bytes()
    assert old in data
    folder.file.write_bytes(data.replace(old, new))


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: folder.sql("PRAGMA user_version = 3"), "format version 3"),
        (lambda folder: folder.sql("PRAGMA application_id = 7"), "not a Runa image"),
        (lambda folder: folder.file.write_text("some notes " * 100), "is damaged"),
        (lambda folder: folder.file.write_bytes(folder.file.read_bytes()[:5000]), "is damaged"),
        (lambda folder: overwrite(folder, b"12345", b"12346"), "a checksum does not match"),
        (lambda folder: folder.sql("DELETE FROM batches WHERE number = 2"), "a batch is missing"),
        (lambda folder: folder.sql("DROP TABLE batches"), "is damaged"),
        (lambda folder: folder.sql("CREATE VIEW loop AS SELECT 1"), "views or triggers"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_alone(folder, image, harm, cause):
    spawn(image, "collector", [12345])
    folder.store.flush()
    folder.close()
    harm(folder)
    before = folder.file.read_bytes()
    with refused("storage_error", cause):
        folder.open()
    folder.close()
    assert folder.file.read_bytes() == before


def test_a_missing_host_module_fails_only_its_users_and_only_for_the_while(folder):
    modules = [HostModule("web", [HostFunction("get")])]
    image = folder.open(host_modules=modules)
    start(image, "web::get();", name="a", state=[1]), start(image, "", name="b")
    image = folder.reopen()
    assert [actor.status for actor in image.actors.values()] == ["failed", "idle"]
    assert "--host" in image.actor("a").failure.text
    folder.close()
    actor = folder.open(host_modules=modules).actor("a")
    assert (actor.status, state(actor)) == ("idle", [1])


def test_a_reload_and_a_restart_mend_code_that_no_longer_loads(folder):
    image = folder.open(host_modules=[HostModule("web", [HostFunction("get")])])
    path = start(image, "web::get();", name="a", state=[1]).path
    image = folder.reopen()
    image.control.restart("a")
    deliver(image, "a", 2)
    assert "cannot find `web`" in image.actor("a").failure.text
    image.sources.save(path, COLLECTOR)
    image.code.reload("a"), image.control.restart("a")
    assert image.settle()
    assert state(image.actor("a")) == [1, 2]


def test_init_runs_after_a_reopening_only_if_it_had_not_before(folder, image):
    init = "pub fn init(ctx) { ctx.state += 1; }"
    start(image, "", init, name="early", state=0)
    image.settle()
    start(image, "", init, name="late", state=0)
    image = folder.reopen()
    image.settle()
    assert [state(actor) for actor in image.actors.values()] == [1, 1]


def test_a_full_disk_refuses_the_flush_and_the_next_one_catches_up(folder, image):
    actor = spawn(image, "collector", name="a")
    folder.store.flush()
    connection = folder.store._database.connection
    connection.execute("PRAGMA max_page_count = 1")
    deliver(image, actor, "x" * 100_000)
    with refused("storage_error", "the disk is full"):
        folder.store.flush()
    deliver(image, actor, 2)
    connection.execute("PRAGMA max_page_count = 100000")
    assert state(folder.reopen().actor("a")) == ["x" * 100_000, 2]


def test_a_flush_holds_one_moment_however_late_it_is_written(folder, image):
    actor = spawn(image, "collector", [0], name="a")
    abandoned = folder.store.begin_flush()
    deliver(image, actor, 1)
    flush = folder.store.begin_flush()
    deliver(image, actor, 2)
    list(flush.encode()), list(abandoned.encode())
    flush.write()
    with refused("storage_error"):
        abandoned.write()
    assert state(folder.crash().actor("a")) == [0, 1]


@pytest.mark.parametrize("delete", [lambda file: shutil.rmtree(file.parent), Path.unlink])
def test_a_file_that_is_deleted_while_in_use_is_written_again(folder, image, delete):
    image.sources.commit("collector")
    actor = spawn(image, "collector", [0], name="a")
    folder.store.flush()
    delete(folder.file)
    deliver(image, actor, 1)
    image = folder.reopen()
    assert (state(image.actor("a")), len(image.sources.history("collector"))) == ([0, 1], 1)


def test_a_file_that_is_replaced_while_in_use_is_left_alone(folder, image):
    folder.file.unlink()
    folder.file.write_text("something else")
    spawn(image, "collector")
    for attempt in (folder.store.flush, folder.close):
        with refused("storage_error", "was replaced"):
            attempt()
    assert folder.file.read_text() == "something else"


@pytest.fixture
def format_1(folder):
    folder.file.parent.mkdir()
    shutil.copy(Path(__file__).with_name("format-1.db"), folder.file)


def dump(file):
    with closing(sqlite3.connect(file)) as connection:
        return [*connection.iterdump(), *connection.execute("PRAGMA user_version")]


def test_migrating_keeps_one_copy_of_the_old_file(folder, format_1, caplog):
    before = dump(folder.file)
    folder.open()
    copy = folder.file.with_name("image.format-1.db")
    assert copy.name in caplog.text
    folder.reopen()
    folder.close()
    assert (list(folder.file.parent.glob("image.*.db")), dump(copy)) == ([copy], before)
    assert folder.sql("PRAGMA user_version") == [(2,)]


def test_a_migrated_file_has_the_tables_of_a_new_one(folder, format_1, tmp_path):
    columns = "SELECT m.name, c.* FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
    new = Folder(tmp_path / "new")
    for each in (folder, new):
        each.open()
        each.close()
    assert set(folder.sql(columns)) == set(new.sql(columns))


def test_a_damaged_file_of_format_1_is_not_migrated(folder, format_1):
    folder.sql("UPDATE batches SET checksum = 0")
    before = folder.file.read_bytes()
    with refused("storage_error", "a checksum does not match"):
        folder.open()
    assert (folder.file.read_bytes(), list(folder.file.parent.glob("image.*.db"))) == (before, [])


def test_format_version_1_still_opens(folder, format_1):
    image = folder.open()
    ledger, broken, watcher = map(image.actor, ["ledger", "broken", "watcher"])
    assert state(ledger) == {"rows": [*range(1, 100), "é"], "moved": [ledger.ref] * 40}
    assert (ledger.status, mail(ledger)) == ("paused", ["queued"])
    assert (broken.failure.text, mail(broken)) == ("panicked: boom", ["boom"])
    assert [each.text for each in image.sources.history("collector")] == [broken.code.source.text]
    image.control.kill(broken)
    image.advance(5000)
    assert (len(image.actors), state(watcher)) == (2, ["failed", "killed", "timer"])


def test_a_batch_may_fill_several_rows(folder, image):
    for number in range(12):
        spawn(image, "collector", str(number % 10) * 200_000)
    before = summary(image)
    assert summary(folder.reopen()) == before
    folder.close()
    assert folder.sql("SELECT count(*) FROM batches") > [(2,)]


def test_holds_dead_letters_and_waiting_upgrades_survive(folder, image):
    sink = spawn(image, "collector", name="sink", mailbox=1)
    deliver(image, sink, "boom")
    senders = [start(image, 'ctx.send("sink", msg);', name=name, state=[]) for name in "ab"]
    for sender in reversed(senders):
        deliver(image, sender, sender.name, sender.name * 2)
    deliver(image, start(image, 'ctx.send("nobody", msg);'), "x" * 5000, "resent")
    folder.store.flush()
    kept, resent = image.dead_letters
    image.mail.resend(resent.message.id, spawn(image, "collector"))
    paused = spawn(image, "collector", [], name="paused")
    image.control.pause(paused)
    for n in (1, 2):
        image.sources.save("u", handler("", f"pub fn upgrade(ctx) {{ ctx.state.push({n}); }}"))
        image.code.become(paused, "u")

    image = folder.reopen()
    [letter] = image.dead_letters
    assert (letter.message.id, letter.message.value) == (kept.message.id, "x" * 5000)
    assert letter[1:] == kept[1:]
    assert image.settle()
    assert [image.actor(name).status for name in "ab"] == ["suspended"] * 2
    image.control.skip("sink")
    image.control.resume("paused")
    image.settle()
    assert state(image.actor("sink")) == ["b", "a", "bb", "aa"]
    assert state(image.actor("paused")) == [1, 2]


def test_what_a_crash_loses_is_not_drawn_again_under_the_same_seed(folder, image):
    body = """ctx.state.push(ctx.message_id); ctx.state.push(ctx.spawn("collector", ()));
        if msg { ctx.send(ctx.me, false); }"""
    start(image, body, state=[], name="a")
    folder.store.flush()
    drawn = []
    for _ in range(3):
        deliver(image, "a", True)
        drawn += state(image.actor("a"))
        image = folder.crash(seed=0)
    assert len(set(drawn)) == 12


def test_keys_outlast_a_crash_and_their_receiver_within_their_window(folder, image, monkeypatch):
    monkeypatch.setattr("runa_core.image.actors.sent_keys.MAX_KEYS", 3)
    for name in "ab":
        spawn(image, "collector", name=name)
    sent = {key: image.mail.send_once("a", 0, key)[0] for key in "123"}
    folder.store.flush()
    assert image.mail.send_once("b", 0, "3")[1]
    for _ in range(2):  # from the log, and then from a snapshot
        image = folder.reopen()
    image.mail.send_once("b", 0, "3")
    assert (mail(image.actor("a")), mail(image.actor("b"))) == ([0, 0, 0], [0])
    assert image.mail.send_once(image.actor("a").ref.text, 0, "2") == (sent["2"], False)
    image.control.kill("a")
    assert image.mail.send_once("a", 0, "3") == (sent["3"], False)
    spawn(image, "collector", name="a")
    assert image.mail.send_once("a", 0, "1")[1]
    folder.store.flush()
    image.control.kill_all()
    spawn(image, "collector", name="a")
    assert folder.reopen().mail.send_once("a", 0, "1")[1]


def test_logs_outlast_a_crash_and_their_actor_within_their_bounds(folder, image, monkeypatch):
    monkeypatch.setattr("runa_core.image.actors.logbook.MAX_ENTRIES", 1003)
    folder.wall_ms = 1_700_000_000_000
    quiet, noisy = (start(image, "for i in 0..msg { ctx.warn(i); }", name=name) for name in "qn")
    deliver(image, quiet, 5)
    image.control.kill(quiet)
    folder.store.flush()
    deliver(image, noisy, 3000)
    before = image.logbook.since(0)
    assert [(each.name, each.text) for each in before[2:4]] == [("q", "4"), ("n", "2000")]
    assert (len(before), before[0].time_of_day) == (1003, folder.wall_ms)
    for _ in range(2):
        assert folder.reopen().logbook.since(0) == before


def test_what_happens_while_an_image_reopens_has_the_real_time_of_day(folder, image):
    deliver(image, start(image, 'ctx.send_after(50, "nobody", 1);'), None)
    folder.store.flush()
    folder.wall_ms = 1_700_000_000_000
    assert [letter.time for letter in folder.crash().dead_letters] == [folder.wall_ms]


def test_a_large_mailbox_is_stored_in_little_memory(folder, image):
    actor = spawn(image, "collector", name="a", mailbox=400)
    for number in range(400):
        send(image, actor, f"{number:200000}")
    tracemalloc.start()
    try:
        folder.store.flush()
        assert tracemalloc.get_traced_memory()[1] < 400 * 200_000 / 4
    finally:
        tracemalloc.stop()
    assert list(map(int, mail(folder.crash().actor("a")))) == list(range(400))


@pytest.mark.parametrize("burst", ['ctx.send("a", text)', 'ctx.send_after(5, "a", text)'])
def test_what_waits_is_written_once_and_its_room_is_freed_when_it_has_gone(folder, image, burst):
    def flush_is_a_snapshot():
        deliver(image, start(image, ""), None)
        flush = folder.store.begin_flush()
        flush.write()
        folder.store.end_flush(flush)
        return flush.is_snapshot

    image.control.pause(start(image, "", name="a"))
    deliver(
        image, start(image, f'for n in 0..40 {{ let text = format!("{{n:60000}}"); {burst}; }}'), 0
    )
    assert [flush_is_a_snapshot() for _ in range(3)] == [False, False, False]
    image.control.resume("a")
    image.advance(1000)
    assert [flush_is_a_snapshot() for _ in range(3)] == [False, True, False]


def test_large_failures_are_stored_at_a_bounded_rate_and_all_at_the_end(folder, image):
    for number in range(3):
        deliver(image, spawn(image, "collector", [f"{number:200000}"] * 30), "boom")
    folder.store.flush()
    assert folder.store.is_behind
    assert sum(kept.packed is not None for kept in image.failures) == 1
    folder.close()
    assert [bool(actor.failure.turn) for actor in folder.open().actors.values()] == [True] * 3
