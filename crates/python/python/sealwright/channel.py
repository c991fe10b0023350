"""Whole messages over a socket or asyncio streams, between two sides that share a key.

The wire shows no message boundaries, and a replayed or cut stream is refused. A peer with another
key or other options is noticed by the first `recv`, not by the handshake. Anyone in the other role
with the same key is a valid peer, even this host itself, so give each service its own key.
"""

from __future__ import annotations

import asyncio
import contextlib
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypedDict, TypeVar, Unpack

from ._linger import Linger, is_tcp
from ._native import Handshake, Key, Opener, Sealer
from ._owner import Owner

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = ["AsyncChannel", "Channel", "Options", "Role"]

Role: TypeAlias = Literal["initiator", "responder"]
"""Which side this is. The two must differ; usually the one that connects is the initiator."""

_READ_SIZE = 64 << 10
_SEND_SIZE = 256 << 10

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")


def _pass_on(make: Callable[[_Given], _Made], given: _Given, use: Callable[[_Made], None]) -> None:
    """Run `use(make(given))` from C, where no interrupt can come between the two calls."""
    any(map(use, map(make, (given,))))


def _was_reset(sock: socket.socket) -> bool:
    """Tell whether a peer that is gone left bytes unread. Over TCP, nothing else fails a send."""
    if is_tcp(sock):
        return True
    return (
        isinstance(sock, socket.socket) and sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) != 0
    )


class Options(TypedDict, total=False):
    """A channel's keyword arguments. Both sides need the same `cipher` and `chunk_size`."""

    cipher: Literal["im-aes128-gcm", "im-chacha-poly"]
    chunk_size: int
    max_message_size: int
    rekey_interval: int


