"""The `runa-lsp` command."""

import argparse
import gc
import logging
import os
import sys
from typing import NoReturn

from runa_core.host.functions import load_host_functions
from runa_core.ops.errors import OpError
from runa_ws.address import ADDRESS_VARIABLE, parse_address

_YOUNG_OBJECTS = 50_000
"""A syntax tree is many small objects that all live on; at Python's threshold of 700, a check
would spend much of its time going through them again."""


def main() -> NoReturn:
    parser = argparse.ArgumentParser(prog="runa-lsp", description="The Rune language server.")
    parser.add_argument("--stdio", action="store_true", help="talk on standard input and output")
    parser.add_argument(
        "--address",
        default=os.environ.get(ADDRESS_VARIABLE) or None,
        help=f"the image to join; by default {ADDRESS_VARIABLE}, or the one that serves the folder",
    )
    parser.add_argument(
        "--host",
        action="append",
        default=[],
        metavar="MODULE",
        help="a Python module or file whose exposed functions Rune may call",
    )
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)  # some editors add it
    arguments = parser.parse_args()
    try:
        address = str(parse_address(arguments.address)) if arguments.address else None
        host_modules = load_host_functions(arguments.host).modules
    except OpError as error:
        parser.exit(1, f"error: {error.message}\n")

    from pygls.exceptions import JsonRpcException

    from runa_lsp.requests import register
    from runa_lsp.server import Server

    logging.basicConfig(level=logging.ERROR)
    logging.root.handlers[0].addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))
    )
    server = Server(address, host_modules)
    register(server)
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS, 0, 0)  # or dead analyses would pile up in old generations
    server.start_io()
    sys.exit(0 if server.protocol.has_shut_down else 1)
