"""Reading values and source paths as people type them."""

import re
import sys
from contextvars import ContextVar
from pathlib import PurePath

from cyclopts import Parameter

from runa_cli.errors import CommandError
from runa_core.errors import ImageError
from runa_core.values import Value, parse_natural

MAX_INPUT_BYTES = 4 * 1024 * 1024

stdin_is_taken: ContextVar[bool] = ContextVar("stdin_is_taken", default=False)
"""The REPL sets it, so that no command swallows the lines that follow."""


def _refuse_options(_: object, text: str | None) -> None:
    if text is not None and re.match(r"--|-[A-Za-z]\Z", text):
        raise CommandError(f"unknown option {text}", hint="--help shows the usage")


OR_STDIN = Parameter(allow_leading_hyphen=True, validator=_refuse_options)
"""For an argument that may be `-`, and must still not swallow a misspelt option."""


def json_argument(text: str, name: str) -> Value:
    """Natural JSON, or `-` for standard input. `name` is what errors call the value."""
    try:
        return parse_natural(read_text("-") if text == "-" else text, name)
    except ImageError as error:
        hint = None
        if error.message.startswith("invalid JSON"):
            hint = f"""write the {name} as JSON, in quotes: '{{"op":"inc"}}', '"text"'"""
        raise CommandError(error.message, hint=hint) from None


def read_text(file: str) -> str:
    """A file, or standard input for `-`, exactly as it was saved."""
    from runa_core.rune.source import SourceDecodeError, decode_source

    if file == "-" and stdin_is_taken.get():
        raise CommandError("standard input holds the REPL's commands; give a file or the JSON")
    name = "standard input" if file == "-" else file
    with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as stream:
        data = stream.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise CommandError(f"{name} is larger than {MAX_INPUT_BYTES >> 20} MiB")
    try:
        return decode_source(data)
    except SourceDecodeError as error:
        raise CommandError(f"{name}: {error}") from None


def source_path(text: str) -> str:
    """`actors/counter`, also from the `source/actors/counter.rn` that a shell completes to."""
    if not text.endswith(".rn"):
        return text
    parts = PurePath(text.removesuffix(".rn")).parts
    if "source" in parts[:-1]:
        parts = parts[parts.index("source") + 1 :]
    return PurePath(*parts).as_posix()
