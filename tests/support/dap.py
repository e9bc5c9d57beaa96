"""An editor's side of the Debug Adapter Protocol, for driving a real `runa-dap`.

Every message from the adapter is checked against the protocol's schema, made stricter so that a
misspelt field is an error too.
"""

import contextlib
import functools
import importlib.util
import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema

from tests.support.processes import started

RUNA_DAP = [sys.executable, "-m", "runa_dap"]

_SCHEMA = "_vendored/pydevd/_pydevd_bundle/_debug_adapter/debugProtocol.json"


@functools.cache
def _definitions():
    debugpy = Path(importlib.util.find_spec("debugpy").origin).parent
    definitions = json.loads((debugpy / _SCHEMA).read_bytes())["definitions"]
    for name, definition in definitions.items():
        parts = [part.get("properties", {}).get("body", {}) for part in definition.get("allOf", ())]
        for closed in [*parts, definition] if name != "ProtocolMessage" else ():
            if "properties" in closed:
                closed.setdefault("additionalProperties", False)
    return definitions


def _inlined(schema, trail=()):
    """Following references is most of a validator's work. Only a source's sources are left out."""
    if isinstance(schema, list):
        return [_inlined(part, trail) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" not in schema:
        return {key: _inlined(part, trail) for key, part in schema.items()}
    name = schema["$ref"].rpartition("/")[2]
    return {"not": {}} if name in trail else _inlined(_definitions()[name], (*trail, name))


@functools.cache
def _validator(name):
    return jsonschema.Draft4Validator(_inlined(_definitions()[name]))


def validate(message):
    kind = message["type"].title()
    name = message["event" if kind == "Event" else "command"]
    if message.get("success") is False:
        definition = "ErrorResponse"
    else:
        definition = kind if name.startswith("runa/") else f"{name[0].upper()}{name[1:]}{kind}"
    _validator(definition).validate(message)


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def _text(output):
    """Whether a line is marked as `prog`'s depends on the kind of session."""
    return output["output"].removeprefix("[prog] ").removesuffix("\n")


class Dap:
    """`dap.threads()` makes the request and gives its body. `dap.event(name)` takes the next."""

    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer
        self._sequence = 0
        self.received = []
        self.unread = []

    def write(self, data):
        self._writer.write(data)
        self._writer.flush()

    def send(self, command, **arguments):
        self._sequence += 1
        request = {"seq": self._sequence, "type": "request", "command": command}
        self.write(frame(request | {"arguments": arguments}))
        return self._sequence

    def take(self, wanted):
        looked_at = 0
        while True:
            for at in range(looked_at, len(self.unread)):
                if wanted(self.unread[at]):
                    return self.unread.pop(at)
            looked_at = len(self.unread)
            assert self._read(), f"the adapter hung up after {self.received[-3:]}"

    def _read(self):
        header = self._reader.readline()
        if not header:
            return False
        assert header.startswith(b"Content-Length: ") and self._reader.readline() == b"\r\n", header
        message = json.loads(self._reader.read(int(header.split()[1])))
        validate(message)
        assert message["seq"] == len(self.received) + 1
        assert "inside Runa" not in message.get("message", ""), message["message"]
        self.received.append(message)
        self.unread.append(message)
        return True

    def read_to_end(self):
        while self._read():
            pass

    def response(self, number):
        return self.take(lambda message: message.get("request_seq") == number)

    def request(self, command, **arguments):
        response = self.response(self.send(command, **arguments))
        assert response["success"], f"{command}: {response['message']}"
        return response.get("body")

    def __getattr__(self, command):
        return functools.partial(self.request, command)

    def refusal(self, command, **arguments):
        response = self.response(self.send(command, **arguments))
        assert not response["success"], response
        return response["message"]

    def event(self, name, **fields):
        def wanted(message):
            return message.get("event") == name and fields.items() <= body(message).items()

        def body(message):
            return message.get("body", {})

        return body(self.take(wanted))

    def pending(self, name):
        """The unread events of that name, after a round trip has brought in what was due."""
        self.threads()
        return [message.get("body") for message in self.unread if message.get("event") == name]

    def output(self, part):
        """The next output that contains `part`."""
        return self.take(lambda m: m.get("event") == "output" and part in m["body"]["output"])[
            "body"
        ]

    @property
    def printed(self):
        """Every line that programs have written so far."""
        bodies = [message["body"] for message in self.received if message.get("event") == "output"]
        return [_text(body) for body in bodies if body["category"] == "stdout"]

    def console(self, text, **arguments):
        return self.evaluate(expression=text, context="repl", **arguments)["result"]

    def stop(self, **fields):
        return Stop(self, self.event("stopped", **fields))


class Stop:
    """A `stopped` event, and what an editor would then ask."""

    def __init__(self, dap, body):
        self.dap = dap
        self.body = body
        self.reason = body["reason"]
        self.thread = body["threadId"]

    @functools.cached_property
    def frames(self):
        return self.dap.stackTrace(threadId=self.thread)["stackFrames"]

    @property
    def frame(self):
        return self.frames[0]["id"]

    @property
    def names(self):
        return [frame["name"] for frame in self.frames]

    @property
    def actor(self):
        names = {thread["id"]: thread["name"] for thread in self.dap.threads()["threads"]}
        return names[self.thread].split()[0]

    @property
    def code(self):
        return self.code_of(0)

    def code_of(self, position):
        """The line that an editor would show for that frame."""
        frame = self.frames[position]
        text = Path(frame["source"]["path"]).read_text(encoding="utf-8-sig")
        return text.split("\n")[frame["line"] - 1].strip()

    def scope(self, name, position=0):
        scopes = self.dap.scopes(frameId=self.frames[position]["id"])["scopes"]
        return next(scope["variablesReference"] for scope in scopes if scope["name"] == name)

    def children(self, reference, **arguments):
        found = self.dap.variables(variablesReference=reference, **arguments)["variables"]
        return {variable["name"]: variable for variable in found}

    def values(self, scope="Locals", position=0):
        found = self.children(self.scope(scope, position))
        return {name: variable["value"] for name, variable in found.items()}

    def value(self, expression, context="watch", **arguments):
        arguments |= {"expression": expression, "frameId": self.frame, "context": context}
        return self.dap.evaluate(**arguments)["result"]

    def resume(self):
        return self.dap.request("continue", threadId=self.thread)

    def go(self, command, **arguments):
        """Step or continue, and give the next stop."""
        self.dap.request(command, threadId=self.thread, **arguments)
        return self.dap.stop()


@contextlib.contextmanager
def adapter_process(*arguments, **options):
    """A `runa-dap` with piped streams. A traceback from it fails the test."""
    with tempfile.TemporaryFile() as errors:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        with started([*RUNA_DAP, *arguments], **pipes, **options) as process:
            yield process
        errors.seek(0)
        complaints = errors.read().decode(errors="replace")
        assert "Traceback" not in complaints, complaints


@contextlib.contextmanager
def listening_adapter():
    """Gives the port."""
    with adapter_process("--listen", "127.0.0.1:0") as process:
        line = process.stdout.readline().decode()
        assert line.startswith("listening on 127.0.0.1:"), line
        yield int(line.rpartition(":")[2])


@contextlib.contextmanager
def connected(port):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection.makefile("rb") as reader, connection.makefile("wb") as writer:
            yield Dap(reader, writer)
