"""Whatever a client gets wrong is refused by name, and the connection stays usable."""

import json
import socket

import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from runa_core.ops.errors import OpError
from runa_ws.address import parse_address
from runa_ws.server import MAX_FRAME_BYTES
from tests.support.wire import tag


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def error_for(wire, frame, call_id):
    wire.socket.send(frame)
    error = wire.answer(call_id)["error"]
    assert wire.call("describe_image")["image_id"]
    return error


@pytest.mark.parametrize(
    "value",
    [2**63 - 1, -(2**63), 2**53 + 1, "", "é😀\0\r\n", True, None, [], {}, {"type": "null"},
     {"$actor": "@" + "a" * 21}, "@" + "a" * 21, nested(64), "x" * 256 * 1024],
    ids=lambda value: repr(value)[:20],
)  # fmt: skip
def test_a_portable_value_comes_back_exactly(wire, value):
    actor = wire.spawn("echo")
    wire.send(actor, value)
    wire.settle()
    assert wire.call("inspect_actor", actor_ref=actor)["state"] == tag(value)


BAD_VALUES = {
    "a float": ('{"type":"integer","value":"1.5"}', "1.5"),
    "an inexact float": ('{"type":"float","value":"1e400"}', "no float equals"),
    "a bare number": ("7", "tagged"),
    "a number for an integer": ('{"type":"integer","value":7}', "decimal text"),
    "too large": (json.dumps(tag(2**63)), "64"),
    "too small": (json.dumps(tag(-(2**63) - 1)), "64"),
    "endless digits": ('{"type":"integer","value":"' + "9" * 100_000 + '"}', "64"),
    "a duplicate key": (
        '{"type":"record","value":{"k":{"type":"null"},"k":{"type":"null"}}}',
        "duplicate key 'k'",
    ),
    "a lone surrogate": (r'{"type":"string","value":"\ud800"}', "surrogate"),
    "one in a key": (r'{"type":"record","value":{"\udfff":{"type":"null"}}}', "surrogate"),
    "a bad reference": ('{"type":"actor","value":"@short"}', "21 characters"),
    "too deep": (json.dumps(tag(nested(64))), "64"),
    "too long": (json.dumps(tag("x" * (256 * 1024 + 1))), "256 KiB"),
}


@pytest.mark.parametrize("case", BAD_VALUES)
def test_a_bad_value_is_refused_with_its_path(wire, case):
    text, cause = BAD_VALUES[case]
    actor = wire.spawn("echo")
    params = {"actor_ref": actor, "message": tag({"items": [0, "HERE"]})}
    frame = json.dumps({"version": 5, "id": "bad", "op": "send_message", "params": params})
    error = error_for(wire, frame.replace(json.dumps(tag("HERE")), text), "bad")
    assert error["code"] == "invalid_value"
    assert cause in error["message"] and "items[1]" in error["message"]
    assert len(error["message"]) < 500
    assert wire.inspect(actor)["queued"] == []


def request(op, params):
    return f'{{"version":5,"id":99,"op":"{op}","params":{params}}}'


