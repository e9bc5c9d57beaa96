"""`runa fmt`"""

import errno
import os
import sys
from pathlib import Path

from runa_cli.check_formats import as_text
from runa_cli.errors import CommandError
from runa_cli.terminal import one_line, print_error
from runa_core.files import replacing
from runa_core.rune.diagnostics import Diagnostic, Severity
from runa_core.rune.formatter import FormatError, format_source
from runa_core.rune.source import SourceDecodeError, Span
from runa_core.workspace.files import SUFFIX, Files, name_of, relative_path, walk_sources


def fmt(*paths: Path, check: bool = False) -> int:
    """Format files in place. One with a syntax error is reported and left alone, and exits 1.

    Parameters
    ----------
    paths
        Files, and folders to search for `.rn` files. By default, the current folder.
    check
        Write nothing; list the files that would change, and exit 1 if there are any.
    """
    paths = paths or (Path(),)
    found = dict.fromkeys(
        name
        for path in paths
        for name in (walk_sources(str(path)) if os.path.isdir(path) else [name_of(path)])
    )
    if not found:
        raise CommandError(f"found no {SUFFIX} file in {', '.join(map(str, paths))}")
    failed = False
    for name in found:
        if isinstance(name, OSError):
            print_error(f"{name.filename}: cannot list the folder: {name.strerror}")
            failed = True
        else:
            failed |= not _format_file(name, check)
    return int(failed)


def _format_file(name: str, check: bool) -> bool:
    """Whether the file is now formatted."""
    shown = one_line(relative_path(name))
    try:
        source = Files().read(name)
        if source is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such file")
        try:
            text = format_source(source)
        except FormatError as refusal:
            diagnostics = [
                Diagnostic(Severity.ERROR, code, message, source, Span(start, end))
                for code, message, start, end in refusal.errors
            ]
            sys.stderr.write(as_text(diagnostics))
            return False
        if text == source.text:
            return True
        if not check:
            _replace(Path(name).resolve(), source.text.encode(), text.encode())
    except (OSError, SourceDecodeError) as error:
        print_error(f"{shown}: {getattr(error, 'strerror', None) or error}")
        return False
    print(f"{'would format' if check else 'formatted'} {shown}")
    return not check


def _replace(path: Path, old: bytes, new: bytes) -> None:
    """Readers see the old content or the new, never a part; and a newer save is not undone."""
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")
    with replacing(path) as stream:
        stream.write(new)
        if path.read_bytes() != old:
            raise OSError(errno.EBUSY, "the file changed while it was being formatted")
