"""Noise channels between sides that behave: settings, keys, caps, filler and changes of key."""

import asyncio
import contextlib
import math
import pickle
import random
import socket

import pytest
from noise import (
    CHUNK_LEN,
    FIRST_LEN,
    INITIATOR,
    KEY,
    RESPONDER,
    SERVICE,
    Tapped,
    peer_of,
    start,
    start_async,
)

from sealwright import Key, Keyring, RejectedError, UsageError
from sealwright.channel import AsyncChannel, Channel, Initiator, Responder

MESSAGES = [random.Random(size).randbytes(size) for size in (0, 1, 1022, 1023, 2**20, 0)]


@pytest.fixture
def connect(pool):
    """Gives both ends of a new channel, or raises what the initiator did."""
    with contextlib.ExitStack() as stack:

        def connect(initiator=INITIATOR, responder=RESPONDER):
            near, far = (stack.enter_context(Tapped(end)) for end in socket.socketpair())
            near.settimeout(30)
            far.settimeout(30)
            accepted = pool.submit(Channel.accept, far, responder)
            return Channel.connect(near, initiator), accepted.result()

        yield connect


def echo(channel):
    with channel:
        for message in channel:
            channel.send(message)


async def exchange(channel):
    async def collect():
        return [message async for message in channel]

    async with channel:
        replies = asyncio.create_task(collect())
        for message in MESSAGES:
            await channel.keep_alive()
            await channel.send(message)
        await channel.finish()
        return await replies


@pytest.mark.parametrize(
    "options",
    [{}, {"cipher": "im-chacha-poly", "chunk_size": 100}, {"chunk_size": 65536, "rekey_period": 0}],
)
def test_the_responder_takes_the_initiators_choices(pool, connect, options):
    near, far = connect(Initiator(KEY, SERVICE, **options))
    pool.submit(echo, far)
    replies = pool.submit(list, near)
    for message in MESSAGES:
        near.send(message)
    near.finish()
    assert replies.result() == MESSAGES


@pytest.mark.parametrize("side", [INITIATOR, RESPONDER])
def test_asyncio_talks_to_a_socket(pool, sockets, side):
    async def talk():
        channel = await start_async(sockets[0], side)
        assert (channel.key_id, channel.max_send_size) == (KEY.id, 2**20)
        return await exchange(channel)

    peer = pool.submit(lambda: echo(start(sockets[1], peer_of(side))))
    assert (asyncio.run(talk()), peer.result()) == (MESSAGES, None)


def test_one_responder_serves_many_clients_and_tells_them_apart():
    keys = [Key.generate() for _ in range(20)]
    responder = Responder(Keyring(keys), SERVICE, handshake_timeout=60)

    async def greet(reader, writer):
        async with await AsyncChannel.accept(reader, writer, responder) as channel:
            await channel.send(channel.key_id.encode())

    async def ask(address, key):
        streams = await asyncio.open_connection(*address)
        async with await AsyncChannel.connect(*streams, Initiator(key, SERVICE)) as channel:
            return [message.decode() async for message in channel]

    async def main():
        async with await asyncio.start_server(greet, "127.0.0.1") as server:
            address = server.sockets[0].getsockname()
            answers = await asyncio.gather(*(ask(address, key) for key in keys))
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
            return answers

    assert asyncio.run(main()) == [[key.id] for key in keys]


def test_each_stage_of_a_rotation_connects_to_its_neighbours(connect):
    def key_in_use(client, server):
        near, far = connect(Initiator(client, SERVICE), Responder(server, SERVICE))
        assert near.key_id == far.key_id
        return far.key_id

    before = Keyring.generate()
    added = before.added()
    old, new = (key.id for key in added.keys)
    promoted = added.promoted(new)
    after = promoted.retired(old)
    stages = [(before, added), (added, before), (added, promoted)]
    assert [key_in_use(*stage) for stage in stages] == [old] * 3
    stages = [(promoted, added), (promoted, after), (after, promoted)]
    assert [key_in_use(*stage) for stage in stages] == [new] * 3
    for stage in (promoted, before), (added, after):
        with pytest.raises(RejectedError, match="lacks this key"):
            key_in_use(*stage)


def test_a_responder_takes_1024_keys_and_an_initiator_any_number(connect):
    keys = [Key.generate() for _ in range(1025)]
    with pytest.raises(UsageError, match="1,024 keys"):
        Responder(Keyring(keys), SERVICE)
    initiator = Initiator(Keyring(keys), SERVICE, handshake_timeout=60)
    responder = Responder(Keyring(keys[1023::-1]), SERVICE, handshake_timeout=60)
    assert connect(initiator, responder)[1].key_id == keys[0].id


def test_a_service_is_its_utf8_and_is_not_normalised(connect):
    responder = Responder(KEY, "caf\u00e9".encode())
    assert connect(Initiator(KEY, "caf\u00e9"), responder)[1].key_id == KEY.id
    with pytest.raises(RejectedError):
        connect(Initiator(KEY, "cafe\u0301"), responder)


@pytest.mark.parametrize("size", [100, 199])
def test_both_ends_of_the_allowed_range_connect(connect, size):
    allowed = {"allowed_chunk_sizes": range(100, 200), "allowed_ciphers": {"im-aes256-gcm"}}
    near, _ = connect(Initiator(KEY, SERVICE, chunk_size=size), Responder(KEY, SERVICE, **allowed))
    assert len(near._socket.sent) == FIRST_LEN + size + 17


