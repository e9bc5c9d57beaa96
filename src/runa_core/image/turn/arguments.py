"""Checking the arguments that Rune code gives to the methods of `ctx` and of a test's `image`."""

from runa_core.image.turn.effects import Address
from runa_core.image.turn.limits import DEFAULT_MAILBOX, MAX_DELAY_MS, MAX_NAME_CHARACTERS
from runa_core.rune.vm import types as rune
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.limits import I64_MAX
from runa_core.rune.vm.values import U64, Obj, Some, Str, type_name
from runa_core.values.reference import ActorRef


def as_address(value: rune.Value) -> Address:
    if type(value) is ActorRef:
        return value
    if type(value) is Str:
        if len(value.text) > MAX_NAME_CHARACTERS:
            raise RuneError(f"an actor's name has at most {MAX_NAME_CHARACTERS} characters")
        return value.text
    hint = "; unwrap it first" if type(value) is Some else ""
    raise RuneError(f"expected an actor or its name, but found `{type_name(value)}`{hint}")


def as_text(value: rune.Value, what: str) -> str:
    if type(value) is not Str:
        raise RuneError(f"{what} must be a string, but found `{type_name(value)}`")
    return value.text


def as_integer(value: rune.Value, what: str, lowest: int = 0, highest: int = I64_MAX) -> int:
    number = value.value if type(value) is U64 else value
    if type(number) is not int:
        raise RuneError(f"{what} must be an integer, but found `{type_name(value)}`")
    if not lowest <= number <= highest:
        bound = f"at least {lowest}" if number < lowest else f"at most {highest}"
        raise RuneError(f"{what} must be {bound}, but is {number}")
    return number


def as_delay(value: rune.Value) -> int:
    return as_integer(value, "a time in milliseconds", 0, MAX_DELAY_MS)


def as_spawn_options(options: rune.Value) -> tuple[str | None, int]:
    """The name and the capacity of a new actor."""
    if not isinstance(options, Obj):
        raise RuneError(f"the options must be an object, but found `{type_name(options)}`")
    name, capacity = None, DEFAULT_MAILBOX
    for key, value in options.entries.items():
        if key not in ("name", "mailbox"):
            raise RuneError(f"`{key[:80]}` is not an option; there are `name` and `mailbox`")
        if value is not None and key == "name":
            name = as_text(value, "a name")
        elif value is not None:
            capacity = as_integer(value, "a mailbox's size")
    return name, capacity
