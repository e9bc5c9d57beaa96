"""An image served on a real port by a thread of the test's process, which starts in no time."""

import asyncio
import contextlib
import threading
from concurrent.futures import Future

from runa_core.host.host import Host, HostOptions
from runa_ws.server import listen


@contextlib.contextmanager
def serve_in_thread(address="127.0.0.1:0", **options):
    """Takes the fields of HostOptions, and gives the address."""
    started = Future()

    async def run():
        try:
            async with Host(HostOptions(**options)) as host:
                server = await listen(host, address)
                stop = asyncio.Event()
                started.set_result((server.address, asyncio.get_running_loop(), stop))
                await stop.wait()
                await server.close()
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
    thread.start()
    bound, loop, stop = started.result()
    try:
        yield bound
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
