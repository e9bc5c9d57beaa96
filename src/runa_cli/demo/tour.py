"""The hunt for the bug in the shop example. It works on a copy, which it goes on to mend."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from runa_cli.demo.client import AdapterProcess
from runa_cli.demo.race import play_race
from runa_cli.demo.screen import Screen
from runa_core.host.examples import examples_folder
from runa_dap.framing import Json

_BUG = "        total -= order.coupon;\n    }\n"
_FIX = "    }\n    total -= order.coupon;\n"
_SEND = "ctx.send("
_CONDITION = "order.id == 2"
_STEPS_BACK = 5

_IN_AN_EDITOR = """\
Every stop above came from runa-dap, over the protocol that your editor speaks. The shop is in
{shop}

  VS Code   Install the Runa extension, open main.rn from that folder, and press F5.
            Step Back is on the toolbar. To follow a message, use Step Into Target at a send.
  Helix     Add editors/helix/languages.toml to your settings, then :debug-start launch main.rn
  Neovim    With editors/neovim on the runtime path, require("runa.dap"), then :DapContinue
  Others    Run runa-dap, and launch {{"program": "main.rn"}}.

The settings are in Runa's repository. There, docs/debugging.md walks through this session, and
lists everything else that the debugger does. docs/testing.md teaches the search for races."""


def play() -> None:
    shop = examples_folder() / "source" / "shop"
    with tempfile.TemporaryDirectory(prefix="runa-demo-") as scratch:
        copy = Path(scratch, "source", "shop")
        copy.mkdir(parents=True)
        for file in shop.glob("*.rn"):
            shutil.copyfile(file, copy / file.name)
        with AdapterProcess([sys.executable, "-m", "runa_dap"]) as adapter:
            _Tour(adapter, copy).play()
    with AdapterProcess([sys.executable, "-m", "runa_dap"]) as adapter:
        play_race(adapter, shop.with_name("tickets"))
        Screen(adapter).heading("Now in your editor")
    print(_IN_AN_EDITOR.format(shop=shop))


class _Tour:
    """The steps of the demo, from the failure to the mended code."""

    def __init__(self, adapter: AdapterProcess, shop: Path) -> None:
        self._adapter = adapter
        self._screen = Screen(adapter)
        self._shop = shop
        self._checkout = shop / "checkout.rn"
        self._thread = 0

    def play(self) -> None:
        self._see_the_failure()
        self._stop_at_the_send()
        self._step_back()
        self._mend_and_retry()
        self._follow_the_message()
        self._adapter.request("disconnect")

    def _see_the_failure(self) -> None:
        self._screen.heading("1. An actor fails. Who sent it that?")
        self._screen.tell(
            "A shop has three actors: main places orders, checkout prices them, and ledger takes "
            "the money. Under the frame that failed, the stack goes on into each sender, as it "
            "stood at the send."
        )
        self._screen.action("launch shop/main.rn")
        self._adapter.request("initialize", adapterID="runa", clientID="runa-demo")
        self._adapter.request("launch", program=str(self._shop / "main.rn"))
        self._adapter.request("configurationDone")
        self._show_stop(with_senders=True)

    def _stop_at_the_send(self) -> None:
        self._screen.heading("2. Stop where the bad total is sent")
        lines = self._checkout.read_text(encoding="utf-8").splitlines()
        line = next(number for number, text in enumerate(lines, 1) if _SEND in text)
        self._screen.action(f"break at checkout.rn:{line} if {_CONDITION}, and restart")
        self._adapter.request(
            "setBreakpoints",
            source={"path": str(self._checkout)},
            breakpoints=[{"line": line, "condition": _CONDITION}],
        )
        self._adapter.request("restart")
        self._show_stop()

    def _step_back(self) -> None:
        self._screen.heading("3. Step back to see how it came about")
        for _ in range(_STEPS_BACK):
            self._move("step back", "stepBack")
        print()
        self._screen.tell("There it is: the coupon comes off once for every price.")

    def _mend_and_retry(self) -> None:
        self._screen.heading("4. Mend it, and run the same message again")
        self._screen.action("move the subtraction out of the loop, save, and type :retry")
        text = self._checkout.read_text(encoding="utf-8")
        self._checkout.write_text(text.replace(_BUG, _FIX), encoding="utf-8")
        self._adapter.request("evaluate", expression=":retry", context="repl")
        self._show_stop()

    def _follow_the_message(self) -> None:
        self._screen.heading("5. Follow the message into its receiver")
        frame = self._adapter.request("stackTrace", threadId=self._thread)["stackFrames"][0]
        receiver = self._adapter.request("stepInTargets", frameId=frame["id"])["targets"][0]
        self._move(f"step into {receiver['label']}", "stepIn", targetId=receiver["id"])
        self._move("step over", "next")
        self._move("step over", "next")
        self._screen.action("continue")
        self._adapter.request("continue", threadId=self._thread)
        self._screen.output(self._adapter.event("output"))

    def _move(self, description: str, command: str, **arguments: Any) -> None:
        self._screen.action(description)
        self._adapter.request(command, threadId=self._thread, **arguments)
        self._show_stop()

    def _show_stop(self, *, with_senders: bool = False) -> None:
        stopped: Json = self._adapter.event("stopped")
        self._thread = stopped["threadId"]
        self._screen.stop(stopped, frames=None if with_senders else 1)
