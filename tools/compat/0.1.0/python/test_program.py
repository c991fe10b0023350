"""A program written against the Python package of 0.1.0, which names every argument it can."""

import asyncio
import inspect
import io
import os
import socket
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import sealwright
from sealwright import (
    Error,
    Identity,
    Key,
    Keyring,
    PassphraseCost,
    Records,
    RejectedError,
    UsageError,
    Writer,
)
from sealwright.channel import AsyncChannel, Channel, Options, Role
from sealwright.hazmat import CopaPaper, CopaV1, Cope, NoncelessRiv
from sealwright.schemes import Copa, Flex, MeeCbc, MeeCbcTls12, Riv
from sealwright.spark import SparkRecords

SHORT, LONG = bytes(range(16)), bytes(range(32))
KEY = Key.from_bytes(data=LONG)
DATA = b"seventeen letters"


def read(file, key=KEY, **options):
    with sealwright.open(file, "rb", key, **options) as reader:
        return reader.read()


def test_version_and_exceptions():
    assert sealwright.__version__[0].isdigit()
    assert issubclass(RejectedError, Error)
    assert issubclass(UsageError, Error)
    assert issubclass(UsageError, ValueError)
    assert Error("message").row is None


def test_keys():
    assert Key.parse(text=KEY.to_text()) == KEY != Key.generate()
    assert {KEY: 1}[Key.from_bytes(KEY.expose_bytes())] == 1
    assert len(bytes.fromhex(KEY.id)) == 4
    with pytest.raises(UsageError):
        Key.from_bytes(SHORT)


def test_keyrings():
    keyring = Keyring(keys=iter([KEY]))
    assert keyring.primary == KEY
    assert keyring.rotated().keys[1:] == (KEY,)
    for contents in keyring.to_text(), keyring.to_text().encode():
        assert {keyring: 1}[Keyring.parse(contents=contents)] == 1
    keyring.save(path=Path("new.keys"))
    assert Keyring.load(path="new.keys") == keyring != Keyring.generate()
    assert Keyring.rotate_file(path="new.keys") == Keyring.load("new.keys") != keyring
    with pytest.raises(FileExistsError):
        keyring.save("new.keys")
    with pytest.raises(FileNotFoundError):
        Keyring.load("missing.keys")
    with pytest.raises(UsageError):
        Keyring.parse("no key")


def test_every_option_of_a_file():
    cost = PassphraseCost(memory_kib=64, passes=1, lanes=2)
    assert (cost.memory_kib, cost.passes, cost.lanes) == tuple(PassphraseCost(64, 1, 2))
    with sealwright.open(
        file=Path("sealed"),
        mode="xb",
        key=[KEY, Keyring.generate()],
        passphrase="made-up",
        context="monday",
        recipients=[Path(f"keys/{name}.pub").read_text() for name in ("x25519", "ssh-locked")],
        scheme="civ",
        permutation="sparkle",
        chunk_size=4096,
        pad=True,
        armor=True,
        passphrase_cost=cost,
    ) as writer:
        writer.write(DATA)
    assert Path("sealed").read_text().startswith("-----BEGIN SEALWRIGHT FILE-----\n")

    locked = Path("keys/ssh-locked")
    for options in (
        {"key": Keyring([KEY])},
        {"key": None, "passphrase": "made-up", "max_passphrase_memory": 1 << 20},
        {"key": None, "identities": Identity.load(path="keys/x25519", passphrase=None)},
        {"identities": [Identity.parse(contents=locked.read_bytes(), passphrase="made-up lock")]},
    ):
        assert read(b"sealed", context=b"monday", **{"key": None, **options}) == DATA
    with pytest.raises(RejectedError):
        read("sealed", context="tuesday")
    with pytest.raises(FileExistsError):
        sealwright.open("sealed", "xb", KEY)


def test_file_objects():
    stream = io.BytesIO()
    writer = sealwright.open(stream, "wb", KEY)
    assert isinstance(writer, Writer)
    assert isinstance(writer, io.BufferedIOBase)
    assert (writer.mode, writer.writable(), writer.closed) == ("wb", True, False)
    assert writer.write(memoryview(DATA)) == writer.tell() == 17
    writer.flush()
    writer.finish()
    assert writer.closed
    assert not stream.closed

    with sealwright.open(io.BytesIO(stream.getvalue()), key=KEY) as reader:
        assert isinstance(reader, io.BufferedReader)
        assert reader.seekable()
        assert reader.seek(-7, os.SEEK_END) == reader.tell() == 10
        assert reader.read(3) == b"let"
    with pytest.raises(RejectedError):
        read(io.BytesIO(stream.getvalue()[:-1]))


