"""What a handler works with: its connection, the image, and the host that owns the image."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar, cast

from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification, R

if TYPE_CHECKING:
    from runa_core.debug.target import Target
    from runa_core.image import HostModule, Image
    from runa_core.store import Store

T = TypeVar("T")


class Identity(NamedTuple):
    image_id: str
    root: str | None
    persistent: bool


class Owner(Protocol):
    """The host of an image, as handlers see it."""

    @property
    def image(self) -> "Image": ...

    @property
    def target(self) -> "Target": ...

    @property
    def identity(self) -> Identity: ...

    @property
    def host_modules(self) -> list["HostModule"]: ...

    @property
    def store(self) -> "Store | None": ...

    def in_background(self, work: Callable[[], T]) -> Future[T]:
        """Start work that does not touch the image, on a thread."""

    def watch(self, callback: Callable[[], None]) -> None:
        """Call back whenever the image may have changed, between two slices of work."""

    def shared(self, factory: Callable[["Owner"], T]) -> T:
        """The image's one `factory(owner)`, made on first use."""

    def after(self, seconds: float, callback: Callable[[], None]) -> Callable[[], None]:
        """Call back after real time has passed, and give a function that cancels the call."""


class Context:
    """What a handler gets with a request: the image, and the data of that client's connection."""

    def __init__(self, owner: Owner, notify: Callable[[Notification], None]) -> None:
        self.owner = owner
        self.closed = False
        self.congested = False
        """The client is behind with its reading: hold back or drop what can be."""
        self._notify = notify
        self._locals: dict[object, Any] = {}
        self._close_hooks: list[Callable[[], None]] = []

    @property
    def image(self) -> "Image":
        return self.owner.image

    def notify(self, notification: Notification) -> None:
        """Queue a notification for this client, in order with its answers. It never blocks."""
        if not self.closed:
            self._notify(notification)

    def local(self, factory: Callable[["Context"], T]) -> T:
        """This connection's one `factory(context)`, made on first use."""
        if factory not in self._locals:
            self._locals[factory] = factory(self)
        return cast(T, self._locals[factory])

    def on_close(self, hook: Callable[[], None]) -> None:
        """Run `hook` when the connection ends, whether the client said goodbye or vanished."""
        self._close_hooks.append(hook)

    def close(self) -> None:
        self.closed = True
        while self._close_hooks:
            self._close_hooks.pop()()


class Later(Generic[R]):
    """An answer that is not known yet. The first of `resolve` and `fail` counts."""

    def __init__(self, abandon: Callable[[], None] | None = None) -> None:
        self.abandon = abandon
        """Called if the client leaves before the answer is known."""
        self._outcome: R | OpError | None = None
        self._deliver: Callable[[R | OpError], None] | None = None

    @property
    def done(self) -> bool:
        return self._outcome is not None

    def resolve(self, result: R) -> None:
        self._settle(result)

    def fail(self, error: OpError) -> None:
        self._settle(error)

    def deliver_to(self, deliver: Callable[[R | OpError], None]) -> None:
        self._deliver = deliver
        if self._outcome is not None:
            deliver(self._outcome)

    def _settle(self, outcome: R | OpError) -> None:
        if self._outcome is None:
            self._outcome = outcome
            if self._deliver is not None:
                self._deliver(outcome)
