"""Over TCP, what was sent before a close arrives, or the sender gets an error."""

import asyncio
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from noise import INITIATOR, KEY, RESPONDER

from sealwright import _linger
from sealwright.channel import AsyncChannel, Channel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's view of TCP")

MESSAGES = [bytes([number]) * 5000 for number in range(20)]


@pytest.fixture
def sockets():
    """The sender's buffer holds all of `MESSAGES`, and the receiver's only a few."""
    with socket.socket() as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
        server.bind(("127.0.0.1", 0))
        server.listen()
        with socket.create_connection(server.getsockname(), 30) as near, server.accept()[0] as far:
            near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 200_000)
            far.settimeout(30)
            yield near, far
    for thread in threading.enumerate():
        if thread.name == "sealwright-linger":
            thread.join()


class Plain:
    connect = partial(Channel, key=KEY, role="initiator")
    connect_async = partial(AsyncChannel.start, key=KEY, role="initiator")
    accept = partial(Channel, key=KEY, role="responder")


class Noise:
    connect = partial(Channel.connect, initiator=INITIATOR)
    connect_async = partial(AsyncChannel.connect, initiator=INITIATOR)
    accept = partial(Channel.accept, responder=RESPONDER)


@pytest.fixture(params=[Plain, Noise])
def kind(request):
    return request.param


def upload(kind, sock, before_close):
    with kind.connect(sock) as channel:
        for message in MESSAGES:
            channel.send(message)
        before_close()


def upload_async(kind, sock, before_close):
    async def run():
        streams = await asyncio.open_connection(sock=sock)
        async with await kind.connect_async(*streams) as channel:
            for message in MESSAGES:
                await channel.send(message)
            await asyncio.to_thread(before_close)

    asyncio.run(run())


@pytest.fixture(params=[upload, upload_async])
def start(request, kind, sockets):
    """Uploads on another thread. Gives the receiver and the sender's outcome once all is queued."""
    with ThreadPoolExecutor() as pool:

        def start(before_close=lambda receiver: None):
            queued, go = threading.Event(), threading.Event()
            outcome = pool.submit(
                request.param, kind, sockets[0], lambda: queued.set() or go.wait(30)
            )
            receiver = kind.accept(sockets[1])
            assert queued.wait(30)
            before_close(receiver)
            go.set()
            return receiver, outcome

        yield start


def send_filler(channel, count):
    for _ in range(count):
        channel.keep_alive()


def slowly(receiver):
    for message in receiver:
        time.sleep(0.002)
        yield message


def test_a_close_that_the_sender_never_read_destroys_nothing(start):
    receiver, outcome = start(Channel.finish)
    assert list(slowly(receiver)) == MESSAGES
    assert outcome.result() is None


def test_answers_that_the_sender_never_reads_destroy_nothing(start, monkeypatch):
    for name in ("_FIRST_WORD", "_NEXT_WORD", "_ALL_WORDS", "_STALL"):
        monkeypatch.setattr(_linger, name, 30)
    receiver, outcome = start()
    with receiver:
        assert [receiver.send(b"ok") or message for message in slowly(receiver)] == MESSAGES
    assert outcome.result() is None


def test_a_busy_peer_holds_up_no_close_and_may_speak_later(start, monkeypatch):
    monkeypatch.setattr(_linger, "_STALL", 0.05)
    receiver, outcome = start()
    assert outcome.result() is None
    receiver.finish()
    assert list(receiver) == MESSAGES


def test_a_peer_that_stays_connected_holds_up_no_close(start):
    receiver, outcome = start()
    assert list(receiver) == MESSAGES
    assert outcome.result() is None


@pytest.mark.parametrize("early", [False, True])
def test_a_peer_that_leaves_messages_behind_is_an_error(start, early):
    receiver, outcome = start(Channel.abort if early else Channel.recv)
    receiver.abort()
    assert isinstance(outcome.exception(), ConnectionError)


def test_a_peer_that_only_talks_is_an_error_and_no_deadlock(kind, sockets, monkeypatch):
    monkeypatch.setattr(_linger, "_STALL", 0.05)

    def talk():
        receiver = kind.accept(sockets[1])
        receiver.send(bytes(5000))

    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError, match="not taken"):
        upload(kind, sockets[0], pool.submit(talk).result)


@pytest.mark.parametrize("kind", [Noise])
def test_a_busy_peers_filler_is_no_error(start, monkeypatch):
    monkeypatch.setattr(_linger, "_STALL", 0.05)
    # More than asyncio reads ahead.
    receiver, outcome = start(partial(send_filler, count=400))
    assert outcome.result() is None
    assert list(receiver) == MESSAGES


@pytest.mark.parametrize("kind", [Noise])
@pytest.mark.parametrize("size", [5000, 300_000])
def test_a_message_behind_filler_is_still_an_error(start, monkeypatch, size):
    def talk(receiver):
        send_filler(receiver, 400)
        receiver.send(bytes(size))

    monkeypatch.setattr(_linger, "_STALL", 1)
    _, outcome = start(talk)
    with pytest.raises(TimeoutError, match="not taken"):
        outcome.result()


def test_a_peer_that_took_everything_and_left_is_no_error(start):
    def take_all(receiver):
        assert [receiver.recv() for _ in MESSAGES] == MESSAGES
        receiver.close()

    assert start(take_all)[1].result() is None


def test_a_failure_that_was_raised_is_not_raised_again(sockets):
    with ThreadPoolExecutor() as pool:
        receiver = pool.submit(Channel, sockets[1], KEY, "responder")
        with Channel(sockets[0], KEY, "initiator") as channel:
            receiver.result().abort()
            with pytest.raises(ConnectionError):
                list(map(channel.send, MESSAGES * 1000))
    assert sockets[0].fileno() == -1


def test_a_close_wakes_a_thread_that_waits_for_a_message(sockets):
    with ThreadPoolExecutor() as pool:
        receiver = pool.submit(Channel, sockets[1], KEY, "responder")
        with Channel(sockets[0], KEY, "initiator") as channel:
            waiting = pool.submit(channel.recv)
            channel.send(b"only")
        assert list(receiver.result()) == [b"only"]
        assert not isinstance(waiting.exception(), TimeoutError | None)


def test_a_thread_that_is_receiving_goes_on_during_the_close(sockets, monkeypatch):
    for patience in ("_FIRST_WORD", "_NEXT_WORD", "_ALL_WORDS"):
        monkeypatch.setattr(_linger, patience, 30)
    near, far = sockets
    near.settimeout(None)
    heard = threading.Event()

    def receive():
        first = [channel.recv() for _ in range(3)]
        heard.set()
        return [*first, channel.recv()]

    def answer():
        with Channel(far, KEY, "responder") as channel:
            for message in list(channel):
                time.sleep(0.02)
                channel.send(message)
            # Once a peer has answered, the wait for a first word no longer applies.
            assert heard.wait(30)
            monkeypatch.setattr(_linger, "_FIRST_WORD", 0)
            time.sleep(0.1)
            channel.send(b"last")

    with ThreadPoolExecutor() as pool:
        pool.submit(answer)
        channel = Channel(near, KEY, "initiator")
        answers = pool.submit(receive)
        for message in MESSAGES[:3]:
            channel.send(message)
        while channel._receiving.acquire(blocking=False):
            channel._receiving.release()
            time.sleep(0.001)
        channel.close()
        assert answers.result() == [*MESSAGES[:3], b"last"]
