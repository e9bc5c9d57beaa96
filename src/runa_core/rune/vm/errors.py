"""The two ways in which Rune code fails. Rune cannot catch either."""


class RuneError(Exception):
    """An operation that cannot be carried out. The invocation knows where it happened."""

    @property
    def message(self) -> str:
        return str(self)


class UnsupportedOperation(RuneError):
    """An operator was given two types that it does not apply to."""


class Panic(RuneError):
    """A failure that the program asked for: `panic!`, a failed assertion, `unwrap` on nothing."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"panicked: {reason}")
        self.reason = reason
