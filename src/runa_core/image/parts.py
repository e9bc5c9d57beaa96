"""The parts of an image, each of which owns its data, and how they are joined."""

from runa_core.image.actors.activity import Activity
from runa_core.image.actors.asks import Asks
from runa_core.image.actors.clock import Clock
from runa_core.image.actors.directory import Directory
from runa_core.image.actors.failure_log import FailureLog
from runa_core.image.actors.holds import Holds
from runa_core.image.actors.installer import Installer
from runa_core.image.actors.lifecycle import Lifecycle
from runa_core.image.actors.monitors import Monitors
from runa_core.image.actors.notices import Notices
from runa_core.image.actors.observers import Observers
from runa_core.image.actors.post import Post
from runa_core.image.actors.run_queue import RunQueue
from runa_core.image.actors.sent_keys import SentKeys
from runa_core.image.actors.waits import Waits
from runa_core.image.code.compiler import Behavior, Compiler
from runa_core.image.code.sources import Source, Sources
from runa_core.image.journal.journal import Journal
from runa_core.image.schedule.commit import Committer
from runa_core.image.schedule.gateway import Gateway
from runa_core.image.schedule.scheduler import Scheduler
from runa_core.image.schedule.ticks import Ticks


class Parts:
    """Builds the parts in the order of their dependencies. Each uses only those before it."""

    def __init__(self, seed: int, sources: Sources, compiler: Compiler) -> None:
        self.sources, self.compiler = sources, compiler
        self.clock = clock = Clock()
        self.journal = journal = Journal()
        self.observers = observers = Observers()
        self.activity = activity = Activity(clock, observers)
        self.queue = queue = RunQueue(activity)
        self.directory = directory = Directory(seed, activity, queue, observers)
        self.waits = waits = Waits(clock, queue)
        self.asks = asks = Asks(clock)
        self.monitors = monitors = Monitors()
        self.holds = holds = Holds(asks, monitors, activity, queue)
        self.post = post = Post(directory, asks, holds, queue, clock, activity, observers)
        self.installer = installer = Installer(activity, queue, observers)
        self.notices = notices = Notices(directory, monitors, asks, holds, post, journal, activity)
        self.lifecycle = lifecycle = Lifecycle(
            directory, queue, post, holds, asks, waits, installer, notices, journal, activity,
            observers,
        )  # fmt: skip
        self.gateway = gateway = Gateway(
            directory, post, holds, asks, waits, clock, activity, observers, self.load
        )
        committer = Committer(
            directory, queue, post, holds, asks, installer, notices, lifecycle, compiler, clock,
            activity, observers,
        )  # fmt: skip
        self.scheduler = Scheduler(
            directory, queue, lifecycle, committer, gateway, journal, clock, activity, observers
        )
        self.sent_keys = SentKeys()
        self.ticks = Ticks(queue, holds, clock)
        self.failures = FailureLog(directory, journal, clock)
        observers.add(self.failures)
        sources.on_change = self._source_changed

    def load(self, path: str) -> Behavior:
        return self.compiler.load(path, self.sources)

    def _source_changed(self, path: str, source: Source | None) -> None:
        self.activity.record("source_saved" if source else "source_removed", None, detail=path)