def test_close_and_wrappers_finish_a_file():
    writer = sealwright.open("sealed", "wb", KEY)
    writer.write(DATA)
    writer.close()
    assert read("sealed") == DATA

    with io.TextIOWrapper(sealwright.open("sealed", "wb", KEY), encoding="utf-8") as text:
        text.write("a line")
    assert read("sealed") == b"a line"

    table = pyarrow.table({"id": [1, 2]})
    with sealwright.open("sealed", "wb", KEY) as file:
        pyarrow.parquet.write_table(table, file)
    assert pyarrow.parquet.read_table(pyarrow.BufferReader(read("sealed"))) == table


def test_abort_and_exceptions_discard_a_file():
    with sealwright.open("sealed", "wb", KEY) as writer:
        writer.write(DATA)
        writer.abort()
    with pytest.raises(KeyError), sealwright.open("sealed", "wb", KEY):
        raise KeyError
    with warnings.catch_warnings(action="ignore"):
        sealwright.open("sealed", "wb", KEY).write(DATA)
    assert not os.path.exists("sealed")


def test_errors_of_open():
    with pytest.raises(UsageError):
        sealwright.open("sealed", "wb")
    with pytest.raises(TypeError):
        sealwright.open(io.StringIO(), "wb", KEY)
    with pytest.raises(FileNotFoundError):
        read("missing")
    with pytest.raises(RejectedError):
        read("files/empty.swr")


@pytest.mark.parametrize(
    ("records", "overhead"),
    [
        (Records.randomized(keyring=KEY, purpose="p"), 52),
        (Records.deterministic(keyring=Keyring([KEY]), purpose=b"p"), 36),
        (Records.compact(key=KEY, purpose="p", stretch=8), 8),
        (Records.compact_unauthenticated(key=KEY, purpose="p"), 0),
    ],
)
def test_records(records, overhead):
    record = records.encrypt(data=bytearray(DATA), associated_data=b"row")
    assert type(record) is bytes
    assert len(record) - len(DATA) == records.overhead == overhead
    again = records.reencrypt(record=record, associated_data=memoryview(b"row"))
    assert records.decrypt(record=again, associated_data=b"row") == DATA
    assert records.decrypt(records.encrypt(DATA), None) == DATA
    assert records.key_id(record=record) == (KEY.id if overhead > 32 else None)
    assert records.needs_rotation(record=record) is False
    if overhead:
        with pytest.raises(RejectedError):
            records.decrypt(record, b"another row")
    with pytest.raises(TypeError):
        records.encrypt("text")


def test_records_through_a_rotation():
    old = Records.deterministic(KEY, "p").encrypt(DATA, b"row")
    records = Records.deterministic(Keyring([KEY]).rotated(), "p")
    new = records.reencrypt(old, b"row")
    assert records.needs_rotation(old)
    assert records.lookup_values(data=DATA, associated_data=b"row") == [new, old]
    with pytest.raises(RejectedError):
        Records.deterministic(KEY, "p").decrypt(new, b"row")


@pytest.mark.parametrize(
    "make",
    [pyarrow.array, lambda rows: pyarrow.chunked_array([rows]), pandas.Series, polars.Series],
)
def test_columns(make):
    records = Records.randomized(KEY, "p")
    values, ids = make(["ant", None, "cat"]), make(["1", "2", "3"])
    sealed = records.encrypt_column(column=values, associated_data=ids)
    sealed = records.reencrypt_column(column=sealed, associated_data=ids)
    assert type(sealed) is type(make([b"binary"]))
    opened = records.decrypt_column(column=sealed, associated_data=ids, text=True, errors="raise")
    assert pyarrow.array(opened).to_pylist() == ["ant", None, "cat"]


def test_bad_rows_of_a_column():
    records = Records.randomized(KEY, "p")
    sealed = records.encrypt_column(pyarrow.array([b"ant", b"bee"]), b"1")
    ids = pyarrow.array(["1", "2"])
    assert records.decrypt_column(sealed, ids, errors="null").to_pylist() == [b"ant", None]
    with pytest.raises(RejectedError) as caught:
        records.decrypt_column(sealed, ids)
    assert caught.value.row == 1


def test_spark_records(monkeypatch):
    monkeypatch.setenv("MADE_UP_KEYS", Keyring([KEY]).to_text())
    spark = SparkRecords(purpose="p", kind="compact", keyring_env="MADE_UP_KEYS", stretch=4)
    assert spark.load().encrypt(DATA) == Records.compact(KEY, "p", 4).encrypt(DATA)
    assert SparkRecords("p", keyring_path=Path("keys/first.keys")).load().overhead == 52

    # Calling these needs a cluster, so only their arguments are matched.
    columns = {"column": "email", "associated_data": "id"}
    for method, more in (
        (spark.encrypt, {}),
        (spark.reencrypt, {}),
        (spark.decrypt, {"text": True, "errors": "null"}),
    ):
        inspect.signature(method).bind("email")
        assert inspect.signature(method).bind("email", "id", **more).arguments == columns | more


