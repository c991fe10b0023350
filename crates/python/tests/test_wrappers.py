"""A wrapper that closes the writer where no exception shows must not seal half a file."""

import asyncio
import contextlib
import errno
import gzip
import io
import os
import stat
import threading
from pathlib import Path

import pyarrow as pa
import pytest

import sealwright
from sealwright import Key, RejectedError, UsageError, _undo

KEY = Key.generate()


def read(file):
    with sealwright.open(file, key=KEY) as reader:
        return reader.read()


def fail():
    raise KeyError


def arrow_dies_in_the_exception(file):
    pa.output_stream(file, buffer_size=64).write(fail())


def arrow_dies_before_it(file):
    pa.output_stream(file, buffer_size=64).write(b"half")
    fail()


def closed_on_another_thread(file):
    async def work():
        try:
            file.write(b"half")
            fail()
        finally:
            await asyncio.to_thread(file.close)

    asyncio.run(work())


def closed_by_a_destructor(file):
    class Owning:
        def __del__(self):
            file.close()

    [Owning(), fail()]


def closed_by_a_text_wrapper(file):
    with io.TextIOWrapper(file) as text:
        text.write("half")
    fail()


def compressed(file):
    with gzip.open(file, "wt") as text:
        text.write("half")
        fail()


def entered_again(file):
    with file:
        file.write(b"half")
    fail()


FAILURES = [
    arrow_dies_in_the_exception,
    arrow_dies_before_it,
    closed_on_another_thread,
    closed_by_a_destructor,
    closed_by_a_text_wrapper,
    compressed,
    entered_again,
]


@pytest.mark.parametrize("work", FAILURES)
@pytest.mark.parametrize("explicit", [False, True])
def test_an_exception_in_the_block_keeps_the_old_file_or_none(work, explicit):
    Path("old").write_bytes(b"old")
    os.symlink("old", "link")
    before = os.stat("old")
    for path in ("old", "link", "new"):
        writer = sealwright.open(path, "wb", KEY, explicit_finish=explicit)
        with pytest.raises(KeyError) as caught, writer:
            work(writer)
        if work in (closed_by_a_text_wrapper, entered_again) and not explicit:
            aside = caught.value.__notes__[0].rpartition(" is in ")[2]
            assert (read(aside), stat.S_IMODE(os.stat(aside).st_mode)) == (b"half", 0o600)
            os.unlink(aside)
        assert (sorted(os.listdir()), Path("link").read_bytes()) == (["link", "old"], b"old")
        assert os.path.samestat(os.stat("old"), before)
        with pytest.raises(UsageError, match="discarded"):
            writer.finish()


@pytest.mark.parametrize("work", FAILURES)
@pytest.mark.parametrize("armor", [False, True])
def test_an_exception_in_the_block_leaves_a_file_object_that_is_refused(work, armor):
    sink = io.BytesIO()
    with pytest.raises(KeyError), sealwright.open(sink, "wb", KEY, armor=armor) as file:
        work(file)
    with pytest.raises(RejectedError):
        read(io.BytesIO(sink.getvalue()))


def test_the_old_file_is_kept_without_hard_links(monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "no hard links")

    monkeypatch.setattr(os, "link", link)
    Path("file").write_bytes(b"old")
    os.chmod("file", 0o640)
    with pytest.raises(KeyError), sealwright.open("file", "wb", KEY) as file:
        arrow_dies_before_it(file)
    assert (os.listdir(), Path("file").read_bytes()) == (["file"], b"old")
    assert stat.S_IMODE(os.stat("file").st_mode) == 0o640


def test_a_file_that_someone_else_wrote_meanwhile_stays():
    Path("file").write_bytes(b"old")
    with contextlib.suppress(KeyError), sealwright.open("file", "wb", KEY) as file:
        io.BufferedWriter(file).close()
        Path("file").write_bytes(b"theirs")
        fail()
    assert (os.listdir(), Path("file").read_bytes()) == (["file"], b"theirs")


