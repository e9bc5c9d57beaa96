import asyncio
import json
import os
import time
from contextlib import suppress

import pytest

from rivumi_ide import ManagedLspServer, NotSettledError, ServerError, load_diagnostics
from tests.rivumi.helpers import RUFF_SERVER, found, scripted


async def test_fault_2_a_conforming_server_is_initialized_and_given_the_files(root):
    source = root / "é b.py"
    source.write_bytes(b"\xef\xbb\xbfx = 1\r\nprint(nope)\r\n")
    async with ManagedLspServer(RUFF_SERVER, root, globs=["**/*.py"]) as server:
        (error,) = (await server.settled()).diagnostics
        assert (error.path, error.code, error.range.start.line) == ("é b.py", "F821", 1)
        for name in "aaaa", "bbbb", "cccc":
            source.write_text(f"print({name})\n")
            assert name in (await server.settled()).diagnostics[0].message
        source.write_text("print(1)\n")
        assert found(await server.settled()) == found(load_diagnostics(root)) == []


async def test_fault_1_a_publish_keeps_other_files_and_other_servers(root):
    for name, text in ("a.rn", "bad a"), ("b.rn", "bad b"), ("c.py", "nope\n"):
        (root / name).write_text(text)
    async with (
        scripted(root) as server,
        ManagedLspServer(RUFF_SERVER, root, globs=["*.py"]) as ruff,
    ):
        await asyncio.gather(server.settled(), ruff.settled())
        assert sorted(load_diagnostics(root).paths) == ["a.rn", "b.rn", "c.py"]
        (root / "a.rn").write_text("fine")
        await server.settled()
        assert sorted(load_diagnostics(root).paths) == ["b.rn", "c.py"]


async def test_fault_3_untidy_publishes_are_mended_or_reported(root, caplog):
    (root / "a.rn").touch()
    async with scripted(root, "untidy") as server:
        await server.settled()
    messages = [message for _, message in found(load_diagnostics(root))]
    assert messages == ["no range", "extras", "x" * 1997 + "...", "nul\ufffd \ufffd"]
    assert "outside the repository" in caplog.text


@pytest.mark.parametrize("habits", [[], ["stubborn"]])
async def test_fault_3_no_child_outlives_the_server(root, habits):
    os.mkfifo(root / "lifeline")
    opening = asyncio.create_task(asyncio.to_thread(open, root / "lifeline", "rb"))
    async with scripted(root, "parent", *habits, kill_after=0.1) as server:
        (root / "a.rn").write_text("fine")
        await server.settled()
    with await opening as lifeline:
        assert await asyncio.wait_for(asyncio.to_thread(lifeline.read), 20) == b""


@pytest.mark.parametrize("habits", [["late"], ["unversioned"], ["pull-only"]])
async def test_fault_4_settled_is_about_the_text_on_disk(root, habits):
    async with scripted(root, *habits) as server:
        for text in "bad 1", "bad 2", "bad 3":
            (root / "a.rn").write_text(text)
            os.utime(root / "a.rn", (100, 100))
            assert found(await server.settled()) == [("a.rn", text)]


async def test_an_edit_made_while_the_server_thinks_counts(root):
    (root / "a.rn").write_text("bad, and about to be edited")
    async with scripted(root) as server:
        assert found(await server.settled()) == [("a.rn", "bad after the edit")]


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 1), ("utf-16", 0)])
async def test_a_file_that_is_not_utf8_is_one_error_until_it_is(root, encoding, line):
    (root / "a.rn").write_text("fine\ncafé", encoding=encoding)
    async with scripted(root) as server:
        (error,) = (await server.settled()).diagnostics
        assert (error.path, error.range.start.line) == ("a.rn", line)
        assert "not UTF-8" in error.message
        (root / "a.rn").write_text("fine\ncafé", encoding="utf-8")
        assert found(await server.settled()) == found(load_diagnostics(root)) == []


@pytest.mark.parametrize("habits", [[], ["pull-only"]])
async def test_files_come_and_go_and_affect_each_other(root, habits):
    for name in "src/a.rn", ".hidden/b.rn", "target/c.rn", "d.txt", "c:misread.rn":
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("needs-lib")
    os.mkfifo(root / "pipe.rn")
    async with scripted(root, *habits) as server:
        assert found(await server.settled()) == [("src/a.rn", "no lib")]
        (root / "lib.rn").write_text("bad lib")
        assert found(await server.settled()) == [("lib.rn", "bad lib")]
        (root / "lib.rn").unlink()
        assert found(await server.settled()) == [("src/a.rn", "no lib")]


async def test_touching_a_file_leaves_its_diagnostics_fresh(root):
    (root / "a.rn").write_text("bad")
    async with scripted(root) as server:
        await server.settled()
        os.utime(root / "a.rn", (time.time() + 60,) * 2)
        await server.settled()
        assert not load_diagnostics(root).diagnostics[0].stale


