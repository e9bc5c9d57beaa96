"""Operations that change the code an actor runs. New code is installed between two messages."""

from attrs import frozen

from runa_core.ops.messages import Done, Request


@frozen
class Reloaded:
    actor_refs: list[str]
    pending: list[str]
    """Those of them that have yet to install the code, or to run its `upgrade`."""

    def describe(self) -> str:
        total = f"{len(self.actor_refs):,} actor{'' if len(self.actor_refs) == 1 else 's'}"
        if not self.pending:
            return f"reloaded {total}"
        share = "" if self.pending == self.actor_refs else f"{len(self.pending):,} of "
        return f"the reload is pending for {share}{total}: it takes effect when they next run"


@frozen
class ReloadActor(Request[Reloaded]):
    op = "reload_actor"
    actor_ref: str


@frozen
class ReloadActors(Request[Reloaded]):
    op = "reload_actors"
    path: str | None = None


@frozen
class BecomeActor(Request[Reloaded]):
    op = "become_actor"
    actor_ref: str
    path: str


@frozen
class Behavior:
    actor_ref: str
    path: str
    text: str
    source_id: str
    temporary: bool
    base_source_id: str


@frozen
class GetBehavior(Request[Behavior]):
    op = "get_behavior"
    actor_ref: str


@frozen
class SaveBehavior(Request[Behavior]):
    op = "save_behavior"
    actor_ref: str
    text: str
    expected_source_id: str


@frozen
class PromoteBehavior(Request[Done]):
    op = "promote_behavior"
    actor_ref: str
    expected_path: str
    expected_behavior_id: str
    expected_source_id: str
