"""A Noise handshake gives a channel to a peer with the key, or ends the connection in time."""

import asyncio
import contextlib
import gc
import math
import os
import random
import signal
import socket
import sys
import threading
import time
import warnings

import pytest
from interrupts import Interrupt, at_every_step, interrupt_at
from noise import (
    CHUNK_LEN,
    FIRST_LEN,
    INITIATOR,
    KEY,
    RESPONDER,
    SECOND_LEN,
    SERVICE,
    Tapped,
    peer_of,
    read,
    rest,
    start,
    start_async,
)

from sealwright import Key, RejectedError, UsageError
from sealwright._native import NoiseHandshake
from sealwright.channel import AsyncChannel, Channel, Initiator, Responder

each_side = pytest.mark.parametrize("side", [INITIATOR, RESPONDER], ids=["connect", "accept"])
each_kind = pytest.mark.parametrize("kind", [Initiator, Responder])


def first_message(sock, side):
    with start(sock, side) as channel:
        return channel.recv()


def first_message_async(sock, side):
    async def run():
        try:
            async with await start_async(sock, side) as channel:
                return await channel.recv()
        finally:
            # The loop closes an aborted transport's socket in its next turn.
            await asyncio.sleep(0)

    return asyncio.run(run())


@pytest.fixture(params=[first_message, first_message_async], ids=["socket", "asyncio"])
def shake(request):
    """Starts a channel, and returns its first message."""
    return request.param


def say_hello(sock, side):
    with start(sock, side) as channel:
        channel.send(b"hello")
        return list(channel)


def offer():
    return NoiseHandshake.connect(INITIATOR).take_output()


@pytest.mark.parametrize(
    ("initiator", "reason"),
    [
        (Initiator(Key.generate(), SERVICE, chunk_size=100), "another key or service"),
        (Initiator(KEY, "other@test", chunk_size=100), "another key or service"),
        (Initiator(KEY, SERVICE, chunk_size=100, cipher="im-chacha-poly"), "not allowed"),
        (Initiator(KEY, SERVICE, chunk_size=99), "not allowed"),
        (Initiator(KEY, SERVICE, chunk_size=200), "not allowed"),
    ],
)
def test_both_sides_reject_a_peer_that_does_not_fit(pool, sockets, shake, initiator, reason):
    allowed = {"allowed_ciphers": ["im-aes256-gcm"], "allowed_chunk_sizes": range(100, 200)}
    accepted = pool.submit(shake, sockets[1], Responder(KEY, SERVICE, **allowed))
    with pytest.raises(RejectedError, match="the peer ended the handshake"):
        shake(sockets[0], initiator)
    with pytest.raises(RejectedError, match=reason):
        accepted.result()
    assert [sock.fileno() for sock in sockets] == [-1, -1]


@each_side
def test_garbage_is_rejected_and_gets_no_answer(sockets, shake, side):
    sockets[1].sendall(random.Random(0).randbytes(5000))
    with pytest.raises(RejectedError):
        shake(sockets[0], side)
    assert len(rest(sockets[1])) == (FIRST_LEN if side is INITIATOR else 0)


@each_side
def test_a_handshake_that_is_cut_is_rejected(sockets, shake, side):
    sockets[1].sendall(b"short")
    sockets[1].shutdown(socket.SHUT_WR)
    with pytest.raises(RejectedError, match="cut short"):
        shake(sockets[0], side)


@pytest.mark.parametrize("early", [False, True])
def test_a_responder_that_hangs_up_unread_has_refused(pool, sockets, shake, early):
    if early:
        sockets[1].close()
    else:
        pool.submit(lambda: sockets[1].recv(1) and sockets[1].close())
    with pytest.raises(RejectedError, match="too busy"):
        shake(sockets[0], INITIATOR)


def test_a_responder_that_leaves_before_confirm_has_cut_the_stream(pool, sockets, shake):
    def answer():
        handshake = NoiseHandshake.accept(RESPONDER)
        handshake.feed(read(sockets[1], FIRST_LEN))
        sockets[1].shutdown(socket.SHUT_RD)
        sockets[1].sendall(handshake.take_output())

    pool.submit(answer)
    with pytest.raises(RejectedError, match="cut short"):
        shake(sockets[0], INITIATOR)


