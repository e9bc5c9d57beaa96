"""What became of one test, after all of its runs."""

from collections.abc import Sequence

from attrs import frozen

from runa_core.testing.verdict import Place, Verdict


@frozen
class Result:
    test: Place
    """The test's item path, and where its name stands."""
    verdict: Verdict
    """That of the failing run, or else of the first."""
    seconds: float
    runs: int = 1
    searched: bool = False
    exhausted: bool = False
    """Whether the runs covered every distinct order."""
    is_replay: bool = False
    is_followed: bool = True
    """False if the failing run is not the one that the token gives."""
    replay: str | None = None
    """The token that repeats the failing run."""
    story: Sequence[str] = ()
    """The messages of the failing run, as lines of text."""
    recording: bytes | None = None
    """The failing run as the contents of a `.runa` file, if that was asked for."""

    @property
    def id(self) -> str:
        return f"{self.test.file}::{self.test.name}"

    @property
    def passed(self) -> bool:
        return self.verdict.problem is None

    @property
    def failed_at(self) -> Place:
        """The innermost place of the failure, or else the test itself."""
        return next(iter(self.verdict.stack), self.test)
