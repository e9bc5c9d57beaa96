"""Characters and bytes as portable values."""

from base64 import b64decode, b64encode
from collections.abc import Hashable
from typing import Any

from runa_core.rune.vm import scalars
from runa_core.values.kind import Convert, Freezing, Kind, Reader, RuneForm, register
from runa_core.values.limits import MAX_STRING_BYTES, NotPortable, text_bytes


class Char(str):
    """Rune's `char`. It is a `str` of one character in every other way."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Char({str(self)!r})"


class _Character(Kind):
    tag, frozen, python = "char", scalars.Char, (Char,)

    def to_content(self, value: scalars.Char, part: Convert) -> str:
        return value.text

    def from_content(self, content: Any, reader: Reader) -> scalars.Char:
        if not isinstance(content, str) or len(content) != 1:
            raise NotPortable('"char" takes a string of one character')
        text_bytes(content)
        return scalars.Char(str(content))

    from_python = from_content  # type: ignore[assignment]

    def to_python(self, value: scalars.Char, part: Convert) -> Char:
        return Char(value.text)

    def hash_key(self, value: scalars.Char, part: Convert) -> Hashable:
        return value.hash_key(0)


class _Bytes(Kind):
    tag, frozen, python = "bytes", bytes, (bytes, bytearray)

    def to_content(self, value: bytes, part: Convert) -> str:
        return b64encode(value).decode()

    def from_content(self, content: Any, reader: Reader) -> bytes:
        try:
            return _checked(b64decode(self.require(content, str, "base64 text"), validate=True))
        except ValueError:
            raise NotPortable('"bytes" takes base64 text') from None

    def from_python(self, data: bytes | bytearray, reader: Reader) -> bytes:
        return _checked(data)

    def hash_key(self, value: bytes, part: Convert) -> Hashable:
        return value

    def in_rune(self) -> RuneForm:
        from runa_core.rune.vm.strings import Bytes

        def freeze(freezer: Freezing, value: Bytes, old: Any, levels: int) -> bytes:
            if type(old) is bytes and old == value.data:
                return old
            freezer.allocated += len(value.data)
            return _checked(value.data)

        return RuneForm((Bytes,), freeze, lambda thawer, data: Bytes(data))


def _checked(data: bytes | bytearray) -> bytes:
    if len(data) > MAX_STRING_BYTES:
        raise NotPortable(f"bytes may hold at most {MAX_STRING_BYTES // 1024} KiB")
    return bytes(data)


register(_Character(), _Bytes())
