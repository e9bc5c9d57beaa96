"""A language server that reports each line starting with `bad`. Its arguments are bad habits."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HABITS = sys.argv[1:]
documents = {}
held = []


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def receive():
    header = sys.stdin.buffer.readline()
    if not header:
        sys.exit()
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


def error(message, line=0, **fields):
    at = {"line": line, "character": 0}
    return {"range": {"start": at, "end": at}, "message": message, **fields}


def publish(uri, diagnostics, version=None):
    params = {"uri": uri, "diagnostics": diagnostics}
    if "unversioned" not in HABITS:
        params["version"] = version
    send(method="textDocument/publishDiagnostics", params=params)


def errors_of(uri):
    _, text = documents[uri]
    lines = enumerate(text.splitlines())
    errors = [error(line, number) for number, line in lines if line.startswith("bad")]
    if "needs-lib" in text and not any("lib" in each.split() for _, each in documents.values()):
        errors.append(error("no lib"))
    return errors


def answer_pull(request_id, uri):
    if not Path("was busy").exists():
        Path("was busy").touch()
        send(id=request_id, error={"code": -32802, "message": "busy"})
    else:
        send(id=request_id, result={"kind": "full", "items": errors_of(uri)})


def diagnose(uri):
    if "pull-only" in HABITS:
        return
    version, errors = documents[uri][0], errors_of(uri)
    if "untidy" in HABITS:
        send(method="textDocument/publishDiagnostics", params=None)
        publish(Path("../elsewhere.rn").resolve().as_uri(), [error("outside")])
        publish("untitled:1", [error("unsaved")])
        errors += [
            error("extras", 1, tags=[1], data={"a": 1}, relatedInformation=[], source=None),
            error("x" * 3000, 2, severity=9, code={"value": 1}),
            error("nul\0 \ud800", 3),
            {"message": "no range"},
            7,
        ]
    publish(uri, errors, version)


def on_text(uri, version, text):
    if text == "crash" and not Path("crashed").exists():
        Path("crashed").touch()
        os._exit(3)
    if text == "always crash":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if text == "bad, and about to be edited":
        Path("a.rn").write_text("bad after the edit")
    if text == "say nothing":
        return
    if "late" in HABITS:
        publish(uri, [error("of older text")], version - 1)
        time.sleep(0.1)  # the slow analysis that this habit stands for
    documents[uri] = version, text
    diagnose(uri)
    for other in documents.keys() - {uri}:
        diagnose(other)


def ask_client():
    answers = []
    for method in "workspace/configuration", "client/registerCapability", "no/such":
        send(id=method, method=method, params={"items": [{}, {}]})
        while (message := receive()).get("id") != method:
            held.append(message)
        answers.append(message["error"]["code"] if "error" in message else message["result"])
    Path("answers.json").write_text(json.dumps(answers))


def report_failures():
    """Publishes what a test writes to a FIFO, as a server would news that no edit causes."""
    message = Path("news").read_text()
    uri, (version, _) = next(iter(documents.items()))
    publish(uri, [error(message, 1)], version)


def main():
    Path("environment.json").write_text(json.dumps(dict(os.environ)))
    with open("starts", "a") as starts:
        print(os.getpid(), file=starts)
    if "stubborn" in HABITS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "parent" in HABITS:
        # Holds the test's FIFO and the server's pipes open for as long as it lives.
        subprocess.Popen(["sleep", "100"], stderr=os.open("lifeline", os.O_WRONLY))
    if "news" in HABITS:
        import threading

        threading.Thread(target=report_failures, daemon=True).start()
    for habit in HABITS:
        if habit.startswith("raw:"):
            write(habit[4:].encode())
    initialized = False
    while True:
        match held.pop(0) if held else receive():
            case _ if "mute" in HABITS:
                pass
            case {"method": "initialize", "id": request_id}:
                pull = {"interFileDependencies": True} if "pull-only" in HABITS else None
                capabilities = {"textDocumentSync": 1, "diagnosticProvider": pull}
                send(id=request_id, result={"capabilities": capabilities})
            case {"method": "textDocument/diagnostic", "id": request_id, "params": params}:
                answer_pull(request_id, params["textDocument"]["uri"])
            case {"method": "initialized"}:
                initialized = True
                if "curious" in HABITS:
                    ask_client()
            case {"method": "exit"} if "stubborn" not in HABITS:
                return
            case {"id": request_id}:
                send(id=request_id, error={"code": -32601, "message": "unknown"})
            case {"method": "textDocument/didOpen", "params": {"textDocument": opened}}:
                assert initialized
                on_text(opened["uri"], opened["version"], opened["text"])
            case {"method": "textDocument/didChange", "params": params}:
                changed = params["textDocument"]
                on_text(changed["uri"], changed["version"], params["contentChanges"][0]["text"])
            case {"method": "textDocument/didClose", "params": {"textDocument": closed}}:
                del documents[closed["uri"]]
                for uri in documents:
                    diagnose(uri)


main()
