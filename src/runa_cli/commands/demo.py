"""The `demo` command, which plays a debug session on an example."""

from runa_cli.demo.tour import play


def demo() -> None:
    """Watch the debugger find a bug in a shop of three actors.

    This drives a real `runa-dap`, as an editor would, on a copy of a bundled example.
    """
    play()
