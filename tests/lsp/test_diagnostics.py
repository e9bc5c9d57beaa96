import json

import pytest
from lsprotocol import types as t
from pytest_lsp import client_capabilities

from tests.support.editor import editor
from tests.support.server import run_runa

pytestmark = pytest.mark.asyncio(loop_scope="session")

AWKWARD = (
    '\ufefflet _a = "😀é"; «one»;\r\n// \x0c \u2028 \x85\r\nlet _b = "\u2028😀"; «twö»;\r«three»'
)


async def test_pushed_and_pulled_diagnostics_are_those_of_runa_check(ed, file, workspace):
    text = "fn spare() {}\npub fn handle(ctx, msg) {\n    ctx.sned(1);\n    let = 1;\n    msg2\n}"
    ed.open(uri := file("a.rn", text), text)
    pushed = await ed.pushed(uri)
    assert await ed.pulled(uri) == pushed
    items = json.loads(run_runa("check", "--format", "json", cwd=workspace).stdout)["diagnostics"]
    assert len(items) == 3
    assert [
        (i["code"], i["message"], i["severity"], *i["range"]["end"].values()) for i in items
    ] == [(d.code, d.message, d.severity, d.range.end.line, d.range.end.character) for d in pushed]


async def test_a_burst_of_edits_is_checked_once_at_its_last_version(ed, file):
    ed.open(uri := file("a.rn"), "pub fn f() { 0 }")
    await ed.pushed(uri, [])
    for old, new in (("0", "x"), ("x", "y +"), ("y +", "zed")):
        ed.replace(uri, old, new)
    [found] = await ed.pushed(uri)
    assert "`zed`" in found.message
    assert [report.version for report in ed.published if report.uri == uri] == [1, 4]


async def test_a_save_is_checked_before_the_next_request_is_answered(ed, file):
    _, at = ed.open(uri := file("a.rn"), "0")
    await ed.pushed(uri, [])
    ed.replace(uri, "0", "x")
    ed.client.text_document_did_save(t.DidSaveTextDocumentParams(**at))
    await ed.pulled(uri)
    assert ed.last(uri).version == 2


async def test_closing_leaves_what_is_wrong_with_the_saved_text(ed, file):
    for saved, codes in (("1", []), ("x", ["unknown-name"])):
        ed.open(uri := file("a.rn", saved), "let = 1;")
        await ed.pushed(uri, ["unexpected-token"])
        ed.close(uri)
        assert [found.code for found in await ed.pushed(uri)] == codes


