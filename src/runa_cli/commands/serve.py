"""The `serve` command, which opens an image and listens for clients."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from runa_cli.errors import CommandError
from runa_cli.failure_lines import FailureLines
from runa_cli.options import HostModules
from runa_cli.output import count
from runa_cli.terminal import one_line, print_error
from runa_core.errors import ErrorCode, ImageError
from runa_core.host.discovery import advertised
from runa_core.host.host import Host, HostOptions
from runa_core.host.project import project_hosts
from runa_core.image import Image
from runa_core.ops.errors import OpError
from runa_core.rune.vm.running import tune_collector
from runa_core.workspace.project import served_folder
from runa_ws.address import ADDRESS_VARIABLE, DEFAULT_ADDRESS, parse_address
from runa_ws.server import listen

_THREAD_SWITCH_SECONDS = 0.001
"""While a thread compiles, a request waits this long after each of its system calls."""


async def serve(
    dir: Path | None = None,
    /,
    *,
    address: Annotated[str, Parameter(env_var=ADDRESS_VARIABLE)] = DEFAULT_ADDRESS,
    run: bool = False,
    persist: Annotated[bool | None, Parameter(negative="--no-persist")] = None,
    seed: int | None = None,
    host: HostModules = (),
    debugpy: int | None = None,
) -> None:
    """Start an image, and serve it until interrupted.

    Parameters
    ----------
    dir
        The project: sources in DIR/source, actors and history in DIR/.runa. Without it, the
        project whose runa.toml is here or above; or else an image in memory, with the examples.
    address
        Where to listen. Port 0 picks a free one.
    run
        Let the scheduler run by itself, instead of waiting for ticks.
    persist
        Keep actors, mailboxes and timers across restarts, which is the default with DIR.
        --no-persist serves a throwaway image, and leaves the stored actors alone.
    seed
        Make references and random numbers repeatable.
    debugpy
        A port on which a Python debugger can attach, to stop in host functions.
    """
    dir = served_folder(dir)
    if persist and dir is None:
        raise CommandError("--persist needs a folder", hint="try `runa serve DIR`")
    persist = dir is not None and persist is not False
    logging.basicConfig(format="runa: %(message)s")
    try:
        host = project_hosts(dir or Path(), host)
        options = HostOptions(
            root=dir, persist=persist, running=run, watch=True, seed=seed, host_modules=host
        )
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
    # No actor runs until the server has its port, and has said so ahead of any other output.
    held = options._replace(running=False)
    async with Host(held) as host, contextlib.AsyncExitStack() as cleanup:
        failure_lines = FailureLines()
        host.image.observers.add(failure_lines)
        cleanup.callback(failure_lines.end_period)
        server = await listen(host, address)
        cleanup.push_async_callback(server.close)
        greeting = [f"listening on {server.address}", *_what_was_resumed(host.image)]
        if options.root is not None:
            cleanup.enter_context(advertised(options.root, server.address, host.identity.image_id))
            _point_out_stray_sources(options.root)
            _point_out_capital_suffixes(options.root)
            host.enter(lambda: _start_main(host))
        tune_collector()
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        # One write, so that a reader who leaves after the first line breaks no pipe.
        print("".join(f"{line}\n" for line in greeting), end="", flush=True)
        if options.running:
            host.enter(lambda: setattr(host.image, "running", True))
        await stopping.wait()


def _what_was_resumed(image: Image) -> Iterator[str]:
    actors = image.actors.values()
    if actors:
        yield f"resumed {count(len(actors), 'actor')}; `runa kill --all` starts over"
    if stale := sum(map(image.code.is_stale, actors)):
        verb = "runs" if stale == 1 else "run"
        yield f"{stale:,} of them {verb} older text; `runa reload --all` installs the current one"
    if failed := sum(actor.failure is not None for actor in actors):
        verb = "has" if failed == 1 else "have"
        yield f"{failed:,} of them {verb} failed; `runa actors --status failed` says why"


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
        host.image.control.start_main()
    except ImageError as error:
        print_error(
            f"main did not start: {error.message}",
            """mend it, then `runa spawn main --name main` and `runa send main '{"op":"start"}'`""",
        )


def _stop_signal() -> asyncio.Event:
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # no nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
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
