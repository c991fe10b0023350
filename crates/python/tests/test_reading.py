import gzip
import io
import os
import random
import tarfile
import threading
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sealwright
from sealwright import Keyring, PassphraseCost, RejectedError, UsageError

CHUNK = 4096
DATA = random.Random(2).randbytes(10 * CHUNK + 7)


def encrypt(data, key, **options):
    file = io.BytesIO()
    with sealwright.open(file, "wb", key, chunk_size=CHUNK, **options) as writer:
        writer.write(data)
    return file.getvalue()


class Trickle:
    """A stream with nothing but `read`, which gives little at a time."""

    def __init__(self, data):
        self.file = io.BytesIO(data)

    def read(self, size):
        return self.file.read(min(size, 1000))


@pytest.mark.parametrize("size", [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, len(DATA)])
@pytest.mark.parametrize("pad", [False, True])
def test_reads_and_seeks_match_a_plain_file(keyring, size, pad):
    Path("file").write_bytes(encrypt(DATA[:size], keyring, pad=pad))
    plain, steps = io.BytesIO(DATA[:size]), random.Random(size)
    edges = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, size, size + 1]
    with sealwright.open("file", key=keyring) as file:
        assert file.seek(0, os.SEEK_END) == size
        for _ in range(100):
            position, count = steps.choice(edges), steps.choice([*edges, -1])
            assert file.seek(position) == plain.seek(position)
            assert (file.read(count), file.readline()) == (plain.read(count), plain.readline())
            assert file.tell() == plain.tell()
        with pytest.raises(OSError, match="out of range"):
            file.seek(-size - 1, os.SEEK_END)
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_streams_and_armor_are_read_in_order(keyring):
    armored = encrypt(DATA, keyring, armor=True)
    assert armored.isascii()
    for source in Trickle(encrypt(DATA, keyring)), io.BytesIO(armored):
        with sealwright.open(source, key=keyring) as file:
            assert (file.read(5), file.tell(), file.seekable()) == (DATA[:5], 5, False)
            with pytest.raises(io.UnsupportedOperation):
                file.seek(0)
            assert file.read() == DATA[5:]


def test_a_named_pipe_works_between_threads(keyring):
    def write():
        with sealwright.open("pipe", "wb", keyring) as file:
            file.writelines([DATA] * 10)

    os.mkfifo("pipe")
    threading.Thread(target=write, daemon=True).start()
    with sealwright.open("pipe", key=keyring) as file:
        assert file.read() == DATA * 10


def test_a_range_touches_little_and_the_source_stays_open(keyring):
    class Counting(io.BytesIO):
        count = 0

        def read(self, size):
            self.count += size
            return super().read(size)

    source = Counting(b"prefix" + encrypt(DATA, keyring))
    source.seek(len(b"prefix"))
    with sealwright.open(source, key=keyring) as file:
        file.seek(5 * CHUNK + 1)
        assert file.read(10) == DATA[5 * CHUNK + 1 :][:10]
    assert source.count < 2 * CHUNK
    assert not source.closed


@pytest.mark.parametrize("source", [io.BytesIO, Trickle])
def test_damage_gives_only_authentic_data_and_is_not_skipped(keyring, source):
    damaged = bytearray(encrypt(DATA, keyring))
    damaged[3 * CHUNK + 1000] ^= 1
    with sealwright.open(source(damaged), key=keyring) as file:
        assert file.read(3 * CHUNK) == DATA[: 3 * CHUNK]
        for size in (1, -1):
            with pytest.raises(RejectedError, match="damaged or cut at byte"):
                file.read(size)


@pytest.mark.parametrize("source", [io.BytesIO, Trickle])
def test_every_cut_and_extension_is_rejected(keyring, source):
    whole = encrypt(DATA[:CHUNK], keyring)
    for changed in [whole + b"\0", *(whole[:size] for size in range(len(whole)))]:
        with pytest.raises(RejectedError):
            sealwright.open(source(changed), key=keyring).read()


def test_each_slot_opens_alone_and_refusals_say_why(keyring):
    other, cost = Keyring.generate(), PassphraseCost(memory_kib=64, passes=1, lanes=1)
    whole = encrypt(DATA, [keyring, other.primary], passphrase="pass", passphrase_cost=cost)
    for options in {"key": keyring.rotated()}, {"key": [other]}, {"passphrase": "pass"}:
        assert sealwright.open(io.BytesIO(whole), **options).read() == DATA
    for options, reason in [
        ({}, f"no key fits; the file needs key {keyring.primary.id}"),
        ({"key": keyring, "context": "other"}, "wrong context"),
        ({"passphrase": "wrong"}, "wrong passphrase"),
        ({"passphrase": "pass", "max_passphrase_memory": 1024}, "above the limit"),
    ]:
        with pytest.raises(RejectedError, match=reason):
            sealwright.open(io.BytesIO(whole), **options)


