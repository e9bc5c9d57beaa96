import asyncio
import contextlib
import logging
import os
import signal
import sys
from pathlib import Path

from runa_cli.connection import DEFAULT_ADDRESS, Address
from runa_cli.errors import CommandError
from runa_cli.options import HostModules
from runa_cli.terminal import one_line, print_error
from runa_core.host.discovery import advertised
from runa_core.host.host import Host, HostOptions
from runa_core.image import ImageError
from runa_core.ops.errors import ErrorCode, OpError
from runa_core.rune.vm.running import tune_collector
from runa_ws.address import parse_address
from runa_ws.server import listen


async def serve(
    dir: Path | None = None,
    /,
    *,
    address: Address = DEFAULT_ADDRESS,
    run: bool = False,
    persist: bool = False,
    seed: int | None = None,
    host: HostModules = (),
    debugpy: int | None = None,
) -> None:
    """Start an image, and serve it until interrupted.

    Parameters
    ----------
    dir
        The project: sources in DIR/source, history in DIR/.runa. Without it, the image lives in
        memory and holds the examples.
    run
        Let the scheduler run by itself, instead of waiting for ticks.
    persist
        Keep actors, mailboxes and timers across restarts.
    seed
        Make references and random numbers repeatable.
    debugpy
        A port on which a Python debugger can attach, to stop in host functions.
    """
    if persist and dir is None:
        raise CommandError("--persist needs a folder", hint="try `runa serve DIR --persist`")
    logging.basicConfig(format="runa: %(message)s")
    options = HostOptions(
        root=dir, persist=persist, running=run, watch=True, seed=seed, host_modules=host
    )
    try:
        parse_address(address)
        if debugpy is not None:
            _listen_for_python_debugger(debugpy)
        await _serve(options, address)
    except OpError as error:
        busy = error.code == ErrorCode.CONNECTION_FAILED
        hint = "choose another with --address; port 0 picks a free one" if busy else None
        raise CommandError(error.message, hint=hint) from None


async def _serve(options: HostOptions, address: str) -> None:
    stopping = _stop_signal()
    async with Host(options) as host, contextlib.AsyncExitStack() as cleanup:
        server = await listen(host, address)
        cleanup.push_async_callback(server.close)
        if options.root is not None:
            cleanup.enter_context(advertised(options.root, server.address, host.identity.image_id))
            _point_out_stray_sources(options.root)
            _point_out_capital_suffixes(options.root)
            host.enter(lambda: _start_main(host))
        tune_collector()
        print(f"listening on {server.address}", flush=True)
        await stopping.wait()


def _point_out_stray_sources(root: Path) -> None:
    """Otherwise `runa serve source` would serve an empty image without a word."""
    if any(root.glob("*.rn")) and not any((root / "source").rglob("*.rn")):
        logging.getLogger("runa").warning(
            "no source is served: sources belong in %s, not beside it",
            one_line(str(root / "source")),
        )


def _point_out_capital_suffixes(root: Path) -> None:
    """Otherwise a `main.RN` would not start, without a word."""
    for file in sorted((root / "source").rglob("*.[rR][nN]")):
        if file.suffix != ".rn":
            logging.getLogger("runa").warning(
                "%s is not served: rename it to end in .rn, in lower case", one_line(str(file))
            )


def _start_main(host: Host) -> None:
    try:
        host.image.start_main()
    except ImageError as error:
        print_error(
            f"main did not start: {error.message}",
            """mend it, then `runa spawn main --name main` and `runa send main '{"op":"start"}'`""",
        )


def _stop_signal() -> asyncio.Event:
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, stopping.set)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    return stopping


def _listen_for_python_debugger(port: int) -> None:
    if not 0 <= port <= 65535:
        raise CommandError(f"--debugpy takes a port from 0 to 65535, not {port}")
    # Otherwise debugpy warns that it cannot stop in the frozen modules of Python itself.
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
    import debugpy

    try:
        _, port = debugpy.listen(("127.0.0.1", port))
    except RuntimeError as error:
        raise CommandError(f"debugpy cannot listen on port {port}: {error}") from None
    print(f"debugpy listening on 127.0.0.1:{port}", file=sys.stderr, flush=True)
