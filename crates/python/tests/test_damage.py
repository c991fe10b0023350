"""A reader that can seek gets past a damaged chunk, but only by a seek."""

import contextlib
import io
import random

import pytest

import sealwright
from sealwright import Key, RejectedError

KEY = Key.generate()
CHUNK = 1 << 16
DATA = b"".join(b"%099d\n" % number for number in range(2700))
READS = {
    "read": lambda file: file.read(3 * CHUNK),
    "read all": lambda file: file.read(),
    "readinto": lambda file: file.readinto(bytearray(3 * CHUNK)),
    "readlines": lambda file: file.readlines(),
}


@pytest.fixture(params=["ours", "signed", "age"])
def file(request, ssh_keys, samples, recipients):
    """A reader of a file whose second chunk is damaged."""
    writing, reading = {
        "ours": ({"key": KEY}, {"key": KEY}),
        "signed": (
            {"key": KEY, "sign": ssh_keys / "ada"},
            {"key": KEY, "signers": ssh_keys / "ada.pub"},
        ),
        "age": (
            {"recipients": recipients["x25519"], "format": "age"},
            {"identities": sealwright.Identity.load(samples / "x25519.identity")},
        ),
    }[request.param]
    sink = io.BytesIO()
    with sealwright.open(sink, "wb", chunk_size=CHUNK, **writing) as writer:
        writer.write(DATA)
    sink.getbuffer()[CHUNK + 2000] ^= 1
    sink.seek(0)
    with sealwright.open(sink, **reading) as reader:
        yield reader


@pytest.mark.parametrize("failing", READS)
def test_only_a_seek_goes_on_after_damage(file, failing):
    assert file.read(10) == DATA[:10]
    for read in READS[failing], lambda it: it.read(1), lambda it: it.peek(), *READS.values():
        with pytest.raises(RejectedError, match="damaged"):
            read(file)
    file.seek(10)
    assert file.read(CHUNK - 10) == DATA[10:CHUNK]
    file.seek(2 * CHUNK - 1)
    with pytest.raises(RejectedError, match="damaged"):
        file.read(1)
    file.seek(2 * CHUNK)
    assert file.read() == DATA[2 * CHUNK :]


@pytest.mark.parametrize("size", [-1, 3 * CHUNK])
def test_text_has_no_hole_after_damage(file, size):
    text, lines = io.TextIOWrapper(file, "ascii"), []
    text.buffer.peek()
    with pytest.raises(RejectedError, match="damaged"):
        text.read(size)
    with pytest.raises(RejectedError, match="damaged"):
        lines.extend(text)
    assert DATA.decode().startswith("".join(lines))
    text.seek(2 * CHUNK)
    assert text.read() == DATA[2 * CHUNK :].decode()


def test_each_read_follows_the_last_good_one_or_a_seek(file):
    steps, position, good = random.Random(3), 0, 0
    sizes = [1, 10, 5000, CHUNK - 1, CHUNK, 2 * CHUNK]
    for _ in range(1000):
        if steps.random() < 0.3:
            position = file.seek(steps.choice([0, *sizes]))
        read = steps.choice([file.read, file.read1, file.readline])
        with contextlib.suppress(RejectedError):
            data = read(steps.choice([*sizes, -1]))
            assert data == DATA[position : position + len(data)]
            assert data or position == len(DATA)
            position, good = position + len(data), good + 1
    assert 200 < good < 800
