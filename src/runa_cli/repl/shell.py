"""Runs the REPL's lines, and keeps its local names."""

import contextlib
import contextvars
import io
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any

import attrs

from runa_cli.arguments import stdin_is_taken
from runa_cli.connection import client_wrapper
from runa_cli.errors import CommandError
from runa_cli.main import COMMANDS, run_command
from runa_cli.output import table
from runa_cli.repl.words import split_words
from runa_cli.terminal import print_error
from runa_core.ops.actors import ActorSummary, Spawned
from runa_core.ops.client import Client
from runa_core.ops.messages import Notification, R, Request

_IMAGE_COMMANDS = (
    "spawn send ask tick scheduler actors inspect logs trace "
    "pause resume stop kill restart skip reload become edit source "
    "dead-letters failures record why top profile backup"
)
_SUMMARIES = {name: summary for name, _, _, summary in COMMANDS}
HELP = {name: _SUMMARIES[name] for name in _IMAGE_COMMANDS.split() if name in _SUMMARIES} | {
    "names": "List the local names.",
    "help": "List the commands, or explain one.",
    "exit": "Leave. The image goes on.",
}

_NAMING = """
c = spawn actors/counter 0    names the new actor, in this REPL only
c = REF                       names an actor that exists
send c {"reply_to": $c}       a name works as REF, and with $ inside JSON"""

_BINDING = re.compile(r"\s*(?:let\s+)?([A-Za-z_]\w*)\s*=(.*)", re.DOTALL)
_PROGRAM = re.compile(r"\A\s*runa\s")
"""A line pasted from the manual or from a hint starts with it."""


class Shell:
    """Runs each line as a `runa` command, with local names replaced by references."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.finished = False
        self._last_actor: str | None = None

    def run_script(self, lines: Iterable[bytes]) -> int:
        """Run lines from a pipe or a file, and stop at the first that fails."""
        for line in lines:
            status = self.run_line(line.decode("utf-8-sig", "surrogateescape"))
            if status or self.finished:
                return status
        return 0

    def run_line(self, line: str) -> int:
        try:
            if binding := _BINDING.fullmatch(line):
                return self._bind(binding[1], self._split(binding[2]))
            return self._run(self._split(line))
        except CommandError as error:
            print_error(str(error), error.hint)
            return error.exit_code

    def _split(self, line: str) -> list[str]:
        return split_words(_PROGRAM.sub("", line), self.names)

    def _bind(self, name: str, words: list[str]) -> int:
        self._last_actor = None
        if words[:1] == ["spawn"]:
            status = self._run_command(words)
        elif len(words) == 1:
            with contextlib.redirect_stdout(io.StringIO()):
                status = self._run_command(["inspect", *words])
        else:
            raise CommandError(f"write `{name} = spawn PATH` or `{name} = REF`")
        if self._last_actor is not None:
            self.names[name] = self._last_actor
        return status

    def _run(self, words: list[str]) -> int:
        match words:
            case []:
                pass
            case ["exit" | "quit", *_]:
                self.finished = True
            case ["names", *_]:
                print(table(["NAME", "REFERENCE"], self.names.items()))
            case ["help"] | ["help", "help" | "names" | "exit"]:
                print(table(["COMMAND", ""], HELP.items()), _NAMING, sep="\n")
            case ["help", *command]:
                return self._run([*command, "--help"])
            case [command, *_] if command in HELP:
                return self._run_command(words)
            case [command, *_]:
                raise CommandError(f"there is no command {command}", hint="`help` lists them")
        return 0

    def _run_command(self, words: list[str]) -> int:
        context = contextvars.copy_context()
        context.run(client_wrapper.set, lambda client: _NamingClient(client, self))
        context.run(stdin_is_taken.set, True)
        return context.run(run_command, words)

    def resolve(self, request: Request[R]) -> Request[R]:
        changes: dict[str, Any] = {}
        if name := getattr(request, "actor_ref", None):
            changes["actor_ref"] = self.names.get(name, name)
        if names := getattr(request, "actor_refs", None):
            changes["actor_refs"] = [self.names.get(name, name) for name in names]
        return attrs.evolve(request, **changes)  # type: ignore[misc]

    def note(self, result: object) -> None:
        if isinstance(result, Spawned | ActorSummary):
            self._last_actor = result.actor_ref


class _NamingClient(Client):
    def __init__(self, client: Client, shell: Shell) -> None:
        self._client = client
        self._shell = shell

    async def call(self, request: Request[R]) -> R:
        result = await self._client.call(self._shell.resolve(request))
        self._shell.note(result)
        return result

    def notifications(self) -> AsyncIterator[Notification]:
        return self._client.notifications()

    async def close(self) -> None:
        await self._client.close()
