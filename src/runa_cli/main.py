"""The entry point: finds the command, and turns its errors into messages and exit codes."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from runa_cli.errors import CommandError
from runa_cli.terminal import print_error
from runa_core import __version__

_CODE = "Work with Rune code"
_IMAGE = "Run an image"
_ACTORS = "Work with actors"
_PAST = "Look at the past"

# name, group, `module:attribute` under runa_cli.commands, summary. The attribute is a function
# (plain or async) that returns an exit code or None, or an App for a group of commands. Only
# the module of the command that runs is imported.
COMMANDS = [
    ("demo", _CODE, "demo:demo", "Watch the debugger find a bug in an example."),
    ("new", _CODE, "new:new", "Start a project."),
    ("run", _CODE, "run:run", "Run a Rune script."),
    ("check", _CODE, "check:check", "Report errors and warnings."),
    ("test", _CODE, "test:test", "Run `#[test]` functions."),
    ("fmt", _CODE, "fmt:fmt", "Format Rune files."),
    ("mcp", _CODE, "mcp:mcp", "Let a coding agent check, test and debug."),
    ("serve", _IMAGE, "serve:serve", "Start an image."),
    ("repl", _IMAGE, "repl:repl", "Give commands to an image interactively."),
    ("tick", _IMAGE, "scheduler:tick", "Advance the scheduler."),
    ("scheduler", _IMAGE, "scheduler:scheduler", "Show or set the scheduler's mode."),
    ("top", _IMAGE, "top:top", "Show the busiest actors, live."),
    ("backup", _IMAGE, "backup:backup", "Copy a running image to a file."),
    ("restore", _IMAGE, "backup:restore", "Put a backup in a project."),
    ("source", _IMAGE, "source:app", "Read, write and commit the image's sources."),
    ("spawn", _ACTORS, "messaging:spawn", "Start an actor and print its reference."),
    ("send", _ACTORS, "messaging:send", "Queue a message."),
    ("ask", _ACTORS, "messaging:ask", "Send a message and print the reply."),
    ("actors", _ACTORS, "inspection:actors", "List the actors."),
    ("inspect", _ACTORS, "inspection:inspect", "Show an actor's state and mailbox."),
    ("logs", _ACTORS, "logs:logs", "Print or follow actors' logs."),
    ("dead-letters", _PAST, "dead_letters:dead_letters", "List or resend what nobody handled."),
    ("profile", _PAST, "profile:profile", "Show the lines that ran the most instructions."),
    ("trace", _PAST, "trace:trace", "Print what one message caused."),
    ("why", _PAST, "history:why", "Find what last changed a part of an actor's state."),
    ("failures", _PAST, "history:failures", "List the failures that the image has kept."),
    ("record", _PAST, "history:record", "Save turns or a failure to a file."),
    ("replay", _PAST, "replay:replay", "Run a recording again, on its own code or on today's."),
    ("pause", _ACTORS, "lifecycle:pause", "Hold an actor where it is."),
    ("resume", _ACTORS, "lifecycle:resume", "Let a paused actor run."),
    ("stop", _ACTORS, "lifecycle:stop", "Shut an actor down and remove it."),
    ("kill", _ACTORS, "lifecycle:kill", "Remove an actor at once."),
    ("restart", _ACTORS, "lifecycle:restart", "Restart an actor and retry its message."),
    ("skip", _ACTORS, "lifecycle:skip", "Drop the reserved message, then restart."),
    ("reload", _ACTORS, "lifecycle:reload", "Install the current source in actors."),
    ("become", _ACTORS, "lifecycle:become", "Move an actor to another source."),
    ("edit", _ACTORS, "lifecycle:edit", "Change an actor's state, messages or log level."),
]

_INTERRUPTED = 130


def build_app() -> App:
    app = App(
        name="runa",
        help="A live image of Rune actors, with a time-travelling debugger.",
        version=f"runa {__version__}",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, group, target, summary in COMMANDS:
        app.command(f"runa_cli.commands.{target}", name=name, group=group, help=summary)
    return app


def run_command(arguments: Sequence[str]) -> int:
    """Run one command line, without the leading `runa`, and give its exit code."""
    try:
        result = build_app()(arguments, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        command = " ".join(["runa", *(error.command_chain or ())])
        print_error(str(error), f"`{command} --help` shows the usage")
        return 1
    except CommandError as error:
        print_error(str(error), error.hint)
        return error.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print_error(f"{where}{error.strerror or error}")
        return 1
    return result if isinstance(result, int) else 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run_command(sys.argv[1:]))
