"""Change notices, logs, events, and clients that do not keep up."""

import asyncio
import json
import os
import shutil
import socket

import pytest

from runa_core.host.host import Host, HostOptions
from runa_core.ops.events import LogEntry, Logged
from runa_core.ops.handlers.feed import MAX_WAITING_LOG_CHARACTERS
from runa_ws.address import parse_address
from runa_ws.server import MAX_UNSENT_BYTES, listen
from tests.protocol.programs import MULTIPLIER
from tests.support.threaded import serve_in_thread
from tests.support.wire import Wire, tag


def test_another_clients_changes_are_announced(wire, other):
    wire.call("describe_image")
    other.save("new", "")
    assert wire.hear("image_changed")["sources"]
    actor = other.spawn("divider", 0)
    wire.until(lambda: wire.call("list_actors")["total"] == 1)
    other.send(actor, 0)
    other.call("tick")
    wire.until(lambda: wire.inspect(actor)["status"] == "failed")


@pytest.mark.parametrize("change", [("set_scheduler", {"running": True}), ("tick", {})])
def test_the_mode_and_a_handlers_progress_are_changes_too(address, other, change):
    other.send(other.spawn("slow", 0), 10**9)
    other.call("tick")
    with Wire(address) as wire:
        wire.call("describe_image")
        other.call(change[0], **change[1])
        assert wire.hear("image_changed") == {"actors": True, "sources": False}


def test_a_burst_is_coalesced_and_its_end_is_not_missed(wire, other):
    actor = other.spawn("adder", 0, mailbox=1000)
    sends = [other.start("send_message", actor_ref=actor, message=tag(1)) for _ in range(1000)]
    other.answer(sends[-1])
    other.save("last", "")
    notices = 1
    while not wire.hear("image_changed")["sources"]:
        notices += 1
    assert notices < 200


def test_looking_changes_nothing_and_announces_nothing(address, other):
    actor = other.spawn("adder", 0)
    other.send(actor, 1)
    other.call("list_sources")
    with Wire(address) as wire:
        before = wire.inspect(actor)
        for op in ("list_actors", "list_sources", "get_logs", "get_events", "describe_image"):
            wire.call(op)
        assert (wire.inspect(actor), wire.notifications) == (before, [])


def test_a_log_keeps_the_last_thousand_accepted_entries(wire):
    actor = wire.spawn("talker")
    wire.send(actor, {"text": "a\r\n", "count": 1200})
    wire.settle()
    wire.call("set_log_level", actor_ref=actor, level="warn")
    wire.send(actor, {"text": "hidden", "count": 5})
    wire.settle()
    entries = wire.call("get_logs", actor_refs=[actor], limit=5000)["entries"]
    assert [entry["message"] for entry in entries] == [f"a\r\n{i}" for i in range(200, 1200)]
    assert wire.call("get_logs", after=entries[-3]["sequence"])["entries"] == entries[-2:]


def test_logs_of_several_actors_are_merged_in_order(wire):
    first, second = wire.spawn("talker", name="first"), wire.spawn("talker")
    for actor, text in [(first, "a"), (second, "b"), (first, "c")]:
        wire.send(actor, {"text": text, "count": 1})
        wire.settle()
    entries = wire.call("get_logs")["entries"]
    assert [(entry["name"], entry["level"], entry["message"]) for entry in entries] == [
        ("first", "info", "a0"),
        (None, "info", "b0"),
        ("first", "info", "c0"),
    ]
    assert wire.call("get_logs", limit=1)["entries"] == entries[2:]


def test_a_subscription_follows_the_chosen_actors(wire, other):
    wanted, noisy = wire.spawn("talker", name="wanted"), wire.spawn("talker")
    wire.call("subscribe", changes=False, logs=True, events=True, actor_refs=["wanted"])
    wire.notifications.clear()
    for actor in (noisy, wanted):
        other.send(actor, {"text": actor, "count": 1})
    other.settle()
    assert [entry["message"] for entry in wire.hear("logged")["entries"]] == [f"{wanted}0"]
    events = []
    while len(events) < 2:
        events += wire.hear("happened")["events"]
    assert [(e["kind"], e["actor_ref"]) for e in events] == [
        ("queued", wanted),
        ("committed", wanted),
    ]
    assert wire.notifications == []


