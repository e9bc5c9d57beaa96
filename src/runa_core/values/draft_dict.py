"""The entries of an object, a map or a set that was thawed from a committed one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from itertools import chain, filterfalse
from typing import Any

from runa_core.rune.vm.bulk import burn_bulk
from runa_core.rune.vm.containers import ABSENT
from runa_core.rune.vm.drafted import Draft
from runa_core.values.tree import SHARED_AS_IS, Key, Record, SmallRecord, Value, make_record


class DraftDict(Draft, MutableMapping[Key, Any]):
    """Behaves like a dict of Rune values, but thaws each one only when it is first read.

    It is `base`, less the keys in `removed`, overlaid with `written`. `thawed` remembers what was
    made of `base`'s values. Copies share it, as the copies of a dict share their values.
    """

    __slots__ = ("_length", "_thaw", "base", "committed", "removed", "thawed", "written")

    def __init__(self, base: Record, thaw: Callable[[Value], Any]) -> None:
        self.base = base
        self.committed: Mapping[Key, Any] = base.fields if type(base) is SmallRecord else base
        """`base`, in the form that is quickest to read."""
        self._thaw = thaw
        self._length = len(self.committed)
        self.thawed: dict[Key, Any] = {}
        self.written: dict[Key, Any] = {}
        self.removed: dict[Key, None] = {}

    def __len__(self) -> int:
        return self._length

    def __contains__(self, key: object) -> bool:
        return key in self.written or (key in self.committed and key not in self.removed)

    def __iter__(self) -> Iterator[Key]:
        committed, removed = self.committed, self.removed
        added = [key for key in self.written if key in removed or key not in committed]
        return chain(filterfalse(removed.__contains__, committed), added)

    def get(self, key: Key, default: Any = None) -> Any:
        if key in self.written:
            return self.written[key]
        if key in self.removed:
            return default
        if key in self.thawed:
            return self.thawed[key]
        value = self.committed.get(key, ABSENT)
        if type(value) not in SHARED_AS_IS:
            if value is ABSENT:
                return default
            value = self.thawed[key] = self._thaw(value)
        return value

    def kept(self, key: Key, default: Any = None) -> Any:
        """The committed value under a key that has never been removed."""
        return default if key in self.removed else self.committed.get(key, default)

    def __getitem__(self, key: Key) -> Any:
        value = self.get(key, ABSENT)
        if value is ABSENT:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Key, value: Any) -> None:
        if key not in self.written and (key not in self.committed or key in self.removed):
            self._length += 1
        self.written[key] = value

    def __delitem__(self, key: Key) -> None:
        if self.pop(key, ABSENT) is ABSENT:
            raise KeyError(key)

    def pop(self, key: Key, default: Any = None) -> Any:
        value = self.get(key, ABSENT)
        if value is ABSENT:
            return default
        self._length -= 1
        self.written.pop(key, None)
        if key in self.committed:
            self.removed[key] = None
        return value

    def clear(self) -> None:
        DraftDict.__init__(self, make_record({}), self._thaw)

    def copy(self) -> DraftDict:
        burn_bulk(len(self.written) + len(self.removed))
        twin = DraftDict(self.base, self._thaw)
        twin._length, twin.thawed = self._length, self.thawed
        twin.written, twin.removed = self.written.copy(), self.removed.copy()
        return twin

    def whole(self) -> dict[Key, Any]:
        return {key: self.get(key) for key in self}

    def fork(self, copy_value: Callable[[Any], Any]) -> DraftDict:
        twin = self.copy()
        twin.thawed = {key: copy_value(value) for key, value in self.thawed.items()}
        twin.written = {key: copy_value(value) for key, value in self.written.items()}
        return twin

    def touched(self) -> dict[Key, Any]:
        """The entries that may differ from those of `base`. New keys are in their order."""
        if not self.removed:
            return self.thawed | self.written
        return {key: v for key, v in self.thawed.items() if key not in self.removed} | self.written
