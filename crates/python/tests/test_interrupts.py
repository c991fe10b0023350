"""An exception from a signal handler leaves all of the data, or a permanent error."""

import contextlib
import io
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from interrupts import Interrupt, at_every_step, interrupt_at

import sealwright
from sealwright import Key
from sealwright.channel import Channel

KEY = Key.generate()
LINES = [b"%063d\n" % number for number in range(2000)]
DATA = b"".join(LINES)


def encrypted(**options):
    sink = io.BytesIO()
    with sealwright.open(sink, "wb", KEY, chunk_size=4096, **options) as writer:
        writer.write(DATA)
    return sink.getvalue()


@pytest.mark.parametrize("armor", [False, True])
def test_reading_and_seeking_run_no_code_that_could_be_interrupted(armor):
    Path("file").write_bytes(encrypted(armor=armor))
    with sealwright.open("file", key=KEY) as file, interrupt_at(0) as fired:
        pieces = [file.readline(), file.read(50_000), file.read1(9), file.read()]
        position = file.tell()
    assert (b"".join(pieces), position, fired) == (DATA, len(DATA), [])


def test_an_interrupted_seek_moves_all_the_way_or_not_at_all():
    def attempt(count):
        with sealwright.open(io.BytesIO(encrypted()), key=KEY) as file:
            file.read(10)
            with contextlib.suppress(Interrupt), interrupt_at(count) as fired:
                file.seek(70_000)
            assert file.read() in (DATA[10:], DATA[70_000:])
        return fired

    assert at_every_step(attempt)


@pytest.mark.parametrize("seekable", [False, True])
@pytest.mark.parametrize("size", [50_000, -1])
def test_an_interrupt_in_the_source_never_leaves_a_hole(seekable, size):
    class Source(io.BytesIO):
        trap = range(0)

        def seekable(self):
            return seekable

        def read(self, size):
            if self.tell() in self.trap:
                self.trap = range(0)
                raise Interrupt
            return super().read(min(size, 1000))

    source = Source(encrypted())
    with sealwright.open(source, key=KEY) as file:
        assert file.read(10) == DATA[:10]
        source.trap = range(20_000, 30_000)
        with pytest.raises(Interrupt):
            file.read(size)
        for _ in range(2):
            with pytest.raises(OSError, match="earlier read"):
                file.read(size)
        if seekable:
            file.seek(10)
            assert file.read() == DATA[10:]


@pytest.mark.parametrize("wrap", [io.BufferedWriter, io.TextIOWrapper])
def test_a_wrapper_hands_over_its_buffer_through_no_code_that_could_be_interrupted(wrap):
    lines = LINES if wrap is io.BufferedWriter else [line.decode() for line in LINES]
    with wrap(sealwright.open("file", "wb", KEY)) as file, interrupt_at(0) as fired:
        file.writelines(lines)
    assert (sealwright.open("file", key=KEY).read(), fired) == (DATA, [])


def test_an_interrupted_close_leaves_the_old_file_or_the_whole_new_one():
    def attempt(count):
        Path("file").write_bytes(b"old")
        with contextlib.suppress(Interrupt), sealwright.open("file", "wb", KEY) as file:
            file.write(DATA)
            wrapper = io.BufferedWriter(file)
            with interrupt_at(count) as fired:
                wrapper.close()
        assert os.listdir() == ["file"]
        if not fired or Path("file").read_bytes() != b"old":
            assert sealwright.open("file", key=KEY).read() == DATA
        return fired

    assert at_every_step(attempt)


@contextlib.contextmanager
def channels():
    near, far = socket.socketpair()
    with near, far, ThreadPoolExecutor() as pool:
        near.settimeout(30)
        far.settimeout(30)
        responder = pool.submit(Channel, far, KEY, "responder")
        yield Channel(near, KEY, "initiator"), responder.result(), pool


def test_an_interrupted_send_delivers_its_whole_message_or_none():
    message = DATA * 5

    def attempt(count):
        with channels() as (near, far, pool):
            received = pool.submit(list, far)
            with contextlib.suppress(Interrupt), interrupt_at(count) as fired:
                near.send(message)
            near.send(b"next")
            near.finish()
            assert received.result() in ([message, b"next"], [b"next"])
        return fired

    assert at_every_step(attempt) > 5


def test_an_interrupted_recv_loses_no_message():
    messages = [b"first", DATA[:70_000], b""]

    def attempt(count):
        with channels() as (near, far, pool):
            pool.submit(lambda: [*map(near.send, messages), near.finish()])
            received = []
            with contextlib.suppress(Interrupt), interrupt_at(count) as fired:
                received.extend(far)
            assert received + list(far) == messages
        return fired

    assert at_every_step(attempt) > 5


def test_a_wait_for_the_keyrings_lock_goes_on_after_a_signal(keyring, harmless_signals):
    fcntl = pytest.importorskip("fcntl")
    keyring.save("app.keys")
    with open("app.keys") as holder, ThreadPoolExecutor() as pool:
        fcntl.flock(holder, fcntl.LOCK_EX)
        pool.submit(lambda: harmless_signals.wait() and fcntl.flock(holder, fcntl.LOCK_UN))
        assert len(sealwright.Keyring.rotate_file("app.keys").keys) == 2


@pytest.mark.parametrize("change", ["rotate_file", "add_in_file", "retire_in_file", "lock_file"])
def test_an_interrupt_ends_the_wait_for_the_keyrings_lock(keyring, aead, harmless_signals, change):
    fcntl = pytest.importorskip("fcntl")

    def interrupt(_, frame):
        if frame.f_code is rotate.__code__ and harmless_signals.is_set():
            signal.signal(signal.SIGUSR1, lambda *_: None)
            raise Interrupt

    def rotate():
        getattr(sealwright.Keyring, change)("app.keys", **more.get(change, {}))

    keyring = keyring.added()
    more = {
        "retire_in_file": {"key_id": keyring.keys[1].id},
        "lock_file": {"to_wrappers": {"kms": aead}},
    }
    keyring.save("app.keys")
    with open("app.keys") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        signal.signal(signal.SIGUSR1, interrupt)
        with pytest.raises(Interrupt):
            rotate()
    assert sealwright.Keyring.load("app.keys") == keyring


@pytest.mark.parametrize("waiting", ["rb", "wb"])
def test_a_wait_for_a_pipe_goes_on_after_a_signal(harmless_signals, waiting):
    def use(mode):
        with sealwright.open("pipe", mode, KEY) as file:
            return file.read() if mode == "rb" else file.write(DATA * 9) and DATA * 9

    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        other = pool.submit(
            lambda: harmless_signals.wait() and use("wb" if waiting == "rb" else "rb")
        )
        assert use(waiting) == other.result() == DATA * 9


def test_a_wait_for_a_message_goes_on_after_a_signal(harmless_signals):
    with channels() as (near, far, pool):
        pool.submit(lambda: harmless_signals.wait() and far.send(b"late"))
        assert near.recv() == b"late"
