"""What Rune code in an image can call besides `std`: the methods of `ctx`, and host functions."""

from collections.abc import Callable, Iterable
from functools import partial

from runa_core.image.code.hosts import HostFunction, HostModule, native_modules, portable_arguments
from runa_core.image.turn.arguments import (
    as_address,
    as_delay,
    as_integer,
    as_spawn_options,
    as_text,
)
from runa_core.image.turn.context import Context
from runa_core.image.turn.effects import (
    Address,
    Cancel,
    Message,
    MessageKind,
    Monitor,
    Spawn,
    Stop,
    Supervise,
    Switch,
    Timer,
    reply_address,
)
from runa_core.image.turn.limits import DEFAULT_MAILBOX
from runa_core.image.turn.logs import LogLevel
from runa_core.image.turn.test_library import TEST_MODULE
from runa_core.image.turn.turn import Arrival, Birth
from runa_core.rune.std import std_library
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.formatting import debug
from runa_core.rune.vm.invocation import current
from runa_core.rune.vm.library import Library, Module
from runa_core.rune.vm.values import NOTHING, Err, Future, Ok, Some, Str, type_name
from runa_core.values.freezing import freeze
from runa_core.values.reference import ActorRef
from runa_core.values.tree import Value

_MAX_LISTED_ASKS = 1_000
"""Asks are listed among the effects only for debuggers, so an endless handler lists no more."""

_runa = Module("runa", "Actors, and the image that they live in.")
_runa.type(
    ActorRef.rune_type,
    "The address of an actor. It compares with `==`, prints as `@` and 21 characters, and can be "
    "stored and sent.",
)
_ctx = _runa.type(
    Context.rune_type,
    "The `ctx` of a handler: its state, and all that it can do. A handler is a transaction. Its "
    "state and effects commit together when it returns; if it fails, none do.",
)
_ctx.fields.update(
    state="The actor's state, to read, change in place or assign. It is saved at the commit, and "
    "may hold any data, but no closure, iterator or future.",
    me="This actor's reference.",
    sender="Who sent the message, as an `Option`. For an ask it is an address that takes one "
    "reply, and can be stored and answered later.",
    message_id="An integer that no other message has, and that is the same on every retry, so "
    "it can serve as an idempotency key.",
)


@_runa.function
def type_name_(value: rune.Value) -> Str:
    """The name of a value's type, or of its variant, as in `"Point"` or `"Shape::Circle"`.

    It also names a value whose type this program lacks, so that `upgrade` can convert that.
    """
    layout = getattr(value, "layout", None)
    return Str(layout.name if layout else type_name(value))


def _post(ctx: Context, kind: MessageKind, to: Address, value: Value) -> None:
    turn = ctx.turn
    ctx.add(Message(ctx.next_message_id(), value, to, turn.actor, kind, turn.id, ctx.steps_now()))


@_ctx.method
def send(ctx: Context, to: rune.Value, msg: rune.Value) -> None:
    """Send a copy of `msg` to an actor, or to the actor of that name, at the commit.

    If that overfills the mailbox, this actor takes no next message until there is room.
    """
    address = to if type(to) is ActorRef else as_address(to)
    _post(ctx, "send", address, ctx.freezer.freeze(msg, "msg"))


@_ctx.method
def reply(ctx: Context, value: rune.Value) -> None:
    """Send a copy of `value` to the sender at the commit. A reply to nobody is dropped."""
    frozen, message = ctx.freezer.freeze(value, "reply"), ctx.turn.message
    if message and message.sender:
        _post(ctx, "reply", message.sender, frozen)


@_ctx.method
def send_after(ctx: Context, ms: rune.Value, to: rune.Value, msg: rune.Value) -> int:
    """Send a copy of `msg` `ms` milliseconds after the commit. Gives an id for `cancel`."""
    delay, address, value, turn = (
        as_delay(ms),
        as_address(to),
        ctx.freezer.freeze(msg, "msg"),
        ctx.turn,
    )
    number: int = ctx.answer("timer")
    message = Message(number, value, address, turn.actor, "timer", turn.id, ctx.steps_now())
    ctx.add(Timer(number, delay, message))
    return number


@_ctx.method
def cancel(ctx: Context, id: rune.Value) -> None:
    """Cancel a timer at the commit. If it has fired already, its message still arrives."""
    ctx.add(Cancel(as_integer(id, "a timer's id")))


@_ctx.method
def lookup(ctx: Context, name: rune.Value) -> rune.Value:
    """The actor of that name, as an `Option`."""
    ref = ctx.answer("lookup", as_address(name))
    return Some(ref) if ref else NOTHING


@_ctx.method
def spawn(ctx: Context, path: rune.Value, state: rune.Value) -> ActorRef:
    """Start an actor from a source path, such as `"actors/counter"`.

    Its reference can be used at once, but the actor exists only from the commit.
    """
    return _spawn(ctx, path, state, None, DEFAULT_MAILBOX)


@_ctx.method
def spawn_with(ctx: Context, path: rune.Value, state: rune.Value, options: rune.Value) -> ActorRef:
    """Like `spawn`, with `#{ name, mailbox }`, either of which may be left out.

    If the name is in use, this gives the actor that has it, unless the handler has killed that.
    """
    return _spawn(ctx, path, state, *as_spawn_options(options))