@pytest.mark.parametrize("pulls", [False, True])
async def test_closed_files_are_checked_and_followed_on_disk(tmp_path, pulls):
    capabilities = client_capabilities("neovim")  # it says that it watches files, and sends nothing
    capabilities.workspace.diagnostics = t.DiagnosticWorkspaceClientCapabilities(pulls)
    texts = {"a.rn": "mod m; m::f()", "m.rn": "pub fn f() { x }", "runa.toml": "hots = []"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    root, module, manifest = ((tmp_path / name).as_uri() for name in texts)
    async with editor(tmp_path, capabilities) as ed:
        await ed.pushed(module, ["unknown-name"])
        await ed.pushed(manifest, ["bad-project-file"])
        (tmp_path / "m.rn").unlink()
        (tmp_path / "runa.toml").unlink()
        await ed.pushed(root, ["module-not-found"])
        await ed.pushed(module, [])
        await ed.pushed(manifest, [])


async def test_the_open_module_is_answered_first_and_all_its_users_behind_it(tmp_path):
    (tmp_path / "m.rn").write_text("pub fn f() {}")
    users = [tmp_path / f"user{number}.rn" for number in range(20)]
    for user in users:
        user.write_text("mod m; m::f(); pub fn own() {}")
    users[-1].write_text("mod m; m::f();")
    async with editor(tmp_path) as ed:
        ed.open(module := (tmp_path / "m.rn").as_uri(), "pub fn f() {}")
        await ed.pushed(module, [])
        ed.published.clear()
        ed.replace(module, "f() {}", "g() { crate::own() }")
        for user in users:
            await ed.pushed(user.as_uri(), ["unknown-name"])
        assert ed.published[0].uri == module
        assert "`own`" in (await ed.pushed(module, ["unknown-name"]))[0].message


async def test_a_host_module_is_read_and_followed_but_never_run(tmp_path):
    python = "from runa_core.host import expose\nraise SystemExit\n@expose\ndef NAME(): ..."
    (tmp_path / "runa.toml").write_text('host = ["shop.py"]')
    (tmp_path / "shop.py").write_text(python.replace("NAME", "cost"))
    async with editor(tmp_path) as ed:
        ed.open(uri := (tmp_path / "a.rn").as_uri(), "shop::price()")
        await ed.pushed(uri, ["unknown-name"])
        (tmp_path / "shop.py").write_text(python.replace("NAME", "price"))
        await ed.pushed(uri, [])


async def test_changing_a_module_rechecks_its_users(ed, file):
    library = "pub fn help() { super::own() }"
    module = file("util/mod.rn", library)
    ed.open(root := file("a.rn"), "mod util; fn own() {} util::help()")
    ed.open(module, library)
    assert await ed.pushed(root) == await ed.pushed(module) == []
    ed.replace(module, "help", "aid")
    await ed.pushed(root, ["unknown-name"])
    ed.close(module)
    await ed.pushed(root, [])
    ed.replace(root, "fn own() {}", "")
    ed.open(module, library)
    await ed.pushed(module, ["unknown-name"])


async def test_a_file_that_appears_on_disk_is_noticed(ed, file):
    ed.open(uri := file("a.rn"), 'mod m; pub fn handle(ctx, _) { ctx.switch("next") }')
    await ed.pushed(uri, ["module-not-found", "unknown-source"])
    events = [t.FileEvent(file(name, ""), t.FileChangeType.Created) for name in ("m.rn", "next.rn")]
    ed.client.workspace_did_change_watched_files(t.DidChangeWatchedFilesParams(events))
    await ed.pushed(uri, [])


async def test_a_document_with_no_file_works(ed):
    ed.open("untitled:Untitled-1", "mod m; x")
    await ed.pushed("untitled:Untitled-1", ["module-not-found", "unknown-name"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_are_exact(tmp_path, encoding):
    capabilities = t.ClientCapabilities(
        general=t.GeneralClientCapabilities(position_encodings=[encoding])
    )
    async with editor(tmp_path, capabilities) as ed:
        assert ed.capabilities.position_encoding == encoding
        ranges, _ = ed.open(uri := (tmp_path / "a.rn").as_uri(), AWKWARD)
        assert [found.range for found in await ed.pushed(uri)] == ranges
        for name in ("one", "twö", "three"):
            ed.replace(uri, name, "dbg(1)")
        assert await ed.pulled(uri) == []


async def test_a_client_that_pulls_is_told_when_to_pull_again_and_gets_no_copies(tmp_path):
    capabilities = client_capabilities("neovim")
    capabilities.workspace.diagnostics = t.DiagnosticWorkspaceClientCapabilities(True)
    root, module = ((tmp_path / name).as_uri() for name in ("a.rn", "m.rn"))
    async with editor(tmp_path, capabilities) as ed:
        assert ed.capabilities.diagnostic_provider.inter_file_dependencies
        ed.open(module, "pub fn f() {}")
        ed.open(root, "mod m; m::f()")
        assert await ed.pulled(root) == []
        refreshes = ed.refreshes
        ed.replace(module, "f()", "g()")
        await ed.until(lambda: ed.refreshes > refreshes)
        assert [found.code for found in await ed.pulled(root)] == ["unknown-name"]
        assert ed.published == []
