"""The commands of the debug console, with which any editor can drive an image."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from runa_core.errors import ImageError
from runa_core.image.code.sources import SUFFIX, path_problem
from runa_core.ops import actors
from runa_core.ops.behaviors import BecomeActor, ReloadActor, ReloadActors
from runa_core.ops.debug import (
    DebugPause,
    DebugRetry,
    DebugSources,
    DebugThreads,
    DebugVisit,
    DebugWhy,
)
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Done, Request
from runa_core.ops.saving import save_recording
from runa_core.ops.scheduler import SetScheduler, Tick
from runa_core.ops.sources import ListSources
from runa_core.rune.analysis.suggest import closest
from runa_core.values import Value, dump_natural, parse_natural
from runa_dap.errors import RequestError
from runa_dap.files import file_named, working_folder
from runa_dap.framing import Json
from runa_dap.session import Session

MAX_LISTED_ACTORS = 100
MAX_SHOWN_CHARACTERS = 10_000
MAX_TICKS_UNTIL_IDLE = 10_000
ASK_TIMEOUT_MS = 600_000
"""Long, since whoever is asked may stop at a breakpoint."""

_MESSAGE_ADVICE = 'give a message as JSON, such as {"op": "get"}'
_READING_SOURCES = ("retry", "reload", "become", "spawn")
_TICKS_AT_ONCE = 100
_TICK = re.compile(r"(?P<count>[0-9]{1,9})?|(?P<idle>idle)|(?P<ms>[0-9]{1,12}) ?ms")


class _Command(NamedTuple):
    usage: str
    summary: str
    run: Callable[[Session, str], Awaitable[str]]


async def run_command(session: Session, line: str) -> str:
    name, rest = _split(line.strip().removeprefix(":"))
    if name not in COMMANDS:
        guess = closest(name, COMMANDS)
        hint = f"did you mean :{guess}?" if guess else ":help lists them"
        raise RequestError(f"there is no command :{name[:40]}; {hint}")
    if rest and not COMMANDS[name].usage:
        raise RequestError(f":{name} takes nothing after it")
    if name in _READING_SOURCES:
        await _require_saved(session, line, rest)
    return await COMMANDS[name].run(session, rest)


async def _require_saved(session: Session, line: str, rest: str) -> None:
    """Refuse to install an older text than the one that the user is looking at."""
    target = session.need_target()
    paths = {text.path for text in (await target.call(DebugSources(target.session))).sources}
    paths.update(word.removesuffix(SUFFIX) for word in rest.split()[:2] if not path_problem(word))
    if names := [document.name for document in await session.documents.unsaved(target, paths)]:
        session.editor.event("runa/unsaved", {"paths": names, "command": line})
        files = ", ".join(PurePath(name).name for name in names)
        raise RequestError(f"Save first: {files} has unsaved changes, which this would not run")


async def complete_command(session: Session, typed: str) -> list[Json]:
    target = session.need_target()
    *words, word = re.split(r"\s+", typed.lstrip().removeprefix(":"))
    if not words:
        return [
            {"label": name, "type": "keyword", "detail": command.summary}
            for name, command in COMMANDS.items()
            if name.startswith(word)
        ]
    usage = COMMANDS[words[0]].usage.split() if words[0] in COMMANDS else []
    wanted = "".join(usage[len(words) - 1 :][:1])
    names: list[str] = []
    if "ACTOR" in wanted:
        threads = (await session.list_threads()).threads
        names = [thread.name or thread.actor_ref for thread in threads]
    elif "PATH" in wanted:
        names = [source.path for source in (await target.call(ListSources())).sources]
    return [
        {"label": name, "type": "value", "length": len(word)}
        for name in names
        if name.startswith(word)
    ]


def _split(text: str) -> tuple[str, str]:
    first, rest = [*text.split(None, 1), "", ""][:2]
    return first, rest


def _actor(session: Session, given: str) -> str:
    if actor := given or session.threads.current_actor or session.need_target().actor_ref:
        return actor
    raise RequestError("name an actor; :actors lists them")


def _actor_and_message(session: Session, text: str) -> tuple[str, Value]:
    if not text:
        raise RequestError(_MESSAGE_ADVICE)
    actor, rest = _split(text)
    if not rest or text[0] in '{["#':
        actor, rest = "", text
    try:
        message = parse_natural(rest, "message")
    except ImageError as error:
        raise RequestError(f"{error.message}; {_MESSAGE_ADVICE}") from None
    return _actor(session, actor), message


def _show(value: Value) -> str:
    text = dump_natural(value)
    return text if len(text) <= MAX_SHOWN_CHARACTERS else f"{text[:MAX_SHOWN_CHARACTERS]}…"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _describe(actor: actors.ActorSummary) -> str:
    notes = [actor.status, f"{actor.queued_count:,} queued"]
    notes += [f"waiting for {actor.waiting_for}"] if actor.waiting_for else []
    notes += ["stale code"] if actor.stale else []
    who = f"{actor.name} {actor.actor_ref}" if actor.name else actor.actor_ref
    return f"{who} ({actor.behavior_path}): {', '.join(notes)}"


async def _help(session: Session, rest: str) -> str:
    rows = [(f":{name} {command.usage}", command.summary) for name, command in COMMANDS.items()]
    width = max(len(usage) for usage, _ in rows)
    lines = [f"{usage:{width}}  {summary}" for usage, summary in rows]
    lines += ["ACTOR is a name or a reference; without one, the actor you are looking at is meant."]
    return "\n".join([*lines, "Input that does not start with a colon is a Rune expression."])


async def _actors(session: Session, rest: str) -> str:
    listed = await session.need_target().call(actors.ListActors(limit=MAX_LISTED_ACTORS))
    lines = [_describe(actor) for actor in listed.actors]
    if listed.total > len(lines):
        lines.append(f"and {listed.total - len(lines):,} more")
    return "\n".join(lines) or "there are no actors"


async def _inspect(session: Session, rest: str) -> str:
    actor = await session.need_target().call(actors.InspectActor(_actor(session, rest)))
    lines = [_describe(actor), f"state: {_show(actor.state)}"]
    lines += [f"reserved: {_show(message)}" for message in actor.reserved]
    lines += [f"failure: {actor.failure}"] if actor.failure else []
    return "\n".join(lines)


async def _spawn(session: Session, rest: str) -> str:
    path, rest = _split(rest)
    if not path:
        raise RequestError("name a source, such as actors/counter")
    name = None
    if _split(rest)[0] == "as":
        name, rest = _split(_split(rest)[1])
    state = parse_natural(rest, "state") if rest else None
    request = actors.SpawnActor(path.removesuffix(SUFFIX), state, name)
    actor_ref = (await session.need_target().call(request)).actor_ref
    return name or actor_ref


async def _send(session: Session, rest: str) -> str:
    await session.need_target().call(actors.SendMessage(*_actor_and_message(session, rest)))
    return "queued"


async def _ask(session: Session, rest: str) -> str:
    target = session.need_target()
    actor, message = _actor_and_message(session, rest)

    async def await_reply() -> None:
        try:
            reply = await target.call(actors.AskActor(actor, message, ASK_TIMEOUT_MS))
            session.editor.say(f"{actor} replied {_show(reply.value)}")
        except OpError as error:
            session.editor.say(f"{actor} did not reply: {error.message}", "stderr")

    session.in_background(await_reply())
    return "asked"


async def _tick(session: Session, rest: str) -> str:
    form = _TICK.fullmatch(rest)
    if form is None:
        raise RequestError("give a number of ticks, `idle`, or a time such as 500ms")
    target = session.need_target()
    if form["ms"]:
        done = await target.call(Tick(0, advance_ms=int(form["ms"])))
        return f"the clock is at {done.clock_ms:,} ms"
    wanted = MAX_TICKS_UNTIL_IDLE if form["idle"] else int(form["count"] or 1)
    taken = 0
    while True:  # in batches, so that a cancel stops it
        batch = min(wanted - taken, _TICKS_AT_ONCE)
        done = await target.call(Tick(batch, until_idle=bool(form["idle"])))
        taken += done.ticks
        if taken >= wanted or done.ticks < batch:
            break
    ticks = _counted(taken, "tick")
    return f"{ticks}; the clock is at {done.clock_ms:,} ms{'; nothing can run' * done.idle}"


async def _set_scheduler(running: bool, session: Session, rest: str) -> str:
    await session.need_target().call(SetScheduler(running))
    return f"the scheduler is {'running' if running else 'manual'}"


async def _reload(session: Session, rest: str) -> str:
    target = session.need_target()
    if rest or target.kind == "actor":
        await target.call(ReloadActor(_actor(session, rest)))
        return "reloaded"
    return f"reloaded {_counted(len((await target.call(ReloadActors())).actor_refs), 'actor')}"


async def _continue(session: Session, rest: str) -> str:
    resumed = [thread for thread in session.threads.stopped if await session.let_go(thread)]
    session.threads.note_let_go(resumed)
    return f"{_counted(len(resumed), 'actor')} continued"


async def _become(session: Session, rest: str) -> str:
    actor, path = _split(rest)
    if not path:
        raise RequestError("name an actor and then a source")
    await session.need_target().call(BecomeActor(actor, path.removesuffix(SUFFIX)))
    return f"it becomes {path}"


async def _thread_of(session: Session, actor: str) -> int:
    target = session.need_target()
    return (await target.call(DebugThreads(target.session, actor_ref=actor))).threads[0].number


async def _debug(session: Session, rest: str) -> str:
    target, actor = session.need_target(), _actor(session, rest)
    thread = await _thread_of(session, actor)
    await target.call(DebugPause(target.session, thread))
    session.threads.go_to(thread)
    return "stopped"


async def _retry(session: Session, rest: str) -> str:
    target = session.need_target()
    thread = session.threads.current if session.threads.current_actor else None
    if rest:
        thread = await _thread_of(session, rest)
    if (
        await target.call(DebugRetry(target.session, thread, None if rest else session.selected()))
    ).is_new_code:
        return "retrying the message on the current source"
    return "retrying the message on the same code: no change to its source has been saved"


async def _turn(session: Session, rest: str) -> str:
    target = session.need_target()
    await target.call(DebugVisit(target.session, session.selected(), rest or None))
    return "stopped in that turn"


async def _why(session: Session, rest: str) -> str:
    target = session.need_target()
    first, path = _split(rest)
    if not first:
        raise RequestError("name a part of the state, such as totals.eur")
    # A path may have spaces of its own, inside brackets.
    actor, path = (first, path) if path and "[" not in first else (None, rest)
    if actor is None and not session.threads.stopped:
        actor = _actor(session, "")
    explanation = await target.call(DebugWhy(target.session, path, session.selected(), actor))
    return "\n".join(explanation.lines())


async def _record(session: Session, rest: str) -> str:
    subject, name = _split(rest)
    # One word that is no recording's name is more likely an actor than a file.
    if not (name or subject.endswith(".runa")):
        raise RequestError("name the file to write, such as bug.runa")
    subject, name = (subject, name) if name else (_actor(session, ""), subject)
    assert session.started_by
    file = file_named(name, working_folder(session.started_by.cwd))
    size = await save_recording(session.need_target().client, subject, file)
    return f"wrote {file} ({size:,} bytes)"


def _on_actor(operation: Callable[[str], Request[Done]], summary: str, done: str) -> _Command:
    async def run(session: Session, rest: str) -> str:
        await session.need_target().call(operation(_actor(session, rest)))
        return done

    return _Command("[ACTOR]", summary, run)


COMMANDS = {
    "help": _Command("", "List these commands.", _help),
    "actors": _Command("", "List the actors.", _actors),
    "inspect": _Command("[ACTOR]", "Show an actor's committed state.", _inspect),
    "spawn": _Command("PATH [as NAME] [STATE]", "Start an actor.", _spawn),
    "send": _Command("[ACTOR] JSON", "Queue a message.", _send),
    "ask": _Command("[ACTOR] JSON", "Send a message, and print the reply when it comes.", _ask),
    "tick": _Command("[N|idle|Nms]", "Advance a manual scheduler, or its clock.", _tick),
    "run": _Command("", "Let the scheduler run by itself.", partial(_set_scheduler, True)),
    "manual": _Command("", "Have the scheduler wait for ticks.", partial(_set_scheduler, False)),
    "debug": _Command("[ACTOR]", "Stop an actor and go to it, or to its failure.", _debug),
    "continue": _Command("", "Continue every stopped actor.", _continue),
    "retry": _Command("[ACTOR]", "Install the saved source, and run the message again.", _retry),
    "turn": _Command("[ID]", "Go to a turn, a message's, or the selected sender's.", _turn),
    "why": _Command("[ACTOR] FIELD", "Go to what last changed that part of the state.", _why),
    "record": _Command("[ACTOR|ID] FILE", "Save recent turns, to debug them anywhere.", _record),
    "reload": _Command("[ACTOR]", "Install the saved source in one actor, or in all.", _reload),
    "become": _Command("ACTOR PATH", "Move an actor to another source.", _become),
    "pause": _on_actor(actors.PauseActor, "Hold an actor, also past this session.", "paused"),
    "resume": _on_actor(actors.ResumeActor, "Let a paused actor run.", "resumed"),
    "restart": _on_actor(actors.RestartActor, "Restart an actor on its loaded code.", "restarted"),
    "skip": _on_actor(actors.SkipMessage, "Drop the reserved message, then restart.", "skipped"),
    "stop": _on_actor(actors.StopActor, "Shut an actor down.", "stopping"),
    "kill": _on_actor(actors.KillActor, "Remove an actor at once.", "killed"),
}
