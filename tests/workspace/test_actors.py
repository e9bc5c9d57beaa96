import pytest

from runa_core.rune.diagnostics import Code
from tests.support.marked import unmark


@pytest.fixture
def checked(diagnose):
    return lambda text: diagnose({"source/main.rn": text, "source/actors/counter.rn": ""})


def handler(body):
    return f"pub async fn handle(ctx, msg) {{ {body} }}"


@pytest.mark.parametrize(
    ("code", "marked", "words"),
    [
        (Code.HANDLER_SHAPE, "pub fn «handle»(msg) {}", "`fn handle(ctx, msg)`"),
        (Code.HANDLER_SHAPE, "pub fn «handle»(ctx, msg) { yield 1; }", "yields"),
        (Code.HANDLER_SHAPE, handler("") + " pub fn «shutdown»() {}", "`fn shutdown(ctx)`"),
        (Code.HANDLER_SHAPE, handler("") + " pub fn «upgrade»(a, b) {}", "2 parameters"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("ctx.«sned»(1, 2)"), "did you mean `send`?"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("ctx.«stat» = 1;"), "did you mean `state`?"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("") + " pub fn init(c) { c.«sned»() }", "`send`?"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("ctx.«me»()"), "is a field"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("ctx.«now»"), "is a method"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("|| ctx.«fly»()"), "no method `fly`"),
        (Code.UNKNOWN_CONTEXT_MEMBER, handler("f(1, ctx)") + " fn f(a, c) { c.«fly»() }", "fly"),
        (Code.HANDLER_SHAPE, "#[test] fn «t»(a, b) {}", "only `image`"),
        (Code.UNKNOWN_CONTEXT_MEMBER, "#[test] fn t(image) { image.«setle»() }", "`settle`?"),
        (Code.UNKNOWN_SOURCE, '#[test] fn t(image) { image.spawn(«"x"», ()) }', "`x`"),
        (Code.ARGUMENT_COUNT, handler("«ctx.send(msg)»"), "`ctx.send(to, msg)` takes 2"),
        (Code.UNKNOWN_SOURCE, handler('ctx.spawn(«"actors/conter"», ())'), "`actors/counter`?"),
        (Code.UNKNOWN_SOURCE, handler('ctx.switch(«"a\\nb"»)'), "a\\u{a}b"),
    ],
)
def test_fault(checked, code, marked, words):
    text, spans, _ = unmark(marked)
    [found] = checked(text)
    assert (found.code, found.span) == (code, *spans)
    assert words in found.message


@pytest.mark.parametrize(
    "text",
    [
        handler('ctx.spawn("actors/counter", ()); ctx.spawn(msg, ()); ctx.info(ctx.message_id)'),
        handler("ctx.state = (msg as f64 * 1.5) as i64; ctx.reply(msg > 0.5)"),
        handler("let ctx = msg; ctx.anything()"),
        handler("msg.anything(1.5); msg.state = 1.5;"),
        handler("ctx.own()") + " impl runa::Context { fn own(self) {} }",
        "fn handle(request) { request.len() } pub fn main() { handle([]) }",
        "pub fn shutdown(a, b, c) {}",
        handler("") + " pub fn init(a, b) { a.anything() }",
    ],
)
def test_clean(checked, text):
    assert checked(text) == []
