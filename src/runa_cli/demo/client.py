"""Just enough of an editor to drive a debug adapter over its standard streams."""

import contextlib
import os
import queue
import subprocess
import threading
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Self

from runa_cli.errors import CommandError
from runa_dap.framing import Decoder, Json, Malformed, encode

PATIENCE_SECONDS = 60


class AdapterProcess:
    """A debug adapter in a child process, driven as an editor would drive it."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._sequence = count(1)
        self._arrivals: queue.SimpleQueue[Json | Malformed] = queue.SimpleQueue()
        self._unread: list[Json] = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError), self._process as process:
            assert process.stdin
            try:
                process.stdin.close()
                process.wait(PATIENCE_SECONDS)
                self._reader.join(PATIENCE_SECONDS)
            finally:
                process.kill()

    def send(self, command: str, **arguments: Any) -> int:
        number = next(self._sequence)
        request = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        assert self._process.stdin
        self._process.stdin.write(encode(request))
        self._process.stdin.flush()
        return number

    def request(self, command: str, **arguments: Any) -> Json:
        number = self.send(command, **arguments)
        response = self._take(lambda message: message.get("request_seq") == number)
        if not response["success"]:
            raise CommandError(f"the debug adapter refused `{command}`: {response['message']}")
        return response.get("body") or {}

    def event(self, name: str) -> Json:
        """Wait for the next event of that name."""
        return self._take(lambda message: message.get("event") == name).get("body") or {}

    def arrived(self, name: str) -> list[Json]:
        """Take the events of that name that came before the last message waited for."""
        found = [message["body"] for message in self._unread if message.get("event") == name]
        self._unread = [message for message in self._unread if message.get("event") != name]
        return found

    def _take(self, wanted: Callable[[Json], bool]) -> Json:
        while (found := next(filter(wanted, self._unread), None)) is None:
            try:
                message = self._arrivals.get(timeout=PATIENCE_SECONDS)
            except queue.Empty:
                message = Malformed(f"it was silent for {PATIENCE_SECONDS} seconds")
            if isinstance(message, Malformed):
                raise CommandError(f"the debug adapter failed: {message.cause}")
            self._unread.append(message)
        self._unread.remove(found)
        return found

    def _read(self) -> None:
        assert self._process.stdout
        decoder, stream = Decoder(), self._process.stdout.fileno()
        with contextlib.suppress(OSError):
            while data := os.read(stream, 65536):
                for message in decoder.feed(data):
                    self._arrivals.put(message)
        self._arrivals.put(Malformed("it has exited"))
