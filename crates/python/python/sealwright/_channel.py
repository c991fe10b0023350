"""A channel over a blocking socket."""

from __future__ import annotations

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self, TypeVar, Unpack

from . import _handshake
from ._handshake import Options, Role
from ._linger import Linger, holds_no_message, is_tcp
from ._native import Handshake, Initiator, Key, NoiseHandshake, Opener, Responder, Sealer
from ._owner import Owner

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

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


def _hang_up(sock: socket.socket, owner: Owner) -> None:
    """End the connection. A forked child only lets go of it."""
    if owner.is_here():
        # Wakes a thread that waits in `recv`.
        with contextlib.suppress(OSError):
            sock.shutdown(socket.SHUT_RDWR)
    sock.close()


class Channel:
    """A channel over a connected, blocking socket, which it closes in the end.

    `connect` and `accept` start a Noise channel. Calling the class starts a plain one, which
    exchanges 32 bytes with the peer.

    Any thread may send or receive. Once it is open, a timeout of the socket or an interrupt loses
    nothing: call `recv` again, or `flush` to complete a `send`.
    """

    __module__ = "sealwright.channel"

    key_id: str
    """The `Key.id` of the channel's key. The peer of a Noise channel has shown that it has it."""

    max_send_size: int
    """The longest message that `send` takes. On a Noise channel, that is the peer's cap."""

    def __init__(self, sock: socket.socket, key: Key, role: Role, **options: Unpack[Options]):
        directions = _handshake.plain(sock, Handshake(key, role, **options))
        self._open(sock, directions, Owner())

    @classmethod
    def connect(cls, sock: socket.socket, initiator: Initiator) -> Self:
        """Start a Noise channel, and return once the responder has shown that it has the key.

        It waits no longer than the handshake's limit in all, and the socket's timeout at a time.
        Any exception closes the socket.
        """
        return cls._over_noise(sock, NoiseHandshake.connect, initiator)

    @classmethod
    def accept(cls, sock: socket.socket, responder: Responder) -> Self:
        """Start a Noise channel, and return once the initiator has shown that it has `key_id`.

        It waits and fails as `connect` does. Anyone can make it wait, so do not call it on the
        thread that accepts connections.
        """
        return cls._over_noise(sock, NoiseHandshake.accept, responder)

    @classmethod
    def _over_noise(
        cls, sock: socket.socket, start: Callable[[_Given], NoiseHandshake], side: _Given
    ) -> Self:
        owner = Owner()
        try:
            channel = cls.__new__(cls)
            channel._open(sock, _handshake.noise(sock, start(side), owner), owner)
            return channel
        except BaseException:
            _hang_up(sock, owner)
            raise

    def _open(self, sock: socket.socket, directions: tuple[Sealer, Opener], owner: Owner) -> None:
        self._sealer, self._opener = directions
        # Copied, since a thread that sends or receives has its direction to itself.
        self.key_id, self.max_send_size = self._opener.key_id, self._sealer.max_message_size
        self._has_filler = self._opener.has_filler
        self._socket = sock
        self._owner = owner
        self._inbox: list[bytes] = []
        self._sending, self._receiving = threading.RLock(), threading.RLock()
        self._reads = 0
        self._closed = self._peer_finished = False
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

    def keep_alive(self) -> None:
        """Send filler, which the peer's `recv` skips, or else what is still queued.

        It shows the peer that this side is alive, and changes a key that is due. Only a Noise
        channel has filler, and none can follow `finish`.
        """
        self._owner.check()
        with self._sending:
            self._sealer.keep_alive()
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
                else:
                    self._peer_finished = True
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
        _hang_up(self._socket, self._owner)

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
        return at_stake and is_tcp(self._socket) and not self._peer_finished

    def _linger(self) -> None:
        # Only the end of the connection wakes a thread that waits in `recv`.
        if unused := self._receiving.acquire(blocking=False):
            self._receiving.release()
        taken = None if unused else lambda: self._reads
        linger = Linger(self._socket.fileno(), tls=hasattr(self._socket, "cipher"), taken=taken)
        with contextlib.closing(linger):
            if unused:
                self._socket.close()
            is_filler = self._is_filler if self._has_filler else None
            for pause in linger.wait(self._close_size, is_filler):
                time.sleep(pause)

    def _is_filler(self, data: bytes) -> bool:
        if not self._receiving.acquire(blocking=False):
            return False
        try:
            return holds_no_message(self._opener, self._inbox, data)
        finally:
            self._receiving.release()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.recv, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._end(finish=kind is None)
