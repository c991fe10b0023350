"""A relay between a test's client and its server, which can slow or damage each direction."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from peer import NEWKEYS
from rig import LOOPBACK, PATIENCE, Server

Pump = Callable[[socket.socket, socket.socket], None]


def copy(source: socket.socket, sink: socket.socket) -> None:
    while data := source.recv(1 << 16):
        sink.sendall(data)


def trickle(source: socket.socket, sink: socket.socket) -> None:
    """Sends each byte in a segment of its own, and gives the reader time to take it."""
    while byte := source.recv(1):
        sink.sendall(byte)
        time.sleep(1e-5)


def stall(wire_len: int, chunks: int, flip: int | None, stalled: threading.Event) -> Pump:
    """Passes `chunks` chunks and nothing after them. Flips a bit of byte `flip` of the last."""

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with source.makefile("rb") as stream:
            sink.sendall(stream.readline())
            packet = b""
            while packet[1:2] != bytes([NEWKEYS]):
                length = stream.read(4)
                if not (packet := stream.read(int.from_bytes(length, "big"))):
                    return
                sink.sendall(length + packet)
            for index in range(chunks):
                if len(chunk := bytearray(stream.read(wire_len))) < wire_len:
                    return
                if flip is not None and index == chunks - 1:
                    chunk[flip] ^= 1
                sink.sendall(chunk)
            stalled.set()
            while stream.read1():
                pass

    return pump


@contextmanager
def relay(server: Server, up: Pump, down: Pump) -> Iterator[Server]:
    """Gives a stand-in for `server` that takes one connection."""

    def run(pump: Pump, source: socket.socket, sink: socket.socket) -> None:
        # Either end may hang up at any time.
        with suppress(OSError):
            pump(source, sink)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def serve(listener: socket.socket) -> None:
        with listener.accept()[0] as near, socket.create_connection((LOOPBACK, server.port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=run, args=(down, far, near), daemon=True)
            back.start()
            run(up, near, far)
            back.join()

    with socket.create_server((LOOPBACK, 0)) as listener:
        thread = threading.Thread(target=serve, args=(listener,), daemon=True)
        thread.start()
        yield replace(server, port=listener.getsockname()[1])
        thread.join(PATIENCE)
