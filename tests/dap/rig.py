"""One program under the debugger, in any of the three kinds of session."""

import json

import pytest

from tests.support.server import project


def in_sessions(*kinds):
    return pytest.mark.parametrize("rig", kinds, indirect=True)


in_every_session = in_sessions("launch", "image", "actor")
in_image_sessions = in_sessions("launch", "image")
in_attached_sessions = in_sessions("image", "actor")


class Rig:
    """The program is the source `prog`, run as the actor `prog`."""

    def __init__(self, kind, dap, root, address=None, image=None):
        self.kind, self.dap, self.root = kind, dap, root
        self.address, self.image = address, image
        self._messages = []

    def file(self, path="prog"):
        return self.root / "source" / f"{path}.rn"

    def source(self, path="prog"):
        return {"path": str(self.file(path))}

    def write(self, text, path="prog"):
        project(self.root, {path: text})

    def line(self, snippet, path="prog"):
        lines = self.file(path).read_text(encoding="utf-8").split("\n")
        return next(number for number, text in enumerate(lines, 1) if snippet in text)

    def start(self, text, *, state=None, messages=(0,), others=None, editor=None, **options):
        """Everything up to the point at which an editor sets its breakpoints."""
        project(self.root, {"prog": text, **(others or {})})
        self.dap.initialize(adapterID="runa", **(editor or {}))
        self.dap.event("initialized")
        if self.kind == "launch":
            self.dap.launch(program=str(self.file()), state=state, messages=messages, **options)
        else:
            self.image.spawn("prog", state, name="prog")
            self._messages = messages
            self.dap.attach(**self.attach_arguments, **options)

    @property
    def attach_arguments(self):
        chosen = {"scope": "image"} if self.kind == "image" else {"actorRef": "prog"}
        return {"address": self.address, **chosen}

    def run(self):
        self.dap.configurationDone()
        if self.kind == "launch":
            self.greeting = self.dap.event("output", category="console")["output"]
        if self.kind == "actor":
            self.dap.stop(reason="pause").resume()
        for message in self._messages:
            self.image.send("prog", message)

    def break_at(self, *snippets, path="prog", **fields):
        wanted = [{"line": self.line(snippet, path), **fields} for snippet in snippets]
        return self.dap.setBreakpoints(source=self.source(path), breakpoints=wanted)["breakpoints"]

    def stop_at(self, snippet, text, **options):
        """Run to the first line that holds `snippet`, and take the breakpoint away again."""
        self.start(text, **options)
        assert self.break_at(snippet)[0]["verified"]
        self.run()
        stop = self.dap.stop(reason="breakpoint")
        self.break_at()
        return stop

    def committed(self, actor="prog"):
        """The state, once the actor has run as far as it can."""
        self.dap.console(":manual")
        self.dap.console(":tick idle")
        self.dap.console(":run")
        described = self.dap.console(f":inspect {actor}")
        return json.loads(described.split("\n")[1].removeprefix("state: "))
