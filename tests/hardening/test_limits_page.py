"""`docs/limits.md` gives the limits of the language as the code has them."""

from pathlib import Path

import pytest

from runa_core.rune.syntax import errors
from runa_core.rune.vm import formatting, futures, limits

PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8")
ROWS = {
    "a file": errors.MAX_SOURCE_LENGTH,
    "brackets, blocks and patterns inside one another": errors.MAX_NESTING,
    "links in a chain of operators or methods": errors.MAX_TREE_DEPTH,
    "nested calls": limits.MAX_CALL_DEPTH,
    "nesting of a value that is compared, cloned, hashed or printed": limits.MAX_VALUE_DEPTH,
    "a string or byte string": limits.MAX_STRING_LENGTH,
    "items in a collection": limits.MAX_COLLECTION_LENGTH,
    "futures in progress under `select` and `join`": futures.MAX_STRANDS,
    "parts of one `{:?}`": formatting.MAX_PRINTED_PARTS,
}


@pytest.mark.parametrize("row", ROWS)
def test_the_page_gives_the_value(row):
    assert f"| {row} | {ROWS[row]:,} " in PAGE
