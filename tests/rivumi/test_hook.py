"""`rivumi-ide hook`, called as an agent calls it."""

import io
import json
import sys

import pytest

from rivumi_ide.main import main
from tests.rivumi.helpers import item, save


@pytest.fixture
def hook(root, capsys, monkeypatch):
    def hook(raw=None, **fields):
        call = {"session_id": "../any text", "cwd": str(root), **fields}
        data = json.dumps(call).encode() if raw is None else raw
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main(["hook"]), *capsys.readouterr()

    return hook


@pytest.mark.parametrize(
    "fields",
    [{"session_id": "another"}, {"agent_id": "a subagent"}, {"hook_event_name": "SessionStart"}],
)
def test_whoever_has_not_seen_the_context_gets_it(root, hook, fields):
    save(root, [item()])
    first = hook(hook_event_name="UserPromptSubmit")
    assert "- a.rn:1:1: error [lsp]: broken" in first[1]
    assert hook() == (0, "", "")
    assert hook(**fields) == first


def test_after_a_tool_the_context_is_wrapped_so_that_the_model_sees_it(root, hook):
    save(root, [item()])
    output = json.loads(hook(hook_event_name="PostToolUse")[1])["hookSpecificOutput"]
    assert output["hookEventName"] == "PostToolUse"
    assert "- a.rn:1:1: error [lsp]: broken" in output["additionalContext"]


def test_the_output_fits_what_the_agent_shows(root, hook):
    save(root, [item(path=f"{n}.rn", message="😀" * 60) for n in range(200)])
    save(root, [{"path": f"{'x' * 200}/{n}.rn"} for n in range(32)], "open-files.json")
    out = hook()[1]
    assert 8_000 < len(out.encode("utf-16-le")) // 2 <= 10_000
    assert out.count("... truncated") == 2


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "standard input: not valid JSON"),
        (b"[]", "with a session_id"),
        (b'{"session_id": "s", "cwd": "no/such"}', "is not a folder"),
    ],
)
def test_bad_input_is_named_and_does_not_block_the_prompt(hook, raw, cause):
    status, out, err = hook(raw)
    assert (status, out) == (1, "")
    assert cause in err
