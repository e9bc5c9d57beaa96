"""Coverage as an LCOV file, and as a table by file."""

from itertools import groupby

from runa_cli.terminal import one_line
from runa_core.testing.coverage import FileCoverage

_MAX_LISTED_GAPS = 8


def as_lcov(files: list[FileCoverage]) -> bytes:
    lines = []
    for file in files:
        lines += ["TN:", f"SF:{one_line(file.name)}"]
        lines += [f"FN:{function.line},{function.name}" for function in file.functions]
        lines += [f"FNDA:{function.calls},{function.name}" for function in file.functions]
        lines.append(f"FNF:{len(file.functions)}")
        lines.append(f"FNH:{sum(function.calls > 0 for function in file.functions)}")
        lines += [f"DA:{line},{hits}" for line, hits in file.lines.items()]
        lines += [f"LF:{len(file.lines)}", f"LH:{file.covered}", "end_of_record"]
    return "".join(f"{line}\n" for line in lines).encode()


def as_table(files: list[FileCoverage]) -> str:
    rows = [("file", "lines", "run", "", "not run")]
    rows += [_row(one_line(f.name), len(f.lines), f.covered, _gaps(f)) for f in files]
    rows.append(_row("total", sum(len(f.lines) for f in files), sum(f.covered for f in files), ""))
    width = max(len(row[0]) for row in rows)
    return "\n".join(
        f"{name:<{width}}  {lines:>5}  {run:>5}  {share:>4}  {gaps}".rstrip()
        for name, lines, run, share, gaps in rows
    )


def _row(name: str, lines: int, covered: int, gaps: str) -> tuple[str, str, str, str, str]:
    # Rounded down, so that 100% means every line.
    return name, str(lines), str(covered), f"{100 * covered // lines if lines else 100}%", gaps


def _gaps(file: FileCoverage) -> str:
    """The stretches of lines that never ran, as in `4, 9-12`."""
    gaps = []
    for was_run, stretch in groupby(file.lines, key=lambda line: file.lines[line] > 0):
        first, *rest = stretch
        if not was_run:
            gaps.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(gaps[:_MAX_LISTED_GAPS]) + ", ..." * (len(gaps) > _MAX_LISTED_GAPS)