@pytest.mark.parametrize(
    ("side", "settings", "reason"),
    [
        (Initiator, {"service": ""}, "needs a name"),
        (Responder, {"service": b""}, "needs a name"),
        (Initiator, {"cipher": "im-aes128-gcm"}, "takes the ciphers"),
        (Initiator, {"cipher": "aes"}, "takes the ciphers"),
        (Initiator, {"chunk_size": 2}, "chunk length"),
        (Initiator, {"chunk_size": 65537}, "chunk length"),
        (Initiator, {"max_message_size": 0}, "cap"),
        (Responder, {"max_message_size": 2**30 + 1}, "cap"),
        (Initiator, {"handshake_timeout": -1}, "handshake_timeout"),
        (Responder, {"handshake_timeout": math.nan}, "handshake_timeout"),
        (Responder, {"rekey_period": -0.5}, "rekey_period"),
        (Responder, {"allowed_ciphers": []}, "takes the ciphers"),
        (Responder, {"allowed_ciphers": ["im-chacha-poly", "aes"]}, "takes the ciphers"),
        (Responder, {"allowed_chunk_sizes": range(9, 9)}, "chunk length"),
        (Responder, {"allowed_chunk_sizes": range(-1, 9)}, "chunk length"),
        (Responder, {"allowed_chunk_sizes": range(3, 65538)}, "chunk length"),
        (Responder, {"allowed_chunk_sizes": range(4, 99, 2)}, "step"),
    ],
)
def test_bad_settings_are_refused_up_front(side, settings, reason):
    with pytest.raises(UsageError, match=reason):
        side(KEY, **{"service": SERVICE} | settings)


@pytest.mark.parametrize(
    ("side", "settings"),
    [
        (Initiator, {"keyring": KEY.to_text()}),
        (Initiator, {"service": None}),
        (Initiator, {"handshake_timeout": "10"}),
        (Initiator, {"allowed_ciphers": ["im-chacha-poly"]}),
        (Responder, {"cipher": "im-chacha-poly"}),
        (Responder, {"allowed_ciphers": "im-chacha-poly"}),
        (Responder, {"allowed_chunk_sizes": (100, 200)}),
    ],
)
def test_wrong_types_and_the_other_sides_keywords_are_type_errors(side, settings):
    with pytest.raises(TypeError) as error:
        side(**{"keyring": KEY, "service": SERVICE} | settings)
    assert KEY.to_text() not in str(error.value)


@pytest.mark.parametrize("side", [INITIATOR, RESPONDER])
def test_a_side_cannot_be_pickled(side):
    with pytest.raises(TypeError, match="holds a key"):
        pickle.dumps(side)


def test_each_side_is_told_the_others_cap(connect):
    near, far = connect(
        Initiator(KEY, SERVICE, max_message_size=10), Responder(KEY, SERVICE, max_message_size=2000)
    )
    for sender, receiver, cap in (near, far, 2000), (far, near, 10):
        assert sender.max_send_size == cap
        with pytest.raises(UsageError, match="longer than the limit"):
            sender.send(bytes(cap + 1))
        sender.send(bytes(cap))
        assert receiver.recv() == bytes(cap)


def test_filler_is_one_chunk_that_is_skipped_and_never_follows_the_close(connect):
    for sender, receiver in connect(), connect()[::-1]:
        before = len(sender._socket.sent)
        sender.keep_alive()
        assert len(sender._socket.sent) - before == CHUNK_LEN
        sender.send(b"only")
        sender.keep_alive()
        sender.finish()
        with pytest.raises(UsageError, match="closed"):
            sender.keep_alive()
        assert list(receiver) == [b"only"]


def test_a_keepalive_behind_a_stalled_send_adds_nothing(pool, connect):
    near, far = connect()
    near._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    near._socket.settimeout(0.01)
    before = len(near._socket.sent)
    for call in lambda: near.send(bytes(1023 * 500 - 1)), near.keep_alive:
        with pytest.raises(TimeoutError):
            call()
    near._socket.settimeout(30)
    received = pool.submit(far.recv)
    near.keep_alive()
    assert received.result() == bytes(1023 * 500 - 1)
    assert len(near._socket.sent) - before == 500 * CHUNK_LEN


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({}, 0),
        ({"rekey_period": math.inf}, 0),
        ({"rekey_period": 0}, 6),
        ({"rekey_interval": 4 * CHUNK_LEN}, 1),
    ],
)
def test_keys_change_by_volume_and_by_time(connect, options, changes):
    ends = connect(Initiator(KEY, SERVICE, **options), Responder(KEY, SERVICE, **options))
    for sender, receiver in ends, ends[::-1]:
        before = len(sender._socket.sent)
        for message in b"a", b"b", b"c":
            sender.keep_alive()
            sender.send(message)
            assert receiver.recv() == message
        assert len(sender._socket.sent) - before == (6 + changes) * CHUNK_LEN


def test_an_exception_shows_as_a_cut(connect):
    near, far = connect()
    with contextlib.suppress(KeyError), near:
        near.send(b"first")
        raise KeyError
    assert far.recv() == b"first"
    with pytest.raises(RejectedError, match="cut short"):
        far.recv()


def test_a_forked_child_cannot_send_filler_and_does_not_disturb(connect, in_child):
    near, far = connect()

    def child():
        with near, pytest.raises(UsageError, match="forked"):
            near.keep_alive()

    in_child(child)
    near.send(b"parent")
    assert far.recv() == b"parent"
