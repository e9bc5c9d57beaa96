"""Whatever is wrong with a request, the error names it and the adapter goes on."""

import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runa_dap.framing import Decoder, Malformed
from runa_dap.requests import HANDLERS
from tests.dap.programs import ECHO, LOOP
from tests.dap.rig import in_sessions
from tests.support.dap import frame


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"program": None}, "`program` is missing"),
        ({"program": 5}, "`program` must be a string, not 5"),
        ({"program": "gone.rn"}, "gone.rn"),
        ({"program": "source"}, "a folder"),
        ({"program": "notes.txt"}, "must be a .rn file"),
        ({"program": "LOUD.RN"}, "in lower case"),
        ({"program": "a\0.rn"}, "not a usable path"),
        ({"program": "x" * 5000 + ".rn"}, "cannot be read"),
        ({"program": "source/broken.rn"}, "broken.rn:2:13"),
        ({"program": "source/wide.rn"}, "UTF-16"),
        ({"program": "source/script.rn", "messages": [1]}, "has no `pub fn handle"),
        ({"program": "source/empty.rn"}, "empty"),
        ({"root": "elsewhere"}, "not inside `root`"),
        ({"state": {"price": 2**63}}, "state.price"),
        ({"messages": {"op": "go"}}, "`messages` must be an array"),
        ({"messages": [1, 2**63]}, "messages[1]"),
        ({"stopOnEntry": "yes"}, "true or false"),
        ({"host": ["missing.py"]}, "missing.py"),
        ({"listen": "nowhere"}, "not an address"),
    ],
)
def test_a_bad_launch(rig, arguments, cause):
    for path, text in {"prog": LOOP, "script": "1;", "empty": ""}.items():
        rig.write(text, path)
    rig.write("pub fn handle(ctx, msg) {\n    let x = ;\n}", "broken")
    rig.file("wide").write_bytes(LOOP.encode("utf-16"))
    for name in ("notes.txt", "LOUD.RN"):
        (rig.root / name).write_text(LOOP)
    good = {"program": "source/prog.rn", "cwd": str(rig.root)}
    response = rig.dap.response(rig.dap.send("launch", **good | arguments))
    assert cause in response["message"] and response["body"]["error"]["showUser"]
    rig.dap.launch(**good)
    assert "already" in rig.dap.refusal("launch", **good)


@in_sessions("image")
def test_a_bad_attach(rig):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        assert f"no image is listening at {nowhere}" in rig.dap.refusal("attach", address=nowhere)
    for arguments, cause in [
        ({"address": "3737"}, "not an address"),
        ({"actorRef": "nobody"}, "nobody"),
        ({"scope": "world"}, "`scope`"),
        ({"scope": "image", "actorRef": "prog"}, "not both"),
    ]:
        assert cause in rig.dap.refusal("attach", **{"address": rig.address} | arguments)
    rig.start(ECHO)
    rig.run()
    rig.dap.output("heard 0")


def test_requests_that_cannot_be_served(dap):
    assert "'goto' is not supported" in dap.refusal("goto", threadId=1, targetId=1)
    assert "has not begun" in dap.refusal("next", threadId=1)
    assert "nothing to restart" in dap.refusal("restart")
    assert "no source has the reference 7" in dap.refusal("source", sourceReference=7)
    wanted = {"source": {"path": "a.rn"}, "breakpoints": [{"line": "3"}]}
    assert "`breakpoints[0].line` must be an integer" in dap.refusal("setBreakpoints", **wanted)


@pytest.mark.parametrize("arguments", [None, []])
def test_arguments_may_be_null_and_numbering_may_start_at_zero(dap, arguments):
    dap.write(frame({"seq": 0, "type": "request", "command": "threads", "arguments": arguments}))
    assert dap.response(0)["success"]


