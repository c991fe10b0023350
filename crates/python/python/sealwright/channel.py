"""Whole messages over a socket or asyncio streams, between two sides that share a key.

The wire shows no message boundaries, and a replayed, reflected or cut stream is refused. A peer
with another key or other options is noticed by the first `recv`, not by the handshake.
"""

from __future__ import annotations

import asyncio
import contextlib
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypedDict, Unpack

from ._native import Handshake, Key, Opener, Sealer
from ._owner import Owner

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = ["AsyncChannel", "Channel", "Options", "Role"]

Role: TypeAlias = Literal["initiator", "responder"]
"""Which side this is. The two must differ; usually the one that connects is the initiator."""

_READ_SIZE = 64 << 10


class Options(TypedDict, total=False):
    """A channel's keyword arguments. Both sides need the same `cipher` and `chunk_size`."""

    cipher: Literal["im-aes128-gcm", "im-chacha-poly"]
    chunk_size: int
    max_message_size: int
    rekey_interval: int


class Channel:
    """A channel over a connected, blocking socket, which it closes in the end.

    Making one exchanges 32 bytes with the peer. Any thread may send or receive. A timeout of the
    socket loses nothing: call `recv` again, or `flush` to complete a `send`.
    """

    def __init__(self, sock: socket.socket, key: Key, role: Role, **options: Unpack[Options]):
        handshake = Handshake(key, role, **options)
        size, hello = len(handshake.hello), b""
        sock.sendall(handshake.hello)
        while len(hello) < size and (part := sock.recv(size - len(hello))):
            hello += part
        self._sealer, self._opener = handshake.finish(hello)
        self._socket = sock
        self._owner = Owner()
        self._unsent = memoryview(b"")
        self._sending, self._receiving = threading.RLock(), threading.RLock()
        self._closed = False

    def send(self, message: ReadableBuffer) -> None:
        """Send `message`, which may be empty.

        After a timeout, do not send it again: it is queued, and `flush` completes it.
        """
        self._owner.check()
        with self._sending:
            self._queue(self._sealer.seal(message))

    def flush(self) -> None:
        """Send what a timeout left in the queue."""
        self._owner.check()
        with self._sending:
            while self._unsent:
                self._unsent = self._unsent[self._socket.send(self._unsent) :]

    def recv(self) -> bytes | None:
        """Wait for the next message. `None` means that the peer finished and nothing is missing.

        A stream that is damaged, or that ends in any other way, raises `RejectedError`.
        """
        self._owner.check()
        with self._receiving:
            while (message := self._opener.take()) is None and not self._opener.closed:
                self._opener.feed(self._socket.recv(_READ_SIZE))
            return message

    def finish(self) -> None:
        """Tell the peer that no more messages follow. Receiving goes on."""
        self._owner.check()
        with self._sending:
            self._queue(self._sealer.close())

    def close(self) -> None:
        """Finish, unless an exception is being handled or the peer is gone; then `abort`."""
        self._end(finish=not self._owner.is_unwinding())

    def abort(self) -> None:
        """Close the socket. Unless this side has finished, the peer sees a cut stream."""
        self._closed = True
        if self._owner.is_here():
            # Wakes a thread that waits in `recv`.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _queue(self, wire: bytes) -> None:
        self._unsent = memoryview(b"".join((self._unsent, wire)) if self._unsent else wire)
        self.flush()

    def _end(self, *, finish: bool) -> None:
        try:
            if finish and not self._closed and self._owner.is_here():
                with contextlib.suppress(ConnectionError):
                    self.finish()
        finally:
            self.abort()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.recv, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._end(finish=kind is None)


class AsyncChannel:
    """A channel over asyncio streams, which it closes in the end. `start` makes one.

    Its methods are those of `Channel`. Cancelling a `recv` loses nothing, and a `send` that is
    cancelled after it began still delivers its whole message.
    """

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        directions: tuple[Sealer, Opener],
    ) -> None:
        self._reader, self._writer = reader, writer
        self._sealer, self._opener = directions
        self._owner = Owner()
        self._receiving = asyncio.Lock()

    @classmethod
    async def start(
        cls,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        key: Key,
        role: Role,
        **options: Unpack[Options],
    ) -> Self:
        """Exchange 32 bytes with the peer, and return the channel."""
        handshake = Handshake(key, role, **options)
        writer.write(handshake.hello)
        try:
            hello = await reader.readexactly(len(handshake.hello))
        except asyncio.IncompleteReadError as cut:
            hello = cut.partial
        return cls(reader, writer, handshake.finish(hello))

    async def send(self, message: ReadableBuffer) -> None:
        """Send `message`, which may be empty."""
        self._writer.write(self._sealer.seal(message))
        await self._writer.drain()

    async def recv(self) -> bytes | None:
        """Wait for the next message. `None` means that the peer finished and nothing is missing."""
        async with self._receiving:
            while (message := self._opener.take()) is None and not self._opener.closed:
                self._opener.feed(await self._reader.read(_READ_SIZE))
            return message

    async def finish(self) -> None:
        """Tell the peer that no more messages follow. Receiving goes on."""
        self._writer.write(self._sealer.close())
        await self._writer.drain()

    async def close(self) -> None:
        """Finish, unless an exception is being handled or the peer is gone; then close."""
        await self._end(finish=not self._owner.is_unwinding())

    def abort(self) -> None:
        """Close the streams at once. The peer sees a cut stream if anything was still to come."""
        # asyncio fails to abort a transport whose socket closed after its last bytes went out.
        connection = self._writer.get_extra_info("socket")
        if connection is None or connection.fileno() >= 0:
            self._writer.transport.abort()

    async def _end(self, *, finish: bool) -> None:
        try:
            if finish and not self._writer.is_closing():
                with contextlib.suppress(ConnectionError):
                    await self.finish()
                    self._writer.close()
                    await self._writer.wait_closed()
        finally:
            self.abort()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (message := await self.recv()) is not None:
            yield message

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._end(finish=kind is None)
