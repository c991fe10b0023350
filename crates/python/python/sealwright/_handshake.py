"""Carries each kind of handshake over a socket or asyncio streams.

None reads past the handshake's last byte, so the channel finds all of its own in the stream.
"""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from typing import Literal, TypeAlias, TypedDict

from ._errors import UsageError
from ._native import Handshake, NoiseHandshake, Opener, Sealer
from ._owner import Owner

Role: TypeAlias = Literal["initiator", "responder"]
"""A plain channel's side. The two must differ; usually the one that connects is the initiator."""

_LONGEST_WAIT = 2_000_000.0
"""Seconds that still fit the timeout of `poll`, which counts milliseconds in 31 bits."""


class Options(TypedDict, total=False):
    """A plain channel's keywords. Both sides need the same `context`, `cipher` and `chunk_size`."""

    context: str | bytes
    cipher: Literal["im-aes128-gcm", "im-aes256-gcm", "im-chacha-poly"]
    chunk_size: int
    max_message_size: int
    rekey_interval: int


def plain(sock: socket.socket, handshake: Handshake) -> tuple[Sealer, Opener]:
    """Exchange the hellos of a plain channel."""
    size, hello = len(handshake.hello), b""
    sock.sendall(handshake.hello)
    while len(hello) < size and (part := sock.recv(size - len(hello))):
        hello += part
    return handshake.finish(hello)


async def plain_async(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, handshake: Handshake
) -> tuple[Sealer, Opener]:
    """Exchange the hellos of a plain channel."""
    writer.write(handshake.hello)
    try:
        hello = await reader.readexactly(len(handshake.hello))
    except asyncio.IncompleteReadError as cut:
        hello = cut.partial
    return handshake.finish(hello)


def noise(sock: socket.socket, handshake: NoiseHandshake, owner: Owner) -> tuple[Sealer, Opener]:
    """Run a Noise handshake within its limit, and put the socket's own timeout back."""
    own = sock.gettimeout()
    if own == 0:
        raise UsageError("a Channel needs a blocking socket; use AsyncChannel with asyncio")

    def before_waiting() -> None:
        owner.check()
        limits = [limit for limit in (own, _time_left(handshake)) if limit is not None]
        sock.settimeout(min(limits, default=None))

    directions = None
    try:
        with _in_its_words(handshake):
            while True:
                # Not `sendall`: over TLS, that waits anew for each part.
                output = handshake.take_output()
                while output:
                    before_waiting()
                    output = output[sock.send(output) :]
                if directions:
                    return directions
                before_waiting()
                data = sock.recv(handshake.needs)
                owner.check()
                directions = handshake.feed(data)
    finally:
        # A forked child would change the parent's blocking mode too. Another thread may have closed
        # the socket, which is not the error to report.
        if owner.is_here():
            with contextlib.suppress(OSError):
                sock.settimeout(own)


async def noise_async(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    handshake: NoiseHandshake,
    owner: Owner,
) -> tuple[Sealer, Opener]:
    """Run a Noise handshake within its limit."""
    directions = None
    with _in_its_words(handshake):
        async with asyncio.timeout(_time_left(handshake)):
            while True:
                if output := handshake.take_output():
                    writer.write(output)
                    await writer.drain()
                if directions:
                    return directions
                data = await reader.read(handshake.needs)
                owner.check()
                directions = handshake.feed(data)


def _time_left(handshake: NoiseHandshake) -> float | None:
    """How long to wait. A limit too far off for a timer is checked only when bytes arrive."""
    left = handshake.time_left()
    return None if left is None or left > _LONGEST_WAIT else left


@contextlib.contextmanager
def _in_its_words(handshake: NoiseHandshake) -> Iterator[None]:
    """Report a lost connection, or the end of the time, as the library does."""
    try:
        yield
    except ConnectionError as error:
        raise handshake.cut() from error
    except TimeoutError:
        # Raises if the limit was the cause, and not the socket's own timeout or a signal handler.
        handshake.time_left()
        raise