@each_side
def test_a_replay_gives_no_channel(pool, sockets, shake, side):
    one, other = socket.socketpair()
    recorded = Tapped(other)
    peer = pool.submit(say_hello, recorded, peer_of(side))
    assert (shake(one, side), peer.result()) == (b"hello", [])

    sockets[1].sendall(recorded.sent)
    with pytest.raises(RejectedError, match="not authentic"):
        shake(sockets[0], side)
    assert len(rest(sockets[1])) == (FIRST_LEN if side is INITIATOR else SECOND_LEN)


def test_a_plain_peer_gets_no_channel(pool, sockets, shake):
    plain = pool.submit(Channel, sockets[1], KEY, "initiator")
    with pytest.raises(TimeoutError):
        shake(sockets[0], Responder(KEY, SERVICE, handshake_timeout=0.05))
    assert isinstance(plain.exception(), RejectedError | ConnectionError)


def test_messages_that_come_with_confirm_are_kept(pool, sockets, shake):
    handshake = NoiseHandshake.connect(INITIATOR)
    sockets[1].sendall(handshake.take_output())
    accepted = pool.submit(shake, sockets[0], RESPONDER)
    sealer, _ = handshake.feed(read(sockets[1], SECOND_LEN))
    sealer.seal(b"early")
    sockets[1].sendall(handshake.take_output() + sealer.peek(CHUNK_LEN))
    assert accepted.result() == b"early"


@each_side
def test_a_handshake_goes_through_a_byte_at_a_time(pool, sockets, side):
    class Narrow(Tapped):
        def send(self, data):
            return super().send(data[:1])

        def recv(self, _):
            return super().recv(1)

    pool.submit(say_hello, sockets[1], peer_of(side))
    assert first_message(Narrow(sockets[0]), side) == b"hello"


@each_kind
def test_the_limit_is_ten_seconds_unless_it_is_given(kind):
    begin = NoiseHandshake.connect if kind is Initiator else NoiseHandshake.accept
    before = time.monotonic()
    left = begin(kind(KEY, SERVICE)).time_left()
    assert 10 - (time.monotonic() - before) <= left <= 10
    assert begin(kind(KEY, SERVICE, handshake_timeout=None)).time_left() is None


@each_kind
@pytest.mark.parametrize("own", [None, 600])
@pytest.mark.parametrize("limit", [0, 0.05])
def test_a_silent_peer_is_a_timeout(sockets, shake, kind, own, limit):
    sockets[0].settimeout(own)
    with pytest.raises(TimeoutError, match="handshake took too long"):
        shake(sockets[0], kind(KEY, SERVICE, handshake_timeout=limit))
    assert sockets[0].fileno() == -1


@each_kind
def test_a_peer_that_trickles_is_a_timeout(pool, sockets, shake, kind):
    # If each byte put off the limit, the whole message would arrive and be rejected.
    def trickle():
        for _ in range(FIRST_LEN):
            sockets[1].send(b"x")
            time.sleep(0.01)

    peer = pool.submit(trickle)
    with pytest.raises(TimeoutError, match="handshake took too long"):
        shake(sockets[0], kind(KEY, SERVICE, handshake_timeout=0.2))
    assert isinstance(peer.exception(), ConnectionError)


def test_a_first_message_without_confirm_is_a_timeout(sockets, shake):
    sockets[1].sendall(offer())
    with pytest.raises(TimeoutError, match="handshake took too long"):
        shake(sockets[0], Responder(KEY, SERVICE, handshake_timeout=0.2))
    assert len(rest(sockets[1])) <= SECOND_LEN


def test_a_peer_that_takes_no_bytes_is_a_timeout(sockets, shake):
    sockets[0].setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sockets[0].send(bytes(1000))
    sockets[0].setblocking(True)
    with pytest.raises(TimeoutError, match="handshake took too long"):
        shake(sockets[0], Initiator(KEY, SERVICE, handshake_timeout=0.05))


@pytest.mark.parametrize("limit", [None, 600])
def test_the_sockets_own_timeout_counts_too(sockets, limit):
    sockets[0].settimeout(0.01)
    with pytest.raises(TimeoutError, match=r"^timed out$"):
        Channel.accept(sockets[0], Responder(KEY, SERVICE, handshake_timeout=limit))
    assert (sockets[0].gettimeout(), sockets[0].fileno()) == (0.01, -1)


