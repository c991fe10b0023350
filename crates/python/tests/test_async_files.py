import array
import asyncio
import contextlib
import io
import itertools
import os
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest
import trio
import trio.testing

import sealwright
from sealwright import aopen

DATA = random.Random(1).randbytes(700_001)

on_each_loop = pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
on_asyncio = pytest.mark.parametrize("anyio_backend", ["asyncio"])
pytestmark = pytest.mark.anyio


def sealed(data, key=None, **options):
    return sealwright.encrypt_stream([data], key, **options).read()


def opened(file, key=None, **options):
    return sealwright.open(io.BytesIO(file), "rb", key, **options).read()


class Body:
    """An async iterable, with empty pieces among the others. `stalls` waits instead of ending."""

    def __init__(self, data, size=50_000, stalls=False):
        self.file, self.size, self.stalls = io.BytesIO(data), size, stalls
        self.empty = itertools.cycle([True, False])

    def __aiter__(self):
        return self

    async def __anext__(self):
        if next(self.empty):
            return b""
        if piece := self.file.read(self.size):
            return piece
        if self.stalls:
            await anyio.sleep_forever()
        raise StopAsyncIteration


class Sink:
    """An async file that takes only a part of each write."""

    def __init__(self):
        self.data = b""

    async def write(self, data):
        await anyio.lowlevel.checkpoint()
        self.data += data[:100_000]
        return len(data[:100_000])


@on_each_loop
@pytest.mark.parametrize("options", [{}, {"pad": True, "chunk_size": 4096}, {"armor": True}])
@pytest.mark.parametrize("size", [0, len(DATA)])
async def test_paths_objects_and_streams_hold_the_same_files(keyring, options, size):
    data, sink, plain = DATA[:size], Sink(), io.BytesIO()
    for target in ("file", sink, plain):
        async with aopen(target, "wb", keyring, context="c", **options) as file:
            assert await file.write(data[:10]) + await file.write(bytearray(data[10:])) == size
        assert (file.finished, file.tell()) == (True, size)
    for stored in (Path("file").read_bytes(), sink.data, plain.getvalue()):
        assert opened(stored, keyring, context="c") == data
    async with await anyio.open_file("file", "rb") as stream:
        for source in (anyio.Path("file"), stream, Body(sink.data), io.BytesIO(sink.data)):
            async with aopen(source, "rb", keyring, context="c") as file:
                assert [await file.read(n) for n in (3, 0, 100_000, -1, 1)] == [
                    *(data[:3], b"", data[3:100_003], data[100_003:], b"")
                ]


@on_each_loop
async def test_lines_and_seeking(keyring):
    Path("file").write_bytes(sealed(DATA, keyring))
    async with aopen("file", "rb", keyring) as file:
        assert [line async for line in file] == io.BytesIO(DATA).readlines()
        assert await file.seek(-100_000, os.SEEK_END) == len(DATA) - 100_000
        assert await file.read1(5) == DATA[-100_000:][:5]
        assert await file.seek(5, os.SEEK_CUR) == file.tell() == len(DATA) - 99_990
        assert await file.read() == DATA[-99_990:]
    with pytest.raises(ValueError, match="closed"):
        await file.read()
    async with aopen(Body(sealed(DATA, keyring)), "rb", keyring) as file:
        assert not file.seekable()
        assert not hasattr(file, "signer")
        with pytest.raises(io.UnsupportedOperation):
            await file.seek(0)


@on_asyncio
async def test_signers_are_checked(keyring, ssh_keys):
    sink = Sink()
    async with aopen(sink, "wb", keyring, sign=ssh_keys / "ada") as file:
        await file.write(DATA)
    fingerprint = sealwright.SigningKey.load(ssh_keys / "ada").fingerprint
    for source in (Body, io.BytesIO):
        async with aopen(source(sink.data), "rb", keyring, signers=ssh_keys / "ada.pub") as file:
            assert (file.signer.fingerprint, await file.read()) == (fingerprint, DATA)
        with pytest.raises(sealwright.RejectedError):
            await aopen(source(sink.data), "rb", keyring, signers=ssh_keys / "eve.pub").__aenter__()