def test_wrong_calls_say_what_is_wrong(keyring):
    for file, options, kind, message in [
        ("missing", {}, FileNotFoundError, "missing"),
        (".", {}, IsADirectoryError, "directory"),
        (io.StringIO(), {}, TypeError, "binary file object, not StringIO"),
        (3, {}, TypeError, "not int"),
        (encrypt(b"", keyring), {}, UsageError, "BytesIO"),
        (io.BytesIO(), {"mode": "r"}, UsageError, "TextIOWrapper"),
        (io.BytesIO(), {"armor": True}, TypeError, "armor"),
        (io.BytesIO(b"plain text"), {}, RejectedError, "not a Sealwright file"),
    ]:
        with pytest.raises(kind, match=message):
            sealwright.open(file, key=keyring, **options)


@pytest.mark.parametrize(
    ("read", "kind"),
    [
        (lambda size: 1 / 0, ZeroDivisionError),
        (lambda size: bytes(size + 1), OSError),
        (lambda size: None, BlockingIOError),
        (lambda size: "text", TypeError),
    ],
)
def test_a_faulty_source_raises_its_own_error(keyring, read, kind):
    source = Trickle(b"")
    source.read = read
    with pytest.raises(kind):
        sealwright.open(source, key=keyring)


def through_tar(writer, reader):
    Path("member").write_bytes(DATA)
    with writer() as file, tarfile.open(fileobj=file, mode="w:gz") as tar:
        tar.add("member")
    with reader() as file, tarfile.open(fileobj=file) as tar:
        assert tar.extractfile("member").read() == DATA


def through_zip(writer, reader):
    with writer() as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("member", DATA)
    with reader() as file, zipfile.ZipFile(file) as archive:
        assert archive.read("member") == DATA


def through_gzip(writer, reader):
    with writer() as file, gzip.open(file, "wt") as text:
        text.write("one\ntwo\n")
    with reader() as file, gzip.open(file, "rt") as text:
        assert list(text) == ["one\n", "two\n"]


def through_pandas(writer, reader):
    frame = pd.DataFrame({"number": range(5000), "word": "word"})
    for write, read in (frame.to_csv, pd.read_csv), (frame.to_parquet, pd.read_parquet):
        with writer() as file:
            write(file, index=False)
        with reader() as file:
            assert read(file).equals(frame)


def through_parquet(writer, reader):
    table = pa.table({"number": range(50_000), "other": range(50_000)})
    with writer() as file:
        pq.write_table(table, file, row_group_size=5000)
    with reader() as file:
        assert pq.read_table(file, columns=["other"]) == table.select(["other"])


@pytest.mark.parametrize(
    "library", [through_tar, through_zip, through_gzip, through_pandas, through_parquet]
)
def test_libraries_take_the_files(keyring, library):
    library(
        lambda: sealwright.open("file", "wb", keyring),
        lambda: sealwright.open("file", "rb", keyring),
    )


@pytest.mark.parametrize("method", ["seekable", "seek", "tell"])
@pytest.mark.parametrize("kind", [io.UnsupportedOperation, NotImplementedError, AttributeError])
def test_a_source_that_refuses_to_seek_is_read_in_order(keyring, method, kind):
    def refuse(*_):
        raise kind

    source = type("Source", (io.BytesIO,), {method: refuse})(encrypt(DATA, keyring))
    with sealwright.open(source, key=keyring) as file:
        assert (file.seekable(), file.read()) == (False, DATA)


def test_a_source_that_cannot_find_its_end_is_read_in_order(keyring):
    class Source(io.BytesIO):
        def seek(self, offset, whence):
            if whence == os.SEEK_END:
                raise io.UnsupportedOperation
            return super().seek(offset, whence)

    with sealwright.open(Source(encrypt(DATA, keyring)), key=keyring) as file:
        assert (file.seekable(), file.read()) == (False, DATA)


def test_a_member_of_a_streamed_archive_is_read(keyring):
    Path("member").write_bytes(encrypt(DATA, keyring))
    with tarfile.open("archive", "w") as tar:
        tar.add("member")
    with tarfile.open("archive", "r|") as tar:
        assert sealwright.open(tar.extractfile(tar.next()), key=keyring).read() == DATA


@pytest.mark.parametrize("armor", [False, True])
def test_a_file_that_shrinks_while_it_is_read_never_ends_cleanly(keyring, armor):
    Path("file").write_bytes(encrypt(DATA * 100, keyring, armor=armor))
    with sealwright.open("file", key=keyring) as file:
        file.read(10)
        os.truncate("file", os.path.getsize("file") // 2)
        for _ in range(2):
            with pytest.raises(RejectedError, match="cut"):
                file.read()


def test_a_missing_key_is_named(keyring):
    with pytest.raises(sealwright.UnknownKeyError) as caught:
        sealwright.open(io.BytesIO(encrypt(DATA, keyring)), key=Keyring.generate())
    assert caught.value.key_id == keyring.primary.id


def test_an_unusable_line_of_an_identity_is_pointed_out(samples):
    contents = "AGE-PLUGIN-YUBIKEY-1QQQ\n" + (samples / "x25519.identity").read_text()
    Path("identity").write_text(contents)
    with pytest.warns(UserWarning, match="line 1.*skipped") as caught:
        sealwright.Identity.parse(contents)
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="identity: .*line 1"):
        sealwright.Identity.load("identity")
