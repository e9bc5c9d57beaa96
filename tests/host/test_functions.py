"""Python functions called from Rune."""

import asyncio
import sys

import pytest

from runa_core.host import expose
from runa_core.host.functions import load_host_functions
from runa_core.host.host import Host, HostOptions
from runa_core.ops.actors import AskActor, InspectActor, SendMessage, SpawnActor
from runa_core.ops.errors import OpError
from runa_core.ops.scheduler import SetScheduler, Tick
from runa_core.values import Err, Ok, to_python
from tests.support.server import project

TOOLS = """
import asyncio, json, math, sys, threading
from runa_core.host import expose

print("importing")
gate = threading.Event()

@expose
def pair(a, b=None): return (a, b)

@expose(module="net", name="fetch")
async def fetch_it(value):
    await asyncio.sleep(0)
    return {"got": value}

@expose
def wait(): return gate.wait(60)

@expose
def open_gate(): gate.set()

@expose
def boom(): raise KeyError("lost")

@expose
async def boom_later(): raise ValueError

@expose
async def cancelled(): raise asyncio.CancelledError

@expose
def leave(): sys.exit(3)

@expose
def fraction(): return [0.5j]

@expose
async def interrupted(): raise KeyboardInterrupt

@expose
def parse(text): return json.loads(text)

class Shelf:
    async def take(self, value): return value

take = expose(Shelf().take)
gcd = expose(math.gcd)
largest = expose(max)

loops = set()

@expose
async def count_loops():
    loops.add(asyncio.get_running_loop())
    return len(loops)

def private(): return 1

@expose(catch=KeyError)
def price(item): return {"tea": 250}[item]

@expose(catch=(ArithmeticError, KeyError))
async def share(count): return 6 // count
"""


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("tools", None)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    return tmp_path


@pytest.fixture
async def client(root):
    async with Host(HostOptions(root=root, running=True, host_modules=["tools"])) as host:
        yield host.connect()


def replying(expression):
    return f"pub async fn handle(ctx, msg) {{ ctx.state = {expression}; ctx.reply(ctx.state); }}"


async def spawn(client, root, expression):
    project(root, {"caller": replying(expression)})
    return (await client.call(SpawnActor("caller"))).actor_ref


async def evaluate(client, root, expression):
    actor = await spawn(client, root, expression)
    return to_python((await client.call(AskActor(actor, {"n": [1]}))).value)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("tools::pair(msg, true)", [{"n": [1]}, True]),
        ("tools::pair(ctx.me)[0] == ctx.me", True),
        ('net::fetch("é").await', {"got": "é"}),
        ("tools::take(2).await", 2),
        ('[tools::price("tea"), tools::price("é")]', [Ok(250), Err("KeyError: 'é'")]),
        ("[tools::share(2).await?, tools::share(0).await.is_err()]", [3, True]),
        ("[tools::gcd(12, 18), tools::largest(1, 3, 2)]", [6, 3]),
    ],
)
async def test_plain_values_go_in_and_come_out(client, root, expression, value):
    assert await evaluate(client, root, expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("tools::boom()", r"`tools::boom` failed: KeyError: 'lost' \(tools.py:23\)"),
        ('tools::parse("{")', r"JSONDecodeError.*\(tools.py:41\)"),
        ("tools::interrupted().await", "KeyboardInterrupt"),
        ("tools::boom_later().await", "ValueError"),
        ("tools::cancelled().await", "cancelled"),
        ("tools::leave()", "SystemExit"),
        ("tools::fraction()", r"failed: result\[0\].*complex"),
        ("tools::private()", "private"),
        ("tools::price([])", "`tools::price` failed: TypeError"),
    ],
)
async def test_trouble_in_a_function_reaches_only_its_caller(client, root, expression, cause):
    with pytest.raises(OpError, match=cause):
        await evaluate(client, root, expression)
    assert await evaluate(client, root, "tools::pair(1)") == [1, None]


async def test_a_function_that_blocks_holds_up_only_its_caller(client, root):
    waiter = await spawn(client, root, "tools::wait()")
    waiting = asyncio.create_task(client.call(AskActor(waiter, None)))
    assert await evaluate(client, root, "1") == 1
    assert (await client.call(InspectActor(waiter))).status == "suspended"
    await evaluate(client, root, "tools::open_gate()")
    assert (await waiting).value is True


async def test_ticking_until_idle_waits_for_functions(client, root):
    await client.call(SetScheduler(running=False))
    actor = await spawn(client, root, "net::fetch(tools::pair(1)).await")
    await client.call(SendMessage(actor, None))
    await client.call(Tick(1000, until_idle=True))
    assert to_python((await client.call(InspectActor(actor))).state) == {"got": [1, None]}


def test_with_no_host_async_functions_still_share_one_event_loop(root):
    functions = load_host_functions([str(root / "tools.py")])
    assert [functions.call("tools", "count_loops", ()) for _ in range(2)] == [1, 1]


EXPOSED = "from runa_core.host import expose\n@expose\ndef f(): pass\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("tools.py", None, "no such file"),
        ("tools", None, "No module named 'tools'"),
        ("tools.py", "def f(): pass", "exposes nothing"),
        ("tools.py", "def f(:", "SyntaxError.*line 1"),
        ("tools.py", "\n1 / 0", r"ZeroDivisionError.*\(tools.py:2\)"),
        ("my-tools.py", EXPOSED, "`my-tools` is not a Rune name"),
        ("tools.py", EXPOSED + "@expose(name='f')\ndef g(): pass", "tools::f is defined twice"),
    ],
)
def test_a_module_that_cannot_be_loaded(tmp_path, name, text, cause):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(OpError, match=cause):
        load_host_functions([name], tmp_path)


@pytest.mark.parametrize("catch", ["KeyError", [KeyError], KeyError(), (KeyError, int)])
def test_only_exception_classes_can_be_caught(catch):
    with pytest.raises(TypeError, match="catch takes an exception class"):
        expose(catch=catch)
