"""Features that look across a project: messages, moved files, declarations and tests."""

import pytest
from lsprotocol import types as t
from pygls.exceptions import JsonRpcException

from tests.support.editor import editor
from tests.support.marked import unmark

pytestmark = pytest.mark.asyncio(loop_scope="session")

COUNTER = """use lib::orders::Order;
pub fn handle(ctx, msg) {
    match msg { «#{ op: "add", amount }» => amount, «#{ op: "reset" }» => 0, «Order::Pay(n)» => n }
}"""


@pytest.fixture
def counter(file):
    file("lib/orders.rn", "pub enum Order { Pay(cents) }")
    return file("counter.rn", unmark(COUNTER)[0])


def sender(rest):
    return 'pub fn handle(ctx, msg) {\n    let to = ctx.spawn("counter", 0);\n    ' + rest + "\n}"


@pytest.mark.parametrize(
    ("rest", "first"),
    [
        ("ctx.send(to, $0)", ['#{ op: "add", amount }', '#{ op: "reset" }', "Order::Pay(n)"]),
        ("ctx.ask(to, $0", ['#{ op: "add", amount }']),
        ('ctx.send(to, #{ op: "r$0" })', ["add", "reset"]),
        ("ctx.send(to, #{ op: $0 })", ['"add"', '"reset"']),
        ('ctx.send(to, #{ op: "add", $0 })', ["amount", "to"]),
        ("ctx.send($0, 1)", ["to"]),
    ],
)
async def test_the_messages_that_an_actor_takes_come_first(ed, file, counter, rest, first):
    _, at = ed.open(file("a.rn"), sender(rest))
    items = await ed.client.text_document_completion_async(t.CompletionParams(**at))
    assert [item.label for item in sorted(items, key=lambda i: i.sort_text)][: len(first)] == first


@pytest.mark.parametrize(
    ("rest", "arm"),
    [
        ('ctx.send(to, «#{ op: "re$0set" }»)', 1),
        ("ctx.se$0nd(to, «lib::orders::Order::Pay(1)»)", 2),
        ('ctx.send(msg, «#{ op$0: "add", amount: to }»)', 0),
    ],
)
async def test_from_a_send_to_its_arm_and_back(ed, file, counter, rest, arm):
    [message], at = ed.open(uri := file("a.rn"), sender(rest))
    arms, _ = ed.open(counter, COUNTER)
    go = ed.client.text_document_implementation_async
    assert list(await go(t.ImplementationParams(**at))) == [t.Location(counter, arms[arm])]
    back = t.ImplementationParams(t.TextDocumentIdentifier(counter), arms[arm].start)
    assert list(await go(back)) == [t.Location(uri, message)]


@pytest.mark.parametrize(
    ("marked", "new_name", "words"),
    [
        ("pub fn han$0dle(ctx, msg) {}", "other", "the image calls `handle`"),
        ("pub fn handle(ctx, msg) { in$0it(ctx) } pub fn init(ctx) {}", "a", "image calls `init`"),
        ("pub fn handle(ctx, msg) {} pub fn $0f(ctx) {}", "shutdown", "the image would call"),
        ("fs::read$0_to_string(1)", "read", "only declared"),
    ],
)
async def test_a_name_that_others_rely_on_is_not_renamed(ed, file, marked, new_name, words):
    _, at = ed.open(file("a.rn"), marked)
    with pytest.raises(JsonRpcException, match=words):
        await ed.client.text_document_rename_async(t.RenameParams(**at, new_name=new_name))


MAIN = """mod util; use lib::{money, net::tcp as wire};
pub fn handle(ctx, _) { util::f(); money::f(); wire::f(); ctx.spawn("jobs/worker", "jobs/worker") }
"""
MOVED = {
    "main.rn": MAIN,
    "util.rn": "pub fn f() { crate::util::f() }",
    "jobs/worker.rn": '#[test] fn t(image) { image.spawn_with("jobs/worker", 0, #{}) }',
    "lib/money.rn": "pub fn f() {}",
    "lib/net/mod.rn": "pub mod tcp; pub fn f() { super::money::f() }",
    "lib/net/tcp.rn": "pub fn f() {}",
}


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("util.rn", "tools.rn", {"main.rn": ("util", "tools"), "util.rn": ("util", "tools")}),
        ("util.rn", "util/mod.rn", {}),
        ("util.rn", "no name.rn", {}),
        ("util.rn", "lib/aid.rn", {"main.rn": ("mod util", "use lib::aid as util")}),
        (
            "lib/money.rn",
            "lib/cash.rn",
            dict.fromkeys(["main.rn", "lib/net/mod.rn"], ("money", "cash")),
        ),
        ("lib/net", "lib/web", {"main.rn": ("net", "web")}),
        (
            "lib/net/tcp.rn",
            "lib/net/udp.rn",
            dict.fromkeys(["main.rn", "lib/net/mod.rn"], ("tcp", "udp")),
        ),
        ("jobs", "my work", dict.fromkeys(["main.rn", "jobs/worker.rn"], ('("jobs', '("my work'))),
    ],
)
async def test_moving_a_file_mends_what_names_it(ed, file, old, new, changes):
    uris = {name: file(name, text) for name, text in MOVED.items()}
    params = t.RenameFilesParams([t.FileRename(file(old), file(new))])
    edit = await ed.client.workspace_will_rename_files_async(params)
    made = edit.changes if edit else {}
    for name, text in MOVED.items():
        assert ed.applied(text, made.get(uris[name], [])) == text.replace(
            *changes.get(name, ("", ""))
        )


