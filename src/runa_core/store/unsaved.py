"""Noting what has changed in an image since the store last looked."""

from runa_core.image import Actor, LogEntry, Observer


class Unsaved(Observer):
    def __init__(self) -> None:
        self.actors: set[Actor] = set()
        self.timers: dict[int, None] = {}
        self.dead_letters: dict[int, None] = {}
        self.has_logs = False

    def __bool__(self) -> bool:
        return bool(self.actors or self.timers or self.dead_letters or self.has_logs)

    def changed(self, actor: Actor) -> None:
        self.actors.add(actor)

    def logged(self, actor: Actor, entry: LogEntry) -> None:
        self.has_logs = True

    def timer_changed(self, number: int) -> None:
        self.timers[number] = None

    def dead_letter_changed(self, message_id: int) -> None:
        self.dead_letters.pop(message_id, None)  # to keep them in order
        self.dead_letters[message_id] = None

    def clear(self) -> None:
        self.actors, self.timers, self.dead_letters = set(), {}, {}
        self.has_logs = False
