"""Asks a server for a file's diagnostics, which unlike a publish gives an answer that is whole."""

import asyncio
from typing import Any, Protocol

from rivumi_ide.errors import ServerError
from rivumi_ide.lsp.process import ServerProcess
from rivumi_ide.text import quoted

_TRY_AGAIN = (-32800, -32801, -32802)  # cancelled, content modified, cancelled by the server
_RETRY_SECONDS = 0.1
_TSSERVER_COMMAND = "typescript.tsserverRequest"
_TSSERVER_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


class Puller(Protocol):
    files_are_independent: bool
    replaces_publishes: bool

    async def pull(self, uri: str) -> list[object]: ...


def puller_for(capabilities: object, process: ServerProcess) -> Puller | None:
    """How a server with these capabilities can be asked, or None if it only publishes."""
    match capabilities:
        case {"diagnosticProvider": dict(options)}:
            return _StandardPuller(process, options)
        case {"executeCommandProvider": {"commands": list(names)}} if _TSSERVER_COMMAND in names:
            return _TypeScriptPuller(process)
    return None


class _StandardPuller:
    """Uses `textDocument/diagnostic`."""

    replaces_publishes = False  # rust-analyzer, for one, publishes what cargo finds

    def __init__(self, process: ServerProcess, options: dict[str, Any]) -> None:
        self._process = process
        self._identity = {key: options[key] for key in ["identifier"] if key in options}
        self.files_are_independent = options.get("interFileDependencies") is False

    async def pull(self, uri: str) -> list[object]:
        params = {"textDocument": {"uri": uri}, **self._identity}
        return await _list_of("items", self._process, "textDocument/diagnostic", params)


class _TypeScriptPuller:
    """Asks tsserver itself, through typescript-language-server.

    That server publishes in stages with no version, so a broken file first looks clean, and it
    publishes nothing when a clean file stays clean.
    """

    files_are_independent = False
    replaces_publishes = True

    def __init__(self, process: ServerProcess) -> None:
        self._process = process

    async def pull(self, uri: str) -> list[object]:
        items: list[object] = []
        for stage in "syntactic", "semantic", "suggestion":
            arguments = [f"{stage}DiagnosticsSync", {"file": uri}]
            params = {"command": _TSSERVER_COMMAND, "arguments": arguments}
            items += await _list_of("body", self._process, "workspace/executeCommand", params)
        return [_from_tsserver(item) for item in items]


def _from_tsserver(item: object) -> object:
    match item:
        case {
            "start": {"line": int(first_line), "offset": int(first)},
            "end": {"line": int(last_line), "offset": int(last)},
            "category": str(category),
            **rest,
        }:
            return {
                "range": {
                    "start": {"line": first_line - 1, "character": first - 1},
                    "end": {"line": last_line - 1, "character": last - 1},
                },
                "severity": _TSSERVER_SEVERITIES.get(category),
                "message": rest.get("text"),
                "code": rest.get("code"),
                "source": rest.get("source", "typescript"),
            }
    return item


async def _list_of(key: str, process: ServerProcess, method: str, params: object) -> list[object]:
    """The list under `key` in a request's result. The caller's timeout bounds the retries."""
    while True:
        match await process.request(method, params=params):
            case {"result": dict(result)} if isinstance(result.get(key), list):
                return list(result[key])
            case {"error": {"code": code}} if code in _TRY_AGAIN:
                await asyncio.sleep(_RETRY_SECONDS)
            case {"error": {"message": message}}:
                raise ServerError(f"refused {method}: {quoted(message)}")
            case _:
                raise ServerError(f"answered {method} with no list of diagnostics")
