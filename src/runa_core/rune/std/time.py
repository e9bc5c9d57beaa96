"""The `time` module: durations, instants, sleeping and intervals."""

import math
from collections.abc import Hashable
from fractions import Fraction

from runa_core.rune.std.arguments import of_type
from runa_core.rune.std.traits import ORDERED, implement, implement_clone
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.library import Module
from runa_core.rune.vm.limits import U64_MAX
from runa_core.rune.vm.scalars import as_u64
from runa_core.rune.vm.types import Show, unsupported
from runa_core.rune.vm.values import U64, Boxed, Future, RuneType, Value, expected
from runa_core.rune.vm.world import world

_time = Module("time", "Spans of time, and waiting. An actor or a test uses the image's clock.")
MODULES = [_time]

_SECOND = 10**9
_UNITS = {"secs": _SECOND, "millis": 10**6, "micros": 10**3, "nanos": 1}
_SYMBOLS = dict(zip(_UNITS.values(), ("s", "ms", "\N{MICRO SIGN}s", "ns"), strict=True))
_LONGEST = (U64_MAX + 1) * _SECOND - 1


class _Nanoseconds(Boxed):
    """An immutable count of nanoseconds, which compares with others of its own type."""

    __slots__ = ("count",)

    def __init__(self, count: int) -> None:
        if count > _LONGEST:
            raise RuneError(f"overflow: this is more than a `{self.rune_type.name}` can hold")
        self.count = count

    def plus(self, other: Value) -> Value:
        return type(self)(self.count + _length(other))

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not type(self):
            raise unsupported("==", self, other)
        return bool(self.count == other.count)

    def compare(self, other: Value, nesting: int) -> int:
        if type(other) is not type(self):
            raise unsupported("<", self, other)
        return int(self.count > other.count) - int(self.count < other.count)

    def hash_key(self, nesting: int) -> Hashable:
        return self.rune_type.path, self.count

    def invalidate(self) -> None:
        """It is copied like a number, so it has no aliases."""


class Duration(_Nanoseconds):
    __slots__ = ()
    rune_type = RuneType("time::Duration")

    def debug(self, show: Show) -> str:
        unit = next((unit for unit in _SYMBOLS if self.count >= unit), 1)
        whole, part = divmod(self.count, unit)
        fraction = f".{str(unit + part)[1:]}".rstrip("0").rstrip(".")
        return f"{whole}{fraction}{_SYMBOLS[unit]}"


class Instant(_Nanoseconds):
    __slots__ = ()
    rune_type = RuneType("time::Instant")

    def debug(self, show: Show) -> str:
        return "Instant {{ tv_sec: {}, tv_nsec: {} }}".format(*divmod(self.count, _SECOND))


class Interval(Boxed):
    __slots__ = ("due", "period")
    rune_type = RuneType("time::Interval")

    def __init__(self, due: int, period: int) -> None:
        if not period:
            raise RuneError("the period of an interval cannot be zero")
        self.due = due
        self.period = period


def _length(duration: Value) -> int:
    return of_type(duration, Duration).count


def _moment(instant: Value) -> int:
    return of_type(instant, Instant).count


def _unsigned(number: int) -> U64:
    if number > U64_MAX:
        raise RuneError(f"{number} does not fit in `u64`")
    return U64(number)


_duration = _time.type(Duration.rune_type, "A span of time, to the nanosecond. `+` adds two.")
_instant = _time.type(Instant.rune_type, "A moment on a clock that never goes back.")
_interval = _time.type(Interval.rune_type, "A timer that is due again after each period.")
for _owner in (_duration, _instant):
    implement(_owner, *ORDERED)
    implement_clone(_owner, lambda value, nesting: value)
for _name, _count in zip(
    ("SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"), _SYMBOLS, strict=True
):
    _duration.constant(_name, Duration(_count), f"One {_name.lower()}.")
_duration.constant("ZERO", Duration(0), "No time.")
_duration.constant("MAX", Duration(_LONGEST), "The longest duration.")


def _add_unit(name: str, unit: int) -> None:
    words = "seconds" if unit == _SECOND else f"{name[:-1]}seconds"
    made, whole = f"A duration of so many {words}.", f"The number of whole {words}."
    _duration.function(lambda count: Duration(as_u64(count) * unit), f"from_{name}", made)
    _duration.method(lambda span: _unsigned(span.count // unit), f"as_{name}", whole)
    if unit < _SECOND:
        beyond = f"The number of {words} beyond its whole seconds."
        _duration.method(lambda span: U64(span.count % _SECOND // unit), f"subsec_{name}", beyond)


for _name, _count in _UNITS.items():
    _add_unit(_name, _count)


@_duration.function
def new(secs: Value, nanos: Value) -> Duration:
    """A duration of so many seconds and nanoseconds."""
    return Duration(as_u64(secs) * _SECOND + as_u64(nanos))


@_duration.function
def from_secs_f64(secs: Value) -> Duration:
    """A duration of so many seconds, to the nearest nanosecond."""
    if type(secs) is not float:
        raise expected("f64", secs)
    if not 0 <= secs < math.inf:
        raise RuneError("a duration must be a finite number of seconds that is not negative")
    return Duration(round(Fraction(secs) * _SECOND))


@_duration.method
def as_secs_f64(duration: Duration) -> float:
    """The number of seconds, with its fraction."""
    seconds, nanoseconds = divmod(duration.count, _SECOND)
    return seconds + nanoseconds / _SECOND


@_duration.method
def is_zero(duration: Duration) -> bool:
    """Whether it is no time at all."""
    return not duration.count


@_instant.function
def now() -> Instant:
    """This moment. An image's clock counts whole milliseconds."""
    return Instant(world().now())


@_instant.method
def duration_since(instant: Instant, earlier: Value) -> Duration:
    """The time from `earlier` to this; zero if that is later."""
    return Duration(max(instant.count - _moment(earlier), 0))


@_instant.method
def elapsed(instant: Instant) -> Duration:
    """The time from this until now."""
    return duration_since(now(), instant)


def sleep(duration: Value) -> Future:
    """Waits so long. An actor takes no other message meanwhile."""
    length = _length(duration)
    return Future(lambda depth: world().sleep_until(world().now() + length))


def interval(period: Value) -> Future:
    """Gives an `Interval` whose first tick is due at once."""
    length = _length(period)
    return Future(lambda depth: Interval(world().now(), length))


def interval_at(start: Value, period: Value) -> Future:
    """Gives an `Interval` whose first tick is due at the instant `start`."""
    due, length = _moment(start), _length(period)
    return Future(lambda depth: Interval(due, length))


def tick(timer: Interval) -> Future:
    """Waits until the next tick is due. Those that were missed come at once, one for each call."""

    def wait(depth: int) -> None:
        world().sleep_until(timer.due)
        timer.due += timer.period

    return Future(wait)


for _function in (sleep, interval, interval_at):
    _time.function(_function, is_async=True)
_interval.method(tick, is_async=True)


@_interval.method
def reset(timer: Interval) -> None:
    """Makes the next tick due one period from now."""
    timer.due = world().now() + timer.period


@_interval.method
def reset_immediately(timer: Interval) -> None:
    """Makes the next tick due now."""
    timer.due = world().now()


@_interval.method
def reset_after(timer: Interval, after: Value) -> None:
    """Makes the next tick due that long from now."""
    timer.due = world().now() + _length(after)


@_interval.method
def reset_at(timer: Interval, deadline: Value) -> None:
    """Makes the next tick due at an instant."""
    timer.due = _moment(deadline)