CHANNEL_OPTIONS = [
    Options(),
    Options(cipher="im-chacha-poly", chunk_size=16, max_message_size=99, rekey_interval=64),
]


@pytest.mark.parametrize("options", CHANNEL_OPTIONS)
def test_channels(options):
    def shout(sock, role: Role):
        with Channel(sock, KEY, role, **options) as channel:
            for message in channel:
                channel.send(message.upper())

    near, far = socket.socketpair()
    with ThreadPoolExecutor() as pool, near:
        peer = pool.submit(shout, far, "responder")
        channel = Channel(sock=near, key=KEY, role="initiator", **options)
        channel.send(message=b"ping")
        channel.flush()
        channel.finish()
        assert (channel.recv(), channel.recv()) == (b"PING", None)
        channel.close()
        assert near.fileno() == -1
        peer.result()


def test_an_aborted_channel_is_a_cut_stream():
    near, far = socket.socketpair()
    with ThreadPoolExecutor() as pool, near:
        peer = pool.submit(lambda: Channel(far, KEY, "responder").abort())
        with pytest.raises(RejectedError):
            Channel(near, KEY, "initiator").recv()
        peer.result()


@pytest.mark.parametrize("options", CHANNEL_OPTIONS)
def test_async_channels(options):
    async def start(sock, role):
        reader, writer = await asyncio.open_connection(sock=sock)
        return await AsyncChannel.start(reader=reader, writer=writer, key=KEY, role=role, **options)

    async def shout(sock):
        async with await start(sock, "responder") as channel:
            async for message in channel:
                await channel.send(message.upper())

    async def ask(sock):
        channel = await start(sock, "initiator")
        await channel.send(message=b"ping")
        await channel.finish()
        assert (await channel.recv(), await channel.recv()) == (b"PING", None)
        await channel.close()
        channel.abort()

    async def main():
        near, far = socket.socketpair()
        await asyncio.gather(ask(near), shout(far))

    asyncio.run(main())


@pytest.mark.parametrize(
    ("cipher", "overhead"),
    [
        (Flex.och(key=KEY, setup=b"s", permutation="sparkle", hidden_nonce=0), 32),
        (Flex.civ(key=LONG, setup=None, permutation="simpira", hidden_nonce=0), 32),
        (Flex.robust(key=KEY, setup=b"s", stretch=9, permutation="sparkle", hidden_nonce=0), 9),
        (Flex.robust_unauthenticated(key=KEY, setup=b"", permutation="sparkle", hidden_nonce=0), 0),
        (Riv(key=SHORT, passes=3, block_size=1024), 16),
        (Copa(key=SHORT), 32),
        (CopaV1(key=SHORT), 16),
    ],
)
def test_schemes_with_a_nonce(cipher, overhead):
    sealed = cipher.encrypt(nonce=SHORT, data=DATA, associated_data=b"ad")
    assert len(sealed) == len(DATA) + overhead
    assert cipher.decrypt(nonce=SHORT, data=sealed, associated_data=b"ad") == DATA
    assert cipher.decrypt(SHORT, cipher.encrypt(SHORT, DATA)) == DATA
    if overhead:
        with pytest.raises(RejectedError):
            cipher.decrypt(SHORT, sealed)


def test_a_hidden_nonce():
    flex = Flex.civ(KEY, hidden_nonce=16)
    assert flex.overhead == 48
    assert flex.decrypt(b"", flex.encrypt(SHORT, DATA)) == DATA


def test_schemes_without_a_nonce():
    for cipher in NoncelessRiv(key=SHORT, passes=2, block_size=1024), CopaPaper(key=SHORT):
        sealed = cipher.encrypt(data=DATA, associated_data=b"ad")
        assert cipher.decrypt(data=sealed, associated_data=b"ad") == DATA
    cope = Cope(key=SHORT, partial_blocks=True)
    assert cope.decrypt(data=cope.encrypt(data=DATA)) == DATA


def test_mee_cbc():
    paper = MeeCbc(enc_key=SHORT, mac_key=LONG)
    assert paper.decrypt(data=paper.encrypt(iv=SHORT, data=DATA)) == DATA
    tls = MeeCbcTls12(enc_key=SHORT, mac_key=LONG)
    record = tls.encrypt(sequence=5, iv=SHORT, data=DATA, content_type=22, padding=None)
    assert tls.decrypt(sequence=5, record=record) == (22, DATA)
