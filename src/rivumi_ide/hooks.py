"""The commands that an agent's hook runs: each prints context once, and exits."""

import hashlib
import json
import logging
import time
from contextlib import suppress
from pathlib import Path

from attrs import asdict
from cattrs import BaseValidationError, structure

from rivumi_ide.context import ContextTracker, Told
from rivumi_ide.errors import BridgeError, SnapshotError
from rivumi_ide.files import IDE_FOLDER, read_regular, replace_file
from rivumi_ide.ledger import check_name
from rivumi_ide.loading import naming
from rivumi_ide.parsing import decode_json
from rivumi_ide.rendering import Budgets
from rivumi_ide.text import one_line, quoted

HOOK_BUDGETS = Budgets(diagnostics=7_500, open_files=2_400)
"""Claude Code shows its model only a preview of more than 10,000 characters."""

_SESSIONS_FOLDER = IDE_FOLDER / "sessions"
_MAX_STATE_BYTES = 4 * 1024 * 1024
_FORGET_AFTER_SECONDS = 30 * 24 * 3600
_EVENTS_THAT_SHOW_PLAIN_OUTPUT = (None, "UserPromptSubmit", "SessionStart")

log = logging.getLogger(__name__)


def print_context(root: Path, session: str | None) -> None:
    """Print all the context, or with a session's name only what it has not seen."""
    if session is None:
        _print(ContextTracker(root))
        return
    check_name(session, "session")
    _print_and_remember(ContextTracker(root, _recall(root, session)), session)


def answer_hook(data: bytes, root: Path | None) -> None:
    """Print what the conversation named in a hook's JSON has not seen."""
    with naming("standard input"):
        call = decode_json(data)
    if not isinstance(call, dict) or not isinstance(call.get("session_id"), str):
        raise BridgeError("standard input must be a hook's JSON object, with a session_id")
    root = root or _project_around(call.get("cwd", "."))
    # A subagent shares its parent's session_id, but not its context.
    conversation = json.dumps([call["session_id"], call.get("agent_id")])
    session = f"hook-{hashlib.sha256(conversation.encode()).hexdigest()[:32]}"
    event = call.get("hook_event_name")
    # A session starts again when it is cleared or compacted, and then knows nothing.
    told = Told() if event == "SessionStart" else _recall(root, session)
    _print_and_remember(ContextTracker(root, told, HOOK_BUDGETS), session, event)


def _project_around(cwd: object) -> Path:
    """The nearest folder with snapshots: an agent may have moved into a subfolder."""
    if not isinstance(cwd, str) or not Path(cwd).is_dir():
        raise BridgeError(f"the hook's cwd {quoted(cwd)} is not a folder")
    start = Path(cwd).resolve()
    return next((each for each in (start, *start.parents) if (each / IDE_FOLDER).is_dir()), start)


def _print(tracker: ContextTracker, event: object = None) -> None:
    changes = tracker.changes()
    for ignored in changes.events:
        if "error" in ignored.data:
            log.warning("ignored %s", one_line(str(ignored.data["error"])))
    if text := "\n\n".join(context.content for context in changes.contexts):
        if event not in _EVENTS_THAT_SHOW_PLAIN_OUTPUT:
            output = {"hookEventName": event, "additionalContext": text}
            text = json.dumps({"hookSpecificOutput": output})
        print(text, flush=True)


def _print_and_remember(tracker: ContextTracker, session: str, event: object = None) -> None:
    _print(tracker, event)
    if tracker.told != _recall(tracker.root, session):
        replace_file(tracker.root, _state_file(session), json.dumps(asdict(tracker.told)).encode())
        _forget_old_sessions(tracker.root)


def _state_file(session: str) -> Path:
    return _SESSIONS_FOLDER / f"{session}.json"


def _recall(root: Path, session: str) -> Told:
    """Damaged state counts as none: the cost is to say everything once more."""
    try:
        found = read_regular(root, _state_file(session), _MAX_STATE_BYTES)
        return structure(decode_json(found[0]), Told) if found else Told()
    except (SnapshotError, BaseValidationError, TypeError):
        return Told()


def _forget_old_sessions(root: Path) -> None:
    for file in (root / _SESSIONS_FOLDER).glob("hook-*.json"):
        with suppress(FileNotFoundError):
            if time.time() - file.lstat().st_mtime > _FORGET_AFTER_SECONDS:
                file.unlink()
