"""What is encrypted from a buffer that another thread changes holds some mix, but it opens."""

import io
import random
import threading

import numpy as np
import pyarrow as pa
import pytest

import sealwright
from sealwright import Key, Records, RejectedError
from sealwright.schemes import Flex

KEY = Key.generate()
SIZE = 1 << 19
SCHEMES = {
    "och": Flex.och(KEY),
    "civ": Flex.civ(KEY),
    "robust": Flex.robust(KEY, stretch=16),
}
VIEWS = {"array": lambda it: it, "read-only": lambda it: memoryview(it).toreadonly()}


@pytest.fixture
def meddle():
    """Starts a thread that keeps flipping bits in each byte of an array, without the lock."""
    done, threads = threading.Event(), []

    def flip(array, bits):
        while not done.is_set():
            array ^= bits

    def start(array, bits=1):
        threads.append(threading.Thread(target=flip, args=(array, bits)))
        threads[-1].start()
        return array

    yield start
    done.set()
    for thread in threads:
        thread.join()


@pytest.fixture(params=VIEWS)
def changing(request, meddle):
    return VIEWS[request.param](meddle(np.zeros(SIZE, np.uint8)))


def is_a_mix(data):
    return len(data) == SIZE and not data.translate(None, b"\0\1")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_flex(changing, scheme):
    flex = SCHEMES[scheme]
    for nonce in map(bytes, range(20)):
        assert is_a_mix(flex.decrypt(nonce, flex.encrypt(nonce, changing)))


def test_records(changing):
    records = Records.deterministic(KEY, "purpose")
    offsets = pa.py_buffer(np.array([0, SIZE], np.int32))
    column = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(changing)])
    for _ in range(10):
        assert is_a_mix(records.decrypt(records.encrypt(changing)))
        assert is_a_mix(records.decrypt(records.lookup_values(changing)[0]))
        assert is_a_mix(records.decrypt(records.encrypt_column(column)[0].as_py()))


@pytest.mark.parametrize("scheme", ["och", "civ"])
@pytest.mark.parametrize("signed", [False, True])
def test_files(changing, ssh_keys, scheme, signed):
    sign = ssh_keys / "ada" if signed else None
    for _ in range(10):
        file = io.BytesIO()
        with sealwright.open(file, "wb", KEY, scheme=scheme, sign=sign) as writer:
            writer.write(changing)
        with sealwright.open(io.BytesIO(file.getvalue()), key=KEY) as reader:
            assert is_a_mix(reader.read())


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_changing_ciphertext_gives_its_message_or_nothing(meddle, scheme):
    flex = SCHEMES[scheme]
    ciphertext = np.frombuffer(flex.encrypt(b"", bytes(SIZE)), np.uint8).copy()
    meddle(ciphertext[: SIZE // 8])
    for _ in range(20):
        try:
            message = flex.decrypt(b"", ciphertext)
        except RejectedError:
            continue
        assert message == bytes(SIZE)


def test_a_column_does_not_decrypt_under_one_tag_and_compare_with_another(meddle):
    """That would tell whoever can write the memory whether a guess at a value is right."""
    records, rows = Records.deterministic(KEY, "purpose"), 256
    victim, known = (np.frombuffer(records.encrypt(it * 16), np.uint8) for it in (b"\0", b"\1"))
    forged, other_tag = victim.copy(), victim ^ known
    forged[4:20] ^= 1
    other_tag[:20] = 0
    data = meddle(np.tile(forged, rows), np.tile(other_tag, rows))
    offsets = pa.py_buffer(np.arange(rows + 1, dtype=np.int32) * len(forged))
    column = pa.Array.from_buffers(pa.binary(), rows, [None, offsets, pa.py_buffer(data)])
    for _ in range(300):
        assert records.decrypt_column(column, errors="null").null_count == rows


@pytest.mark.parametrize("kind", [bytearray, memoryview])
@pytest.mark.parametrize("hidden_nonce", [0, 8])
def test_the_kind_of_buffer_does_not_show_in_a_ciphertext(kind, hidden_nonce):
    flex = Flex.civ(KEY, hidden_nonce=hidden_nonce)
    records = Records.deterministic(KEY, "purpose")
    for data in map(random.Random(1).randbytes, (1, 64, 20_000)):
        ciphertext, record = flex.encrypt(bytes(8), data), records.encrypt(data)
        assert flex.encrypt(bytes(8), kind(data)) == ciphertext
        assert flex.decrypt(bytes(8 - hidden_nonce), kind(ciphertext)) == data
        assert records.encrypt(kind(data)) == records.reencrypt(kind(record)) == record
        assert records.decrypt(kind(record)) == data


@pytest.mark.parametrize("first", [0, 1, 4095, 4096])
@pytest.mark.parametrize("second", [1, 4095, 4096, 4097, 8191, 8192, 300_000])
def test_a_file_is_whole_however_a_mutable_buffer_is_cut(first, second):
    data, file = random.Random(2).randbytes(first + 2 * second), io.BytesIO()
    with sealwright.open(file, "wb", KEY, chunk_size=4096) as writer:
        for part in data[:first], data[first:-second], data[-second:]:
            writer.write(bytearray(part))
    with sealwright.open(io.BytesIO(file.getvalue()), key=KEY) as reader:
        assert reader.read() == data
