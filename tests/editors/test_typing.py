"""Colours and indents, in real Helix and Neovim."""

import re
from pathlib import Path

import pytest

from tests.editors.rig import EDITORS, helix, run

pytestmark = pytest.mark.editor

ACTOR = """\
pub fn handle(ctx, msg) {
    match msg {
        #{ op: "add", amount } => {
            // keeps { count
            ctx.send(ctx.me, #{
                text: "(",
                total: 42,
            });
        }
        #{ op: "get", .. } if ctx.state is i64 => ctx.reply(Some(ctx.state)),
    }
}
"""
THEME = {
    "keyword": "red",
    "string": "green",
    "constant": "yellow",
    "function": "blue",
    "comment": "magenta",
    "type": "cyan",
}
COLOURED = [
    (1, "pub"), (1, "match"), (1, "if"), (1, "is"), (2, '"add"'), (2, '"get"'), (3, "42"),
    (4, "handle"), (4, "send"), (5, "// keeps { count"), (6, "Some"),
]  # fmt: skip


def test_helix_colours_an_actor(tmp_path, environment):
    settings = Path(environment["HOME"], ".config/helix")
    (settings / "themes").mkdir(parents=True)
    scopes = THEME | {"ui.selection": "gray"}
    theme = "".join(f'"{scope}" = "{colour}"\n' for scope, colour in scopes.items())
    (settings / "themes/test.toml").write_text(theme)
    (settings / "config.toml").write_text('theme = "test"\n')
    (tmp_path / "a.rn").write_text("\n" + ACTOR.replace('"("', '"sum"'))
    with helix("a.rn", tmp_path, environment) as screen:
        screen.expect("ctx.reply")
        shown = screen.tmux("capture-pane", "-p", "-e")
    missing = [t for n, t in COLOURED if not re.search(rf"\[3(8;5;)?{n}m ?{re.escape(t)}", shown)]
    assert missing == []


@pytest.mark.parametrize(("line", "indent"), [(1, 4), (2, 8), (3, 12), (5, 16), (6, 16), (9, 8)])
def test_helix_indents_a_new_line(tmp_path, environment, line, indent):
    (tmp_path / "a.rn").write_text(ACTOR)
    with helix("a.rn", tmp_path, environment) as screen:
        screen.expect("ctx.reply")
        screen.press(str(line), "g", "g", "o", "@", "Escape")
        screen.expect("NOR.*\\[\\+\\]")
        screen.command("write")
        screen.expect("written")
    assert (tmp_path / "a.rn").read_text().splitlines()[line] == " " * indent + "@"


def test_helix_indents_what_is_typed_between_a_pair(tmp_path, environment):
    (tmp_path / "a.rn").touch()
    with helix("a.rn", tmp_path, environment) as screen:
        screen.expect("NOR")
        screen.press("i", "fn f() {", "Enter", "#{", "Enter", "a: 1,", "Enter", "b", "Escape")
        screen.expect("NOR.*\\[\\+\\]")
        screen.command("write")
        screen.expect("written")
    assert (
        tmp_path / "a.rn"
    ).read_text() == "fn f() {\n    #{\n        a: 1,\n        b\n    }\n}\n"


def neovim(folder, environment, *commands):
    settings = f"lua vim.opt.runtimepath:append([[{EDITORS / 'neovim'}]])"
    arguments = [word for command in (*commands, "wq") for word in ("-c", command)]
    run(
        ["nvim", "--headless", "--clean", "-n", "--cmd", settings, "a.rn", *arguments],
        folder,
        environment,
    )
    return (folder / "a.rn").read_text()


def test_neovim_indents_what_is_typed(tmp_path, environment):
    (tmp_path / "typed").write_text(re.sub(r"(?m)^ +", "", ACTOR))
    assert neovim(tmp_path, environment, 'exe "normal i" . join(readfile("typed"), "\\r")') == ACTOR


def test_neovim_indents_a_chain_as_the_formatter_does(tmp_path, environment):
    text = "fn f(a) {\n    let b = a\n        .iter()\n        .count();\n    b\n}\n"
    (tmp_path / "a.rn").write_text(re.sub(r"(?m)^ +", "", text))
    assert neovim(tmp_path, environment, "normal gg=G") == text
