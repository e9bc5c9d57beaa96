"""What an editor would show at a stop, as lines of text."""

import os
import sys
import textwrap
from pathlib import Path

from runa_cli.demo.client import AdapterProcess
from runa_cli.terminal import one_line
from runa_dap.framing import Json

_WIDTH = 96
_OPAQUE = ("ctx", "image")
_BOLD, _FAINT, _YELLOW, _CYAN = "1", "2", "33", "36"


class Screen:
    """Prints the tour's narration, and what an editor would show at each stop."""

    def __init__(self, adapter: AdapterProcess) -> None:
        self._adapter = adapter
        self._has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def heading(self, text: str) -> None:
        print(f"\n{self._paint(text, _BOLD)}")

    def tell(self, text: str) -> None:
        print(textwrap.fill(text, _WIDTH))

    def action(self, text: str) -> None:
        print(f"\n  {self._paint(f'> {text}', _CYAN)}")

    def output(self, event: Json) -> None:
        if event["category"] == "stdout":
            print(f"    {self._paint('output:', _FAINT)} {one_line(event['output'].rstrip())}")

    def lines(self, lines: list[str]) -> None:
        for line in lines:
            print(f"    {one_line(line)}")

    def watch(self, stopped: Json, expression: str) -> None:
        self.action(f"watch {expression}")
        frame = self._adapter.request("stackTrace", threadId=stopped["threadId"])["stackFrames"][0]
        asked = {"expression": expression, "context": "watch", "frameId": frame["id"]}
        self.lines([self._adapter.request("evaluate", **asked)["result"]])

    def stop(self, stopped: Json, *, frames: int | None = 1) -> None:
        """Show that many frames, or with None all, the senders' too."""
        for event in self._adapter.arrived("output"):
            self.output(event)
        thread = stopped["threadId"]
        threads = self._adapter.request("threads")["threads"]
        actor = next(each["name"] for each in threads if each["id"] == thread).split()[0]
        why = stopped.get("text") or stopped.get("description") or stopped["reason"]
        print(f"    {actor} stopped: {one_line(' '.join(why.splitlines()))}")
        for frame in self._adapter.request("stackTrace", threadId=thread)["stackFrames"][:frames]:
            self._frame(frame)

    def _frame(self, frame: Json) -> None:
        if frame.get("presentationHint") == "label":
            print(f"    {frame['name']}")
            return
        lines = Path(frame["source"]["path"]).read_text(encoding="utf-8").splitlines()
        place = f"{frame['source']['name']}:{frame['line']}"
        print(f"      {place:16}{self._paint(lines[frame['line'] - 1].strip(), _YELLOW)}")
        scope = self._adapter.request("scopes", frameId=frame["id"])["scopes"][0]
        reference = scope["variablesReference"]
        found = self._adapter.request("variables", variablesReference=reference)["variables"]
        values = [
            f"{each['name']} = {each['value']}" for each in found if each["name"] not in _OPAQUE
        ]
        if values:
            print(f"      {'':16}{self._paint(one_line(', '.join(values)), _FAINT)}")

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._has_colour else text
