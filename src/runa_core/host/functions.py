"""Loading the modules that `--host` names, and calling their functions."""

import atexit
import contextlib
import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from runa_core.errors import ErrorCode, ImageError
from runa_core.host.exposure import MARK, Exceptions, Exposure
from runa_core.image import HostFunction, HostModule
from runa_core.image.turn.logs import shortened
from runa_core.ops.errors import OpError
from runa_core.values import Err, Ok, Value, from_python, to_python

if TYPE_CHECKING:
    import asyncio

_RUNE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")


class HostCallError(Exception):
    """A host function raised, or gave something that is not portable."""


class HostFunctions:
    """The exposed functions of some Python modules."""

    def __init__(self) -> None:
        self._functions: dict[str, dict[str, Callable[..., Any]]] = {}

    @property
    def modules(self) -> list[HostModule]:
        """The declarations, for `actor_compiler` and `actor_library`."""
        return [
            HostModule(module, [_declare(name, function) for name, function in functions.items()])
            for module, functions in self._functions.items()
        ]

    def add(self, module: str, name: str, function: Callable[..., Any]) -> None:
        for part in (module, name):
            if not _RUNE_NAME.match(part):
                raise _refusal(
                    f"`{part}` is not a Rune name; give one with @expose(module=..., name=...)"
                )
        if self._functions.setdefault(module, {}).setdefault(name, function) is not function:
            raise _refusal(f"the host function {module}::{name} is defined twice")

    def is_async(self, module: str, name: str) -> bool:
        return inspect.iscoroutinefunction(self._functions[module][name])

    def call(self, module: str, name: str, arguments: Sequence[Value]) -> Value:
        """Call a function of either kind to its end, on a thread with no running event loop."""
        if self.is_async(module, name):
            return _shared_runner().run(self.call_async(module, name, arguments))
        function = self._functions[module][name]
        try:
            result = function(*map(to_python, arguments))
        except _caught_for(function) as error:
            return _portable(Err(_name_and_text(error)))
        except (Exception, SystemExit) as error:
            raise HostCallError(_describe(error, _file_of(function))) from error
        return _portable(Ok(result) if _caught_for(function) else result)

    async def call_async(self, module: str, name: str, arguments: Sequence[Value]) -> Value:
        function = self._functions[module][name]
        try:
            result = await function(*map(to_python, arguments))
        except _caught_for(function) as error:
            return _portable(Err(_name_and_text(error)))
        except (Exception, SystemExit) as error:
            raise HostCallError(_describe(error, _file_of(function))) from error
        return _portable(Ok(result) if _caught_for(function) else result)


def load_host_functions(names: Iterable[str], base: Path | None = None) -> HostFunctions:
    """Import modules by dotted name or by file, from the current folder or else from `base`."""
    functions = HostFunctions()
    for name in dict.fromkeys(names):
        module = _import(name, [Path.cwd(), *([base.resolve()] if base else [])])
        exposed = [
            (attribute, value, exposure)
            for attribute, value in vars(module).items()
            if callable(value) and isinstance(exposure := getattr(value, MARK, None), Exposure)
        ]
        if not exposed:
            raise _refusal(
                f"the host module {name} exposes nothing; "
                "put @expose (from runa_core.host) on its functions"
            )
        default = module.__name__.rpartition(".")[2]
        for attribute, function, exposure in exposed:
            functions.add(exposure.module or default, exposure.name or attribute, function)
    return functions


def _import(name: str, folders: list[Path]) -> ModuleType:
    file = None
    if name.endswith(".py") or Path(name).name != name:
        file = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if file is None:
            raise _refusal(f"cannot load the host module {name}: there is no such file")
        folders = [file.parent]
    sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
    try:
        # Standard output may be carrying a protocol.
        with contextlib.redirect_stdout(sys.stderr):
            return _import_file(file) if file else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise _refusal(f"cannot load the host module {name}: {_describe(error)}") from error


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(file.stem, file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    module = importlib.util.module_from_spec(spec)
    # A file called json.py must not replace the standard library's module for everyone.
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module


@cache
def _shared_runner() -> "asyncio.Runner":
    """One event loop for all calls, since what a module keeps between them is bound to its loop."""
    import asyncio

    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


def _caught_for(function: Callable[..., Any]) -> Exceptions:
    exposure: Exposure | None = getattr(function, MARK, None)
    return exposure.catch if exposure else ()


def _file_of(function: Callable[..., Any]) -> str | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_filename if code else None


def _declare(name: str, function: Callable[..., Any]) -> HostFunction:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins do not tell
        parameters = [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return HostFunction(
        name,
        tuple(parameter.name for parameter in positional),
        doc=inspect.getdoc(function) or "",
        is_async=inspect.iscoroutinefunction(function),
        optional=sum(parameter.default is not parameter.empty for parameter in positional),
        variadic=any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters),
    )


def _portable(result: object) -> Value:
    try:
        return from_python(result, "result")
    except ImageError as error:
        raise HostCallError(error.message) from None


def _name_and_text(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return shortened(text).encode(errors="backslashreplace").decode()


def _describe(error: BaseException, home: str | None = None) -> str:
    """The exception, with its innermost place in the file `home`, or else in any file."""
    text = _name_and_text(error)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and "importlib" not in frame.filename
    ]
    frames = [frame for frame in frames if frame.filename == home] or frames
    if frames:
        text += f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})"
    return text.encode(errors="backslashreplace").decode()


def _refusal(message: str) -> OpError:
    return OpError(ErrorCode.INVALID_ARGUMENT, message)
