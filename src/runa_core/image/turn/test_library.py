"""The methods of the `image` that a test takes.

Each is a question or a request of the test's turn, as those of `ctx` are. So a test can be replayed
and recorded like a handler, and is the sender of what it sends.
"""

from typing import Any

from runa_core.image.turn.arguments import (
    as_address,
    as_delay,
    as_integer,
    as_spawn_options,
    as_text,
)
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import Message, MessageKind, reply_address
from runa_core.image.turn.limits import DEFAULT_MAILBOX
from runa_core.image.turn.test_image import TestImage
from runa_core.image.turn.turn import Arrival
from runa_core.rune.std.arguments import of_type
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.functions import Function, callback
from runa_core.rune.vm.invocation import Outcome, burn, current
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.running import call_to_end
from runa_core.rune.vm.values import NOTHING, Obj, Some, Str, Vec, type_name
from runa_core.values.freezing import freeze
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value, make_array

MAX_RUNS = 1_000_000_000
CHECK_INVARIANTS = Arrival(0, False, None)
"""Ends the test's wait for a moment, after a commit. Any other that is not ok has a text."""

# What work outside Rune costs, in instructions that take about as long.
_LOOK_FUEL = 30
_ACT_FUEL = 300
_SPAWN_FUEL = 5_000
_MAX_LISTED_MESSAGES = 10_000
"""A test's messages are listed among its effects only for debuggers."""

TEST_MODULE = Module("runa", "")
_image = TEST_MODULE.type(
    TestImage.rune_type,
    "The `image` of a `#[test]` function: fresh, seeded, and over the enclosing `source/`. Its "
    "actors run only during `ask`, `settle`, `advance` and `tick`. A refusal fails the test.",
)


def _context() -> Context:
    context = current().host
    if not isinstance(context, Context):
        raise RuneError("the `image` of a test cannot be used from here")
    return context


def _look(*arguments: Value) -> Any:
    burn(_LOOK_FUEL)
    return _context().answer("look", *arguments)


def _thawed(value: Value) -> rune.Value:
    return _context().code.thaw(value)


def _changing(image: TestImage, fuel: int = _ACT_FUEL) -> Context:
    if image.checking is not None:
        raise RuneError(f"the invariant `{image.checking}` may only look at the image")
    burn(fuel)
    return _context()


def _act(image: TestImage, *arguments: Value) -> Any:
    return _changing(image).answer("act", *arguments)


def _post(ctx: Context, kind: MessageKind, to: rune.Value, msg: rune.Value) -> Message:
    """Make the message the turn's last effect, which is where the image takes it from."""
    address, value, number = as_address(to), freeze(msg, "msg"), ctx.next_message_id()
    sender = reply_address(number) if kind == "ask" else None
    message = Message(number, value, address, sender, kind, ctx.turn.id, ctx.steps_now())
    del ctx.outbox[_MAX_LISTED_MESSAGES:]
    ctx.add(message)
    return message


def _run(image: TestImage, *arguments: Value) -> Value:
    """Let the actors run, and check the invariants whenever the image asks for that."""
    ctx = _context()
    while (arrival := _wait(ctx, arguments))[1:] == CHECK_INVARIANTS[1:]:
        for name, check in image.invariants:
            image.checking = name
            holds = call_to_end(check)
            image.checking = None
            if holds is False:
                raise RuneError(f"the invariant `{name}` does not hold")
            if holds is not True:
                raise RuneError(f"the invariant `{name}` gave {debug(holds)}, which is no boolean")
        arguments = ("on",)
    if not arrival.ok:
        raise RuneError(str(arrival.value))
    return arrival.value


def _wait(ctx: Context, arguments: tuple[Value, ...]) -> Arrival:
    """Block the whole test, and not only one future of a `select`."""
    arrivals: list[Arrival] = []
    future, number = ctx.begin("run", arguments, arrivals.append), ctx.requests
    while number not in (ctx.arrived or ()):
        current().suspend(Outcome.WAITING)
    future.wait(0)
    return arrivals[0]


@_image.method
def spawn(image: TestImage, path: rune.Value, state: rune.Value) -> rune.Value:
    """Start an actor from a source path, such as `"actors/counter"`, and give its reference."""
    return _spawn(image, path, state, None, DEFAULT_MAILBOX)


@_image.method
def spawn_with(
    image: TestImage, path: rune.Value, state: rune.Value, options: rune.Value
) -> rune.Value:
    """Like `spawn`, with `#{ name, mailbox }`, either of which may be left out."""
    return _spawn(image, path, state, *as_spawn_options(options))


def _spawn(
    image: TestImage, path: rune.Value, state: rune.Value, name: str | None, capacity: int
) -> rune.Value:
    source, frozen = as_text(path, "a source path"), freeze(state, "state")
    ctx = _changing(image, _SPAWN_FUEL)
    spawned: ActorRef = ctx.answer("act", "spawn", source, frozen, name, capacity)
    return spawned


@_image.method
def send(image: TestImage, to: rune.Value, msg: rune.Value) -> None:
    """Queue a copy of `msg` for an actor, or for the actor of that name. Nothing runs yet."""
    ctx = _changing(image)
    message = _post(ctx, "client", to, msg)
    ctx.answer("act", "send", message.to, message.value)


@_image.method
def ask(image: TestImage, to: rune.Value, msg: rune.Value) -> rune.Value:
    """Send `msg`, run actors until the reply comes, and give the reply.

    The clock moves only while nobody can run. The test fails if the actor does, or if there is
    no reply within 5,000 ms.
    """
    message = _post(_changing(image), "ask", to, msg)
    return _thawed(_run(image, "ask", message.to, message.value))


