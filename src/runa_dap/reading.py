"""Reading a request's arguments into their class in `arguments`. Null and absent mean the same."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NewType, TypeVar, get_origin

import attrs
import cattrs
from cattrs.cols import list_structure_factory

from runa_dap.errors import RequestError

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]

Count = NewType("Count", int)
"""An amount or an index, which may not be negative."""
Names = NewType("Names", list[str])
"""An array of strings, or one string alone."""

MAX_INTEGER = 2**53

_KINDS = {
    str: "a string",
    int: "an integer",
    bool: "true or false",
    list: "an array",
    dict: "an object",
}


def read(kind: type[T], data: object) -> T:
    try:
        return _converter.structure({} if data is None else data, kind)
    except (cattrs.BaseValidationError, RequestError) as error:
        first = cattrs.transform_error(error, "", _describe)[0]
        problem, _, path = first.rpartition(" @ ")
        raise RequestError(f"`{wire_name(path.lstrip('.')) or 'arguments'}` {problem}") from None


def wire_name(name: str) -> str:
    """`threadId` for `thread_id`."""
    return re.sub("_(.)", lambda letter: letter[1].upper(), name).replace("clientId", "clientID")


def _describe(error: BaseException, kind: type | None) -> str:
    return "is missing" if isinstance(error, KeyError) else str(error)


def _checked(kind: type, data: Any, _: object = None) -> Any:
    if kind in (list, dict) and data in ([], {}):  # Lua and Lisp have one empty value for both
        return kind()
    if not isinstance(data, kind) or (kind is int and isinstance(data, bool)):
        given = _KINDS[type(data)] if type(data) in (list, dict) else json.dumps(data)[:40]
        raise RequestError(f"must be {_KINDS[kind]}, not {given}")
    if kind is int and abs(data) > MAX_INTEGER:  # type: ignore[arg-type]
        raise RequestError("is out of range")
    return data


def _count(data: Any, _: object) -> Any:
    if _checked(int, data) < 0:
        raise RequestError("may not be negative")
    return data


def _list_hook(kind: Any) -> Hook:
    hook = list_structure_factory(kind, _converter)
    return lambda data, _: hook(_checked(list, data), kind)


def _object_hook(kind: Any) -> Hook:
    hook = _converter.gen_structure_attrs_fromdict(kind)
    names = {wire_name(field.name): field.name for field in attrs.fields(kind)}

    def structure(data: Any, _: object) -> Any:
        given = _checked(dict, data).items()
        return hook({names[k]: v for k, v in given if k in names and v is not None}, kind)

    return structure


def _is_list(kind: object) -> bool:
    return get_origin(kind) is list


_converter = cattrs.Converter()
for _kind in (str, int, bool):
    _converter.register_structure_hook(_kind, partial(_checked, _kind))
_converter.register_structure_hook(Count, _count)
_converter.register_structure_hook(
    Names,
    lambda data, _: [data] if isinstance(data, str) else _converter.structure(data, list[str]),
)
_converter.register_structure_hook_factory(_is_list, _list_hook)
_converter.register_structure_hook_factory(attrs.has, _object_hook)
