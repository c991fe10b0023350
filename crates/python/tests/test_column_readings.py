"""No record is made from a misread column, and what was stored under one still opens."""

import array
import ctypes
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sealwright import Records, UsageError

WORDS = ["ant", "bee", "cat"]
COLUMN = pa.array(WORDS)


@pytest.fixture
def records(keyring):
    return Records.deterministic(keyring, "purpose")


@pytest.mark.parametrize(
    "ids",
    [
        np.array([1, 2, 3]),
        np.array([1, 2, 3, 4]),
        np.array([1, 2, 3], np.uint8),
        np.array([1.0, 2.0, 3.0]),
        np.array(["a", "b", "c"]),
        np.array([b"a", b"b", b"c"]),
        np.arange(48, dtype=np.uint8).reshape(3, 16),
        np.arange(6)[::2],
        memoryview(np.array([1, 2, 3], np.int8)),
        array.array("q", [1, 2, 3]),
        array.array("B", [1, 2, 3]),
        (ctypes.c_int * 3)(1, 2, 3),
    ],
    ids=lambda ids: f"{type(ids).__name__}-{memoryview(ids).format}",
)
def test_an_array_of_ids_is_refused_and_its_old_records_open(records, ids):
    whole = memoryview(ids).tobytes()
    stored = pa.array([records.encrypt(word.encode(), whole) for word in WORDS])
    for step, column in (records.encrypt_column, COLUMN), (records.reencrypt_column, stored):
        with pytest.raises(TypeError, match="one byte string for all rows"):
            step(column, ids)
    for old in (ids, whole):
        assert records.decrypt_column(stored, old, text=True) == COLUMN


@pytest.mark.parametrize(
    "same",
    [
        bytearray(b"abc"),
        memoryview(b"abc"),
        memoryview(b"a-b-c")[::2],
        pa.py_buffer(b"abc"),
        np.bytes_(b"abc"),
        np.int64(7),
        np.frombuffer(b"a table", np.uint8),
    ],
    ids=lambda same: type(same).__name__,
)
def test_a_single_value_still_serves_all_rows(records, same):
    expected = records.encrypt_column(COLUMN, memoryview(same).tobytes())
    assert records.encrypt_column(COLUMN, same) == expected


def test_python_objects_in_polars_are_refused(records):
    objects = pl.Series([uuid.uuid4() for _ in WORDS])
    for arguments in [objects], [pl.Series(WORDS), objects]:
        with pytest.raises(TypeError, match="Python objects"):
            records.encrypt_column(*arguments)


@pytest.mark.parametrize("index", [[2, 1, 0], [7, 8, 9]])
def test_series_with_different_indexes_are_refused_and_their_old_records_open(records, index):
    words, ids = pd.Series(WORDS), pd.Series(["1", "2", "3"], index=index)
    stored = records.encrypt_column(words, pa.array(ids))
    for step, column in (records.encrypt_column, words), (records.reencrypt_column, stored):
        with pytest.raises(UsageError, match="different indexes"):
            step(column, ids)
    assert records.decrypt_column(stored, ids, text=True).to_list() == WORDS
    assert records.encrypt_column(words.set_axis(index), ids).to_list() == stored.to_list()


def test_fixed_width_bytes_are_not_cut_at_a_zero(records):
    values = [b"a\0x", b"b\0y", b"c\0z"]
    fixed = pd.Series(np.array(values))
    for arguments in [fixed], [COLUMN, fixed]:
        with pytest.raises(TypeError, match="zero byte"):
            records.encrypt_column(*arguments)
    assert records.decrypt_column(records.encrypt_column(fixed.astype(object))).to_list() == values
    stored = records.encrypt_column(COLUMN, pa.array([b"a", b"b", b"c"]))
    assert records.decrypt_column(stored, fixed, text=True) == COLUMN
    assert records.encrypt_column(COLUMN, pd.Series(np.array([b"a", b"b", b"c"]))) == stored