def _spawn(
    ctx: Context, path: rune.Value, state: rune.Value, name: str | None, capacity: int
) -> ActorRef:
    source, frozen = as_text(path, "a source path"), ctx.freezer.freeze(state, "state")
    birth: Birth = ctx.answer("spawn", source, name, capacity)
    if birth.bundle is not None:
        ctx.add(Spawn(birth.ref, source, birth.bundle, frozen, name, capacity, birth.is_successor))
    return birth.ref


@_ctx.method
def switch(ctx: Context, path: rune.Value) -> None:
    """After the commit, handle messages with the code at another source path."""
    source = as_text(path, "a source path")
    ctx.add(Switch(source, ctx.answer("load", source)))


@_ctx.method
def stop(ctx: Context) -> None:
    """After the commit, run `shutdown` if there is one, and remove this actor."""
    ctx.add(Stop())


@_ctx.method
def monitor(ctx: Context, actor: rune.Value) -> None:
    """From the commit on, get `#{ op: "down", actor, kind, reason, message }` about that actor.

    `kind` is `"failed"`, `"stopped"` or `"killed"`, and `message` is what it was handling.
    """
    ctx.add(Monitor(as_address(actor)))


@_ctx.method
def restart(ctx: Context, actor: rune.Value) -> None:
    """At the commit, have an actor retry its reserved message from its committed state."""
    ctx.add(Supervise("restart", as_address(actor)))


@_ctx.method
def skip(ctx: Context, actor: rune.Value) -> None:
    """At the commit, have a failed actor drop the message that it failed on, and go on."""
    ctx.add(Supervise("skip", as_address(actor)))


@_ctx.method
def kill(ctx: Context, actor: rune.Value) -> None:
    """At the commit, remove an actor with its state and mailbox, without its `shutdown`."""
    ctx.add(Supervise("kill", as_address(actor)))


def ask(ctx: Context, to: rune.Value, msg: rune.Value, ms: rune.Value) -> Future:
    """Send `msg` at once, and wait up to `ms` milliseconds for the reply.

    Awaiting gives `Ok(reply)`, or `Err` of `"timeout"`, `"failed"`, `"gone"`, `"mailbox_full"` or
    `"deadlock"`. An ask is outside the transaction: a failure does not undo it, and a retry
    repeats it.
    """
    address, timeout, value = as_address(to), as_delay(ms), freeze(msg, "msg")
    number = ctx.next_message_id()
    sender = reply_address(number)
    message = Message(number, value, address, sender, "ask", ctx.turn.id, ctx.steps_now())
    ctx.add(message)
    if len(ctx.outbox) > _MAX_LISTED_ASKS and ctx.outbox[-1] is message:
        ctx.outbox.pop()
    return ctx.begin("ask", (address, value, timeout), partial(_result_of_ask, ctx), message)


def _result_of_ask(ctx: Context, arrival: Arrival) -> rune.Value:
    return (Ok if arrival.ok else Err)(ctx.code.thaw(arrival.value))


def sleep(ctx: Context, ms: rune.Value) -> Future:
    """Wait `ms` milliseconds of the image's clock. The actor takes no other message meanwhile."""
    return ctx.begin("sleep", (as_delay(ms),), lambda arrival: None)


_ctx.method(ask, is_async=True)
_ctx.method(sleep, is_async=True)


@_ctx.method
def now(ctx: Context) -> int:
    """The image's clock, in milliseconds. It never goes back."""
    return int(ctx.answer("now"))


@_ctx.method
def time(ctx: Context) -> int:
    """The time of day, in milliseconds since 1970 in UTC. It may jump; `now` never does."""
    return int(ctx.answer("time"))


@_ctx.method
def random(ctx: Context, n: rune.Value) -> int:
    """An integer from 0 up to, but not including, `n`. The image's seed decides it."""
    bound = as_integer(n, "the bound of a random number", lowest=1)
    return int(ctx.answer("random", bound))


def _add_logger(level: LogLevel) -> None:
    def log(ctx: Context, text: rune.Value) -> None:
        ctx.outside.log(ctx, level, text.text if type(text) is Str else debug(text))

    doc = f"Write to the actor's log at the level `{level}`, at once. A failure does not undo it."
    _ctx.method(log, level.value, doc)


for _level in LogLevel:
    _add_logger(_level)


def _host_function(module: str, declared: HostFunction) -> Callable[..., rune.Value]:
    path = f"{module}::{declared.name}"
    most = len(declared.params)
    fewest = most - declared.optional

    def result(ctx: Context, arrival: Arrival) -> rune.Value:
        if not arrival.ok:
            raise RuneError(f"the host function `{path}` failed: {arrival.value!s}")
        return ctx.code.thaw(arrival.value)

    def call(*arguments: rune.Value) -> rune.Value:
        ctx = current().host
        if not isinstance(ctx, Context):
            raise RuneError(f"the host function `{path}` cannot be called from here")
        if len(arguments) < fewest or (len(arguments) > most and not declared.variadic):
            wanted = f"at least {fewest}" if declared.variadic else f"{fewest} to {most}"
            raise RuneError(f"`{path}` takes {wanted} arguments, but was given {len(arguments)}")
        args = portable_arguments(path, arguments)
        future = ctx.begin("call", (module, declared.name, *args), partial(result, ctx))
        return future if declared.is_async else future.wait(0)

    return call


def actor_library(host_modules: Iterable[HostModule] = ()) -> Library:
    """`std`, `ctx`, the `image` of a test, and the given host functions."""
    return std_library().extended(
        [_runa, TEST_MODULE, *native_modules(host_modules, _host_function)]
    )
