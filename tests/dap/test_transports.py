"""The process itself: its standard streams, its port, and another implementation as its client."""

import queue
import re
import signal
import socket
import subprocess
import sys

import pytest

from tests.dap.programs import LOOP
from tests.dap.rig import Rig
from tests.support.dap import RUNA_DAP, Dap, adapter_process, frame
from tests.support.server import project, run_runa


def test_what_a_host_function_prints_goes_to_the_console_and_breaks_no_frame(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import logging, os\nfrom runa_core.host import expose\nprint('on import')\n"
        "@expose\ndef shout():\n    print('by', 'print')\n    logging.warning('by log')\n"
        "    os.write(1, b'by write')\n    return 1\n"
    )
    with adapter_process(cwd=tmp_path) as process:
        rig = Rig("launch", Dap(process.stdout, process.stdin), tmp_path)
        text = 'pub fn handle(ctx, msg) { println!("first"); println!("got {}", noisy::shout()); }'
        rig.start(text, host="noisy.py")
        rig.run()
        rig.dap.output("got 1")
        assert rig.dap.printed == ["first", "by print", "got 1"]
        assert rig.dap.output("by log")["category"] == "stderr"
        rig.dap.output("on import")
        rig.dap.disconnect()
        rig.dap.read_to_end()
        assert process.wait() == 0


def test_the_adapter_exits_when_its_input_ends(tmp_path):
    requests = tmp_path / "requests"
    requests.write_bytes(frame({"seq": 1, "type": "request", "command": "threads"}))
    with requests.open("rb") as stdin:
        done = subprocess.run(RUNA_DAP, stdin=stdin, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"") and b'"threads":[]' in done.stdout


def test_debugpys_client_can_drive_it(tmp_path):
    from debugpy.common import messaging

    class Handlers:
        stops = queue.Queue()

        def event(self, event):
            if event.event == "stopped":
                self.stops.put(event.body)

    program = str(project(tmp_path, {"prog": LOOP}) / "source" / "prog.rn")
    with adapter_process() as process:
        channel = messaging.JsonMessageChannel(
            messaging.JsonIOStream.from_process(process), Handlers()
        )
        channel.start()
        channel.request("initialize", {"adapterID": "runa"})
        channel.request("launch", {"program": program, "messages": [0]})
        channel.request("setBreakpoints", {"source": {"path": program}, "lines": [6]})
        channel.request("configurationDone")
        thread = Handlers.stops.get(timeout=60)["threadId"]
        top = channel.request("stackTrace", {"threadId": thread})["stackFrames"][0]
        assert (
            channel.request("evaluate", {"expression": "sum", "frameId": top["id"]})["result"]
            == "15"
        )
        channel.request("disconnect")
        channel.wait()


@pytest.mark.parametrize(
    "opening", [b"POST / HTTP/1.1\r\n", b"GET /" + b"a" * 5000, b"\x16\x03\x01"]
)
def test_the_port_drops_what_a_browser_would_send(adapter_port, dap, opening):
    with socket.create_connection(("127.0.0.1", adapter_port), timeout=30) as browser:
        browser.sendall(opening + frame({"seq": 1, "type": "request", "command": "threads"}))
        assert browser.recv(1) == b""
    assert dap.threads() == {"threads": []}


def test_a_port_that_is_taken_or_no_address_is_an_error(adapter_port):
    for address, cause in (
        (f"127.0.0.1:{adapter_port}", "cannot listen"),
        ("localhost:0", "loopback"),
    ):
        done = subprocess.run([*RUNA_DAP, "--listen", address], capture_output=True, text=True)
        assert done.returncode == 1 and done.stderr.startswith("error: ") and cause in done.stderr


def test_the_demo_finds_and_mends_the_bug_with_no_terminal(tmp_path):
    done = run_runa("demo", cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stderr) == (0, "")
    rest = done.stdout
    for shown in [
        "order 2 is charged -300 cents",
        "sent by checkout",
        "sent by main",
        "> step back",
        "total -= order.coupon;",
        "total = 200, price = 400",
        ":retry",
        "ledger stopped",
        "order 2 paid 200 cents",
        "passed",
        "put off until",
        "sent by bob",
        "free = 1",
        'watch image.state("seats")\n    -1',
        "Now in your editor",
    ]:
        assert shown in rest
        rest = rest.partition(shown)[2]
    assert "\x1b" not in done.stdout and list(tmp_path.iterdir()) == []


def test_no_line_of_a_long_output_is_lost(tmp_path):
    with adapter_process() as process:
        rig = Rig("launch", Dap(process.stdout, process.stdin), tmp_path)
        rig.write('for n in 0..11000 { println!("{n}"); }')
        rig.dap.launch(program=str(rig.file()))
        rig.dap.send("configurationDone")
        seen = b""
        while b'"terminated"' not in seen[-200:]:
            seen += process.stdout.read1()
        assert re.findall(rb'"output":"([0-9]+)', seen) == [b"%d" % n for n in range(11000)]


SIGNALLED_WHILE_CLOSING = """
import asyncio, signal
from runa_dap.main import main

def close(loop, close=asyncio.selector_events.BaseSelectorEventLoop.close):
    close(loop)
    signal.raise_signal(signal.SIGTERM)

asyncio.selector_events.BaseSelectorEventLoop.close = close
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="its event loop takes no signals")
def test_a_signal_during_the_exit_prints_nothing():
    done = subprocess.run(
        [sys.executable, "-c", SIGNALLED_WHILE_CLOSING], input=b"", capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, b"")
