"""Lets `python -m runa_cli` stand for `runa`."""

from runa_cli.main import main

main()