def test_so_does_one_that_came_before_the_close_returned(monkeypatch):
    finished = _undo.PathUndo.finished

    def late(undo):
        Path("other").write_bytes(b"theirs")
        os.replace("other", "file")
        finished(undo)

    monkeypatch.setattr(_undo.PathUndo, "finished", late)
    with pytest.raises(KeyError), sealwright.open("file", "wb", KEY) as file:
        arrow_dies_before_it(file)
    assert (os.listdir(), Path("file").read_bytes()) == (["file"], b"theirs")


def test_a_copy_of_the_old_file_is_open_to_no_other_group(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "not permitted")

    Path("file").write_bytes(b"old")
    os.chmod("file", 0o640)
    try:
        os.chown("file", -1, min({*os.getgroups(), 65533} - {os.getegid()}))
    except OSError:
        pytest.skip("needs a second group")
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(os, "fchown", refuse)
    with pytest.raises(KeyError), sealwright.open("file", "wb", KEY) as file:
        arrow_dies_before_it(file)
    assert (Path("file").read_bytes(), stat.S_IMODE(os.stat("file").st_mode)) == (b"old", 0o600)


def test_a_clean_exit_keeps_only_a_file_that_was_closed_on_purpose():
    def names():
        with sealwright.open("yielded", "wb", KEY) as file:
            io.BufferedWriter(file).close()
            yield

    # Often enough for the interpreter to specialise the call.
    for _ in range(20):
        next(names())
        os.unlink("yielded")
    with contextlib.suppress(SystemExit), sealwright.open("whole", "wb", KEY) as file:
        with contextlib.ExitStack() as stack:
            stack.enter_context(io.TextIOWrapper(file)).write("whole")
        raise SystemExit(0)
    with contextlib.suppress(SystemExit), sealwright.open("half", "wb", KEY) as file:
        pa.output_stream(file, buffer_size=64).write(b"half")
        raise SystemExit(0)
    assert (os.listdir(), read("whole")) == (["whole"], b"whole")


def test_a_file_that_a_wrapper_closed_can_be_read_in_the_block():
    Path("file").write_bytes(b"old")
    with sealwright.open("file", "wb", KEY) as file:
        with io.TextIOWrapper(file) as text:
            text.write("new")
        assert read("file") == b"new"
    assert (os.listdir(), read("file")) == (["file"], b"new")


def test_the_blocks_own_close_and_any_finish_are_final():
    with contextlib.suppress(KeyError), sealwright.open("closed", "wb", KEY) as file:
        file.write(b"whole")
        file.close()
        fail()
    with contextlib.suppress(KeyError), sealwright.open("finished", "wb", KEY) as file:
        with io.TextIOWrapper(file) as text:
            text.write("whole")
        file.finish()
        fail()
    with contextlib.suppress(KeyError), sealwright.open("wrapped", "wb", KEY) as file:
        text = io.TextIOWrapper(file)
        text.close()
        fail()
    assert {name: read(name) for name in os.listdir() if name[0] != "."} == {
        "closed": b"whole",
        "finished": b"whole",
    }


@pytest.mark.parametrize("work", FAILURES[:-1])
def test_with_explicit_finish_nothing_else_seals_even_outside_a_block(work):
    Path("file").write_bytes(b"old")
    writer = sealwright.open("file", "wb", KEY, explicit_finish=True)
    with pytest.raises(KeyError):
        work(writer)
    assert Path("file").read_bytes() == b"old"
    writer.abort()
    assert os.listdir() == ["file"]


def test_explicit_finish_follows_a_close():
    with sealwright.open("file", "wb", KEY, explicit_finish=True) as file:
        text = io.TextIOWrapper(file)
        text.write("whole")
        closer = threading.Thread(target=text.close)
        closer.start()
        closer.join()
        assert (file.closed, os.path.exists("file")) == (True, False)
        with pytest.raises(UsageError, match="closed"):
            file.write(b"more")
        file.finish()
    assert read("file") == b"whole"


def test_a_forgotten_finish_is_reported():
    writer = sealwright.open("file", "wb", KEY, explicit_finish=True)
    with pytest.raises(UsageError, match="without finish"), writer:
        writer.write(b"data")
    with pytest.warns(RuntimeWarning, match="never finished"):
        sealwright.open("file", "wb", KEY, explicit_finish=True).close()
    assert os.listdir() == []