@on_asyncio
@pytest.mark.parametrize(
    ("copies", "piece", "armor"), [(0, 7, False), (0, 7, True), (1, 999, False), (8, 50_000, True)]
)
async def test_age_files_go_through_streams(samples, recipients, armor, copies, piece):
    identity = sealwright.Identity.load(samples / "x25519.identity")
    stored = sealed(DATA * copies, format="age", recipients=recipients["x25519"], armor=armor)
    async with aopen(Body(stored, piece), identities=iter([identity])) as file:
        assert await file.read() == DATA * copies
    with pytest.raises(sealwright.RejectedError):
        async with aopen(Body(stored[:-40], piece), identities=identity) as file:
            await file.read()


@on_asyncio
async def test_asyncios_streams(keyring):
    near, far = socket.socketpair()
    _, writer = await asyncio.open_connection(sock=near)
    reader, other = await asyncio.open_connection(sock=far)

    async def send():
        async with aopen(writer, "wb", keyring) as file:
            await file.write(DATA)
        writer.write_eof()

    async def receive():
        async with aopen(reader, "rb", keyring) as file:
            return await file.read()

    assert await asyncio.gather(send(), receive()) == [None, DATA]
    for end in (writer, other):
        end.close()
        await end.wait_closed()


@on_each_loop
async def test_anyios_and_trios_streams(keyring, anyio_backend):
    async def send(stream):
        async with stream, aopen(stream, "wb", keyring) as file:
            await file.write(DATA)

    pairs = [[await anyio.abc.UNIXSocketStream.from_socket(it) for it in socket.socketpair()]]
    if anyio_backend == "trio":
        pairs.append(trio.testing.memory_stream_one_way_pair())
    for near, far in pairs:
        async with anyio.create_task_group() as tasks, far:
            tasks.start_soon(send, near)
            async with aopen(far, "rb", keyring) as file:
                assert await file.read() == DATA


@on_asyncio
async def test_a_bad_stream_is_rejected_for_good(keyring):
    whole = sealed(DATA, keyring)
    for bad in (b"", whole[:30], b"no file of ours" * 100):
        with pytest.raises(sealwright.RejectedError):
            await aopen(Body(bad), "rb", keyring).__aenter__()
    with pytest.raises(sealwright.UnknownKeyError):
        await aopen(Body(whole), "rb", sealwright.Key.generate()).__aenter__()
    damaged = whole[:100_000] + bytes([whole[100_000] ^ 1]) + whole[100_001:]
    for source in (Body(whole[:100_000]), Body(damaged[:200_000], 1 << 20, stalls=True)):
        async with aopen(source, "rb", keyring) as file:
            assert await file.read(1 << 16) == DATA[: 1 << 16]
            for _ in range(2):
                with pytest.raises(sealwright.RejectedError):
                    await file.read(1)


@on_each_loop
async def test_only_a_clean_end_replaces_the_file(keyring):
    Path("file").write_bytes(b"old")
    with contextlib.suppress(KeyError):
        async with aopen("file", "wb", keyring) as file:
            await file.write(DATA)
            raise KeyError
    async with aopen("file", "wb", keyring) as file:
        await file.abort()
    with pytest.raises(sealwright.UsageError, match="cannot be finished"):
        await file.finish()
    with pytest.raises(sealwright.UsageError, match="without finish"):
        async with aopen("file", "wb", keyring, explicit_finish=True):
            pass
    with pytest.raises(FileExistsError):
        await aopen("file", "xb", keyring).__aenter__()
    assert (os.listdir(), Path("file").read_bytes()) == (["file"], b"old")
    with contextlib.suppress(KeyError):
        async with aopen("file", "wb", keyring, explicit_finish=True) as file:
            with pytest.raises(TypeError):
                await file.write("text")
            assert await file.write(array.array("H", [0x6161])) == 2
            await file.finish()
            raise KeyError
    assert opened(Path("file").read_bytes(), keyring) == b"aa"


