import asyncio
import contextlib
import gc
import io
import os
import random
import signal
import subprocess
import sys
import threading
import traceback
import tracemalloc
import zipfile
from pathlib import Path

import boto3.s3.transfer
import fsspec
import manual
import pytest
import s3
import s3fs
from fsspec.spec import AbstractBufferedFile

import sealwright

URL = "s3://bucket/file"
MIB = 1 << 20
DATA = random.Random(1).randbytes(9 * MIB + 123)
LARGE = DATA[: 6 * MIB]
"""Enough to begin a multipart upload."""


@pytest.fixture(scope="module")
def server():
    with s3.running() as started:
        yield started


@pytest.fixture
def store(server):
    server.empty()
    return server


@pytest.fixture
def remote(store, keyring):
    return lambda mode, **options: sealwright.open(
        URL, mode, keyring, storage_options=store.options, **options
    )


@pytest.fixture
def old(store):
    """Checks that the old object is there at the end, and no upload."""
    store.put("file", b"old")
    yield
    store.refuses = lambda method, query: False
    assert (store.get("file"), store.names(), store.uploads()) == (b"old", ["file"], [])


def sealed(data, key=None, **options):
    return sealwright.encrypt_stream([data], key, **options).read()


def opened(file, key):
    return sealwright.open(io.BytesIO(file), "rb", key).read()


@pytest.mark.parametrize("size", [0, 1000, len(DATA)])
def test_an_object_appears_when_it_is_finished(store, remote, keyring, size):
    with remote("xb") as file:
        file.write(DATA[:size])
        assert store.names() == []
    assert (opened(store.get("file"), keyring), store.uploads()) == (DATA[:size], [])
    with remote("rb") as file:
        assert file.read() == DATA[:size]


@pytest.mark.parametrize("kind", ["plain", "padded", "signed", "smallest", "largest", "age"])
def test_opening_takes_three_requests_and_a_range_one(
    store, keyring, ssh_keys, samples, recipients, kind
):
    sign, signers = ssh_keys / "ada", ssh_keys / "ada.pub"
    identity = sealwright.Identity.load(samples / "x25519.identity")
    writing, reading = {
        "plain": ({}, {}),
        "padded": ({"pad": True}, {}),
        "signed": ({"sign": sign}, {"signers": signers}),
        "smallest": ({"chunk_size": 4096, "pad": True, "sign": sign}, {"signers": signers}),
        "largest": ({"chunk_size": MIB}, {}),
        "age": ({"format": "age", "recipients": recipients["x25519"]}, {"identities": identity}),
    }[kind]
    key, data = None if kind == "age" else keyring, DATA[: 3 * MIB + 5]
    store.put("file", sealed(data, key, **writing))
    store.take_count()
    chance = random.Random(2)
    ranges = [(0, -1), (0, 2 * MIB), (MIB - 1, 2), (MIB - 1, 8192 + 2), (2 * MIB, -1)]
    ranges += [(chance.randrange(len(data)), chance.randrange(1 << n)) for n in range(8, 22, 2)]
    for start, count in ranges:
        with sealwright.open(URL, "rb", key, storage_options=store.options, **reading) as file:
            assert store.take_count() <= 3
            file.seek(start)
            assert file.read(count) == data[start : None if count < 0 else start + count]
            assert store.take_count() <= 1


