"""`runa check`: the language server's diagnostics, for terminals and CI."""

import os
import sys
from pathlib import Path
from typing import Literal

from runa_cli.check_formats import MACHINE_FORMATS, as_text
from runa_cli.errors import CommandError
from runa_cli.options import HostModules
from runa_core.host.functions import load_host_functions
from runa_core.ops.errors import OpError
from runa_core.rune.analysis.reporter import count
from runa_core.rune.diagnostics import Diagnostic
from runa_core.workspace.checker import Checker
from runa_core.workspace.files import SUFFIX, name_of, unreadable, walk_sources
from runa_core.workspace.project import MANIFEST


def check(
    *paths: Path,
    format: Literal["text", "json", "github", "sarif"] = "text",
    deny_warnings: bool = False,
    host: HostModules = (),
) -> int:
    """Report errors and warnings, without running anything. Exits 1 if there are errors.

    Parameters
    ----------
    paths
        Files, and folders to search for `.rn` files. By default, the current folder.
    format
        `github` writes workflow annotations, and `sarif` SARIF 2.1.
    deny_warnings
        Exit 1 on warnings too.
    """
    try:
        checker = Checker(load_host_functions(host).modules)
    except OpError as error:
        raise CommandError(error.message) from None

    names, diagnostics = find_files(paths or (Path(),))
    checked: dict[str, None] = {}
    for name in names:
        is_root = name.endswith(SUFFIX) and checker.roots(name) == [name]
        for file in [*checker.settings_of(name), *(checker.files_of(name) if is_root else [name])]:
            if file not in checked:
                checked[file] = None
                diagnostics += checker.diagnostics(file)

    errors = sum(found.is_error for found in diagnostics)
    warnings = len(diagnostics) - errors
    if format == "text":
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        sys.stdout.write(as_text(diagnostics, color))
    else:
        sys.stdout.write(MACHINE_FORMATS[format](diagnostics))
    if format in ("text", "github"):  # GitHub shows only ten annotations of a kind
        files = count(sum(not name.endswith(f"/{MANIFEST}") for name in checked), "file")
        print(f"checked {files}: {count(errors, 'error')}, {count(warnings, 'warning')}")
    return int(bool(errors or (deny_warnings and warnings)))


def find_files(paths: tuple[Path, ...]) -> tuple[list[str], list[Diagnostic]]:
    names: list[str] = []
    problems: list[Diagnostic] = []
    for path in paths:
        for found in walk_sources(str(path)) if os.path.isdir(path) else [name_of(path)]:
            if isinstance(found, OSError):
                problems.append(unreadable(name_of(found.filename), found, "folder"))
            else:
                names.append(found)
    if not (names or problems):
        raise CommandError(f"found no {SUFFIX} file in {', '.join(map(str, paths))}")
    return names, problems
