"""A channel over asyncio streams."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Self, TypeVar, Unpack

from . import _handshake
from ._handshake import Options, Role
from ._linger import Linger, holds_no_message, is_tcp
from ._native import Handshake, Initiator, Key, NoiseHandshake, Opener, Responder, Sealer
from ._owner import Owner

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_READ_SIZE = 64 << 10

_Side = TypeVar("_Side")


def _hang_up(writer: asyncio.StreamWriter) -> None:
    # asyncio fails to abort a transport whose socket closed after its last bytes went out.
    connection = writer.get_extra_info("socket")
    if connection is None or connection.fileno() >= 0:
        writer.transport.abort()


class AsyncChannel:
    """A channel over asyncio streams, which it closes in the end.

    `connect` and `accept` start a Noise channel, and `start` a plain one.

    Its methods are those of `Channel`. Cancelling a `recv` loses nothing, and a `send` that is
    cancelled after it began still delivers its whole message.
    """

    __module__ = "sealwright.channel"

    key_id: str
    """The `Key.id` of the channel's key. The peer of a Noise channel has shown that it has it."""

    max_send_size: int
    """The longest message that `send` takes. On a Noise channel, that is the peer's cap."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        directions: tuple[Sealer, Opener],
    ) -> None:
        self._reader, self._writer = reader, writer
        self._sealer, self._opener = directions
        self.key_id, self.max_send_size = self._opener.key_id, self._sealer.max_message_size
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
        """Exchange 32 bytes with the peer, and return a plain channel."""
        handshake = Handshake(key, role, **options)
        return cls(reader, writer, await _handshake.plain_async(reader, writer, handshake))

    @classmethod
    async def connect(
        cls, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, initiator: Initiator
    ) -> Self:
        """As `Channel.connect`. Any exception closes the streams, and so does cancelling it."""
        return await cls._over_noise(reader, writer, NoiseHandshake.connect, initiator)

    @classmethod
    async def accept(
        cls, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, responder: Responder
    ) -> Self:
        """As `Channel.accept`. Any exception closes the streams, and so does cancelling it."""
        return await cls._over_noise(reader, writer, NoiseHandshake.accept, responder)

    @classmethod
    async def _over_noise(
        cls,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        start: Callable[[_Side], NoiseHandshake],
        side: _Side,
    ) -> Self:
        owner = Owner()
        try:
            directions = await _handshake.noise_async(reader, writer, start(side), owner)
            return cls(reader, writer, directions)
        except BaseException as error:
            # A forked child shares the loop's selector, and a task that is being destroyed may have
            # outlived its loop.
            if owner.is_here() and not isinstance(error, GeneratorExit):
                _hang_up(writer)
            raise

    async def send(self, message: ReadableBuffer) -> None:
        """Send `message`, which may be empty."""
        self._sealer.seal(message)
        self._at_stake = True
        await self._flush()

    async def keep_alive(self) -> None:
        """Send filler, which the peer's `recv` skips. Only a Noise channel has it."""
        self._sealer.keep_alive()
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
        _hang_up(self._writer)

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
                in_step = await self._catch_up()
                for pause in linger.wait(self._close_size, self._is_filler if in_step else None):
                    await asyncio.sleep(pause)
        finally:
            if linger is not None:
                linger.close()

    async def _catch_up(self) -> bool:
        """Open what the closed streams had read, and tell whether that was filler at most."""
        if not self._opener.has_filler or self._receiving.locked() or self._reader.exception():
            return False
        # Closing has ended the reader, so this does not wait.
        return self._is_filler(await self._reader.read())

    def _is_filler(self, data: bytes) -> bool:
        return holds_no_message(self._opener, self._inbox, data)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (message := await self.recv()) is not None:
            yield message

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._end(finish=kind is None)
