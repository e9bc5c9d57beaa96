"""`runa-lsp` as a process: how it starts and ends, and what bad input does to it."""

import json
import subprocess

import pytest

from tests.support.editor import RUNA_LSP


def frame(body):
    data = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(data), data)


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
    bodies = [part.partition(b"\r\n\r\n")[2] for part in done.stdout.split(b"Content-Length")[1:]]
    answers = {message.get("id"): message for message in map(json.loads, bodies)}
    assert [answers[number]["error"]["code"] for number in (2, 3)] == [-32601, -32602]
    assert answers[4]["result"][-1]["name"] == "g"
    assert done.returncode == 1  # the input ended with no `shutdown`


def test_a_bad_address_is_refused_at_the_start():
    done = subprocess.run([*RUNA_LSP, "--address", "nonsense"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: 'nonsense' is not an address")