@pytest.mark.parametrize("last", [0, 1, 30_000, (1 << 16) - 1])
@pytest.mark.parametrize("format", ["sealwright", "age"])
def test_the_counts_hold_for_any_last_chunk_and_after_any_reads(samples, recipients, format, last):
    class Counting(AbstractBufferedFile):
        def _fetch_range(self, start, end):
            fetched.append(start)
            return stored[start:end]

    data, fetched, chance = DATA[: MIB // 2 + last], [], random.Random(last)
    stored = sealed(data, format=format, recipients=recipients["x25519"])
    raw = Counting(None, "file", size=len(stored), cache_type="none")
    identity = sealwright.Identity.load(samples / "x25519.identity")
    with sealwright.open(raw, identities=identity) as file:
        # The request for the size is the third.
        assert len(fetched) <= 2
        for _ in range(20):
            fetched.clear()
            start = file.seek(chance.choice([file.tell(), chance.randrange(len(data))]))
            count = chance.randrange(1 << chance.randrange(19))
            assert file.read(count) == data[start : start + count]
            assert len(fetched) <= 1


def test_eight_mebibytes_take_one_request_and_a_few_bytes_little_traffic(store, remote, keyring):
    store.put("file", sealed(DATA, keyring))
    with remote("rb") as file:
        store.take_count()
        file.seek(5 * MIB)
        assert file.read(10) == DATA[5 * MIB :][:10]
        assert store.sent < 200_000
        store.take_count()
        file.seek(1001)
        target = bytearray(8 * MIB)
        assert (file.readinto(target), store.take_count()) == (8 * MIB, 1)
        assert target == DATA[1001:][: 8 * MIB]


@pytest.mark.parametrize("armor", [False, True])
def test_small_reads_in_order_fetch_ahead(store, remote, keyring, armor):
    store.put("file", sealed(DATA, keyring, armor=armor))
    store.take_count()
    with remote("rb") as file:
        assert b"".join(iter(lambda: file.read(1000), b"")) == DATA
    assert store.take_count() <= 7


def test_a_users_own_fsspec_file_is_read_in_as_few(store, keyring):
    store.put("file", b"front" + sealed(DATA, keyring))
    fs = fsspec.filesystem("s3", **store.options)
    store.take_count()
    with fs.open(URL, cache_type="none") as raw:
        raw.seek(5)
        with sealwright.open(raw, "rb", keyring) as file:
            assert file.read(8 * MIB) == DATA[: 8 * MIB]
        assert store.take_count() == 4
        raw.seek(5)
        assert (sealwright.inspect(raw)["payload_bytes"], raw.tell()) == (len(DATA), 5)


def test_memory_does_not_grow_with_the_object(keyring):
    with sealwright.open("file", "wb", keyring) as file:
        for _ in range(80):
            file.write(DATA[:MIB])
    local = fsspec.filesystem("file")
    with AbstractBufferedFile(local, os.path.abspath("file"), cache_type="none") as raw:
        tracemalloc.start()
        try:
            with sealwright.open(raw, "rb", keyring) as file:
                assert sum(map(len, iter(lambda: file.read(50_000), b""))) == 80 * MIB
                assert tracemalloc.get_traced_memory()[1] < 40 * MIB
                file.seek(0)
                assert len(file.read(70 * MIB)) == 70 * MIB
                assert tracemalloc.get_traced_memory()[0] < 8 * MIB
        finally:
            tracemalloc.stop()


def test_inspect_takes_a_url_and_rewrap_refuses_one(store, keyring):
    store.put("file", sealed(DATA, keyring))
    store.take_count()
    assert sealwright.inspect(URL, storage_options=store.options)["payload_bytes"] == len(DATA)
    assert store.take_count() == 2
    for change in (sealwright.rewrap, sealwright.rekey):
        with pytest.raises(sealwright.UsageError, match="take a local path"):
            change(URL, keyring, to_key=keyring)


def test_an_object_that_is_replaced_gives_no_mixed_data(store, remote, keyring):
    store.put("file", sealed(LARGE, keyring))
    with remote("rb") as file:
        assert file.read(10) == LARGE[:10]
        store.put("file", sealed(bytes(len(LARGE)), keyring))
        for _ in range(2):
            with pytest.raises((OSError, sealwright.RejectedError)):
                file.read()


def test_a_remembered_listing_does_not_hide_a_new_object(store, remote, keyring):
    store.put("file", sealed(b"short", keyring))
    fsspec.filesystem("s3", **store.options).ls("bucket")
    store.put("file", sealed(b"much longer", keyring))
    with remote("rb") as file:
        assert file.read() == b"much longer"


def test_a_failed_request_is_an_error_until_a_seek(store, remote, keyring):
    store.put("file", sealed(LARGE, keyring))
    with remote("rb") as file:
        store.refuses = lambda method, query: True
        with pytest.raises(PermissionError):
            file.read(MIB)
        store.refuses = lambda method, query: False
        with pytest.raises(OSError, match="earlier read"):
            file.read(MIB)
        file.seek(0)
        assert file.read() == LARGE


@pytest.mark.parametrize("data", [b"small", LARGE], ids=["small", "multipart"])
@pytest.mark.parametrize("how", ["raise", "abort", "wrapper", "wrapper, abort", "no finish"])
def test_a_discarded_write_leaves_the_old_object(store, remote, old, data, how):
    expected = {"raise": KeyError, "wrapper": KeyError, "no finish": sealwright.UsageError}
    with (
        pytest.raises(expected[how]) if how in expected else contextlib.nullcontext(),
        remote("wb", explicit_finish=how == "no finish") as file,
    ):
        file.write(data)
        assert len(store.uploads()) == (data is LARGE)
        if "wrapper" in how:
            io.BufferedWriter(file).close()
        if "abort" in how:
            file.abort()
        if expected.get(how) is KeyError:
            raise KeyError


def test_a_wrappers_close_is_stored_at_the_end_of_the_block(store, remote, keyring):
    with remote("wb") as file:
        with io.TextIOWrapper(file) as text:
            text.write("first")
        assert store.names() == []
    assert opened(store.get("file"), keyring) == b"first"

    with contextlib.suppress(SystemExit), remote("wb") as file:
        with io.TextIOWrapper(file) as text:
            text.write("clean exit")
        sys.exit(0)
    assert opened(store.get("file"), keyring) == b"clean exit"

    with contextlib.suppress(KeyError), remote("wb") as file:
        with io.TextIOWrapper(file) as text:
            text.write("final")
        file.close()
        raise KeyError
    assert opened(store.get("file"), keyring) == b"final"


@pytest.mark.parametrize("on_fsspecs_thread", [False, True])
def test_a_collected_writer_aborts_its_upload(store, remote, old, on_fsspecs_thread):
    async def collect():
        gc.collect()

    gc.disable()
    try:
        file = remote("wb")
        file.write(LARGE)
        file.cycle = file
        del file
        loop = fsspec.asyn.get_loop()
        with pytest.warns(RuntimeWarning, match="never closed"):
            fsspec.asyn.sync(loop, collect) if on_fsspecs_thread else gc.collect()
    finally:
        gc.enable()
    for thread in threading.enumerate():
        if "_drop" in thread.name:
            thread.join()


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_a_process_that_ends_leaves_the_old_object(store, end):
    store.put("file", b"old")
    code = f"""if True:
        import os, sys, sealwright
        key = sealwright.Key.generate()
        file = sealwright.open({URL!r}, "wb", key, storage_options={store.options!r})
        file.write(bytes(6 << 20))
        {"sys.exit()" if end == "exit" else "os.kill(os.getpid(), 9)"}
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert done.returncode == (0 if end == "exit" else -signal.SIGKILL)
    assert ("POST", "uploads") in store.requests
    assert store.get("file") == b"old"


def test_an_interrupt_while_the_upload_is_opened_leaves_the_old_object(store, remote, monkeypatch):
    def interrupted(*arguments, **keywords):
        start(*arguments, **keywords)
        raise KeyboardInterrupt

    start = s3fs.S3File.__init__
    monkeypatch.setattr(s3fs.S3File, "__init__", interrupted)
    store.put("file", b"old")
    with pytest.raises(KeyboardInterrupt):
        remote("wb")
    gc.collect()
    assert store.get("file") == b"old"


def test_a_forked_child_leaves_the_upload_alone(store, remote, keyring, in_child):
    files = [remote("wb")]
    files[0].write(LARGE)
    store.take_count()
    in_child(lambda: (files.clear(), gc.collect()))
    assert store.take_count() == 0
    files[0].finish()
    assert opened(store.get("file"), keyring) == LARGE


@pytest.mark.parametrize("step", ["uploads", "partNumber=1", "partNumber=2", "complete"])
def test_a_refused_request_leaves_the_old_object(store, remote, old, step):
    def completes(method, query):
        return method == "POST" and "uploadId" in query

    store.refuses = completes if step == "complete" else lambda method, query: step in query
    with pytest.raises(PermissionError), remote("wb") as file:
        file.write(LARGE)
    with pytest.raises(sealwright.UsageError):
        file.finish()


def test_an_upload_that_cannot_be_aborted_is_reported(store, remote):
    file = remote("wb")
    file.write(LARGE)
    store.refuses = lambda method, query: method == "DELETE"
    with pytest.warns(RuntimeWarning, match="may be left in the store"):
        file.abort()


@pytest.mark.parametrize("data", [b"small", LARGE], ids=["small", "multipart"])
def test_xb_never_replaces(store, remote, old, data):
    with pytest.raises(FileExistsError):
        remote("xb")
    store.empty()
    file = remote("xb")
    file.write(data)
    store.put("file", b"old")
    with pytest.raises(FileExistsError):
        file.finish()


def test_a_transaction_of_fsspecs_does_not_commit_a_fragment(store, remote, old):
    with fsspec.filesystem("s3", **store.options).transaction, remote("wb") as file:
        file.write(LARGE)
        file.abort()


def test_aopen_reads_writes_and_aborts_when_cancelled(store, keyring):
    def aopen(mode):
        return sealwright.aopen(URL, mode, keyring, storage_options=store.options)

    async def cancelled():
        async with aopen("wb") as file:
            await file.write(bytes(len(LARGE)))
            assert len(store.uploads()) == 1
            asyncio.current_task().cancel()

    async def main():
        async with aopen("wb") as file:
            await file.write(LARGE)
        with pytest.raises(asyncio.CancelledError):
            await asyncio.create_task(cancelled())
        assert store.uploads() == []
        store.take_count()
        async with aopen("rb") as file:
            await file.seek(MIB + 1)
            assert await file.read(4 * MIB) == LARGE[MIB + 1 :][: 4 * MIB]
        assert store.take_count() == 4

    asyncio.run(main())


@pytest.mark.parametrize("size", [1000, len(DATA)])
def test_boto3_uploads_a_stream_of_ciphertext(store, keyring, size):
    config = boto3.s3.transfer.TransferConfig(5 * MIB, multipart_chunksize=5 * MIB)
    stream = sealwright.encrypt_stream(io.BytesIO(DATA[:size]), keyring)
    store.client.upload_fileobj(stream, "bucket", "file", Config=config)
    assert (("POST", "uploads") in store.requests) == (size > 1000)
    assert opened(store.get("file"), keyring) == DATA[:size]


@pytest.mark.parametrize("size", [1000, len(DATA)])
def test_boto3_stores_nothing_if_the_source_fails(store, keyring, old, size):
    def source():
        yield DATA[:size]
        raise KeyError

    with pytest.raises(KeyError):
        store.client.upload_fileobj(sealwright.encrypt_stream(source(), keyring), "bucket", "file")


def test_a_store_that_copies_keeps_the_old_object_and_no_hidden_one(keyring, tmp_path):
    memory, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}/file"
    with sealwright.open(url, "xb", keyring) as file:
        file.write(b"old")
    with contextlib.suppress(KeyError), sealwright.open(url, "wb", keyring) as file:
        file.write(LARGE)
        raise KeyError
    with pytest.raises(sealwright.UsageError):
        sealwright.open(url, "wb")
    with pytest.raises(FileExistsError):
        sealwright.open(url, "xb", keyring)
    assert memory.ls(tmp_path.name, detail=False) == [f"/{tmp_path.name}/file"]
    assert sealwright.open(url, "rb", keyring).read() == b"old"


def test_other_file_systems_are_read_and_not_written(keyring):
    with zipfile.ZipFile("archive.zip", "w") as archive:
        archive.writestr("file", sealed(b"zipped", keyring))
    with sealwright.open("zip://file::archive.zip", "rb", keyring) as file:
        assert file.read() == b"zipped"
    for url in ("zip://file::archive.zip", "simplecache::memory://file"):
        with pytest.raises(sealwright.UsageError, match="could destroy the old file"):
            sealwright.open(url, "wb", keyring)


@pytest.mark.parametrize("url", [URL, "memory://file", "file://file"])
@pytest.mark.parametrize("mode", ["rb", "wb"])
def test_a_name_with_two_colons_does_not_stand_for_its_first_half(store, old, keyring, url, mode):
    with pytest.raises(sealwright.UsageError, match="'::'"):
        sealwright.open(f"{url}::v2.swr", mode, keyring)


def test_what_was_a_local_path_still_is(keyring, tmp_path):
    Path("s3:/bucket").mkdir(parents=True)
    for name in (URL, Path(URL), URL.encode(), f"file://{tmp_path}/s3:/bucket/file"):
        with sealwright.open(name, "wb", keyring) as file:
            file.write(repr(name).encode())
        assert opened(Path("s3:/bucket/file").read_bytes(), keyring) == repr(name).encode()
    sealwright.rewrap(URL, keyring, to_key=keyring)
    with pytest.raises(FileNotFoundError):
        sealwright.open(Path("memory://file"), "wb", keyring)


def test_mistakes_are_named(store, remote, keyring, monkeypatch):
    with pytest.raises(FileNotFoundError):
        remote("rb")
    with pytest.raises(sealwright.UsageError, match="no protocol 'nothing'"):
        sealwright.open("nothing://file", "rb", keyring)
    with pytest.raises(sealwright.UsageError, match="go with a URL"):
        sealwright.open("file", "wb", keyring, storage_options={"anon": True})
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(ImportError, match=r"sealwright\[fsspec\]"):
        remote("rb")


@pytest.mark.parametrize("mode", ["rb", "wb"])
@pytest.mark.parametrize("form", ["http://ada:{1}@{0}/none", "http://{0}/none?token={1}"])
def test_no_message_holds_a_urls_credentials(store, keyring, mode, form):
    secret = random.Random(3).randbytes(8).hex()
    url = form.format(store.endpoint.removeprefix("http://"), secret)
    store.refuses = lambda method, query: True
    with pytest.raises((OSError, sealwright.UsageError)) as caught:
        sealwright.open(url, mode, keyring)
    assert secret not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


def test_a_presigned_url_is_read_by_ranges(store, keyring):
    store.put("file", sealed(LARGE, keyring))
    url = store.client.generate_presigned_url("get_object", {"Bucket": "bucket", "Key": "file"})
    with sealwright.open(url, "rb", keyring) as file:
        file.seek(MIB)
        store.take_count()
        assert (file.read(2 * MIB), store.take_count()) == (LARGE[MIB : 3 * MIB], 1)


def test_the_guide_runs(store):
    Path("dump.sql").write_bytes(b"select 1")
    names = manual.run("python/object-stores.md", endpoint=store.endpoint)
    assert opened(store.get("dump.swr"), names["keyring"]) == b"select 1"
