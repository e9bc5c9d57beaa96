"""The `rivumi-ide` command."""

import argparse
import io
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from rivumi_ide import hooks
from rivumi_ide.errors import BridgeError
from rivumi_ide.text import one_line, quoted


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    logging.basicConfig(format="rivumi-ide: %(message)s", force=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        if options.root and not options.root.is_dir():
            raise BridgeError(f"the root {quoted(str(options.root))} is not a folder")
        if options.command == "hook":
            hooks.answer_hook(sys.stdin.buffer.read(), options.root)
            return 0
        if options.command == "context":
            hooks.print_context(options.root, options.session if options.changed else None)
            return 0
        # Those two run before every prompt, and should not pay for importing asyncio.
        from rivumi_ide import services

        if options.command == "serve":
            return services.serve(options.root, options.address, options.model)
        return services.watch(
            options.argv,
            options.root,
            globs=options.glob,
            writer=options.writer,
            timeout=options.timeout,
            once=options.once,
        )
    except (BridgeError, OSError) as error:
        print(f"rivumi-ide: {one_line(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rivumi-ide", description="Give a coding agent fresh diagnostics and open files."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, root: str | None = ".") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        help = f"the project (default: {root or 'found from the cwd on standard input'})"
        added.add_argument("--root", type=Path, default=root, metavar="DIR", help=help)
        return added

    add = command("context", "print the context for a model").add_argument
    add("--changed", action="store_true", help="only what changed since the last --changed call")
    add("--session", default="default", metavar="NAME", help="whose last call --changed means")

    command("hook", "read an agent hook's JSON; print what its conversation has not seen", None)

    add = command("watch", "run a language server and record its diagnostics").add_argument
    add(
        "--glob", action="append", metavar="G", help="files to check (default: **/*.rn); repeatable"
    )
    add("--once", action="store_true", help="exit when every matching file has been diagnosed")
    add("--writer", metavar="NAME", help="its name in the snapshot (default: from the program's)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="wait for the server (default: 30)")
    add("argv", nargs="+", metavar="ARGV", help="the server's command line, after --")

    add = command("serve", "open the conversation socket").add_argument
    add("--address", metavar="HOST:PORT", help="on loopback (default: 127.0.0.1:8788)")
    add("--model", metavar="MODULE:NAME", help="the callable that answers turns")
    return parser
