"""Who is to be told when an actor fails or ends."""

from runa_core.image.actors.actor import Actor


class Monitors:
    """Keeps each pair of a watcher and its target, and finds them from either side."""

    def __init__(self) -> None:
        self.watchers: dict[Actor, dict[Actor, None]] = {}
        """By target, in the order in which they began to watch."""
        self.targets: dict[Actor, set[Actor]] = {}

    def add(self, watcher: Actor, target: Actor) -> bool:
        """False if it was watching already."""
        if watcher in self.watchers.setdefault(target, {}):
            return False
        self.watchers[target][watcher] = None
        self.targets.setdefault(watcher, set()).add(target)
        return True

    def forget(self, actor: Actor) -> tuple[set[Actor], list[Actor]]:
        """Remove an actor from every pair. Gives those that it watched, and that watched it."""
        targets = self.targets.pop(actor, set())
        for target in targets:
            del self.watchers[target][actor]
        watchers = list(self.watchers.pop(actor, ()))
        for watcher in watchers:
            self.targets[watcher].remove(actor)
        return targets, watchers
