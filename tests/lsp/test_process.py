"""`runa-lsp` as a process: how it starts and ends, and what bad input does to it."""

import json
import subprocess
from subprocess import DEVNULL, PIPE

import pytest

from tests.support.editor import RUNA_LSP
from tests.support.processes import started

PULL = "textDocument/diagnostic"


def frame(body):
    data = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(data), data)


def answers_in(output):
    bodies = [part.partition(b"\r\n\r\n")[2] for part in output.split(b"Content-Length")[1:]]
    return {message.get("id"): message for message in map(json.loads, bodies)}


@pytest.mark.parametrize("is_piped", [True, False], ids=["pipe", "file"])
def test_bad_messages_get_errors_and_the_server_goes_on(is_piped, tmp_path):
    document = {"textDocument": {"uri": "untitled:a"}}
    opened = {"uri": "untitled:a", "languageId": "rune", "version": 1, "text": "fn \ud800 f() {}"}
    far = {"line": 9, "character": 9}
    change = {"range": {"start": far, "end": far}, "text": "\nfn g() {}"}
    edit = {"textDocument": {"uri": "untitled:a", "version": 2}, "contentChanges": [change]}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        b"{not json",
        b"[" * 500_000,
        {"id": 2, "method": "no/such"},
        {"id": 3, "method": "textDocument/hover", "params": document},
        {"method": "textDocument/didChange", "params": edit},
        {"method": "textDocument/didOpen", "params": {"textDocument": opened}},
        {"method": "textDocument/didChange", "params": edit},
        {"id": 4, "method": "textDocument/documentSymbol", "params": document},
    ]
    stream = tmp_path / "input"
    stream.write_bytes(b"".join(map(frame, messages)))
    with stream.open("rb") as file:
        given = {"input": file.read()} if is_piped else {"stdin": file}
        done = subprocess.run(RUNA_LSP, capture_output=True, **given)
    answers = answers_in(done.stdout)
    assert [answers[number]["error"]["code"] for number in (2, 3)] == [-32601, -32602]
    assert answers[4]["result"][-1]["name"] == "g"
    assert done.returncode == 1  # the input ended with no `shutdown`


def test_only_requests_between_initialize_and_shutdown_are_served():
    ask = {"method": "workspace/symbol", "params": {"query": ""}}
    start = {"method": "initialize", "params": {"capabilities": {}}}
    early = {"uri": "untitled:a", "languageId": "rune", "version": 1, "text": "fn f() {}"}
    messages = [
        {"id": 1, **ask},
        {"method": "textDocument/didOpen", "params": {"textDocument": early}},
        {"id": 2, **start},
        {"id": 3, **start},
        {"id": 4, **ask},
        {"id": 5, "method": "shutdown"},
        {"id": 6, **ask},
        {"method": "exit"},
    ]
    done = subprocess.run(RUNA_LSP, capture_output=True, input=b"".join(map(frame, messages)))
    answers = answers_in(done.stdout)
    assert [answers[number]["error"]["code"] for number in (1, 3, 6)] == [-32002, -32600, -32600]
    assert (answers[4]["result"], answers[5]["result"]) == ([], None)
    assert (done.returncode, done.stderr) == (0, b"")


def typed(line, character, text="?"):
    at = {"line": line, "character": character}
    return {"range": {"start": at, "end": at}, "text": text}


CHANGES = {
    "one": ([typed(0, 3, "x")], "fn xf() {}"),
    "two": ([typed(0, 3, "x"), typed(0, 3, "y")], "fn yxf() {}"),
    "the whole text": ([{"text": "fn g() {}"}], "fn g() {}"),
    "far past the end": ([typed(2**31 - 1, 2**31 - 1, "fn g() {}")], "fn f() {}fn g() {}"),
    "a negative column": ([typed(0, -1)], "fn f() {}"),
    "a text that is none": ([typed(0, 3, None) | {"range": 1}], "fn f() {}"),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_is_applied_or_left_out_whole(kind):
    changes, expected = CHANGES[kind]

    def pull(server, number, uri):
        params = {"textDocument": {"uri": uri}}
        server.stdin.write(frame({"id": number, "method": PULL, "params": params}))
        while True:
            length = int(server.stdout.readline().split(b":")[1])
            while server.stdout.readline().strip():
                pass
            if (message := json.loads(server.stdout.read(length))).get("id") == number:
                return message["result"]

    with started(RUNA_LSP, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as server:
        server.stdin.write(frame({"id": 1, "method": "initialize", "params": {"capabilities": {}}}))
        for uri, text in (("untitled:a", "fn f() {}"), ("untitled:b", expected)):
            opened = {"uri": uri, "languageId": "rune", "version": 1, "text": text}
            params = {"textDocument": opened}
            server.stdin.write(frame({"method": "textDocument/didOpen", "params": params}))
        wanted = pull(server, 2, "untitled:b")
        params = {"textDocument": {"uri": "untitled:a", "version": 2}, "contentChanges": changes}
        for byte in frame({"method": "textDocument/didChange", "params": params}):
            server.stdin.write(bytes([byte]))
        assert wanted["items"] and pull(server, "three", "untitled:a") == wanted


def test_a_bad_address_is_refused_at_the_start():
    done = subprocess.run([*RUNA_LSP, "--address", "nonsense"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: 'nonsense' is not an address")
