"""The debugger's operations on an image in this process, with no event loop and no real time.

A source marks a line with a comment `// @name`, and tests speak of lines by those names.
"""

import re
from collections import deque
from contextlib import contextmanager
from types import GeneratorType

import pytest

from runa_core.debug.model import BreakpointSpec
from runa_core.debug.target import LiveImage
from runa_core.errors import ImageError
from runa_core.image import source_id
from runa_core.ops import debug as ops
from runa_core.ops.context import Context
from runa_core.ops.errors import OpError
from runa_core.ops.table import handler_for
from tests.support import images


def marks(text):
    lines = enumerate(text.splitlines(), 1)
    return {found[1]: at for at, line in lines if (found := re.search(r"// @(\w+)", line))}


@contextmanager
def refused(code, match=None):
    with pytest.raises((OpError, ImageError), match=match) as caught:
        yield
    assert caught.value.code == code


class World:
    """Owns an image, as a host does."""

    def __init__(self, host_modules=(), **sources):
        self.image = images.image_of(host_modules=host_modules, **sources)
        self.texts = {source_id(text): text for text in sources.values()}
        self.due = deque()
        self._shared = {}

    @property
    def target(self):
        return LiveImage(self.image)

    def shared(self, factory):
        if factory not in self._shared:
            self._shared[factory] = factory(self)
        return self._shared[factory]

    def after(self, seconds, callback):
        self.due.append(callback)

    def save(self, path, text):
        self.texts[source_id(text)] = text
        self.image.sources.save(path, text)

    def spawn(self, path="main", state=None, **options):
        return images.spawn(self.image, path, state, **{"name": path, **options})

    def send(self, who, *messages):
        images.send(self.image, who, *messages)

    def deliver(self, who, *messages):
        self.send(who, *messages)
        self.settle()

    def finish_work(self):
        while self.due:
            self.due.popleft()()

    def settle(self):
        self.finish_work()
        assert self.image.settle(budget=10_000)

    def name_of(self, location):
        """The mark on its line, or else the line's number."""
        names = {line: name for name, line in marks(self.texts[location.source_id]).items()}
        return names.get(location.line, location.line)


class Connection:
    def __init__(self, world):
        self.world = world
        self.events = []
        self.context = Context(world, lambda notice: self.events.append(notice.event))

    def start(self, request):
        return handler_for(type(request))(self.context, request)

    def call(self, request):
        result = self.start(request)
        while isinstance(result, GeneratorType):
            try:
                next(result)
            except StopIteration as end:
                return end.value
        return result

    def told(self, kind):
        return [event for event in self.events if event.kind == kind]


class Editor(Connection):
    """One session. Its requests are about the actor that stopped last."""

    def __init__(self, world, actor=None, **options):
        super().__init__(world)
        self.session = self.call(ops.DebugAttach(actor, **options)).session

    def ask(self, request_type, *arguments, **options):
        return self.call(request_type(self.session, *arguments, **options))

    @property
    def stops(self):
        return self.told("stopped")

    @property
    def thread(self):
        return self.stops[-1].thread

    @property
    def output(self):
        return [event.text for event in self.told("output")]

    def break_at(self, *names, path="main", **options):
        text = self.world.image.sources.read(path).text
        specs = [BreakpointSpec(marks(text).get(name, name), **options) for name in names]
        return self.ask(ops.DebugSetBreakpoints, "line", specs, path, text).breakpoints

    def break_on(self, kind, *targets, **options):
        specs = [BreakpointSpec(target=target, **options) for target in targets]
        return self.ask(ops.DebugSetBreakpoints, kind, specs).breakpoints

    def go(self, motion, thread=None, **options):
        """Move, let the image settle, and give the place of the next stop, if there is one."""
        before = len(self.stops)
        self.ask(ops.DebugResume, thread or self.thread, motion, **options)
        self.world.settle()
        return self.where() if len(self.stops) > before else None

    def walk(self, *motions):
        return [self.go(motion) for motion in motions]

    def frames(self, thread=None):
        return self.ask(ops.DebugStack, thread or self.thread).frames

    def frame(self, position=0):
        return self.frames()[position].id

    def where(self):
        frames = self.frames()
        return self.world.name_of(frames[0].location) if frames else "nowhere"

    def stack(self):
        return [
            f"{frame.name} {self.world.name_of(frame.location)}" if frame.location else frame.name
            for frame in self.frames()
        ]

    def scopes(self, position=0):
        return {s.name: s for s in self.ask(ops.DebugScopes, self.frame(position)).variables}

    def children(self, variable, **options):
        found = self.ask(ops.DebugVariables, variable.handle, **options).variables
        return {child.name: child for child in found}

    def values(self, scope="Locals", position=0):
        """Without `ctx`, whose reference no test cares about."""
        found = self.children(self.scopes(position)[scope])
        return {name: child.value for name, child in found.items() if name != "ctx"}

    def result(self, expression, purpose="watch", position=0, **options):
        return self.ask(ops.DebugEvaluate, expression, self.frame(position), purpose, **options)

    def evaluate(self, expression, purpose="watch", position=0, **options):
        return self.result(expression, purpose, position, **options).value

    def assign(self, expression, value, position=0):
        frame = self.frame(position)
        return self.ask(ops.DebugAssign, value, frame=frame, expression=expression).value

    def step_into(self, label):
        choices = self.ask(ops.DebugStepTargets, self.frame()).choices
        return self.go("into", target=next(c.id for c in choices if c.label.startswith(label)))


def stopped_in(text, mark="here", message=None, state=None, **sources):
    """An editor, stopped at a mark in the actor `main`."""
    world = World(main=text, **sources)
    for path in sources:
        world.spawn(path)
    actor = world.spawn("main", state)
    editor = Editor(world)
    assert editor.break_at(mark)[0].verified
    world.deliver(actor, message)
    assert editor.where() == mark
    editor.break_at()
    return editor, actor
