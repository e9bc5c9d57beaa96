"""Operations' types to and from parsed JSON. What a client sends is checked strictly."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import list_structure_factory

from runa_core.errors import ErrorCode, ImageError, quote
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Value
from runa_core.values import DuplicateKeys, from_python, from_tagged, to_tagged

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]

MAX_EXACT_INTEGER = 2**53 - 1
_MAX_REPORTED_PROBLEMS = 3


def _is_value(annotation: object) -> bool:
    return bool(annotation == Value)


def _has_origin(origin: object) -> Callable[[object], bool]:
    return lambda annotation: get_origin(annotation) is origin


def _plain_converter(tag: Callable[[Any], Any]) -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    converter.register_unstructure_hook_func(_is_value, tag)
    converter.register_structure_hook_func(_is_value, lambda data, _: from_tagged(data))
    return converter


_results = _plain_converter(to_tagged)
_requests = _plain_converter(lambda value: to_tagged(from_python(value)))


def encode_result(result: object) -> Any:
    return _results.unstructure(result)


def decode_result(data: object, result_type: type[T]) -> T:
    return _results.structure(data, result_type)


def encode_params(request: object) -> Any:
    try:
        return _requests.unstructure(request)
    except ImageError as error:
        raise OpError(error.code, error.message) from None


class _Mismatch(Exception):
    def __init__(self, expected: str, data: object) -> None:
        super().__init__(f"expected {expected}, not {_describe(data)}")


def _describe(data: object) -> str:
    if isinstance(data, str):
        return quote(data)
    if isinstance(data, list | dict):
        return "an array" if isinstance(data, list) else "an object"
    return "null" if data is None else str(data).lower()


def _integer(data: object, _: object) -> int:
    if type(data) is not int or abs(data) > MAX_EXACT_INTEGER:
        raise _Mismatch("an integer of at most 53 bits", data)
    return data


def _boolean(data: object, _: object) -> bool:
    if not isinstance(data, bool):
        raise _Mismatch("true or false", data)
    return data


def _string(data: object, _: object) -> str:
    if not isinstance(data, str):
        raise _Mismatch("a string", data)
    try:
        data.encode()
    except UnicodeEncodeError:
        raise ValueError("a string may not hold a lone surrogate") from None
    return data


def _choice(data: object, annotation: object) -> object:
    if data not in get_args(annotation):
        raise _Mismatch(f"one of {', '.join(get_args(annotation))}", data)
    return data


def _shaped(shape: type, expected: str, make_hook: Callable[[Any], Hook]) -> Callable[[Any], Hook]:
    """cattrs would read any iterable as a list, and fail obscurely on a non-object."""

    def factory(annotation: Any) -> Hook:
        hook = make_hook(annotation)

        def checked(data: object, _: object) -> object:
            if not isinstance(data, shape):
                raise _Mismatch(expected, data)
            if isinstance(data, DuplicateKeys):
                raise ValueError(f"duplicate key {quote(data.key)}")
            return hook(data, annotation)

        return checked

    return factory


def _strict_converter() -> cattrs.Converter:
    strict = cattrs.Converter(forbid_extra_keys=True)
    strict.register_structure_hook(int, _integer)
    strict.register_structure_hook(bool, _boolean)
    strict.register_structure_hook(str, _string)
    strict.register_structure_hook_func(_has_origin(Literal), _choice)
    strict.register_structure_hook_func(_is_value, lambda data, _: from_tagged(data))
    strict.register_structure_hook_factory(
        _has_origin(list),
        _shaped(list, "an array", lambda type_: list_structure_factory(type_, strict)),
    )
    strict.register_structure_hook_factory(
        attrs.has, _shaped(dict, "an object", strict.gen_structure_attrs_fromdict)
    )
    return strict


_strict = _strict_converter()


def decode_params(data: object, request_type: type[T]) -> T:
    try:
        return _strict.structure(data, request_type)
    except Exception as error:
        raise _explain(error) from None


def _explain(error: Exception) -> OpError:
    codes: set[str] = set()

    def describe(cause: BaseException, _: object) -> str:
        codes.add(cause.code if isinstance(cause, ImageError) else ErrorCode.INVALID_ARGUMENT)
        if isinstance(cause, cattrs.ForbiddenExtraKeysError):
            known = ", ".join(field.name for field in attrs.fields(cause.cl)) or "none"
            return f"unknown field {quote(min(cause.extra_fields))} (it takes: {known})"
        return "this field is required" if isinstance(cause, KeyError) else str(cause)

    problems = cattrs.transform_error(error, "params", describe)[:_MAX_REPORTED_PROBLEMS]
    places = (problem.rpartition(" @ ") for problem in problems)
    message = "; ".join(f"{place}: {problem}" for problem, _, place in places)
    return OpError(codes.pop() if len(codes) == 1 else ErrorCode.INVALID_ARGUMENT, message)
