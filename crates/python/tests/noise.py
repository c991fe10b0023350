"""What the tests of Noise channels share."""

import asyncio
import socket

from sealwright import Key
from sealwright.channel import AsyncChannel, Channel, Initiator, Responder

KEY = Key.generate()
SERVICE = "echo@test"
# Sides with time to spare, on a machine however busy.
INITIATOR = Initiator(KEY, SERVICE, handshake_timeout=60)
RESPONDER = Responder(KEY, SERVICE, handshake_timeout=60)
FIRST_LEN, SECOND_LEN, CHUNK_LEN = 1241, 1140, 1040


def start(sock, side):
    """Starts a blocking channel in the role of `side`."""
    return (Channel.connect if isinstance(side, Initiator) else Channel.accept)(sock, side)


async def start_async(sock, side):
    call = AsyncChannel.connect if isinstance(side, Initiator) else AsyncChannel.accept
    return await call(*await asyncio.open_connection(sock=sock), side)


def peer_of(side):
    return RESPONDER if isinstance(side, Initiator) else INITIATOR


def read(sock, count):
    """Reads `count` bytes, or fewer if the stream ends."""
    data = b""
    while len(data) < count and (part := sock.recv(count - len(data))):
        data += part
    return data


def rest(sock):
    """All that is still to come. It returns only once the other end is closed."""
    data = b""
    try:
        while part := sock.recv(1 << 16):
            data += part
    except ConnectionResetError:
        pass
    return data


class Tapped(socket.socket):
    """Takes over a socket, and keeps what it sends."""

    def __init__(self, sock):
        timeout = sock.gettimeout()
        super().__init__(fileno=sock.detach())
        self.settimeout(timeout)
        self.sent = b""

    def send(self, data):
        count = super().send(data)
        self.sent += data[:count]
        return count