@_image.method
def settle(image: TestImage) -> None:
    """Run actors until none has anything to do. The clock moves only for a delayed message."""
    _changing(image)
    _run(image, "settle")


@_image.method
def advance(image: TestImage, ms: rune.Value) -> None:
    """Move the clock by `ms` milliseconds in no time, settling first, last and at each timer."""
    _changing(image)
    _run(image, "advance", as_delay(ms))


@_image.method
def tick(image: TestImage, count: rune.Value) -> None:
    """Run `count` ticks, as `runa tick` does. It is for actors that never settle."""
    _changing(image)
    _run(image, "tick", as_integer(count, "a count of ticks"))


@_image.method
def state(image: TestImage, actor: rune.Value) -> rune.Value:
    """A copy of an actor's committed state."""
    return _thawed(_look("state", as_address(actor)))


@_image.method
def failure(image: TestImage, actor: rune.Value) -> rune.Value:
    """`Some(text)` while the actor is failed, and otherwise `None`.

    A test fails if it ends with a failure that it has not been shown in this way.
    """
    found = _look("failure", as_address(actor))
    if found is None:
        return NOTHING
    image.expected.add((found["actor"].text, found["text"]))
    return Some(Str(found["text"]))


@_image.method
def lookup(image: TestImage, actor: rune.Value) -> rune.Value:
    """`Some(reference)` if there is an actor of that name or reference, and otherwise `None`."""
    found = _look("lookup", as_address(actor))
    return Some(_thawed(found)) if found else NOTHING


@_image.method
def logs(image: TestImage, actor: rune.Value) -> rune.Value:
    """What an actor has logged and printed, oldest first, as `#{ time, level, message }`."""
    return _thawed(_look("logs", as_address(actor)))


@_image.method
def dead_letters(image: TestImage) -> rune.Value:
    """The messages that nobody handled, oldest first, as `#{ to, message, reason }`."""
    return _thawed(_look("dead_letters"))


@_image.method
def now(image: TestImage) -> rune.Value:
    """The image's clock, in milliseconds since the test began."""
    return _thawed(_look("now"))


def _add_operation(name: str, doc: str) -> None:
    def operate(image: TestImage, actor: rune.Value) -> None:
        _act(image, name, as_address(actor))

    _image.method(operate, name, doc)


_add_operation("stop", "Have an actor run `shutdown` and go, when actors next run.")
_add_operation("kill", "Remove an actor at once, with its state and mailbox.")
_add_operation("restart", "Have an actor retry its reserved message from its committed state.")
_add_operation("skip", "Have a failed actor drop the message that it failed on, and go on.")
_add_operation("reload", "Give an actor its source anew. Any `upgrade` runs when actors next run.")


@_image.method
def switch(image: TestImage, actor: rune.Value, path: rune.Value) -> None:
    """Give an actor the code at another source path, as `runa become` does."""
    _act(image, "switch", as_address(actor), as_text(path, "a source path"))


@_image.method
def explore(image: TestImage, runs: rune.Value) -> None:
    """Try up to that many orders, as `--explore` does. It must be the first call on `image`."""
    _act(image, "explore", as_integer(runs, "a number of runs", 1, MAX_RUNS))


@_image.method
def invariant(image: TestImage, name: rune.Value, check: rune.Value) -> None:
    """From now on, `check()` must be true after every commit. It may only look at the image."""
    callback(check, 0)
    named = as_text(name, "an invariant's name")
    _act(image, "invariant", named)
    image.invariants += ((named, of_type(check, Function)),)


@_image.method
def random(image: TestImage, n: rune.Value) -> rune.Value:
    """An integer from 0 up to, but not including, `n`. A search tries the others too."""
    return _thawed(_act(image, "random", as_integer(n, "the bound of a random number", lowest=1)))


@_image.method
def faults(image: TestImage, faults: rune.Value) -> None:
    """From now on, messages between actors meet `#{ delay, loss, duplicate, crashes }`.

    `delay` is in milliseconds, `loss` and `duplicate` are percentages, and `crashes` is how often,
    at most, the image is cut off and reopened. Each may be left out.
    """
    if not isinstance(faults, Obj):
        raise RuneError(f"the faults must be an object, but found `{type_name(faults)}`")
    given = dict(faults.entries.items())
    amounts = (
        as_delay(given.pop("delay", 0)),
        as_integer(given.pop("loss", 0), "the percentage `loss`", 0, 100),
        as_integer(given.pop("duplicate", 0), "the percentage `duplicate`", 0, 100),
        as_integer(given.pop("crashes", 0), "the number of `crashes`"),
    )
    for key in given:
        known = "`delay`, `loss`, `duplicate` and `crashes`"
        raise RuneError(f"`{key[:80]}` is not a fault; there are {known}")
    _act(image, "faults", *amounts)


@_image.method
def partition(image: TestImage, these: rune.Value, those: rune.Value) -> None:
    """Until `heal`, lose every message between an actor of one list and an actor of the other."""
    _act(image, "partition", _addresses(these), _addresses(those))


def _addresses(actors: rune.Value) -> Value:
    if not isinstance(actors, Vec):
        raise RuneError(f"expected a vector of actors, but found `{type_name(actors)}`")
    return make_array([as_address(actor) for actor in actors.items])


@_image.method
def heal(image: TestImage) -> None:
    """End every partition."""
    _act(image, "heal")
