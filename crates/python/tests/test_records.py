import array
import ctypes
import mmap
import pickle

import numpy as np
import pyarrow as pa
import pytest

import sealwright
from sealwright import Keyring, Records, RejectedError, UnknownKeyError, UsageError


@pytest.fixture
def records(keyring):
    return Records.deterministic(keyring, "purpose")


@pytest.mark.parametrize("size", [0, 1, 100, 100_000])
def test_each_kind_adds_its_bytes_and_only_randomized_records_differ(keyring, size):
    for records, added, repeats in [
        (Records.randomized(keyring, "p"), 52, False),
        (Records.deterministic(keyring.primary, b"p"), 36, True),
        (Records.compact(keyring.primary, "p", stretch=8), 8, True),
        (Records.compact_unauthenticated(keyring.primary, "p"), 0, True),
    ]:
        record = records.encrypt(bytes(size), b"row")
        assert (len(record), records.overhead) == (size + added, added)
        assert records.decrypt(record, associated_data=b"row") == bytes(size)
        assert (records.encrypt(bytes(size), b"row") == record) == repeats


def test_anything_else_is_rejected_alike(keyring, records):
    record = records.encrypt(b"value", b"row")
    attempts = [(records, record[:size], b"row") for size in range(len(record))] + [
        (records, record, None),
        (Records.deterministic(keyring, "other"), record, b"row"),
        (Records.randomized(keyring, "purpose"), record, b"row"),
    ]
    for opener, changed, ad in attempts:
        with pytest.raises(RejectedError, match=r"^the ciphertext is not authentic$"):
            opener.decrypt(changed, ad)


def test_rotation_loses_no_row(keyring, records):
    old = records.encrypt(b"value")
    rotated = Records.deterministic(keyring.rotated(), "purpose")
    new = rotated.reencrypt(old)
    assert rotated.lookup_values(b"value") == [new, old]
    assert (rotated.needs_rotation(old), rotated.needs_rotation(new)) == (True, False)
    assert (rotated.key_id(old), rotated.key_id(b"")) == (keyring.primary.id, None)
    assert rotated.decrypt(old) == rotated.decrypt(new) == b"value"


def test_what_cannot_work_is_a_usage_error(keyring):
    with pytest.raises(UsageError, match="cannot be looked up"):
        Records.randomized(keyring, "p").lookup_values(b"value")
    for stretch in (0, 33):
        with pytest.raises(UsageError, match="1 to 32"):
            Records.compact(keyring.primary, "p", stretch)


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(b"value"),
        bytearray(),
        memoryview(b"some value")[5:],
        memoryview(b"some value")[::-2],
        array.array("I", [1, 2, 3]),
        np.arange(12.0).reshape(3, 4),
        np.arange(12.0).reshape(3, 4).T,
        np.int32(7),
        ctypes.c_uint64(7),
        (ctypes.c_char * 3)(b"a"),
        mmap.mmap(-1, 50_000),
    ],
    ids=lambda buffer: type(buffer).__name__,
)
def test_any_buffer_is_taken(records, buffer):
    plain = memoryview(buffer).tobytes()
    assert records.encrypt(buffer, buffer) == records.encrypt(plain, plain)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("secret", "expected bytes, not str; encode"),
        (5, "bytes-like object, not int"),
        ([1, 2], "bytes-like object, not list"),
        (np.array([b"x"], dtype=object), "array of objects"),
    ],
)
def test_what_is_not_bytes_is_a_type_error(records, wrong, message):
    is_id = isinstance(wrong, str | int)
    for arguments in [(wrong,)] if is_id else [(wrong,), (b"value", wrong)]:
        with pytest.raises(TypeError, match=message):
            records.encrypt(*arguments)


def test_the_exceptions_form_one_family_that_crosses_processes():
    assert issubclass(RejectedError, sealwright.Error)
    assert UsageError.__bases__ == (sealwright.Error, ValueError)
    error = RejectedError("reason")
    error.row = 7
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.args, copy.row) == (RejectedError, ("reason",), 7)


def test_a_missing_key_is_named_and_damage_is_not_blamed_on_one(records):
    lost = Keyring.generate()
    good, foreign = records.encrypt(b"value"), Records.deterministic(lost, "purpose").encrypt(b"")
    for call, argument, row in [
        (records.decrypt, foreign, None),
        (records.reencrypt, foreign, None),
        (records.decrypt_column, pa.array([good, None, foreign]), 2),
        (records.reencrypt_column, pa.array([good, None, foreign]), 2),
    ]:
        with pytest.raises(UnknownKeyError, match=lost.primary.id) as caught:
            call(argument)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.key_id, error.row) == (lost.primary.id, row)
    for damaged in (good[:-1], foreign[:10]):
        with pytest.raises(RejectedError, match="not authentic") as caught:
            records.decrypt(damaged)
        assert not isinstance(caught.value, UnknownKeyError)
