"""Only a file that was written to its end is ever valid."""

import contextlib
import errno
import gc
import io
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sealwright
from sealwright import Keyring, RejectedError, UsageError

DATA = bytes(200_000)


def read(file, keyring):
    with sealwright.open(file, key=keyring) as reader:
        return reader.read()


def raise_in_with(file):
    with contextlib.suppress(KeyboardInterrupt), file():
        raise KeyboardInterrupt


def abort_in_with(file):
    with file() as writer:
        writer.abort()


def drop(file):
    with pytest.warns(RuntimeWarning, match="never closed"):
        file()


def drop_a_cycle(file):
    def make():
        writer = file()
        writer.wrapper = io.TextIOWrapper(writer)

    with pytest.warns(RuntimeWarning, match="never closed"):  # noqa: PT031
        make()
        gc.collect()


def drop_wrappers(file):
    for wrapper in (io.TextIOWrapper, io.BufferedWriter):
        with pytest.warns(RuntimeWarning, match="never closed"):
            wrapper(file())


def raise_in_a_wrapper(file):
    warning = pytest.warns(RuntimeWarning, match="during an exception")
    with warning, contextlib.suppress(KeyError), io.TextIOWrapper(file()):
        raise KeyError


def close_in_finally(file):
    warning = pytest.warns(RuntimeWarning, match="during an exception")
    with warning, contextlib.suppress(KeyError), contextlib.closing(file()):
        raise KeyError


@pytest.mark.parametrize(
    "fail",
    [
        raise_in_with,
        abort_in_with,
        drop,
        drop_a_cycle,
        drop_wrappers,
        raise_in_a_wrapper,
        close_in_finally,
    ],
)
def test_a_failure_leaves_no_valid_file_and_keeps_the_target(keyring, fail):
    def started(target):
        writer = sealwright.open(target, "wb", keyring)
        writer.write(DATA)
        return writer

    Path("target").write_bytes(b"old")
    fail(lambda: started("target"))
    assert (os.listdir(), Path("target").read_bytes()) == (["target"], b"old")

    sinks = []
    fail(lambda: started(sinks.append(io.BytesIO()) or sinks[-1]))
    assert sinks
    for sink in sinks:
        with pytest.raises(RejectedError, match="cut"):
            read(io.BytesIO(sink.getvalue()), keyring)


def test_a_writer_left_open_at_exit_leaves_nothing():
    code = "import sealwright as s; f = s.open('x', 'wb', s.Key.generate()); f.write(b'data')"
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)
    assert os.listdir() == []


def test_closing_replaces_the_target_privately(keyring):
    Path("target").write_bytes(b"old")
    writer = sealwright.open(Path("target"), "wb", keyring)
    assert (writer.write(DATA), writer.write(bytearray(3)), writer.tell()) == (200_000, 3, 200_003)
    writer.flush()
    assert Path("target").read_bytes() == b"old"
    writer.close()
    writer.close()
    assert read(b"target", keyring) == DATA + bytes(3)
    assert stat.S_IMODE(os.stat("target").st_mode) == 0o600
    with pytest.raises(ValueError, match="closed"):
        writer.write(b"more")


def test_a_file_can_be_written_while_handling_an_older_exception(keyring):
    early = sealwright.open("early", "wb", keyring)
    try:
        raise KeyError
    except KeyError:
        sealwright.open("report", "wb", keyring).close()
        early.finish()
    assert read("report", keyring) == read("early", keyring) == b""


def test_a_with_block_never_loses_a_file_silently(keyring):
    def write():
        with sealwright.open("file", "wb", keyring) as writer:
            raise_in_a_wrapper(lambda: writer)

    with pytest.raises(UsageError, match="discarded"):
        write()


def test_text_wrappers_work_closed_or_dropped(keyring):
    with io.TextIOWrapper(sealwright.open("closed", "wb", keyring)) as text:
        text.write("text")
    with sealwright.open("dropped", "wb", keyring) as writer:
        io.TextIOWrapper(writer).write("te")
        writer.write(b"xt")
    assert read("closed", keyring) == read("dropped", keyring) == b"text"


