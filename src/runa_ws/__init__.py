"""An image's operations over WebSocket. Python programs start at `connect`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runa_core.ops.errors import OpError
    from runa_core.values import (
        NONE,
        U64,
        ActorRef,
        Char,
        Err,
        HashMap,
        HashSet,
        Ok,
        Range,
        Some,
        Struct,
        Tuple,
        Variant,
        VecDeque,
    )
    from runa_ws.api import AsyncImage, SyncImage, connect

__all__ = [
    "NONE", "U64", "ActorRef", "AsyncImage", "Char", "Err", "HashMap", "HashSet", "Ok", "OpError",
    "Range", "Some", "Struct", "SyncImage", "Tuple", "Variant", "VecDeque", "connect",
]  # fmt: skip


def __getattr__(name: str) -> object:
    # Lazy, so that importing `runa_ws.address` does not load the socket library.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from runa_core import values
    from runa_ws import api

    return getattr(values if name in values.__all__ else api, name)
