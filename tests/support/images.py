"""An image in this process, driven with plain Python values."""

from contextlib import contextmanager

import pytest

from runa_core.errors import ImageError
from runa_core.image import Image, MemoryFiles, Sources, actor_compiler
from runa_core.values import from_python, to_python

COLLECTOR = """
pub fn handle(ctx, msg) {
    if let () = ctx.state { ctx.state = []; }
    if let "boom" = msg { panic!("boom"); }
    ctx.state.push(msg);
}
"""
"""Keeps every message in its state, but fails on "boom"."""


def handler(body, *items):
    """The source of an actor whose `handle` has that body."""
    return "\n".join([f"pub async fn handle(ctx, msg) {{\n{body}\n}}", *items])


def image_of(seed=0, host_modules=(), **sources):
    files = MemoryFiles({"collector": COLLECTOR, **sources})
    return Image(seed, Sources(files), actor_compiler(host_modules))


def spawn(image, path, state=None, **options):
    return image.control.spawn(path, from_python(state), **options)


def start(image, body, *items, state=None, **options):
    """Spawn an actor from a new source, made by `handler`."""
    path = f"actor{image.sources.version}"
    image.sources.save(path, handler(body, *items))
    return spawn(image, path, state, **options)


def send(image, who, *messages):
    for message in messages:
        image.mail.send(who, from_python(message))


def deliver(image, who, *messages):
    """Send, and run until the image is idle."""
    send(image, who, *messages)
    assert image.settle()


def operation(image, name):
    return getattr(image.code if name == "reload" else image.control, name)


def state(actor):
    return to_python(actor.state)


def mail(actor):
    """The reserved message, if any, and then the queue."""
    return [to_python(each.value) for each in [actor.reserved, *actor.queued] if each]


def logs(actor):
    return [entry.text for entry in actor.logs]


@contextmanager
def refused(code, match=None):
    with pytest.raises(ImageError, match=match) as caught:
        yield
    assert caught.value.code == code
