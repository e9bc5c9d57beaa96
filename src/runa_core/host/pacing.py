"""Sharing the event loop between long work and requests."""

import asyncio

JOB_SLICE_SECONDS = 0.002


async def give_way() -> None:
    """Let a request pass through the event loop, from socket to socket, before the next slice."""
    for _ in range(5):
        await asyncio.sleep(0)
