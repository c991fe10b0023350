import asyncio
import contextlib
import random
import socket
import threading

import pytest

from sealwright import Key, RejectedError, UsageError
from sealwright.channel import AsyncChannel, Channel

KEY = Key.generate()
MESSAGES = [random.Random(size).randbytes(size) for size in (0, 1, 1023, 1024, 2**20, 0)]


@pytest.fixture
def connect(pool, sockets):
    def connect(both=None, **responder):
        settings = {"key": KEY, "role": "responder"} | (both or {}) | responder
        far = pool.submit(Channel, sockets[1], **settings)
        return Channel(sockets[0], KEY, "initiator", **(both or {})), far.result()

    return connect


def echo(channel):
    with channel:
        for message in channel:
            channel.send(message)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cipher": "im-chacha-poly", "chunk_size": 100, "rekey_interval": 1},
        {"cipher": "im-aes256-gcm", "context": "redis@db1"},
    ],
)
def test_one_thread_sends_while_another_receives(pool, connect, options):
    near, far = connect(options)
    pool.submit(echo, far)
    replies = pool.submit(list, near)
    for message in MESSAGES:
        near.send(memoryview(message))
    near.finish()
    assert (replies.result(), near.recv()) == (MESSAGES, None)
    with pytest.raises(UsageError, match="closed"):
        near.send(b"late")


def test_messages_of_many_threads_stay_whole(pool, connect):
    near, far = connect()
    replies = pool.submit(list, far)
    messages = [bytes([number]) * 100_000 for number in range(40)]
    with near:
        list(pool.map(near.send, messages))
    assert sorted(replies.result()) == messages


@pytest.mark.parametrize("block", [contextlib.closing, lambda channel: channel])
def test_an_exception_shows_as_a_cut(connect, block):
    near, far = connect()
    with contextlib.suppress(KeyError), block(near):
        near.send(b"first")
        raise KeyError
    assert far.recv() == b"first"
    for _ in range(2):
        with pytest.raises(RejectedError, match="cut short"):
            far.recv()


def test_both_sides_close_without_waiting(connect):
    near, far = connect()
    near.close()
    assert far.recv() is None
    far.close()


@pytest.mark.parametrize(
    "responder",
    [
        {"key": Key.generate()},
        {"role": "initiator"},
        {"chunk_size": 64},
        {"max_message_size": 9},
        {"context": "other"},
        {"cipher": "im-aes256-gcm"},
    ],
)
def test_a_peer_that_does_not_fit_is_rejected(connect, responder):
    near, far = connect(**responder)
    near.send(bytes(10))
    with pytest.raises(RejectedError):
        far.recv()


@pytest.mark.parametrize(
    ("both", "context"), [({}, ""), ({}, b""), ({"context": "café"}, "café".encode())]
)
def test_a_context_is_its_utf8_and_an_empty_one_is_none(connect, both, context):
    near, far = connect(both, context=context)
    near.send(b"ping")
    assert far.recv() == b"ping"


def test_a_plain_channel_tells_its_own_settings_and_has_no_filler(connect):
    near, far = connect({"max_message_size": 50})
    assert (near.key_id, near.max_send_size) == (KEY.id, 50)
    with pytest.raises(UsageError, match="only a Noise channel"):
        near.keep_alive()
    near.send(b"ping")
    assert far.recv() == b"ping"


def test_timeouts_and_refused_messages_lose_nothing(pool, sockets, connect):
    near, far = connect()
    with pytest.raises(UsageError, match="longer than the limit"):
        near.send(bytes(2**20 + 1))
    with pytest.raises(TypeError, match="not str"):
        near.send("text")
    sockets[0].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    for sock, call in zip(sockets, (lambda: near.send(bytes(2**20)), far.recv), strict=True):
        sock.settimeout(0.01)
        with pytest.raises(TimeoutError):
            call()
        sock.settimeout(30)
    pool.submit(near.flush)
    assert far.recv() == bytes(2**20)


def test_bad_settings_and_a_cut_hello(sockets):
    near, far = sockets
    for settings in {"role": "client"}, {"cipher": "aes"}, {"chunk_size": 2}:
        with pytest.raises(UsageError):
            Channel(near, KEY, **({"role": "initiator"} | settings))
    far.sendall(b"short")
    far.shutdown(socket.SHUT_WR)
    with pytest.raises(RejectedError, match="cut short"):
        Channel(near, KEY, "initiator")


def test_a_forked_child_cannot_send_and_does_not_disturb(connect, in_child):
    near, far = connect()

    def child():
        with near, pytest.raises(UsageError, match="forked"):
            near.send(b"child")

    in_child(child)
    near.send(b"parent")
    assert far.recv() == b"parent"


async def start(sock):
    return await AsyncChannel.start(*await asyncio.open_connection(sock=sock), KEY, "initiator")


def test_asyncio_talks_to_a_socket_and_survives_a_cancelled_recv(pool, sockets):
    async def collect(channel):
        return [message async for message in channel]

    async def talk():
        async with await start(sockets[0]) as channel:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(channel.recv(), 0.01)
            replies = asyncio.create_task(collect(channel))
            for message in MESSAGES:
                await channel.send(message)
            await channel.finish()
            return await replies

    pool.submit(lambda: echo(Channel(sockets[1], KEY, "responder")))
    assert asyncio.run(talk()) == MESSAGES


def test_an_async_channel_closes_with_bytes_still_to_send(pool, sockets):
    message, closing = bytes(40_000), threading.Event()
    sockets[0].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)

    def listen():
        channel = Channel(sockets[1], KEY, "responder")
        closing.wait()
        return list(channel)

    async def talk():
        async with await start(sockets[0]) as channel:
            asyncio.get_running_loop().call_soon(closing.set)
            await channel.send(message)
        channel.abort()

    received = pool.submit(listen)
    asyncio.run(talk())
    assert received.result() == [message]


@pytest.mark.parametrize("fails", [False, True])
def test_only_a_clean_async_block_finishes(pool, sockets, fails):
    async def talk():
        with contextlib.suppress(KeyError):
            async with await start(sockets[0]) as channel:
                await channel.send(MESSAGES[4])
                if fails:
                    raise KeyError

    received = pool.submit(lambda: list(Channel(sockets[1], KEY, "responder")))
    asyncio.run(talk())
    if fails:
        assert isinstance(received.exception(), RejectedError)
    else:
        assert received.result() == [MESSAGES[4]]
