"""A scripted model, with the real `runa-lsp`, `runa serve` and `rivumi-ide`."""

import asyncio
import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path
from urllib.parse import quote

import runa_ws
from rivumi_ide import AgentRunner, ManagedLspServer
from tests.rivumi.helpers import ScriptedModel, calling
from tests.support.server import project, serve

SCRIPTS = sysconfig.get_path("scripts")
RUNA_LSP = [str(Path(SCRIPTS, "runa-lsp")), "--stdio"]
PAGE = (Path(__file__).parents[2] / "docs" / "rivumi.md").read_text(encoding="utf-8")

MENDED = "pub fn handle(ctx, msg) {\n    ctx.state = msg;\n}\n"
BROKEN = MENDED.replace("= msg", "= mgs")
BOOM = 'pub fn handle(ctx, msg) {\n    if msg == 1 {\n        panic!("no ones");\n    }\n}\n'


def link(root, place):
    return f"(deep_link=vscode://file{quote(root.as_posix())}/{place})"


async def test_the_model_hears_of_an_error_once_and_then_that_it_cleared(root):
    project(root, {"a": MENDED})
    model = ScriptedModel(
        calling("write", text=BROKEN), calling("think"), calling("write", text=MENDED)
    )
    tools = {"write": lambda text: project(root, {"a": text}), "think": lambda: None}
    async with ManagedLspServer(RUNA_LSP, root) as server:
        result = await AgentRunner(model, root, tools=tools, servers=[server]).run("go")
    before, broken, unchanged, mended = model.heard
    assert before == unchanged == ""
    [error] = [line for line in broken.splitlines() if ": error " in line]
    assert error.startswith("- source/a.rn:2:17: error [runa] ")
    assert "`mgs`" in error
    assert error.endswith(link(root, "source/a.rn:2:17"))
    assert "All diagnostics have cleared" in mended
    assert [event.type for event in result.events] == ["ide.diagnostics_injected"] * 2


async def test_a_failed_actor_reaches_the_model_at_its_line_until_it_is_skipped(root):
    model = ScriptedModel(calling("provoke"), calling("skip"))
    with serve(project(root, {"boom": BOOM}), "--run") as served:
        async with (
            runa_ws.connect(served.address) as image,
            ManagedLspServer([*RUNA_LSP, "--address", served.address], root) as server,
            asyncio.timeout(60),
        ):

            async def provoke():
                await image.send(await image.spawn("boom", name="boom"), 1)
                await server.wait_for(lambda snapshot: snapshot.diagnostics)

            async def skip():
                await image.skip("boom")
                await server.wait_for(lambda snapshot: not snapshot.diagnostics)

            tools = {"provoke": provoke, "skip": skip}
            await AgentRunner(model, root, tools=tools, servers=[server]).run("go")
    before, failed, cleared = model.heard
    assert before == ""
    failure = failed.splitlines()[-1]
    assert failure.startswith("- source/boom.rn:3:9: error [runa image] ")
    assert "no ones" in failure
    assert failure.endswith(link(root, "source/boom.rn:3:9"))
    assert "All diagnostics have cleared" in cleared


def shell(script, cwd, stdin="", **variables):
    environment = os.environ | {"PATH": SCRIPTS + os.pathsep + os.environ["PATH"], **variables}
    done = subprocess.run(
        script,
        input=stdin,
        shell=True,
        cwd=cwd,
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_first_commands_of_the_manual(root):
    project(root, {"a": BROKEN})
    script = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1]
    assert link(root, "source/a.rn:2:17") in shell(script, root)


def test_the_hook_of_the_manual_prints_only_what_has_changed(root):
    settings = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])
    hook = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]

    def after_saving(text, conversation="first"):
        project(root, {"a": text})
        call = json.dumps({"session_id": conversation, "cwd": str(root / "source")})
        return shell(hook, root.parent, call, CLAUDE_PROJECT_DIR=str(root))

    assert link(root, "source/a.rn:2:17") in after_saving(BROKEN)
    assert after_saving(BROKEN) == ""
    assert link(root, "source/a.rn:2:17") in after_saving(BROKEN, "second")
    assert "All diagnostics have cleared" in after_saving(MENDED)
