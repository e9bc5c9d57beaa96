"""docs/testing.md is true."""

import re
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```rune\n(.*?)```", PAGE, re.DOTALL)
FILES = {block.partition("\n")[0].removeprefix("// "): block for block in BLOCKS}


def test_its_race_is_found_as_it_shows(runa_test):
    assert runa_test(FILES)[0] == 0
    code, output = runa_test(FILES, "--explore", "100")
    assert code == 1
    assert f"$ runa test --explore 100\n{output}```" in PAGE
