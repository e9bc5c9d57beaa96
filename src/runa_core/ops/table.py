"""The table of operations. Its modules load on first use, which keeps start-up short."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

from runa_core.ops.context import Context, Later
from runa_core.ops.messages import NOTIFICATIONS, REQUESTS, Notification, R, Request

TOPICS = (
    "actors", "backup", "behaviors", "debug", "events", "execution", "history", "load",
    "scheduler", "sources",
)  # fmt: skip
"""Each has its types in a module of `runa_core.ops`, and its handlers in one of `handlers`."""

_LOOKING = ("debug_", "describe_", "explain_", "get_", "inspect_", "list_", "read_", "validate_")
"""How the names of operations begin that change no actor, or that ask the target before they do."""

Job: TypeAlias = Generator[float | Future[Any] | None, None, R]
"""Long work. The host may serve others at each `yield`, and closes the job if its client leaves.

A job that has to wait yields the seconds to rest for, or the future of work in the background.
"""

Handler: TypeAlias = Callable[[Context, Any], Any | Later[Any] | Job[Any]]
H = TypeVar("H", bound=Handler)

_HANDLERS: dict[type[Request[Any]], Handler] = {}


def handles(operation: type[Request[Any]]) -> Callable[[H], H]:
    """Register `handler(context, request)`. It gives the result, a `Later` or a `Job`."""

    def register(handler: H) -> H:
        _HANDLERS[operation] = handler
        return handler

    return register


def handler_for(operation: type[Request[Any]]) -> Handler:
    if operation not in _HANDLERS:
        import_module(operation.__module__.replace(".ops.", ".ops.handlers."))
    return _HANDLERS[operation]


def only_looks(operation: type[Request[Any]]) -> bool:
    """Whether it is allowed on a target that cannot be changed, such as a recording."""
    name = operation.op
    return name in ("make_backup", "record", "subscribe") or (
        name.startswith(_LOOKING) and "_start_" not in name
    )


def compiles_first(operation: type[Request[Any]]) -> bool:
    """Whether it compiles before it changes anything, so that it can be broken off and repeated."""
    return operation.op.startswith(("spawn_", "reload_", "become_", "save_behavior"))


def request_type(name: str) -> type[Request[Any]] | None:
    if name not in REQUESTS:
        load_all_types()
    return REQUESTS.get(name)


def notification_type(name: str) -> type[Notification] | None:
    import_module("runa_core.ops.events")
    if name not in NOTIFICATIONS:
        load_all_types()
    return NOTIFICATIONS.get(name)


def load_all_types() -> None:
    """Fill `REQUESTS` and `NOTIFICATIONS`."""
    for topic in TOPICS:
        import_module(f"runa_core.ops.{topic}")
