import asyncio
import copy
import io
import itertools
import os
import random
import tracemalloc
from pathlib import Path

import anyio
import pytest
from werkzeug.test import Client

import sealwright
from sealwright import aencrypt_stream, encrypt_stream

DATA = random.Random(1).randbytes(700_001)


def opened(file, key=None, **options):
    return sealwright.open(io.BytesIO(file), "rb", key, **options).read()


def pieces(data, size=1000):
    yield b""
    yield from (data[at : at + size] for at in range(0, len(data), size))


async def arriving(items):
    for item in items:
        yield item


def failing(data):
    yield from pieces(data)
    raise KeyError


@pytest.mark.parametrize("options", [{}, {"pad": True, "chunk_size": 4096}, {"armor": True}])
@pytest.mark.parametrize("size", [0, 1 << 16, len(DATA)])
def test_each_source_gives_a_file_in_reads_of_the_full_size(keyring, options, size):
    data = DATA[:size]
    Path("plain").write_bytes(data)
    for source in ("plain", Path("plain"), io.BytesIO(data), pieces(data), [bytearray(data)]):
        with encrypt_stream(source, keyring, context="c", **options) as stream:
            parts = list(iter(lambda: stream.read(9999), b""))
        assert {len(part) for part in parts[:-1]} <= {9999}
        assert opened(b"".join(parts), keyring, context="c") == data


def test_it_is_a_wsgi_body_of_large_pieces(keyring):
    def application(environ, start_response):
        start_response("200 OK", [])
        return encrypt_stream(pieces(DATA, 10), keyring)

    with Client(application).get("/") as response:
        parts = list(response.response)
    assert min(map(len, parts[1:-1])) > 1 << 16
    assert opened(b"".join(parts), keyring) == DATA


def test_a_source_may_reuse_its_buffer(keyring):
    def reusing():
        buffer = bytearray()
        for piece in pieces(DATA):
            buffer[:] = piece
            yield buffer

    async def gather():
        return [piece async for piece in aencrypt_stream(arriving(reusing()), keyring)]

    assert opened(encrypt_stream(reusing(), keyring).read(), keyring) == DATA
    assert opened(b"".join(asyncio.run(gather())), keyring) == DATA


@pytest.mark.parametrize("size", [0, 1 << 16, len(DATA)])
def test_a_source_that_fails_gives_no_complete_file(keyring, size):
    stream, parts = encrypt_stream(failing(DATA[:size]), keyring), []
    with pytest.raises(KeyError):
        parts.extend(stream)
    for again in (stream.read, stream.__next__):
        with pytest.raises(OSError, match="incomplete"):
            again()
    assert parts
    with pytest.raises(sealwright.RejectedError):
        opened(b"".join(parts), keyring)


def test_a_file_that_shrinks_or_is_not_ready_is_a_failure(keyring):
    Path("plain").write_bytes(DATA)
    with encrypt_stream("plain", keyring) as stream:
        stream.read(1000)
        os.truncate("plain", 500_000)
        with pytest.raises(OSError, match="shrank"):
            stream.read()
    near, far = os.pipe()
    os.set_blocking(near, False)
    with io.FileIO(near) as source, io.FileIO(far, "w"), pytest.raises(BlockingIOError):
        encrypt_stream(source, keyring).read()


def test_a_forked_child_takes_nothing_from_the_source(keyring, in_child):
    async def gather(stream):
        return b"".join([piece async for piece in stream])

    def child():
        for read in (blocking.read, lambda: asyncio.run(gather(awaited))):
            with pytest.raises(sealwright.UsageError, match="forked"):
                read()

    Path("plain").write_bytes(DATA)
    blocking, awaited = encrypt_stream("plain", keyring), aencrypt_stream("plain", keyring)
    header = asyncio.run(awaited.__anext__())
    in_child(child)
    assert opened(blocking.read(), keyring) == DATA
    assert opened(header + asyncio.run(gather(awaited)), keyring) == DATA


def test_no_copy_can_end_the_stream(keyring):
    stream = encrypt_stream([DATA], keyring)
    with pytest.raises(TypeError, match="copied"):
        copy.copy(stream)
    assert opened(stream.read(), keyring) == DATA


def test_memory_stays_small_with_a_large_piece_and_much_padding(keyring):
    source = [bytes((64 << 20) + 1)]
    tracemalloc.start()
    try:
        assert sum(map(len, encrypt_stream(source, keyring, pad=True))) > 66 << 20
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("make", [encrypt_stream, aencrypt_stream])
def test_mistakes_are_named_at_once(keyring, make):
    for source in (b"secret", io.StringIO("secret"), 3):
        with pytest.raises(TypeError) as caught:
            make(source, keyring)
        assert "secret" not in str(caught.value)
    with pytest.raises(FileNotFoundError) as caught:
        make(keyring.primary.to_text(), keyring)
    assert keyring.primary.to_text() not in str(caught.value)
    with pytest.raises(sealwright.UsageError):
        make([b""])
    with pytest.raises(sealwright.UsageError, match="URL"):
        make("memory://plain", keyring)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_async_and_blocking_sources_give_async_pieces(keyring, backend):
    async def main():
        async with await anyio.open_file("plain", "rb") as file:
            for source in ("plain", file, pieces(DATA), arriving(pieces(DATA))):
                parts = [piece async for piece in aencrypt_stream(source, keyring, pad=True)]
                assert all(parts)
                assert opened(b"".join(parts), keyring) == DATA
        for source in (failing(DATA), arriving(failing(DATA))):
            stream = aencrypt_stream(source, keyring)
            with pytest.raises(KeyError):
                _ = [piece async for piece in stream]
            with pytest.raises(OSError, match="incomplete"):
                await anext(stream)

    Path("plain").write_bytes(DATA)
    anyio.run(main, backend=backend)


def test_a_cancelled_source_does_not_pass_for_one_that_ended(keyring):
    async def main():
        stream = aencrypt_stream(arriving(itertools.repeat(b"")), keyring)
        await anext(stream)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(stream), 0.01)
        with pytest.raises(OSError, match="incomplete"):
            await anext(stream)

    asyncio.run(main())