def test_a_subscriber_gets_every_event_of_a_burst_once(wire):
    actor = wire.spawn("adder", 0, mailbox=1500)
    wire.call("subscribe", events=True)
    for _ in range(1500):
        wire.start("send_message", actor_ref=actor, message=tag(1))
    wire.settle()
    sequences = []
    while len(sequences) < 3000:
        sequences += [event["sequence"] for event in wire.hear("happened")["events"]]
    assert sequences == list(range(sequences[0], sequences[0] + 3000))


def test_each_connection_takes_each_event_once(wire, other):
    def kinds(client):
        return [
            event["kind"] for event in client.call("get_events")["events"] if event["actor_ref"]
        ]

    wire.send(wire.spawn("divider", 0), 0)
    wire.settle()
    assert kinds(wire) == kinds(other) == ["spawned", "queued", "failed"]
    assert kinds(wire) == []


@pytest.fixture
def deaf(address):
    """A client that reads no frame until it is asked for one, through a small buffer."""
    raw = socket.socket()
    raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * 1024)
    raw.connect(parse_address(address))
    with Wire(address, sock=raw, max_queue=1, close_timeout=0.1) as wire:
        yield wire


def test_log_entries_for_a_client_that_stopped_reading_are_dropped_and_counted(wire, deaf):
    deaf.call("subscribe", changes=False, logs=True)
    actor, text, count, rounds = wire.spawn("talker"), "x" * 4000, 500, 20
    for _ in range(rounds):
        wire.send(actor, {"text": text, "count": count})
        wire.settle()
    received = dropped = 0
    while received + dropped < count * rounds:
        news = deaf.hear("logged")
        received, dropped = received + len(news["entries"]), dropped + news["dropped"]
    assert received + dropped == count * rounds
    assert dropped > 0
    assert received * len(text) < 7 * MAX_WAITING_LOG_CHARACTERS


def test_the_requests_of_a_client_that_stopped_reading_wait_until_it_reads(wire, deaf):
    actor = wire.spawn("echo", "x" * 100_000)
    for _ in range(400):
        deaf.start("inspect_actor", actor_ref=actor)
    last = deaf.start("send_message", actor_ref=actor, message=tag(1))
    for _ in range(300):
        assert wire.call("list_actors")["actors"][0]["queued_count"] == 0
    while json.loads(deaf.socket.recv(30)).get("id") != last:
        pass
    assert wire.inspect(actor)["queued"] == [1]


async def test_a_client_that_lets_other_notifications_pile_up_is_closed():
    async with Host(HostOptions()) as host:
        server = await listen(host, "127.0.0.1:0")
        wire = await asyncio.to_thread(lambda: Wire(server.address).__enter__())
        await asyncio.to_thread(wire.call, "describe_image")
        (connection,) = host.connections
        closed = asyncio.Event()
        connection.context.on_close(closed.set)
        megabyte = Logged([LogEntry(1, "@", None, "info", "x" * 2**20, "")], 0)
        for _ in range((MAX_UNSENT_BYTES >> 20) + 1):
            connection.context.notify(megabyte)
        await closed.wait()
        assert host.connections == set()
        await asyncio.to_thread(wire.socket.close)
        await server.close()


def overwrite(root):
    (root / "source/adder.rn").write_text(MULTIPLIER)


def save_by_rename(root):
    (root / "source/adder.rn.tmp~").write_text(MULTIPLIER)
    os.replace(root / "source/adder.rn.tmp~", root / "source/adder.rn")


def replace_the_folder(root):
    shutil.rmtree(root / "source")
    (root / "source").mkdir()
    overwrite(root)


def remove(root):
    (root / "source/adder.rn").unlink()


@pytest.mark.parametrize("edit", [overwrite, save_by_rename, replace_the_folder, remove])
def test_edits_on_disk_are_noticed_and_keep_the_history(root, edit):
    original = (root / "source/adder.rn").read_text()
    with serve_in_thread(root=root, watch=True) as address, Wire(address) as wire:
        actor = wire.spawn("adder")
        revision = wire.call("commit_source", path="adder")
        for _ in range(2):
            edit(root)
            wire.until(lambda: wire.inspect(actor)["stale"])
            assert wire.call("source_history", path="adder")["revisions"] == [revision]
            (root / "source/adder.rn").write_text(original)
            wire.until(lambda: not wire.inspect(actor)["stale"])
