"""The typed client for an image in another process."""

import asyncio
import contextlib
import json
import selectors
from collections.abc import AsyncIterator
from typing import Any

from websockets import ConnectionClosed, State, Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection, connect

from runa_core.errors import ErrorCode
from runa_core.ops.client import QueuedClient
from runa_core.ops.errors import OpError
from runa_core.ops.messages import Notification, R, Request
from runa_core.ops.table import notification_type
from runa_ws import codec, frames
from runa_ws.address import parse_address

OPEN_SECONDS = 10.0
CLOSE_SECONDS = 5.0
_MAX_LOOKS = 10


async def open_client(address: str) -> "SocketClient":
    """Raises OpError: `invalid_argument` for a bad address, `connection_failed` for no image."""
    where = parse_address(address)
    try:
        socket = await connect(
            f"ws://{where}/",
            subprotocols=[Subprotocol(frames.SUBPROTOCOL)],
            compression=None,
            proxy=None,
            open_timeout=OPEN_SECONDS,
            close_timeout=CLOSE_SECONDS,
            # An image whose host function stands at a Python breakpoint answers no ping.
            ping_interval=None,
            max_size=None,
            logger=frames.socket_log,
        )
    except ConnectionRefusedError:
        raise _failure(f"no image is listening at {where}") from None
    except TimeoutError:
        raise _failure(f"{where} did not answer within {OPEN_SECONDS:g} seconds") from None
    except (OSError, WebSocketException) as error:
        raise _failure(f"no Runa image answers at {where}: {error}") from None
    if socket.subprotocol != frames.SUBPROTOCOL:
        await socket.close()
        raise _failure(f"no Runa image answers at {where}: it does not speak {frames.SUBPROTOCOL}")
    return SocketClient(socket, str(where))


def _failure(message: str) -> OpError:
    return OpError(ErrorCode.CONNECTION_FAILED, message)


class SocketClient(QueuedClient):
    """Sends requests as frames, and matches the frames that come back to the waiting calls."""

    def __init__(self, socket: ClientConnection, address: str) -> None:
        super().__init__()
        self._socket = socket
        self._address = address
        self._result_types: dict[int, type] = {}
        self.max_unread: int | None = None
        """With so many notifications unread it stops reading, and the server holds back."""
        self._has_room = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    async def call(self, request: Request[R]) -> R:
        call_id = next(self._call_ids)
        frame = frames.encode_request(call_id, request)
        answer = self._expect_answer(call_id)
        self._result_types[call_id] = request.result_type
        with contextlib.suppress(ConnectionClosed):  # the reader reports it, through the answer
            await self._socket.send(frame, text=True)
        result: R = await answer
        return result

    async def notifications(self) -> AsyncIterator[Notification]:
        async for notification in super().notifications():
            self._has_room.set()
            yield notification

    async def is_open(self) -> bool:
        """Also notices a goodbye that arrived while the event loop was blocked."""
        for _ in range(_MAX_LOOKS):
            if self._socket.state is not State.OPEN or self._ended_because is not None:
                return False
            if self._answers or not self._has_unread_bytes():
                break
            await asyncio.sleep(0)
        return True

    def _has_unread_bytes(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket.transport.get_extra_info("socket"), selectors.EVENT_READ)
            return bool(selector.select(0))

    async def close(self) -> None:
        self._end("the connection is closed")
        self.max_unread = None
        self._has_room.set()
        await self._socket.close()
        await self._reader

    async def _read(self) -> None:
        try:
            with contextlib.suppress(ConnectionClosed):
                async for frame in self._socket:
                    self._receive(json.loads(frame))
                    while self.max_unread and self._unread.qsize() >= self.max_unread:
                        self._has_room.clear()
                        await self._has_room.wait()
        except Exception as error:
            self._end(f"{self._address} broke the protocol: {type(error).__name__}: {error}")
            await self._socket.close()
        finally:
            self._end(f"the image at {self._address} closed the connection")

    def _receive(self, frame: dict[str, Any]) -> None:
        if frame["version"] != frames.VERSION:
            raise ValueError(f"it speaks version {frame['version']}, not {frames.VERSION}")
        if "notification" in frame:
            if known := notification_type(frame["notification"]):
                self._receive_notification(codec.decode_result(frame["params"], known))
            return
        result_type = self._result_types.pop(frame["id"])
        outcome: object
        if error := frame.get("error"):
            outcome = OpError(error["code"], error["message"], error["data"])
        else:
            outcome = codec.decode_result(frame["result"], result_type)
        self._receive_answer(frame["id"], outcome)
