"""Asks an openpi server for actions, with a deadline.

A reply does not say which request it answers. So a connection is dropped as soon as the two may be
out of step: after a timeout, a cancellation, any fault, or a message that nobody asked for.
"""

import asyncio
import logging
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import printable
from motormind_ros.core.policy.mapping import PolicyMapping
from motormind_ros.core.policy.request import Chunk, PolicyRequest
from motormind_ros.core.settings.policy import PolicySettings
from motormind_ros.core.waiting import within
from motormind_ros.model.keys import Key
from motormind_ros.model.openpi import wire

MAX_REPLY_BYTES = 2**20
_SHOWN_CHARS = 300
_UNLOGGED = logging.Logger("openpi", logging.CRITICAL)  # at debug level it would show the key


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """None is followed, since the key and the pictures are for this server alone."""
        return exc


class PolicyClient:
    """The `Policy` behind `policy.url`. It takes one request at a time, and connects as needed."""

    def __init__(self, settings: PolicySettings, mapping: PolicyMapping) -> None:
        self._settings, self._mapping = settings, mapping
        self._key = Key(settings.api_key_env)
        self._socket: ClientConnection | None = None
        self._incoming: asyncio.Task[str | bytes] | None = None  # waits for the next message
        self._turn = asyncio.Lock()

    async def infer(self, request: PolicyRequest) -> Chunk:
        """Raises `MotorMindError`, whose message never holds the key."""
        async with self._turn:
            try:
                return await within(self._exchange(request), self._settings.timeout_s)
            except BaseException as error:
                connected = self._socket is not None
                self.close()
                raise self._explained(error, connected) from None

    def close(self) -> None:
        """Drop the connection at once. A server that is busy would not answer a closing frame."""
        if self._incoming is not None:
            self._incoming.cancel()
        if self._socket is not None:
            self._socket.transport.abort()
        self._socket = self._incoming = None

    async def _exchange(self, request: PolicyRequest) -> Chunk:
        if self._socket is None or self._incoming is None or self._incoming.done():
            self.close()
            self._socket = await self._connect()
            self._listen()
            wire.unpacked(await self._receive())  # its metadata, which has no fixed keys
        await self._socket.send(wire.packed(request, self._mapping))
        return wire.chunk_in(wire.unpacked(await self._receive()), self._mapping)

    async def _connect(self) -> ClientConnection:
        key = self._key.value
        return await _Connect(
            self._settings.url,
            additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
            compression=None,
            max_size=MAX_REPLY_BYTES,
            open_timeout=None,
            ping_interval=None,  # the server answers none while it computes
            proxy=None,
            logger=_UNLOGGED,
        )

    def _listen(self) -> None:
        assert self._socket is not None
        self._incoming = asyncio.ensure_future(self._socket.recv())
        self._incoming.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def _receive(self) -> bytes:
        assert self._incoming is not None
        message = await self._incoming
        self._listen()
        if isinstance(message, str):  # a traceback, which ends with the error
            last = self._key.hide(message).strip().rpartition("\n")[2]
            raise MotorMindError(Code.MODEL_SERVER, f"the policy server failed: {last}")
        return message

    def _explained(self, error: BaseException, connected: bool) -> BaseException:
        settings = self._settings
        server = f"the policy server at {settings.url}"
        told: tuple[Any, str]
        if isinstance(error, MotorMindError):
            told = error.code, error.message
        elif isinstance(error, asyncio.TimeoutError):
            late = "answer" if connected else "accept a connection"
            limit = f"{settings.timeout_s:g} s (policy.timeout_s)"
            told = Code.MODEL_TIMEOUT, f"{server} did not {late} within {limit}"
        elif isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
            told = Code.MODEL_KEY, f"{server} wants a valid key in {settings.api_key_env}"
        elif isinstance(error, ConnectionClosed):
            if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
                told = Code.MODEL_REPLY, f"{server} sent over {MAX_REPLY_BYTES >> 20} MiB at once"
            else:
                told = Code.MODEL_SERVER, f"{server} closed the connection"
        elif isinstance(error, OSError | WebSocketException | UnicodeError):
            told = Code.MODEL_UNREACHABLE, f"cannot connect to {server}: {error}"
        else:
            return error
        return MotorMindError(told[0], printable(self._key.hide(told[1])[:_SHOWN_CHARS]))
