"""The `trace` command, which prints the messages that one message caused."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from runa_cli.connection import Address, Json, call
from runa_cli.output import json_text
from runa_cli.terminal import one_line
from runa_core.debug.model import TracedMessage
from runa_core.ops.execution import GetTrace

_DEEPEST_INDENT = 16
_MERMAID_SYNTAX = re.compile(r"[^\w @.,/(){}\[\]=!?…-]|_")


async def trace(
    message_id: str | None = None,
    *,
    actor: str | None = None,
    format: Literal["tree", "mermaid"] = "tree",
    limit: int = 200,
    address: Address = None,
    json: Json = False,
) -> None:
    """Print what one message caused.

    Parameters
    ----------
    message_id
        As `runa send --json` and an earlier trace show it. By default, the latest message that
        came from outside the image.
    actor
        With no id, take the latest such message to this actor, or else the one that led to it.
    format
        A tree, or a Mermaid sequence diagram.
    limit
        The most messages to print.
    """
    request = GetTrace(message_id=message_id, actor_ref=actor, latest=True, limit=limit)
    found = await call(address, request)
    if json:
        print(json_text(found, indent=2))
        return
    print("\n".join((tree if format == "tree" else mermaid)(found.messages)))
    if found.truncated:
        print(f"note: these are the first {limit}; --limit shows more", file=sys.stderr)


def tree(messages: list[TracedMessage]) -> Iterator[str]:
    known = {message.id for message in messages}
    caused = defaultdict(list)
    for message in messages:
        caused[message.cause if message.cause in known else None].append(message)
    pending = [(root, "", "") for root in reversed(caused[None])]
    while pending:
        message, branch, indent = pending.pop()
        yield branch + one_line(_describe(message))
        children = caused[message.id]
        for child in reversed(children):
            is_last = child is children[-1]
            deeper = indent + ("   " if is_last else "│  ")
            # An actor that keeps sending to itself would walk off the screen.
            kept = deeper if len(deeper) <= 3 * _DEEPEST_INDENT else indent
            pending.append((child, indent + ("└─ " if is_last else "├─ "), kept))


def _describe(message: TracedMessage) -> str:
    kind = "" if message.kind in ("send", "client") else f"{message.kind} "
    parts = [
        f"#{message.message_id} {_sender(message)} → {_receiver(message)}: {kind}{message.preview}"
    ]
    if message.reply is not None:
        parts.append(f"⇒ {message.reply}")
    if at := message.sent_at:
        parts.append(f"({at.path}.rn:{at.line})")
    if message.outcome != "committed":
        parts.append(f"[{_outcome(message)}]")
    return "  ".join(parts)


def mermaid(messages: list[TracedMessage]) -> Iterator[str]:
    labels: dict[str | None, str] = {}
    for message in messages:
        labels.setdefault(message.sender, _sender(message))
        labels.setdefault(message.receiver, _receiver(message))
    ids = {actor: f"p{number}" for number, actor in enumerate(labels)}
    yield "sequenceDiagram"
    for actor, label in labels.items():
        yield f"    participant {ids[actor]} as {_mermaid_text(label)}"
    for message in messages:
        sender, receiver = ids[message.sender], ids[message.receiver]
        arrow = "-x" if message.outcome == "failed" else "->>" if message.kind == "ask" else "-)"
        yield f"    {sender}{arrow}{receiver}: {_mermaid_text(message.preview)}"
        if message.outcome != "committed":
            yield f"    Note over {receiver}: {_mermaid_text(_outcome(message))}"
        if message.reply is not None:
            yield f"    {receiver}-->>{sender}: {_mermaid_text(message.reply)}"


def _mermaid_text(text: str) -> str:
    return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", one_line(text))


def _sender(message: TracedMessage) -> str:
    return message.sender_name or message.sender or ("client" if message.cause is None else "?")


def _receiver(message: TracedMessage) -> str:
    return message.receiver_name or message.receiver


def _outcome(message: TracedMessage) -> str:
    return f"failed: {message.failure}" if message.failure else message.outcome