@pytest.mark.parametrize("odd", [-1, 0, 10**15, 10**30, "\ud800", "", True, [None], {"a": 1}, 1.5])
def test_no_argument_of_any_request_breaks_a_session(rig, odd):
    stop = rig.stop_at("sum += i", LOOP)
    source, here = rig.source(), stop.frames[0]["instructionPointerReference"]
    spec = {"line": 4, "column": 9, "name": "handle", "dataId": "x", "instructionReference": here}
    spec |= {"offset": 0, "condition": "true", "hitCondition": "1", "logMessage": "x"}
    place = {"frameId": stop.frame, "variablesReference": stop.scope("Locals"), "name": "sum"}
    requests = {
        "stackTrace": {"threadId": stop.thread, "startFrame": 0, "levels": 1},
        "variables": {"variablesReference": stop.scope("Locals"), "start": 0, "count": 1},
        "evaluate": {"expression": "sum", "frameId": stop.frame, "context": "repl", "format": {}},
        "setVariable": place | {"value": "1"},
        "dataBreakpointInfo": place,
        "completions": {"text": "su", "column": 3, "line": 1},
        "breakpointLocations": {"source": source, "line": 4, "endLine": 5},
        "disassemble": {"memoryReference": here, "instructionCount": 1, "instructionOffset": 0},
        "runa/bufferChanged": {"path": "x", "text": "y"},
    }
    assert requests.keys() <= HANDLERS.keys()
    for command, arguments in requests.items():
        for name in arguments:
            rig.dap.response(rig.dap.send(command, **arguments | {name: odd}))
    for kind in ("", "Function", "Data", "Instruction"):
        for name in spec:
            wanted = {"source": source, "breakpoints": [spec | {name: odd}]}
            rig.dap.response(rig.dap.send(f"set{kind}Breakpoints", **wanted))
    assert stop.go("next").code == "for i in 1..=5 {"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (frame(b"{nope"), "invalid JSON at line 1, column 2"),
        (frame(b""), "invalid JSON"),
        (frame(b"[1]"), "not a JSON object"),
        (frame(b'{"a": "\xff"}'), "not UTF-8"),
        (frame(b"[" * 100_000), "nests too deeply"),
        (frame({"command": "threads"}), "`seq`"),
        (frame({"seq": 1}), "`command`"),
        (b"Content-Type: json\r\n\r\n{}", "no Content-Length"),
        (b"Content-Length: -5\r\n\r\n{}", "'-5', is not a number"),
        (b"Content-Length: 99999999999\r\n\r\n{}", "larger than 8 MiB"),
        (b'Content-Length: 3\r\n\r\n{"seq": 1}', "invalid JSON"),
        (b"Content-Length: 12\r\n\r\n{}", "invalid JSON"),
        (b"X: " + b"x" * 5000, "longer than 1,024 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_frame_is_reported_and_the_next_one_served(dap, data, cause):
    dap.write(data)
    assert dap.threads() == {"threads": []}
    assert dap.output(cause)["category"] == "stderr"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.dictionaries(st.text(max_size=5), st.text(max_size=5), max_size=2), max_size=4),
    st.binary(max_size=30),
    st.integers(1, 40),
)
def test_frames_survive_any_cut_and_a_broken_neighbour(messages, junk, size):
    broken = frame(b"?" + junk)
    whole = b"".join(broken + frame(json.dumps(m, ensure_ascii=False).encode()) for m in messages)
    decoder = Decoder()
    found = [m for at in range(0, len(whole), size) for m in decoder.feed(whole[at : at + size])]
    assert found[1::2] == messages and all(isinstance(m, Malformed) for m in found[::2])


def warnings_of(dap):
    outputs = [output for output in dap.pending("output") if output["category"] == "important"]
    return [output["output"].rstrip() for output in outputs]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("message", "messages"),
        ("State", "state"),
        ("stopAtEntry", "stopOnEntry"),
        ("stop_on_entry", "stopOnEntry"),
        ("hosts", "host"),
    ],
)
def test_a_misspelt_launch_argument_is_pointed_out(rig, typed, meant):
    rig.write(LOOP)
    rig.dap.initialize(adapterID="runa")
    rig.dap.launch(program=str(rig.file()), **{typed: None})
    assert warnings_of(rig.dap) == [f"`launch` has no argument `{typed}`; did you mean `{meant}`?"]


@in_sessions("image")
def test_a_misspelt_attach_argument_is_pointed_out(rig):
    rig.start(LOOP, actor="prog")
    assert warnings_of(rig.dap) == ["`attach` has no argument `actor`; did you mean `actorRef`?"]


@in_sessions("launch", "image")
def test_the_keys_that_editors_add_are_no_misspellings(rig):
    keys = "type request name __sessionId __configurationTarget preLaunchTask postDebugTask args"
    keys += " env console presentation internalConsoleOptions debugServer label adapter port linux"
    rig.start(LOOP, **dict.fromkeys(keys.split(), "x"))
    assert warnings_of(rig.dap) == []