class Counted:
    """Runs a coroutine, and calls `cancel` when it waits for the `count`th time."""

    def __init__(self, coroutine, count, cancel):
        self.coroutine, self.count, self.cancel = coroutine, count, cancel

    def __await__(self):
        step, value = self.coroutine.send, None
        while True:
            try:
                request = step(value)
            except StopIteration as end:
                return end.value
            self.count -= 1
            if self.count == 0:
                self.cancel()
            try:
                step, value = self.coroutine.send, (yield request)
            except BaseException as error:
                step, value = self.coroutine.throw, error


async def cancelled_at(count, way, work):
    """Return whether `work` waited often enough to be cancelled."""
    if way == "scope":
        with anyio.CancelScope() as scope:
            counted = Counted(work(), count, scope.cancel)
            await counted
        return counted.count <= 0

    async def run():
        await counted

    counted = Counted(work(), count, lambda: task.cancel())
    task = asyncio.create_task(run())
    await asyncio.wait([task])
    assert task.cancelled() == (counted.count <= 0)
    return task.cancelled() or task.result()


each_cancellation = pytest.mark.parametrize(
    ("anyio_backend", "way"), [("asyncio", "task"), ("asyncio", "scope"), ("trio", "scope")]
)


@each_cancellation
@pytest.mark.parametrize("to_stream", [False, True])
async def test_a_cancellation_at_any_wait_leaves_the_old_file_or_all_of_the_new(
    keyring, way, to_stream
):
    async def work():
        async with aopen(sink if to_stream else "file", "wb", keyring, pad=True) as file:
            files.append(file)
            await file.write(DATA)
            written.append(True)

    outcomes = []
    descriptors = len(os.listdir("/dev/fd"))
    for count in itertools.count(1):
        Path("file").write_bytes(b"old")
        sink, files, written = Sink(), [], []
        cancelled = await cancelled_at(count, way, work)
        stored = sink.data if to_stream else Path("file").read_bytes()
        finished = any(file.finished for file in files)
        if finished:
            assert opened(stored, keyring) == DATA
        elif to_stream:
            with pytest.raises(sealwright.RejectedError):
                opened(stored, keyring)
        else:
            assert stored == b"old"
        assert os.listdir() == ["file"]
        assert len(os.listdir("/dev/fd")) <= descriptors
        outcomes.append((bool(files), bool(written), finished))
        if not cancelled:
            break
    in_open, in_write, in_finish = (False,) * 3, (True, False, False), (True, True, False)
    assert set(outcomes) == {in_open, in_write, in_finish, (True,) * 3}


@each_cancellation
@pytest.mark.parametrize("from_stream", [False, True])
async def test_a_cancelled_read_leaves_no_gap(keyring, way, from_stream):
    async def work():
        for size in (10, 100_000, 300_000):
            parts.append(await file.read(size))

    whole, refused = sealed(DATA, keyring), 0
    Path("file").write_bytes(whole)
    for count in itertools.count(1):
        async with aopen(Body(whole) if from_stream else "file", "rb", keyring) as file:
            parts = []
            cancelled = await cancelled_at(count, way, work)
            try:
                parts.append(await file.read())
            except OSError:
                refused += 1
                if from_stream:
                    continue
                await file.seek(file.tell())
                parts.append(await file.read())
            assert b"".join(parts) == DATA
        if not cancelled:
            break
    assert refused


@on_each_loop
@pytest.mark.parametrize("make", [lambda: "file", Sink])
async def test_a_write_that_was_cancelled_cannot_be_left_out(keyring, make):
    async def work():
        async with aopen(make(), "wb", keyring) as file:
            with anyio.CancelScope() as scope:
                scope.cancel()
                await file.write(DATA)
            assert scope.cancelled_caught

    with pytest.raises(OSError, match="earlier write"):
        await work()
    assert os.listdir() == []


@on_asyncio
async def test_writes_that_overlap_fail_the_file(keyring):
    async def work():
        async with aopen("file", "wb", keyring) as file:
            ends = await asyncio.gather(file.write(DATA), file.write(DATA), return_exceptions=True)
            assert isinstance(ends[1], RuntimeError)

    with pytest.raises(OSError, match="earlier write"):
        await work()
    assert os.listdir() == []