async def test_declarations_are_completed_shown_and_found(tmp_path):
    declared = """mod game {
        /// Rolls dice.
        #[macro] fn roll(sides) {} struct Foe; impl Foe { fn flee(self) {} }
    }"""
    (tmp_path / "runa.toml").write_text('declarations = ["game.d.rn"]')
    (tmp_path / "game.d.rn").write_text(declared)
    uri = (tmp_path / "a.rn").as_uri()
    async with editor(tmp_path) as ed:
        for marked, label in (("game::$0", "roll!"), ("pub fn tick(ctx) { ctx.$0 }", "flee")):
            _, at = ed.open(uri, marked)
            items = await ed.client.text_document_completion_async(t.CompletionParams(**at))
            assert label in [item.label for item in items]
        _, at = ed.open(uri, "game::ro$0ll!(6)")
        shown = (await ed.client.text_document_hover_async(t.HoverParams(**at))).contents.value
        assert "roll!(sides)" in shown and "Rolls dice." in shown
        [place] = await ed.client.text_document_definition_async(t.DefinitionParams(**at))
        assert (place.uri, place.range.start.line) == ((tmp_path / "game.d.rn").as_uri(), 2)


async def test_a_lens_runs_one_saved_test(tmp_path):
    text = "#[test] fn adds() {}\nmod adds_more { #[test] fn fails() { assert_eq!(1, 2) } }"
    (file := tmp_path / "my tests.rn").write_text(text)
    async with editor(tmp_path) as ed:
        _, at = ed.open(file.as_uri(), text)
        lenses = await ed.client.text_document_code_lens_async(t.CodeLensParams(**at))

        async def run(lens):
            params = t.ExecuteCommandParams(lens.command.command, lens.command.arguments)
            return await ed.client.workspace_execute_command_async(params)

        passed, failed = [await run(lens) for lens in lenses]
        assert passed == "adds passed"
        assert failed.startswith("adds_more::fails failed") and "my tests.rn:2:" in failed
        ed.replace(file.as_uri(), "2)", "1)")
        with pytest.raises(JsonRpcException, match="save the file first"):
            await run(lenses[1])


async def test_a_client_that_declares_nothing_gets_only_the_basics(tmp_path):
    async with editor(tmp_path, t.ClientCapabilities()) as ed:
        client, uri = ed.client, (tmp_path / "a.rn").as_uri()
        text = (
            "/// Adds.\nfn add(é, b) {} struct S { a } fn S() {}\nad$0d(1, 2); «fn f() { 1.await }»"
        )
        [last], at = ed.open(uri, text)
        document = t.TextDocumentIdentifier(uri)
        found = await ed.pushed(uri)
        assert [(d.tags, d.related_information) for d in found] == [(None, None)] * len(found)
        hover = await client.text_document_hover_async(t.HoverParams(**at))
        assert hover.contents == t.MarkupContent(t.MarkupKind.PlainText, "fn add(é, b)\n\nAdds.")
        items = await client.text_document_completion_async(t.CompletionParams(**at))
        assert max(item.kind for item in items) <= t.CompletionItemKind.Reference
        assert {i.documentation.kind for i in items if i.documentation} == {t.MarkupKind.PlainText}
        inside = t.SignatureHelpParams(document, t.Position(2, 4))
        [signature] = (await client.text_document_signature_help_async(inside)).signatures
        assert [parameter.label for parameter in signature.parameters] == ["é", "b"]
        symbols = await client.text_document_document_symbol_async(t.DocumentSymbolParams(document))
        assert max(symbol.kind for symbol in symbols) <= t.SymbolKind.Array
        asked = t.CodeActionParams(document, last, t.CodeActionContext([]))
        assert not await client.text_document_code_action_async(asked)
