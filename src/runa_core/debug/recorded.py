"""A recording as a target: an image in which its turns have happened, and no more will."""

from runa_core.debug.target import Change
from runa_core.image import Actor, Behavior, Failure, Image, MemoryFiles, Progress, Sources, Turn
from runa_core.image.turn.limits import DEFAULT_MAILBOX
from runa_core.recording.recording import Recording

_REFUSALS: dict[Change, str] = {
    "run": "The recording ends here",
    "edit": "a recording is read-only",
    "retry": "a recording is read-only; `runa replay FILE --source DIR` runs it on mended code",
}


class RecordedImage:
    """Each actor stands as its last recorded turn left it."""

    runs_in_real_time = lets_others_run = False

    def __init__(self, recording: Recording) -> None:
        self.recording, self.opening = recording, recording.focus
        bundles = {turn.bundle: None for turn in recording.turns}
        texts = {path: each.text for bundle in bundles for path, each in bundle.sources.items()}
        self.image = image = Image(0, Sources(MemoryFiles(texts)))
        image.clock.now = recording.turns[-1].time
        image.clock.time_of_day = lambda: recording.time
        for last in {turn.actor: turn for turn in recording.turns}.values():
            self._add_actor(last)
        for turn in recording.turns:
            image.journal.add(turn, image.actors[turn.actor].turns)

    def _add_actor(self, last: Turn) -> None:
        behavior = Behavior(last.path, self.image.compiler.revive(last.bundle))
        state = last.state_after if last.outcome == "committed" else last.state
        actor = self.image.parts.directory.create(
            last.actor, behavior, state, last.name, DEFAULT_MAILBOX
        )
        actor.incarnation, actor.needs_init = last.incarnation, False
        if last.outcome == "failed":
            actor.reserved = last.message
            actor.failure = Failure(last.error or "", last, announced=True, function=last.function)

    def run(self, fuel: int) -> bool:
        return False

    def refusal(self, change: Change) -> str | None:
        return _REFUSALS[change]

    def step(self, actor: Actor, budget: int) -> Progress | None:
        return None
