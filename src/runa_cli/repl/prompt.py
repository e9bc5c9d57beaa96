"""The REPL at a terminal: line editing, history and completion."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from runa_cli.connection import connected
from runa_cli.errors import CommandError
from runa_cli.main import build_app
from runa_cli.repl.shell import HELP, Shell
from runa_core.ops.actors import ListActors
from runa_core.ops.client import Client
from runa_core.ops.sources import ListSources


def converse(shell: Shell, address: str | None) -> None:
    prompt: PromptSession[str] = PromptSession(
        "runa> ",
        history=_history(),
        completer=ImageCompleter(shell, address),
        complete_in_thread=True,
        complete_while_typing=False,
    )
    while not shell.finished:
        try:
            line = prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        for command in line.splitlines():  # a paste may hold several
            shell.run_line(command)


def _history() -> History:
    try:
        folder = user_state_path("runa", appauthor=False, ensure_exists=True)
        (folder / "history").touch(0o600)
    except (OSError, RuntimeError):
        return InMemoryHistory()
    return FileHistory(folder / "history")


class ImageCompleter(Completer):
    """Offers commands, and the actors and sources that the image has at this moment."""

    def __init__(self, shell: Shell, address: str | None) -> None:
        self._shell = shell
        self._address = address

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        *words, start = re.split(r"\s+", document.text_before_cursor.lstrip())
        if "=" in words:
            words = words[words.index("=") + 1 :]
        if local := re.search(r"\$(\w*)\Z", start):
            start, choices = local[1], list(self._shell.names)
        else:
            choices = list(self._choices(words))
        for choice in choices:
            if choice.startswith(start):
                yield Completion(choice, -len(start))

    def _choices(self, words: list[str]) -> Iterable[str]:
        match words:
            case [] | ["help"]:
                return HELP
            case ["source"]:
                return [name for name in build_app()["source"] if not name.startswith("-")]
            case ["scheduler"]:
                return ["manual", "running"]
            case ["spawn"] | ["source", _] | ["become", _] | [*_, "--source"]:
                return self._fetch(_source_paths)
            case ["tick" | "actors" | "names" | "exit"]:
                return []
            case [_] | ["logs", *_]:
                return [*self._shell.names, *self._fetch(_actor_names)]
        return []

    def _fetch(self, query: Callable[[Client], Awaitable[list[str]]]) -> list[str]:
        async def run() -> list[str]:
            async with connected(self._address) as client:
                return await query(client)

        with contextlib.suppress(CommandError):
            return asyncio.run(run())
        return []


async def _source_paths(client: Client) -> list[str]:
    return [source.path for source in (await client.call(ListSources())).sources]


async def _actor_names(client: Client) -> list[str]:
    actors = (await client.call(ListActors())).actors
    return [actor.name for actor in actors if actor.name] + [actor.actor_ref for actor in actors]