@each_kind
@pytest.mark.parametrize("own", [None, 600])
def test_the_sockets_own_timeout_is_as_before(pool, sockets, kind, own):
    side = kind(KEY, SERVICE, handshake_timeout=60)
    sockets[0].settimeout(own)
    pool.submit(say_hello, sockets[1], peer_of(side))
    with start(sockets[0], side):
        assert sockets[0].gettimeout() == own
        assert os.get_blocking(sockets[0].fileno()) == (own is None)


@pytest.mark.parametrize("limit", [None, 1e9, math.inf])
def test_a_limit_may_be_far_off_or_absent(pool, sockets, shake, limit):
    sockets[0].settimeout(None)
    pool.submit(say_hello, sockets[1], INITIATOR)
    assert shake(sockets[0], Responder(KEY, SERVICE, handshake_timeout=limit)) == b"hello"


def test_the_limit_ends_with_the_handshake(pool, sockets, monkeypatch):
    timers, real = [], asyncio.timeout
    monkeypatch.setattr(asyncio, "timeout", lambda left: timers.append(real(left)) or timers[-1])

    async def talk():
        async with await start_async(sockets[0], INITIATOR):
            with pytest.raises(RuntimeError, match="finished"):
                timers[0].reschedule(0)

    pool.submit(say_hello, sockets[1], RESPONDER)
    asyncio.run(talk())


@pytest.mark.parametrize(
    ("call", "side"),
    [(Channel.connect, RESPONDER), (Channel.accept, INITIATOR), (Channel.connect, KEY)],
)
def test_the_wrong_side_is_a_type_error(sockets, call, side):
    with pytest.raises(TypeError, match=r"expected an? (Initiator|Responder), not"):
        call(sockets[0], side)
    assert rest(sockets[1]) == b""


def test_a_non_blocking_socket_is_refused(sockets):
    sockets[0].setblocking(False)
    with pytest.raises(UsageError, match="blocking socket"):
        Channel.connect(sockets[0], INITIATOR)
    assert rest(sockets[1]) == b""


@each_side
def test_an_interrupt_at_any_step_ends_the_connection(pool, side):
    def attempt(count):
        near, far = socket.socketpair()
        with Tapped(near) as near, far:
            near.settimeout(600)
            peer = pool.submit(first_message, far, peer_of(side))
            with contextlib.suppress(Interrupt), interrupt_at(count) as fired:
                channel = start(near, side)
            if not fired:
                with channel:
                    channel.send(b"hello")
                assert peer.result() == b"hello"
                return False
            if near.fileno() >= 0:
                # It came before the call had touched the socket.
                assert (count < 10, near.sent, near.gettimeout()) == (True, b"", 600)
                near.close()
            assert isinstance(peer.exception(), RejectedError | ConnectionResetError)
        return True

    assert at_every_step(attempt) > 20


@each_side
def test_a_handshake_goes_on_after_a_harmless_signal(pool, sockets, harmless_signals, side):
    pool.submit(lambda: harmless_signals.wait() and say_hello(sockets[1], peer_of(side)))
    assert first_message(sockets[0], side) == b"hello"


def test_signals_do_not_put_off_the_limit(sockets, harmless_signals):
    sockets[0].settimeout(None)
    with pytest.raises(TimeoutError, match="handshake took too long"):
        Channel.accept(sockets[0], Responder(KEY, SERVICE, handshake_timeout=0.1))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, TimeoutError])
def test_a_handlers_exception_ends_the_wait_for_confirm(pool, sockets, kind):
    def handler(*_):
        raise kind("from the handler")

    def signal_once_answered():
        read(sockets[1], SECOND_LEN)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    old = signal.signal(signal.SIGUSR1, handler)
    try:
        pool.submit(signal_once_answered)
        sockets[1].sendall(offer())
        with pytest.raises(kind, match="from the handler"):
            Channel.accept(sockets[0], RESPONDER)
    finally:
        signal.signal(signal.SIGUSR1, old)
    assert rest(sockets[1]) == b""


