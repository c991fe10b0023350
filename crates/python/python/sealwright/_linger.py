"""Keeps a TCP connection open until closing it can destroy nothing that was sent.

A closed socket answers the peer's bytes with a reset, which drops what is still on its way. Only
the peer's acknowledgement is awaited, never its program. Its messages are not read away either:
the reset is how it learns that they were not taken. Its filler is, since nobody has to take that.
"""

import contextlib
import errno
import select
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ._errors import RejectedError
from ._native import Opener

_STALL = 2.0
"""Seconds without an acknowledgement, after which the caller is let go."""
_STALL_IN_BACKGROUND = 60.0
_STALL_AT_EXIT = 5.0
_FIRST_WORD = 0.05
"""Seconds for a peer that has everything to end the connection or begin to answer."""
_NEXT_WORD = 0.5
_ALL_WORDS = 2.0

_UNCONFIRMED = "the channel was closed, but the peer has not taken all that was sent"


def is_tcp(sock: object) -> bool:
    """Tell whether this is a TCP socket. A local one has delivered when its `send` returns."""
    return getattr(sock, "family", None) in (socket.AF_INET, socket.AF_INET6)


def holds_no_message(opener: Opener, inbox: list[bytes], data: bytes) -> bool:
    """Open the peer's next bytes, and tell whether they are sound and leave nothing to receive."""
    try:
        if data:
            opener.feed(data)
        opener.take(inbox)
    except RejectedError:
        return False
    return not inbox


class _Status(NamedTuple):
    unacknowledged: int
    unread: int
    peer_ended: bool
    gone: bool


if sys.platform == "linux":
    import fcntl
    import termios

    _TCP_CLOSE = b"\7"

    def _status(sock: socket.socket) -> _Status:
        gone = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == _TCP_CLOSE
        poll = select.poll()
        poll.register(sock, select.POLLRDHUP)
        unacknowledged, unread = (
            int.from_bytes(fcntl.ioctl(sock, request, bytes(4)), sys.byteorder)
            for request in (termios.TIOCOUTQ, termios.FIONREAD)
        )
        return _Status(unacknowledged, unread, bool(poll.poll(0)), gone)

else:

    def _status(sock: socket.socket) -> _Status:
        raise OSError(errno.ENOTSUP, "the system does not say what was acknowledged")


class Linger:
    """A second handle on a connection, which outlives the caller's."""

    def __init__(
        self, descriptor: int, *, tls: bool, taken: Callable[[], int] | None = None
    ) -> None:
        """If another thread is receiving, `taken` counts its reads."""
        self._socket = socket.socket(fileno=socket.dup(descriptor))
        self._taken = taken or (lambda: 0)
        self._alone = taken is None
        """False while another thread receives, whose bytes and blocking mode must stay."""
        # TCP counts its own end as a byte. TLS adds framing and a farewell.
        self._framing = 128 if tls else 1
        self._tls = tls
        self._is_filler: Callable[[bytes], bool] | None = None
        """Set while the peer has sent no message that was left unread."""
        self._read_away = 0
        self._began = self._in_background = False

    def wait(self, close_size: int, is_filler: Callable[[bytes], bool] | None) -> Iterator[float]:
        """Yield seconds to sleep until closing is safe, or raise if messages may be lost.

        The last `close_size` bytes hold no message. A peer that is merely busy is left to a thread,
        if no other is receiving. `is_filler` is shown the peer's bytes until it says no.
        """
        tail = close_size + self._framing
        self._began = True
        if self._alone:
            self._socket.setblocking(False)
            self._is_filler = None if self._tls else is_filler
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        try:
            last = _status(self._socket)
        except OSError:
            self._skip(1 << 20)
            return
        moved = heard = time.monotonic()
        pause = 0.0001
        taken_before = taken = self._taken()
        while not (status := self._look()).gone:
            now = time.monotonic()
            moved = now if status.unacknowledged != last.unacknowledged else moved
            if status.unread != last.unread or self._taken() != taken:
                heard, taken = now, self._taken()
            last = status
            if status.unacknowledged <= self._framing:
                # A peer that answers each message would fail to, and might read no further.
                patience = _NEXT_WORD if status.unread or taken != taken_before else _FIRST_WORD
                if status.peer_ended or now > min(max(moved, heard) + patience, moved + _ALL_WORDS):
                    break
            elif now > moved + _STALL:
                if (status.unread > tail and not self._is_filler) or not self._alone:
                    raise TimeoutError(errno.ETIMEDOUT, _UNCONFIRMED)
                self._leave(tail)
                return
            yield pause
            pause = min(2 * pause, 0.01)
        if status.unacknowledged > tail:
            raise ConnectionResetError(errno.ECONNRESET, _UNCONFIRMED)
        # So few bytes are most likely the peer's own close, which is no reason for a reset.
        if status.unread <= tail:
            self._skip(tail)

    def close(self) -> None:
        """Let go of the connection, unless a thread has taken it over."""
        if not self._in_background:
            self._release()

    def _release(self) -> None:
        if self._began:
            # Wakes a thread that waits on another handle.
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _skip(self, count: int) -> None:
        if self._alone:
            with contextlib.suppress(OSError):
                self._socket.recv(count)

    def _look(self) -> _Status:
        """Read away what has come, while that is filler. Those bytes still count as unread."""
        status = _status(self._socket)
        unread = status.unread + self._read_away
        if self._is_filler and status.unread:
            # The first part of a message passes too, until its end comes.
            with contextlib.suppress(ConnectionError):
                data = self._socket.recv(status.unread, socket.MSG_PEEK)
                if self._is_filler(data):
                    self._read_away += len(self._socket.recv(len(data)))
                else:
                    self._is_filler = None
        return status._replace(unread=unread)

    def _leave(self, tail: int) -> None:
        self._skip(tail)
        thread = threading.Thread(target=self._hold, args=(tail,), name="sealwright-linger")
        # Not a daemon: the end of the process closes the socket too.
        thread.daemon = False
        try:
            thread.start()
        except RuntimeError as error:
            raise TimeoutError(errno.ETIMEDOUT, _UNCONFIRMED) from error
        self._in_background = True

    def _hold(self, tail: int) -> None:
        try:
            left, moved = -1, 0.0
            while (status := _status(self._socket)).unacknowledged > self._framing:
                if status.unacknowledged != left:
                    left, moved = status.unacknowledged, time.monotonic()
                running = threading.main_thread().is_alive()
                stall = _STALL_IN_BACKGROUND if running else _STALL_AT_EXIT
                if status.gone or time.monotonic() > moved + stall:
                    break
                time.sleep(0.02)
            if status.unread <= tail:
                self._skip(tail)
        finally:
            self._release()
        if status.unacknowledged > tail:
            warnings.warn(_UNCONFIRMED, RuntimeWarning, stacklevel=1)
