"""Real editors, with the settings that Runa ships, debugging the shop example."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.editors.rig import EDITORS, helix, run
from tests.support.server import project, serve

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]


@pytest.fixture
def shop(tmp_path):
    root = tmp_path.resolve() / "my shop"
    shutil.copytree(CHECKOUT / "examples" / "source" / "shop", root / "source" / "shop")
    return root


def checkout_named(variable):
    assert variable in os.environ, f"set {variable} to a checkout of that plug-in"
    return os.environ[variable]


@pytest.mark.editor
def test_helix_stops_at_a_breakpoint_and_steps(shop, environment):
    with helix("source/shop/checkout.rn", shop, environment) as screen:
        screen.expect("let total = 0")
        screen.press("6", "g", "g", "Space", "G", "b", "Escape")
        screen.expect(r"[●◯] +6 ")
        screen.command("debug-start launch source/shop/main.rn")
        screen.expect(r"▶ +6 +total \+= price")
        screen.press("Space", "G", "n")
        screen.expect(r"▶ +7 +total -= order.coupon")
        screen.press("v")
        screen.expect("total: i64 = 1200")


@pytest.mark.editor
@pytest.mark.parametrize("session", ["image", "actor counter"])
def test_helix_attaches(shop, environment, session):
    text = "pub fn handle(ctx, msg) {\n    let next = msg + 1;\n    ctx.state = next;\n}\n"
    project(shop, {"counter": text})
    with serve(shop, "--run") as server, helix("source/counter.rn", shop, environment) as screen:
        server.runa("spawn", "counter", "--name", "counter", check=True)
        screen.expect("let next")
        screen.press("3", "g", "g", "Space", "G", "b", "Escape")
        screen.expect(r"[●◯] +3 ")
        screen.command(f"debug-start {session}")
        if session != "image":
            screen.expect("stopped because of pause")
            screen.press("Space", "G", "c", "Escape")
        else:
            screen.expect("Debugged application started")
        server.runa("send", "counter", "41", check=True)
        screen.expect(r"▶ +3 +ctx.state = next")
        screen.command('debug-eval "next + 1000"')
        screen.expect("1042")


@pytest.mark.editor
def test_helix_goes_to_the_next_actor_that_stops(shop, environment):
    with helix("source/shop/main.rn", shop, environment) as screen:
        screen.expect("let ledger")
        screen.press("7", "g", "g", "Space", "G", "b", "Escape")
        screen.expect(r"[●◯] +7 ")
        screen.command("debug-start launch source/shop/main.rn")
        screen.expect(r"▶ +7 +ctx.send")
        screen.press("Space", "G", "c", "Escape")
        screen.expect(r"▶ +7 +panic!")
        screen.command('debug-eval ":skip"')
        screen.expect("skipped")


@pytest.mark.editor
def test_helix_starts_the_language_server(shop, environment):
    (shop / "source" / "typo.rn").write_text("pub fn handle(ctx, msg) {\n    ctx.reply(mgs);\n}\n")
    with helix("source/typo.rn", shop, environment) as screen:
        screen.expect(r"● +2 +ctx.reply")


@pytest.mark.editor
def test_helix_follows_a_module_on_disk_and_runs_a_test(shop, environment):
    project(shop, {"sums": "mod util;\n#[test]\nfn adds() { util::one(); }\n", "util": ""})
    with helix("source/sums.rn", shop, environment) as screen:
        screen.expect(r"● +3 +fn adds")
        project(shop, {"util": "pub fn one() { 1 }"})
        screen.expect(r"(?m)^ +3 +fn adds")
        screen.press("3", "g", "g", "Space", "a")
        screen.expect("Run test `adds`")
        screen.press("Enter")
        screen.expect("adds passed")


@pytest.mark.editor
def test_helix_debugs_a_test(shop, environment):
    project(
        shop, {"sums": "#[test]\nfn adds() {\n    let sum = 1 + 1;\n    assert_eq!(sum, 3);\n}\n"}
    )
    with helix("source/sums.rn", shop, environment) as screen:
        screen.expect("let sum")
        screen.command("debug-start test source/sums.rn adds")
        screen.expect(r"▶ +4 +assert_eq")


@pytest.mark.editor
def test_the_protocols_own_test_client(shop, environment):
    script = HERE / "testsupport" / "session.js"
    assert (
        run(["node", script, sys.executable, shop / "source" / "shop"], shop, environment)
        == "done\n"
    )


@pytest.mark.plugin
def test_nvim_dap(shop, environment):
    folders = f"{{ [[{checkout_named('NVIM_DAP')}]], [[{EDITORS / 'neovim'}]] }}"
    nvim = ["nvim", "--headless", "--clean", "-n", "--cmd", f"lua vim.opt.rtp:append({folders})"]
    run([*nvim, "-l", HERE / "nvim_dap.lua"], shop, environment)


@pytest.mark.plugin
def test_dape(shop, environment):
    emacs = ["emacs", "-Q", "--batch", "-L", checkout_named("DAPE"), "-L", EDITORS / "emacs"]
    run([*emacs, "-l", HERE / "dape_session.el"], shop, environment)