def test_exclusive_mode_keeps_even_a_file_that_appears_later(keyring):
    writer = sealwright.open("file", "xb", keyring)
    Path("file").write_bytes(b"first")
    for call in (writer.close, lambda: sealwright.open("file", "xb", keyring)):
        with pytest.raises(FileExistsError):
            call()
    assert Path("file").read_bytes() == b"first"


def test_the_key_file_is_never_the_output(keyring):
    keyring.save("app.keys")
    os.symlink("app.keys", "link")
    loaded = Keyring.load("app.keys")
    for key in (loaded, loaded.primary):
        with pytest.raises(UsageError, match="key file"):
            sealwright.open("link", "wb", key)


@pytest.mark.parametrize(
    "options",
    [
        {"key": None},
        {"passphrase": ""},
        {"scheme": "gcm"},
        {"chunk_size": 0},
        {"chunk_size": 5000},
        {"recipients": ["age1nonsense"]},
        {"passphrase": "pass", "passphrase_cost": sealwright.PassphraseCost(0, 0, 0)},
    ],
)
def test_bad_settings_leave_nothing(keyring, options):
    with pytest.raises(UsageError):
        sealwright.open("file", "wb", **({"key": keyring} | options))
    assert os.listdir() == []


def test_short_writes_are_continued(keyring):
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:1000])

    sink = Slow()
    with sealwright.open(sink, "wb", keyring) as writer:
        writer.write(DATA)
    assert read(io.BytesIO(sink.getvalue()), keyring) == DATA


def test_a_write_that_failed_fails_the_file(keyring):
    class Small(io.BytesIO):
        def write(self, data):
            if len(data) > 1000:
                raise OSError(errno.ENOSPC, "full")
            return super().write(data)

    writer = sealwright.open(Small(), "wb", keyring)
    with pytest.raises(OSError, match="full") as caught:
        writer.write(DATA)
    assert caught.value.errno == errno.ENOSPC
    with pytest.raises(OSError, match="earlier write"):
        writer.close()
    assert writer.closed


def test_a_classical_recipient_beside_a_post_quantum_one_is_pointed_out(keyring, recipients):
    with pytest.warns(UserWarning, match="not post-quantum") as caught:
        sealwright.open("mixed", "wb", recipients=recipients.values()).close()
    assert caught[0].filename == __file__
    # The tests turn warnings into errors.
    with pytest.raises(UserWarning):
        sealwright.open("refused", "wb", recipients=recipients.values())
    sealwright.open("sound", "wb", keyring, recipients=recipients["post-quantum"]).close()
    assert sorted(os.listdir()) == ["mixed", "sound"]


def test_a_passphrase_with_a_line_end_is_the_same_passphrase():
    cost = sealwright.PassphraseCost(64, 1, 1)
    sealwright.open("file", "wb", passphrase="words\n", passphrase_cost=cost).close()
    for passphrase in ("words", "words\n"):
        assert sealwright.open("file", passphrase=passphrase).read() == b""


def test_an_unusable_recipient_is_named_by_its_position(recipients):
    given = [recipients["x25519"], recipients["x25519"], "age1nonsense"]
    for form, place in ((given, r"recipients\[2\]"), ("\n".join(given), "line 3")):
        with pytest.raises(UsageError, match=place):
            sealwright.open("file", "wb", recipients=form)


@pytest.mark.parametrize("has_reader", [False, True])
def test_a_signal_ends_the_wait_for_a_named_pipe(in_new_interpreter, has_reader):
    code = """
        import os, signal, sys, sealwright
        os.mkfifo("pipe")
        if sys.argv[1] == "True":
            os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            with sealwright.open("pipe", "wb", sealwright.Key.generate()) as file:
                file.write(bytes(4 << 20))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert in_new_interpreter(code, has_reader) == "interrupted\n"


def test_a_named_pipe_gets_the_whole_file(keyring):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(read, "pipe", keyring)
        with sealwright.open("pipe", "wb", keyring) as writer:
            writer.write(DATA)
        assert received.result() == DATA