class Channel:
    """A channel over a connected, blocking socket, which it closes in the end.

    Making one exchanges 32 bytes with the peer. Any thread may send or receive. A timeout of the
    socket or an interrupt loses nothing: call `recv` again, or `flush` to complete a `send`.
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
        self._inbox: list[bytes] = []
        self._sending, self._receiving = threading.RLock(), threading.RLock()
        self._reads = 0
        self._closed = False
        self._close_size = 0
        self._at_stake = False
        """Whether messages were sent, and the caller has seen no failure of the connection."""

    def send(self, message: ReadableBuffer) -> None:
        """Send `message`, which may be empty.

        After a timeout, do not send it again: it is queued, and `flush` completes it.
        """
        self._owner.check()
        with self._sending:
            self._sealer.seal(message)
            self._at_stake = True
            self.flush()

    def flush(self) -> None:
        """Send what a timeout or an interrupt left in the queue."""
        self._owner.check()
        with self._sending:
            try:
                while self._sealer.waiting:
                    _pass_on(self._socket.send, self._sealer.peek(_SEND_SIZE), self._sealer.advance)
            except ConnectionError:
                self._at_stake = False
                raise

    def recv(self) -> bytes | None:
        """Wait for the next message. `None` means that the peer finished and nothing is missing.

        A stream that is damaged, or that ends in any other way, raises `RejectedError`.
        """
        self._owner.check()
        message = None
        try:
            with self._receiving:
                while not self._inbox and self._opener.take(self._inbox):
                    _pass_on(self._socket.recv, _READ_SIZE, self._opener.feed)
                    self._reads += 1
                # Nothing is called here, so no interrupt comes in between.
                if self._inbox:
                    message = self._inbox[0]
                    del self._inbox[0]
                return message
        except BaseException as error:
            if message is not None:
                self._inbox[:0] = [message]
            self._at_stake &= not isinstance(error, ConnectionError)
            raise

    def finish(self) -> None:
        """Tell the peer that no more messages follow. Receiving goes on."""
        self._owner.check()
        with self._sending:
            self._close_size = self._sealer.close() or self._close_size
            self.flush()

    def close(self) -> None:
        """Finish and close the socket, or only `abort` if an exception is being handled.

        Over TCP it waits while the peer's system takes what was sent, but not for its program. It
        raises `ConnectionError` or `TimeoutError` if messages may be lost.
        """
        self._end(finish=not self._owner.is_unwinding())

    def abort(self) -> None:
        """Close the socket. Unless this side has finished, the peer sees a cut stream."""
        self._closed = True
        if self._owner.is_here():
            # Wakes a thread that waits in `recv`.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _end(self, *, finish: bool) -> None:
        try:
            if finish and not self._closed and self._owner.is_here() and self._say_goodbye():
                self._linger()
        finally:
            self.abort()

    def _say_goodbye(self) -> bool:
        """Finish, and tell whether closing could still destroy something."""
        at_stake = self._at_stake
        try:
            self.finish()
        except ConnectionError:
            if at_stake and (self._sealer.waiting > self._close_size or _was_reset(self._socket)):
                raise
            return False
        return at_stake and is_tcp(self._socket) and not self._opener.closed

    def _linger(self) -> None:
        # Only the end of the connection wakes a thread that waits in `recv`.
        if unused := self._receiving.acquire(blocking=False):
            self._receiving.release()
        taken = None if unused else lambda: self._reads
        linger = Linger(self._socket.fileno(), tls=hasattr(self._socket, "cipher"), taken=taken)
        with contextlib.closing(linger):
            if unused:
                self._socket.close()
            for pause in linger.wait(self._close_size):
                time.sleep(pause)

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
        self._inbox: list[bytes] = []
        self._close_size = 0
        self._at_stake = False
        """Whether messages were sent, and the caller has seen no failure of the connection."""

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
        self._sealer.seal(message)
        self._at_stake = True
        await self._flush()

    async def recv(self) -> bytes | None:
        """Wait for the next message. `None` means that the peer finished and nothing is missing."""
        message = None
        try:
            async with self._receiving:
                while not self._inbox and self._opener.take(self._inbox):
                    self._opener.feed(await self._reader.read(_READ_SIZE))
                if self._inbox:
                    message = self._inbox[0]
                    del self._inbox[0]
                return message
        except BaseException as error:
            if message is not None:
                self._inbox[:0] = [message]
            self._at_stake &= not isinstance(error, ConnectionError)
            raise

    async def finish(self) -> None:
        """Tell the peer that no more messages follow. Receiving goes on."""
        self._close_size = self._sealer.close() or self._close_size
        await self._flush()

    async def close(self) -> None:
        """Finish and close as `Channel.close` does, or `abort` during an exception."""
        await self._end(finish=not self._owner.is_unwinding())

    def abort(self) -> None:
        """Close the streams at once. The peer sees a cut stream if anything was still to come."""
        # asyncio fails to abort a transport whose socket closed after its last bytes went out.
        connection = self._writer.get_extra_info("socket")
        if connection is None or connection.fileno() >= 0:
            self._writer.transport.abort()

    async def _flush(self) -> None:
        wire = self._sealer.peek(self._sealer.waiting)
        try:
            self._writer.write(wire)
            self._sealer.advance(len(wire))
        except BaseException:
            # The transport may have taken any part, so nothing can follow.
            self.abort()
            raise
        try:
            await self._writer.drain()
        except ConnectionError:
            self._at_stake = False
            raise

    async def _end(self, *, finish: bool) -> None:
        try:
            if finish and not self._writer.is_closing():
                await self._say_goodbye()
            elif finish and self._at_stake and not self._close_size:
                # asyncio has closed the socket, as it does on a reset.
                error = self._reader.exception()
                if isinstance(error, ConnectionError):
                    raise error
        finally:
            self._at_stake = False
            self.abort()

    async def _say_goodbye(self) -> None:
        at_stake, linger = self._at_stake, None
        sock, transport = self._writer.get_extra_info("socket"), self._writer.transport
        if at_stake and is_tcp(sock) and not self._opener.closed:
            tls = self._writer.get_extra_info("ssl_object") is not None
            linger = Linger(sock.fileno(), tls=tls)
        waiting = at_stake and transport.get_write_buffer_size() > self._close_size
        try:
            try:
                await self.finish()
                self._writer.close()
                await self._writer.wait_closed()
            except ConnectionError:
                if waiting:
                    raise
            if linger is not None:
                for pause in linger.wait(self._close_size):
                    await asyncio.sleep(pause)
        finally:
            if linger is not None:
                linger.close()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (message := await self.recv()) is not None:
            yield message

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._end(finish=kind is None)
