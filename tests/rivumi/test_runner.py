from urllib.parse import quote

from rivumi_ide import (
    AgentRunner,
    Event,
    ManagedLspServer,
    ToolResult,
)
from tests.rivumi.helpers import RUFF_SERVER, ScriptedModel, calling, item, save, scripted


async def test_fault_4_the_model_hears_of_an_error_once_and_then_that_it_cleared(root):
    model = ScriptedModel(
        calling("write", text="x = 1\nprint(nope)\n"),
        calling("think"),
        calling("write", text="print(1)\n"),
    )
    tools = {"write": lambda text: (root / "a.py").write_text(text), "think": lambda: None}
    async with ManagedLspServer(RUFF_SERVER, root, globs=["*.py"]) as server:
        result = await AgentRunner(model, root, tools=tools, servers=[server]).run("go")
    before, broken, unchanged, mended = model.heard
    assert before == unchanged == ""
    assert "- a.py:2:7: error [Ruff] F821: Undefined name `nope`" in broken
    assert broken.endswith(f"(deep_link=vscode://file{quote(str(root))}/a.py:2:7)")
    assert "All diagnostics have cleared" in mended
    assert (result.status, result.text) == ("completed", "done")
    assert result.events == [
        Event("ide.diagnostics_injected", {"diagnostic_count": 1, "paths": ["a.py"]}),
        Event("ide.diagnostics_injected", {"diagnostic_count": 0, "paths": []}),
    ]


async def test_errors_clear_while_warnings_remain_and_a_lost_file_clears_nothing(root):
    model = ScriptedModel()
    runner = AgentRunner(model, root)
    for content in [item(), item(severity=2)], [item(severity=2)]:
        path = save(root, content)
        await runner.run("go")
    path.unlink()
    await runner.run("go")
    assert ["cleared" in heard for heard in model.heard] == [False, True, False]
    assert "no longer available" in model.heard[2]


async def test_a_bad_snapshot_is_an_event_and_the_other_is_still_injected(root):
    save(root, b"{")
    paths = [f"{number:02}.rn" for number in range(25)]
    save(root, [{"path": path} for path in paths], "open-files.json")
    result = await AgentRunner(lambda messages: messages[-1].source, root).run("go")
    ignored, injected = result.events
    assert ignored.type == "ide.diagnostics_ignored"
    assert "not valid JSON" in ignored.data["error"]
    assert injected == Event("ide.open_files_injected", {"file_count": 25, "paths": paths[:20]})
    assert result.text == "ide_open_files"


async def test_a_failing_server_leaves_stale_diagnostics_and_the_turn_goes_on(root):
    (root / "a.rn").write_text("bad")
    model = ScriptedModel(calling("edit"))

    async def edit():  # On a thread, the server might check the file while it is still empty.
        (root / "a.rn").write_text("always crash")

    async with scripted(root) as server:
        result = await AgentRunner(model, root, tools={"edit": edit}, servers=[server]).run("go")
    assert [heard.endswith(") [stale]") for heard in model.heard] == [False, True]
    assert "ide.server_unsettled" in [event.type for event in result.events]


async def test_tool_failures_go_to_the_model_and_requests_are_limited(root):
    model = ScriptedModel(calling("missing"), calling("divide"))
    runner = AgentRunner(model, root, tools={"divide": lambda: 1 / 0}, max_requests=2)
    assert (await runner.run("go")).status == "request_limit"
    assert [m.text for m in runner.messages if isinstance(m, ToolResult) and m.failed] == [
        "there is no tool named 'missing'",
        "ZeroDivisionError: division by zero",
    ]