async def test_edits_and_unprompted_news_arrive_without_asking(root):
    os.mkfifo(root / "news")
    (root / "a.rn").write_text("fine")
    async with scripted(root, "news") as server, asyncio.timeout(30):
        await server.settled()
        waiting = asyncio.create_task(server.wait_for(found))
        await asyncio.to_thread((root / "news").write_text, "actor failed")
        assert found(await waiting) == [("a.rn", "actor failed")]

        asked = asyncio.Event()
        waiting = asyncio.create_task(server.wait_for(lambda now: asked.set() or not found(now)))
        await asked.wait()
        (root / "a.rn").write_text("mended")
        await waiting
        assert found(load_diagnostics(root)) == []


async def test_requests_from_the_server_are_answered(root):
    (root / "a.rn").touch()
    async with scripted(root, "curious") as server:
        await server.settled()
    assert json.loads((root / "answers.json").read_text()) == [[None, None], None, -32601]


async def test_the_environment_is_stripped(root, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    async with scripted(root):
        environment = json.loads((root / "environment.json").read_text())
    assert not {"API_TOKEN", "HOME"} & environment.keys()
    assert environment["PATH"] == os.environ["PATH"]
    assert environment["XDG_CACHE_HOME"] == str(root / ".rivumi/ide/.lsp/cache")


async def test_a_crashed_server_is_restarted(root):
    (root / "a.rn").write_text("bad")
    async with scripted(root) as server:
        await server.settled()
        (root / "b.rn").write_text("crash")
        assert found(await server.settled()) == [("a.rn", "bad")]
    assert len((root / "starts").read_text().split()) == 2


async def test_a_server_that_keeps_crashing_is_reported_and_clears_nothing(root):
    (root / "a.rn").write_text("bad")
    async with scripted(root) as server:
        await server.settled()
        (root / "a.rn").write_text("always crash")
        with pytest.raises(ServerError, match="exited with status 3; stderr: out of cheese"):
            await server.settled()
        assert found(load_diagnostics(root)) == [("a.rn", "bad")]
        (root / "a.rn").write_text("fine")
        assert found(await server.settled()) == []


async def test_silence_is_an_error_rather_than_old_diagnostics(root):
    (root / "a.rn").write_text("say nothing")
    async with scripted(root, timeout=3) as server:
        with pytest.raises(NotSettledError, match=r"no diagnostics came for a\.rn"):
            await server.settled()


@pytest.mark.parametrize(
    ("habit", "cause"),
    [
        ("raw:Hello!\r\n\r\n", "no Content-Length"),
        ("raw:" + "x" * 9000, "no Content-Length"),
        ("raw:Content-Length: 99999999999\r\n\r\n", "the limit is"),
        ("raw:Content-Length: 1\r\n\r\n{", "not a JSON object"),
    ],
    ids=["banner", "endless header", "huge frame", "bad JSON"],
)
async def test_a_broken_stream_names_its_cause(root, habit, cause):
    with pytest.raises(ServerError, match=cause):
        await scripted(root, habit).start()


async def test_a_server_that_never_answers_is_stopped(root):
    with pytest.raises(ServerError, match="did not answer initialize"):
        await scripted(root, "mute", timeout=0.5).start()


@pytest.mark.parametrize("argv", [[], "ruff server", ["x"] * 33, ["a\0"]])
def test_argv_is_checked(root, argv):
    with pytest.raises(ServerError, match="argv"):
        ManagedLspServer(argv, root)


async def test_restarts_that_nobody_waits_for_back_off(root, monkeypatch):
    delays, enough, sleep = [], asyncio.Event(), asyncio.sleep

    async def note(delay):
        delays.append(delay)
        if len(delays) == 10:
            enough.set()
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    (root / "a.rn").write_text("always crash")
    async with scripted(root):
        await enough.wait()
    assert delays[:10] == [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8, 25.6, 30]


@pytest.mark.parametrize("turns", range(1, 6))
async def test_a_start_cancelled_at_any_point_leaves_no_child(root, turns):
    os.mkfifo(root / "lifeline")
    lifeline = os.open(root / "lifeline", os.O_RDONLY | os.O_NONBLOCK)
    argv = ["sh", "-c", "exec 3>lifeline; sleep 100 & wait"]
    starting = asyncio.create_task(ManagedLspServer(argv, root).start())
    for _ in range(turns):
        await asyncio.sleep(0)
    starting.cancel()
    with suppress(asyncio.CancelledError):
        await starting
    os.set_blocking(lifeline, True)
    with open(lifeline, "rb") as file:
        assert file.read() == b""
