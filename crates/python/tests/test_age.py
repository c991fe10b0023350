"""age files, beside the `age` command."""

import io
import os
import random
import subprocess
from pathlib import Path

import pytest

import sealwright
from sealwright import Identity, Key, PassphraseCost, RejectedError, UsageError

CHUNK = 1 << 16
DATA = random.Random(3).randbytes(3 * CHUNK + 7)


@pytest.fixture
def identity(samples):
    return Identity.load(samples / "x25519.identity")


@pytest.fixture
def writer(recipients):
    def start(file="file", **options):
        return sealwright.open(file, "wb", recipients=recipients["x25519"], format="age", **options)

    return start


@pytest.fixture
def by_age(recipients):
    def encrypt(data, *flags):
        return subprocess.check_output(["age", "-r", recipients["x25519"], *flags], input=data)

    return encrypt


@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1, len(DATA)])
@pytest.mark.parametrize("armor", [False, True])
def test_files_go_both_ways(samples, identity, writer, by_age, size, armor):
    data = DATA[:size]
    with writer(armor=armor) as file:
        file.write(data[:5])
        file.write(bytearray(data[5:]))
    assert Path("file").read_bytes().isascii() == armor
    assert subprocess.check_output(["age", "-d", "-i", samples / "x25519.identity", "file"]) == data

    Path("file").write_bytes(by_age(data, *["-a"] * armor))
    with sealwright.open("file", identities=identity) as file:
        assert (file.seekable(), file.read(3) + file.read()) == (not armor, data)


def test_a_binary_file_seeks(identity, by_age):
    with sealwright.open(io.BytesIO(by_age(DATA)), identities=identity) as file:
        assert file.seek(0, os.SEEK_END) == len(DATA)
        for position in 2 * CHUNK - 1, 0, len(DATA) + 1, CHUNK, len(DATA) - 3:
            file.seek(position)
            assert file.read(10) == DATA[position:][:10]
        file.seek(CHUNK + 5)
        assert file.read() == DATA[CHUNK + 5 :]


def test_text_goes_through_a_wrapper(identity, writer):
    with io.TextIOWrapper(writer(), encoding="utf-8") as text:
        text.write("één\ntwee\n")
    with io.TextIOWrapper(sealwright.open("file", identities=identity), encoding="utf-8") as text:
        assert list(text) == ["één\n", "twee\n"]


def test_a_passphrase_is_not_normalised_and_its_cost_is_limited():
    cost = PassphraseCost(memory_kib=1024, passes=3, lanes=4)
    with sealwright.open("file", "wb", passphrase="é", passphrase_cost=cost, format="age") as file:
        file.write(b"data")
    assert b" 10\n" in Path("file").read_bytes()[:70]
    assert sealwright.open("file", passphrase="é").read() == b"data"
    with pytest.raises(RejectedError, match="wrong passphrase"):
        sealwright.open("file", passphrase="e\N{COMBINING ACUTE ACCENT}")
    with pytest.raises(RejectedError, match="limit"):
        sealwright.open("file", passphrase="é", max_passphrase_memory=1024)


def test_what_age_cannot_honour_is_refused(writer, identity, aead, by_age):
    for option, message in [
        ({"key": Key.generate()}, "key"),
        ({"wrappers": {"kms": aead}}, "key"),
        ({"context": "monday"}, "context"),
        ({"pad": True}, "pad"),
        ({"scheme": "civ"}, "mode"),
        ({"permutation": "sparkle"}, "permutation"),
        ({"chunk_size": 4096}, "chunk"),
        ({"passphrase": "words"}, "passphrase"),
    ]:
        with pytest.raises(UsageError, match=message):
            writer(**option)
    for cost in PassphraseCost(1024, 10, 4), PassphraseCost(1024, 3, 1), PassphraseCost(1000, 3, 4):
        with pytest.raises(UsageError, match="age file"):
            sealwright.open("file", "wb", passphrase="words", passphrase_cost=cost, format="age")
    with pytest.raises(UsageError, match="format"):
        sealwright.open("file", "wb", Key.generate(), format="pgp")
    assert not os.listdir()
    with pytest.raises(UsageError, match="context"):
        sealwright.open(io.BytesIO(by_age(b"")), identities=identity, context="monday")


@pytest.mark.parametrize("armor", [False, True])
@pytest.mark.parametrize("closed", [False, True])
def test_an_exception_leaves_the_old_file_or_one_that_is_refused(writer, identity, armor, closed):
    def fail(target):
        with writer(target, armor=armor) as file:
            file.write(DATA[: 2 * CHUNK])
            if closed:
                io.BufferedWriter(file).close()
            raise KeyError

    Path("file").write_bytes(b"old")
    sink = io.BytesIO()
    for target in "file", sink:
        with pytest.raises(KeyError):
            fail(target)
    assert Path("file").read_bytes() == b"old"
    with pytest.raises(RejectedError):
        sealwright.open(io.BytesIO(sink.getvalue()), identities=identity).read()


def test_readinto_leaves_no_unchecked_plaintext(identity, by_age):
    damaged = bytearray(by_age(DATA))
    damaged[CHUNK + 1000] ^= 1
    with sealwright.open(io.BytesIO(damaged), identities=identity) as file:
        buffer = bytearray(b"\xaa" * len(DATA))
        assert file.raw.readinto(buffer) == CHUNK
        with pytest.raises(RejectedError, match="damaged"):
            file.raw.readinto(buffer)
    assert buffer == DATA[:CHUNK].ljust(len(DATA), b"\xaa")


PIPE = """
    import os, signal, sys, threading, sealwright

    def write():
        with sealwright.open("pipe", "wb", recipients=sys.argv[1], format="age") as file:
            for _ in range(256):
                file.write(bytes(4096))

    signal.alarm(60)
    os.mkfifo("pipe")
    threading.Thread(target=write).start()
    print(len(sealwright.open("pipe", identities=sealwright.Identity.load(sys.argv[2])).read()))
"""


def test_short_writes_to_a_pipe_let_its_reader_run(in_new_interpreter, recipients, samples):
    assert (
        int(in_new_interpreter(PIPE, recipients["x25519"], samples / "x25519.identity")) == 1 << 20
    )