@each_side
def test_cancelling_at_any_turn_of_the_loop_ends_the_connection(side):
    async def hear(sock):
        async with await start_async(sock, peer_of(side)) as channel:
            return await channel.recv()

    async def attempt(turns):
        near, far = socket.socketpair()
        streams = await asyncio.open_connection(sock=near)
        call = AsyncChannel.connect if side is INITIATOR else AsyncChannel.accept
        task, peer = asyncio.create_task(call(*streams, side)), asyncio.create_task(hear(far))
        for _ in range(1 + turns):
            await asyncio.sleep(0)
        if not task.cancel():
            async with task.result() as channel:
                await channel.send(b"hello")
            assert await peer == b"hello"
            return False
        with pytest.raises((RejectedError, ConnectionResetError)):
            await peer
        assert task.cancelled()
        assert near.fileno() == -1
        await asyncio.sleep(0)
        return True

    assert at_every_step(lambda turns: asyncio.run(attempt(turns))) > 2


def test_a_handshake_that_outlives_its_loop_is_destroyed_quietly(in_new_interpreter):
    program = """
        import asyncio, socket
        from sealwright import Key
        from sealwright.channel import AsyncChannel, Responder

        near, far = socket.socketpair()
        loop = asyncio.new_event_loop()
        loop.set_exception_handler(lambda *_: None)
        streams = loop.run_until_complete(asyncio.open_connection(sock=near))
        task = loop.create_task(AsyncChannel.accept(*streams, Responder(Key.generate(), "echo")))
        loop.run_until_complete(asyncio.sleep(0))
        streams[1].close = lambda: None  # Its own destructor would use the closed loop.
        loop.close()
        task.get_coro().close()
        print("closed")
    """
    assert in_new_interpreter(program) == "closed\n"


@pytest.mark.parametrize(("side", "reads"), [(INITIATOR, 1), (RESPONDER, 1), (RESPONDER, 2)])
def test_a_child_forked_in_the_middle_gets_no_channel_and_does_not_disturb(
    pool, sockets, side, reads
):
    class Forking(Tapped):
        left = reads

        def recv(self, count):
            data = super().recv(count)
            self.left -= 1
            if self.left == 0:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    child = os.fork()
                if child:
                    statuses.append(os.waitpid(child, 0)[1])
                    statuses.append(os.get_blocking(self.fileno()))
            return data

    parent, statuses = os.getpid(), []
    sockets[0].settimeout(None)
    peer = pool.submit(say_hello, sockets[1], peer_of(side))
    try:
        channel = start(Forking(sockets[0]), side)
    finally:
        if os.getpid() != parent:
            os._exit(0 if isinstance(sys.exception(), UsageError) else 1)
    with channel:
        assert channel.recv() == b"hello"
    assert (statuses, peer.result()) == ([0, False], [])


def test_a_child_that_unwinds_an_async_handshake_does_not_disturb(pool, sockets, in_child):
    async def talk():
        # Kept here, since asyncio closes a writer that is freed.
        streams = await asyncio.open_connection(sock=sockets[0])
        task = asyncio.create_task(AsyncChannel.accept(*streams, RESPONDER))
        await asyncio.sleep(0)

        def child():
            with pytest.raises(Interrupt):
                task.get_coro().throw(Interrupt)

        in_child(child)
        pool.submit(say_hello, sockets[1], INITIATOR)
        async with await task as channel:
            return await channel.recv()

    assert asyncio.run(talk()) == b"hello"


@each_side
def test_a_side_that_was_made_before_a_fork_works_in_the_child(pool, sockets, in_child, side):
    peer = pool.submit(first_message, sockets[1], peer_of(side))
    in_child(lambda: say_hello(sockets[0], side))
    assert peer.result() == b"hello"


def test_children_of_one_process_make_different_offers(sockets, in_child):
    for _ in range(2):
        in_child(lambda: sockets[0].sendall(offer()))
    assert len({read(sockets[1], FIRST_LEN), read(sockets[1], FIRST_LEN), offer()}) == 3


@pytest.mark.parametrize("step", ["offer", "answer"])
def test_other_threads_run_during_the_computation(step):
    first = offer()
    work = offer if step == "offer" else lambda: NoiseHandshake.accept(RESPONDER).feed(first)
    gate, ran, interval = threading.Lock(), [], sys.getswitchinterval()
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    # From here on, the other thread runs only if this one lets go by itself.
    gc.collect()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        for _ in range(20_000):
            if ran:
                break
            work()
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()