@on_each_loop
@pytest.mark.parametrize("streams", [False, True])
async def test_the_loop_runs_while_a_header_is_made_or_opened(streams):
    class Waiting:
        def encrypt(self, data, _):
            calls.append(threading.Event())
            assert calls[-1].wait(30)
            return data

        decrypt = encrypt

    async def answer():
        while True:
            await anyio.sleep(0.001)
            for call in calls:
                call.set()

    calls, sink, wrappers = [], Sink(), {"slow": Waiting()}
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(answer)
        async with aopen(sink if streams else "file", "wb", wrappers=wrappers) as file:
            await file.write(b"data")
        async with aopen(Body(sink.data) if streams else "file", wrappers=wrappers) as file:
            assert (await file.read(), len(calls)) == (b"data", 2)
        tasks.cancel_scope.cancel()


def test_idle_streams_hold_no_thread(keyring):
    whole = sealed(DATA, keyring)

    async def read(source):
        async with aopen(source, "rb", keyring) as file:
            return await file.read()

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        bodies = [Body(whole[:cut], stalls=True) for cut in (0, 30, 1000) for _ in range(50)]
        idle = [asyncio.create_task(read(body)) for body in bodies]
        assert await asyncio.wait_for(read(Body(whole)), 60) == DATA
        assert not any(task.done() for task in idle)

    threads = set(threading.enumerate())
    asyncio.run(main())
    assert set(threading.enumerate()) <= threads


def test_a_buffer_can_be_resized_once_it_is_written(keyring):
    class Slow(ThreadPoolExecutor):
        """Keeps the arguments, as a worker does that has reported and not yet run again."""

        def submit(self, *arguments):
            kept.append(arguments)
            return super().submit(*arguments)

    async def main():
        asyncio.get_running_loop().set_default_executor(Slow())
        async with aopen("file", "wb", keyring) as file:
            await file.write(buffer)
            buffer.clear()

    kept, buffer = [], bytearray(DATA)
    asyncio.run(main())
    assert opened(Path("file").read_bytes(), keyring) == DATA


@on_asyncio
async def test_mistakes_are_named(keyring):
    os.mkfifo("pipe")
    for mode in ("rb", "wb"):
        with pytest.raises(sealwright.UsageError, match="pipe"):
            await aopen("pipe", mode, keyring).__aenter__()
        with pytest.raises(sealwright.UsageError, match="pipe"):
            await aopen(f"file://{os.path.abspath('pipe')}", mode, keyring).__aenter__()
        with pytest.raises(TypeError, match="not int"):
            await aopen(3, mode, keyring).__aenter__()
    with pytest.raises(TypeError, match="unexpected keyword argument 'pad'"):
        await aopen(Body(b""), "rb", keyring, pad=True).__aenter__()
    with pytest.raises(sealwright.UsageError, match="mode"):
        aopen("file", "r", keyring)


def test_asyncio_needs_no_anyio(in_new_interpreter):
    code = """
        import asyncio, sys, sealwright

        async def main(key):
            async with sealwright.aopen("file", "wb", key) as file:
                await file.write(b"data")
            async with sealwright.aopen("file", "rb", key) as file:
                print(await file.read(), {"anyio", "trio", "fsspec"} & set(sys.modules))

        asyncio.run(main(sealwright.Key.generate()))
    """
    assert in_new_interpreter(code) == "b'data' set()\n"


def test_a_blocking_program_does_not_load_asyncio(in_new_interpreter):
    assert (
        in_new_interpreter("import sys, sealwright; print('asyncio' in sys.modules)") == "False\n"
    )


def test_the_guide_runs(in_new_interpreter):
    # In a process of its own, since Django is configured only once.
    code = """
        import asyncio, pathlib, sys
        from django.conf import settings

        sys.path.append(sys.argv[1])
        import manual

        settings.configure()
        pathlib.Path("report.csv").write_bytes(b"1,2")
        names = manual.run("python/async.md")

        async def main():
            await names["receive"](await names["download"](None), "twice")

        asyncio.run(main())
        with names["sealwright"].open("twice", "rb", names["keyring"]) as once:
            print(names["sealwright"].open(once, "rb", names["keyring"]).read())
    """
    assert in_new_interpreter(code, Path(__file__).parent) == "b'1,2'\n"
