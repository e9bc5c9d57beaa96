"""Keeps the shell that starts the tests from changing what they see."""

import os
import signal

# No test may reach an image that the developer's shell points at.
os.environ.pop("RUNA_ADDRESS", None)

# A background job ignores Ctrl-C, and `nohup` a hangup. The commands that tests send these to
# would inherit that, but they do not inherit a handler.
for number in signal.Signals:
    if number.name in ("SIGINT", "SIGHUP") and signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)
