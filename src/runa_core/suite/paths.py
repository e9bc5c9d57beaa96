"""Source paths for the files of tests, which may lie outside `source/` and have any name."""

import os
import re
from pathlib import Path

from runa_core.image.code.sources import SUFFIX, path_problem

PARENT = "^"
"""Stands for `..`, which no source path may hold."""
_UNFIT = re.compile(r"^\.|\.rn$|[^\w .^-]")


def path_of_file(folder: str, name: str) -> str:
    parts = os.path.relpath(name, folder).removesuffix(SUFFIX).split(os.sep)
    parts = [PARENT if part == os.pardir else part for part in parts]
    return "/".join(_UNFIT.sub("_", part) if path_problem(part) else part for part in parts)


def file_of_path(folder: str, path: str) -> str:
    parts = [os.pardir if part == PARENT else part for part in path.split("/")]
    return Path(os.path.abspath(os.path.join(folder, *parts) + SUFFIX)).as_posix()
