import re
from pathlib import Path

from runa_core.rune.diagnostics import Code
from runa_core.rune.diagnostics.meanings import MEANINGS
from runa_core.rune.syntax import SyntaxCode


def test_the_manual_and_the_reports_explain_every_code_alike():
    page = Path(__file__).parents[2] / "docs" / "diagnostics.md"
    tables = page.read_text("utf-8").split("## Codes")[1]
    assert dict(re.findall(r"^\| `([a-z-]+)` \| (.*) \|$", tables, re.M)) == MEANINGS
    assert sorted(MEANINGS) == sorted([*Code, *SyntaxCode])