BAD_FRAMES = {
    "not JSON": ("{oops", None, "malformed_request", "line 1, column 2"),
    "cut short": (request("tick", "{")[:-1], None, "malformed_request", "JSON"),
    "empty": ("", None, "malformed_request", "JSON"),
    "binary": (b"{}", None, "malformed_request", "binary"),
    "an array": ("[]", None, "malformed_request", "object"),
    "no id": ('{"version":5,"op":"tick"}', None, "malformed_request", '"id"'),
    "an odd id": ('{"version":5,"id":[],"op":"tick"}', None, "malformed_request", '"id"'),
    "no op": ('{"version":5,"id":99}', 99, "malformed_request", '"op"'),
    "two ops": ('{"version":5,"id":99,"op":"a","op":"tick"}', 99, "malformed_request", "duplicate"),
    "loose": ('{"version":5,"id":99,"op":"tick","count":2}', 99, "malformed_request", "count"),
    "old": ('{"version":4,"id":99,"op":"tick"}', 99, "unsupported_version", "5"),
    "no version": ('{"id":99,"op":"tick"}', 99, "unsupported_version", "5"),
    "bottomless": (request("tick", "[" * 500_000), None, "malformed_request", "deep"),
    "too deep": (request("tick", "[" * 900 + "]" * 900), 99, "malformed_request", "deep"),
    "unknown": (request("dance", "{}"), 99, "unknown_operation", "dance"),
    "listed params": (request("tick", "[]"), 99, "invalid_argument", "expected an object"),
    "missing": (request("spawn_actor", "{}"), 99, "invalid_argument", "params.path: this field"),
    "misspelt": (
        request("tick", '{"cuont":1}'),
        99,
        "invalid_argument",
        "'cuont' (it takes: count",
    ),
    "twice": (request("tick", '{"count":1,"count":2}'), 99, "invalid_argument", "duplicate"),
    "text for int": (request("tick", '{"count":"1"}'), 99, "invalid_argument", "params.count"),
    "bool for int": (request("tick", '{"count":true}'), 99, "invalid_argument", "not true"),
    "float for int": (request("tick", '{"count":1.5}'), 99, "invalid_argument", "not 1.5"),
    "NaN for int": (request("tick", '{"count":NaN}'), 99, "invalid_argument", "params.count"),
    "int for bool": (request("tick", '{"until_idle":1}'), 99, "invalid_argument", "true or false"),
    "null for text": (request("read_source", '{"path":null}'), 99, "invalid_argument", "not null"),
    "text for list": (request("get_logs", '{"actor_refs":"a"}'), 99, "invalid_argument", "array"),
    "no such choice": (request("list_actors", '{"status":"x"}'), 99, "invalid_argument", "paused"),
    "surrogate": (
        request("read_source", r'{"path":"\ud800"}'),
        99,
        "invalid_argument",
        "surrogate",
    ),
    "too large": (request("tick", '"' + "é" * 2**19 + '"'), 99, "limit_exceeded", "1 MiB"),
    "too large, id last": (
        json.dumps({"params": {"id": 1, "x": "x" * 2**20}, "op": "tick", "id": 99, "version": 5}),
        99,
        "limit_exceeded",
        "1 MiB",
    ),
}


@pytest.mark.parametrize("case", BAD_FRAMES)
def test_a_bad_frame_is_refused(wire, case):
    frame, call_id, code, cause = BAD_FRAMES[case]
    error = error_for(wire, frame, call_id)
    assert (error["code"], cause in error["message"]) == (code, True), error


def test_a_request_may_come_in_fragments(wire):
    frame = request("write_source", '{"path":"é","text":"😀"}')
    wire.socket.send(iter(frame))
    assert wire.answer(99)["result"]["size"] == 4


def test_a_frame_too_large_to_read_ends_only_its_own_connection(wire, other):
    with pytest.raises(ConnectionClosed):
        wire.socket.send("x" * (MAX_FRAME_BYTES + 1))
        wire.socket.recv(30)
    assert other.call("describe_image")["image_id"]


def test_closing_completes_the_handshake_and_leaves_the_image_as_it_is(wire, other):
    actor = wire.spawn("echo", 1)
    wire.socket.close()
    assert (wire.socket.subprotocol, wire.socket.close_code) == ("runa-debug", 1000)
    assert other.state(actor) == 1


@pytest.mark.parametrize(
    ("host", "options", "status"),
    [
        (None, {"subprotocols": None}, 400),
        (None, {"subprotocols": ["chat"]}, 400),
        (None, {"origin": "https://page.example"}, 403),
        (None, {"origin": "null"}, 403),
        (None, {"origin": "http://127.0.0.1"}, 403),
        ("rebound.example", {}, 403),
        ("127.0.0.1.rebound.example", {}, 403),
    ],
)
def test_a_foreign_handshake_is_refused(address, wire, host, options, status):
    # The socket goes to the test's own server; `host` is only what the header claims.
    with (
        socket.create_connection(parse_address(address)) as raw,
        pytest.raises(InvalidStatus) as no,
    ):
        options = {"subprotocols": ["runa-debug"]} | options
        with connect(f"ws://{host or address}/", sock=raw, **options):
            pass
    assert no.value.response.status_code == status
    assert wire.call("describe_image")["image_id"]


@pytest.mark.parametrize("text", ["127.0.0.1:3737", "127.8.9.10:0", "[::1]:65535"])
def test_a_numeric_loopback_address_is_accepted(text):
    assert str(parse_address(text)) == text


@pytest.mark.parametrize(
    "text",
    ["localhost:1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:127.0.0.1]:1", "127.1:1", ":1",
     "[::1%x]:1", "::1:1", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:-1", "127.0.0.1:٣", ""],
)  # fmt: skip
def test_any_other_address_is_refused(text):
    with pytest.raises(OpError, match=r"127\.0\.0\.1"):
        parse_address(text)
