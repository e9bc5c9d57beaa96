"""Reading `runa.toml`. Nothing that it names is imported here."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from runa_core.errors import quote
from runa_core.rune.analysis.suggest import closest
from runa_core.rune.diagnostics import Code, Diagnostic, Severity
from runa_core.rune.source import BOM, SourceDecodeError, SourceFile, Span
from runa_core.workspace.files import SUFFIX, Files, name_of, unreadable
from runa_core.workspace.project import is_foreign

MAX_MANIFEST_CHARACTERS = 65_536

_EXAMPLES = {"host": "shop.py", "declarations": f"game.d{SUFFIX}"}
_ERROR_LINE = re.compile(r"\(at line (\d+), column \d+\)$")


class Manifest(NamedTuple):
    """What a `runa.toml` says. An entry that has a problem is left out."""

    folder: Path
    hosts: tuple[Path | str, ...] = ()
    """Python files, and the dotted names of modules."""
    declarations: tuple[Path, ...] | None = None
    """None if the key is absent. Even an empty list says that a Rust program runs the files."""
    problems: tuple[Diagnostic, ...] = ()


def read_manifest(file: Path, files: Files) -> Manifest:
    name, folder = name_of(file), file.parent
    try:
        if is_foreign(file):
            # Anyone can put one in a shared folder above the project, and it names code to run.
            ignored = _problem(SourceFile(name, ""), "it is ignored, since another user owns it")
            return Manifest(folder, problems=(ignored._replace(severity=Severity.WARNING),))
        source = files.require(name)
    except (OSError, SourceDecodeError) as error:
        return Manifest(folder, problems=(unreadable(name, error),))
    if len(source.text) > MAX_MANIFEST_CHARACTERS:
        message = f"it is longer than {MAX_MANIFEST_CHARACTERS:,} characters"
        return Manifest(folder, problems=(_problem(SourceFile(name, ""), message),))
    try:
        table = tomllib.loads(source.text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        place = _ERROR_LINE.search(str(error))
        line = source.line_span(int(place[1]) - 1 if place else source.line_count - 1)
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        message = f"it is not valid TOML: {_ERROR_LINE.sub('', cause).strip()}"
        return Manifest(folder, problems=(_problem(source, message)._replace(span=line),))

    problems = [_problem(source, message, key) for key, message in _wrong_keys(table)]
    found: dict[str, list[Path | str]] = {key: [] for key in _EXAMPLES}
    for key, entries in found.items():
        for entry in table[key] if _is_list_of_text(table.get(key)) else ():
            if key == "host" and _is_dotted_name(entry):
                entries.append(entry)
            elif fault := _path_fault(folder, entry, Path(_EXAMPLES[key]).suffix):
                problems.append(_problem(source, f"{quote(entry)} in `{key}` {fault}", entry))
            else:
                entries.append(Path(os.path.abspath(folder / entry)))
    hosts, declarations = (dict.fromkeys(entries) for entries in found.values())
    declared = tuple(map(Path, declarations)) if "declarations" in table else None
    return Manifest(folder, tuple(hosts), declared, tuple(problems))


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path still lies in the folder once its links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _wrong_keys(table: dict[str, object]) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if key not in _EXAMPLES:
            meant = closest(key, _EXAMPLES)
            hint = f"did you mean `{meant}`?" if meant else "it has `host` and `declarations`"
            yield key, f"there is no key {quote(key)}; {hint}"
        elif not _is_list_of_text(value):
            yield key, f'`{key}` must be a list of strings, as in `{key} = ["{_EXAMPLES[key]}"]`'


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _is_dotted_name(entry: str) -> bool:
    return not entry.endswith(".py") and all(part.isidentifier() for part in entry.split("."))


def _path_fault(folder: Path, entry: str, suffix: str) -> str | None:
    if "\0" in entry or not entry.endswith(suffix):
        return f"is not the name of a {suffix} file"
    if not is_inside(folder / entry, folder):
        return "lies outside the project's folder"
    if not os.path.isfile(folder / entry):
        return "is no file" + "; separate folders with /" * ("\\" in entry)
    return None


def _problem(source: SourceFile, message: str, text: str = "") -> Diagnostic:
    """An error at the first place where `text` stands, since `tomllib` gives no positions."""
    found = re.search(rf"^[^#\n]*?({re.escape(text)})", source.text, re.MULTILINE)
    span = Span(*found.span(1)) if found else Span(0, 0)
    return Diagnostic(Severity.ERROR, Code.BAD_PROJECT_FILE, message, source, span)
