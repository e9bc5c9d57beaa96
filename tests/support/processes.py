"""Processes that never outlive the test that starts them."""

import contextlib
import subprocess


@contextlib.contextmanager
def started(command, **options):
    """A `Popen` that is ended on leaving. A bare one would wait for ever after a test times out."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
