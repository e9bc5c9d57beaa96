"""Strings and bytes. Both are mutable and shared, so they are boxes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from runa_core.rune.vm.bulk import FREE_BULK, burn_bulk
from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.invocation import burn
from runa_core.rune.vm.limits import MAX_STRING_LENGTH, check_string_length
from runa_core.rune.vm.ranges import AnyRange, as_index
from runa_core.rune.vm.scalars import U64, quoted
from runa_core.rune.vm.types import Boxed, RuneType, Show, Value, expected, unsupported

_BYTE_TEXTS = [str(byte) for byte in range(256)]


def out_of_range(index: object, length: int) -> RuneError:
    return RuneError(f"index {index} is out of range: the length is {length}")


def slice_bounds(index: AnyRange, length: int) -> slice:
    bounds = index.bounds(length)
    if bounds is None:
        raise out_of_range(index.debug(lambda bound: str(as_index(bound))), length)
    burn_bulk(bounds[1] - bounds[0])
    return slice(*bounds)


def as_byte(value: Value) -> int:
    byte = value.value if type(value) is U64 else value
    if type(byte) is not int:
        raise expected("u8", value)
    if not 0 <= byte <= 255:
        raise RuneError(f"{byte} does not fit in a byte")
    return byte


def is_inside_character(encoded: bytes, offset: int) -> bool:
    return offset < len(encoded) and encoded[offset] & 0xC0 == 0x80


class Str(Boxed):
    """A string that can be changed in place. It has no subclass: test `type(value) is Str`."""

    __slots__ = ("last_encoded", "reserved", "text")  # the first two are empty until needed
    rune_type = RuneType("std::string::String")
    reserved: int
    last_encoded: tuple[str, bytes]

    def __init__(self, text: str) -> None:
        self.text = text

    def append(self, suffix: str) -> None:
        if len(suffix) > FREE_BULK:
            burn_bulk(len(suffix))
        text = self.text
        if len(text) + len(suffix) > MAX_STRING_LENGTH:
            check_string_length(len(text) + len(suffix))
        # Python appends in place only to a string that nothing else refers to.
        self.text = ""
        text += suffix
        self.text = text

    def encoded(self) -> bytes:
        """The UTF-8, kept so that a loop over byte positions does not encode at each turn."""
        last = getattr(self, "last_encoded", None)
        if last is None or last[0] is not self.text:
            burn_bulk(len(self.text))
            self.last_encoded = last = (self.text, self.text.encode())
        return last[1]

    def get_index(self, index: Value) -> Value:
        if not isinstance(index, AnyRange):
            return super().get_index(index)
        if self.text.isascii():
            return Str(self.text[slice_bounds(index, len(self.text))])
        encoded = self.encoded()
        part = slice_bounds(index, len(encoded))
        for edge in (part.start, part.stop):
            if is_inside_character(encoded, edge):
                raise RuneError(f"byte {edge} is inside a character")
        return Str(encoded[part].decode())

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not Str:
            raise unsupported("==", self, other)
        if len(self.text) > FREE_BULK:
            burn_bulk(min(len(self.text), len(other.text)))
        return self.text == other.text

    def compare(self, other: Value, nesting: int) -> int:
        if type(other) is not Str:
            raise unsupported("<", self, other)
        if len(self.text) > FREE_BULK:
            burn_bulk(min(len(self.text), len(other.text)))
        return (self.text > other.text) - (self.text < other.text)

    def hash_key(self, nesting: int) -> Hashable:
        return self.text

    def display(self) -> str:
        return self.text

    def debug(self, show: Show) -> str:
        burn_bulk(len(self.text))
        return quoted(self.text)


class Bytes(Boxed):
    """A byte string that can be changed in place."""

    __slots__ = ("data", "reserved")
    rune_type = RuneType("std::bytes::Bytes")
    reserved: int

    def __init__(self, data: bytes | bytearray) -> None:
        self.data = bytearray(data)

    def get_index(self, index: Value) -> Value:
        if isinstance(index, AnyRange):
            return Bytes(self.data[slice_bounds(index, len(self.data))])
        return U64(self.data[self._position(index)])

    def set_index(self, index: Value, value: Value) -> None:
        self.data[self._position(index)] = as_byte(value)

    def _position(self, index: Value) -> int:
        position = as_index(index)
        if position >= len(self.data):
            raise out_of_range(position, len(self.data))
        return position

    def equals(self, other: Value, nesting: int) -> bool:
        if type(other) is not Bytes:
            raise unsupported("==", self, other)
        burn_bulk(min(len(self.data), len(other.data)))
        return self.data == other.data

    def compare(self, other: Value, nesting: int) -> int:
        if type(other) is not Bytes:
            raise unsupported("<", self, other)
        burn_bulk(min(len(self.data), len(other.data)))
        return (self.data > other.data) - (self.data < other.data)

    def hash_key(self, nesting: int) -> Hashable:
        burn_bulk(len(self.data))
        return bytes(self.data)

    def debug(self, show: Show) -> str:
        check_string_length(len(self.data) * len("0, "))
        burn(len(self.data))
        return "[" + ", ".join([_BYTE_TEXTS[byte] for byte in self.data]) + "]"

    def parts(self) -> Iterator[tuple[str, Value]]:
        return ((str(position), U64(byte)) for position, byte in enumerate(self.data))
