"""docs/actors.md is true."""

import re
from pathlib import Path

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.image import actor_library
from tests.support.server import serve

PAGE = (Path(__file__).parents[2] / "docs" / "actors.md").read_text(encoding="utf-8")


@pytest.fixture
def listings(tmp_path):
    """A project made of the page's Rune, each block of which starts with its file's name."""
    for block in re.findall(r"```rune\n(.*?)```", PAGE, re.DOTALL):
        file = tmp_path / block.partition("\n")[0].removeprefix("// ")
        file.parent.mkdir(exist_ok=True)
        file.write_text(block, encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("command", ["test", "check --deny-warnings", "fmt --check"])
def test_its_code_is_clean(listings, command):
    assert run_command([*command.split(), str(listings)]) == 0


def test_its_upgrade_converts_the_state(listings):
    with serve(listings) as server, runa_ws.connect(server.address) as image:
        tally = image.spawn("tally", 40)
        image.become(tally, "tally2")
        image.send(tally, {"op": "add", "amount": 2})
        image.settle()
        assert image.state(tally) == {"total": 42, "additions": 1}


@pytest.mark.parametrize(
    ("variable", "path", "page"),
    [("ctx", "runa::Context", "actors.md"), ("image", "runa::Image", "testing.md")],
)
def test_the_tables_have_every_member(variable, path, page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    found = actor_library().lookup(path)
    methods = {f"{name}({', '.join(each.parameters[1:])})" for name, each in found.members.items()}
    rows = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    assert set(re.findall(rf"`{variable}\.(\w+(?:\(.*?\))?)", rows)) == {*found.fields, *methods}
