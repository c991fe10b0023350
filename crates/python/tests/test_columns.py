import contextlib
import struct
import threading
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sealwright import Records, RejectedError, UsageError

# More rows than one batch, with nulls, empty values, and values too long to lie inside a view.
WORDS = [None if row % 7 == 3 else f"é{row}" * (row % 9) for row in range(2500)]
IDS = [str(row) for row in range(len(WORDS))]
TYPES = ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]


@pytest.fixture
def records(keyring):
    return Records.deterministic(keyring, "purpose")


def one_by_one(records, words, ids):
    pairs = zip(words, ids, strict=True)
    return [None if w is None else records.encrypt(w.encode(), i.encode()) for w, i in pairs]


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("rows", [slice(None), slice(5, 2001), slice(9, 9)])
def test_every_layout_matches_single_calls(records, kind, rows):
    words, ids = (pa.array(values, getattr(pa, kind)())[rows] for values in (WORDS, IDS))
    sealed = records.encrypt_column(words, ids)
    assert sealed.type == (pa.large_binary() if "large" in kind else pa.binary())
    assert sealed.to_pylist() == one_by_one(records, WORDS[rows], IDS[rows])
    opened = records.decrypt_column(sealed, ids, text=True)
    opened.validate(full=True)
    assert opened.to_pylist() == WORDS[rows]


@pytest.mark.parametrize("ad", ["", "table", "long" * 500], ids=len)
def test_associated_data_may_be_the_same_for_all_rows(records, ad):
    sealed = records.encrypt_column(pa.array(WORDS), ad.encode())
    assert sealed.to_pylist() == one_by_one(records, WORDS, [ad] * len(WORDS))
    assert records.decrypt_column(sealed, ad.encode(), text=True).to_pylist() == WORDS


def test_chunks_need_not_line_up(records):
    words = pa.chunked_array([WORDS[:3], [], WORDS[3:1500], WORDS[1500:]], pa.string())
    ids = pa.chunked_array([IDS[:1024], IDS[1024:]])
    sealed = records.encrypt_column(words[1:], ids[1:])
    assert isinstance(sealed, pa.ChunkedArray)
    assert sealed.to_pylist() == one_by_one(records, WORDS[1:], IDS[1:])
    assert len(records.encrypt_column(pa.chunked_array([], pa.string()))) == 0


def test_a_column_long_enough_for_threads(records):
    words, ids = pa.chunked_array([WORDS] * 60), pa.array(IDS * 60)
    sealed = records.encrypt_column(words, ids).to_pylist()
    assert sealed == one_by_one(records, WORDS, IDS) * 60
    expected = WORDS * 60
    for row in (70_000, 140_000):
        sealed[row], expected[row] = b"x" * 50, None
    with pytest.raises(RejectedError, match="row 70000"):
        records.decrypt_column(pa.array(sealed), ids)
    opened = records.decrypt_column(pa.array(sealed), ids, text=True, errors="null")
    assert opened.to_pylist() == expected


def test_fixed_size_and_all_null_columns(records):
    fixed = pa.array([b"ab", None, b"cd"], pa.binary(2))[1:]
    assert records.decrypt_column(records.encrypt_column(fixed)).to_pylist() == [None, b"cd"]
    assert records.encrypt_column(pa.nulls(2)).to_pylist() == [None, None]
    assert records.encrypt_column(pl.Series([None, None])).to_list() == [None, None]


def test_polars_gives_polars(records):
    frame = pl.DataFrame({"word": WORDS, "id": IDS}).slice(2)
    sealed = records.encrypt_column(frame["word"], frame["id"])
    assert (sealed.name, sealed.to_list()) == ("word", one_by_one(records, WORDS[2:], IDS[2:]))
    assert records.decrypt_column(sealed, frame["id"], text=True).equals(frame["word"])


def test_pandas_keeps_its_index(records):
    series = pd.Series(["a", None, "c"], index=[9, 8, 7], name="word")
    opened = records.decrypt_column(records.encrypt_column(series), text=True)
    assert (opened.name, opened.dropna().to_dict()) == ("word", {9: "a", 7: "c"})


def test_another_library_gets_an_arrow_array_and_a_capsule_serves_once(records):
    class Foreign:
        capsules = pa.array(["a"]).__arrow_c_array__()

        def __arrow_c_array__(self):
            return self.capsules

    sealed = records.encrypt_column(Foreign(), b"ad")
    assert (len(sealed), pa.array(sealed).to_pylist()) == (1, [records.encrypt(b"a", b"ad")])
    with pytest.raises(UsageError, match="consumed"):
        records.encrypt_column(Foreign())


def test_the_other_kinds_round_trip(keyring):
    for records in Records.randomized(keyring, "p"), Records.compact(keyring.primary, "p", 4):
        sealed = records.encrypt_column(pa.array(WORDS))
        assert records.decrypt_column(sealed, text=True).to_pylist() == WORDS


@pytest.mark.parametrize("bad", [b"", b"x" * 50])
def test_a_bad_record_names_its_row_or_becomes_null(records, bad):
    sealed, expected = one_by_one(records, WORDS, IDS), list(WORDS)
    for row in (1234, 2000):
        sealed[row], expected[row] = bad, None
    column, ids = pa.chunked_array([sealed[:100], sealed[100:]]), pa.array(IDS)
    for step in (records.decrypt_column, records.reencrypt_column):
        with pytest.raises(RejectedError, match="row 1234") as caught:
            step(column, ids)
        assert caught.value.row == 1234
    assert records.decrypt_column(column, ids, text=True, errors="null").to_pylist() == expected


def test_bytes_that_are_not_text_name_their_row(records):
    sealed = records.encrypt_column(pa.array([b"a", b"\xc3", b"\xa9"]))
    with pytest.raises(UsageError, match="row 1: the value is not UTF-8"):
        records.decrypt_column(sealed, text=True)
    assert records.decrypt_column(sealed, text=True, errors="null").to_pylist() == ["a", None, None]


def test_a_large_result_lies_in_pyarrows_pool_and_shows_nothing_that_was_there(records):
    values = [b"%04d" % row * 256 for row in range(5000)]
    sealed, ids = [records.encrypt(value) for value in values], [b""] * len(values)
    sealed[7], sealed[300], ids[900] = b"x" * len(sealed[7]), None, None
    values[7] = values[900] = bytes(1024)
    values[300] = b""
    expected, sealed, ids = b"".join(values), pa.array(sealed), pa.array(ids)
    used = [pa.allocate_buffer(len(expected)) for _ in range(4)]
    for buffer in used:
        np.frombuffer(buffer, np.uint8).fill(0xA5)
    del used, buffer

    before = pa.total_allocated_bytes()
    opened = records.decrypt_column(sealed, ids, errors="null")
    assert pa.total_allocated_bytes() >= before + len(expected)
    assert opened.buffers()[2].to_pybytes() == expected
    assert opened.is_null().to_numpy(zero_copy_only=False).nonzero()[0].tolist() == [7, 300, 900]
    for other in pl.Series, pd.Series, lambda it: pa.chunked_array([it]):
        again = records.decrypt_column(other(sealed), ids, errors="null")
        assert list(again)[-1] in (values[-1], pa.scalar(values[-1]))
    del opened, again
    with pytest.raises(RejectedError):
        records.decrypt_column(sealed, ids)
    assert pa.total_allocated_bytes() <= before


def test_a_character_cut_between_two_rows_is_no_text(records):
    sealed = records.encrypt_column(pa.array([b"a\xc3", b"", None, b"\xa9", "é".encode()]))
    opened = records.decrypt_column(sealed, text=True, errors="null")
    assert opened.to_pylist() == [None, "", None, None, "é"]


def test_null_associated_data_never_loses_a_value(records):
    ids = pa.array(["1", None, None])
    with pytest.raises(UsageError, match="row 2: the associated data is null"):
        records.encrypt_column(pa.array(["a", None, "c"]), ids)


def test_a_column_is_rotated(keyring, records):
    old, ids = pa.array(one_by_one(records, WORDS, IDS)), pa.array(IDS)
    rotated = Records.deterministic(keyring.rotated(), "purpose")
    assert rotated.reencrypt_column(old, ids).to_pylist() == one_by_one(rotated, WORDS, IDS)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ([["a"]], TypeError, "an Arrow column.*not list"),
        ([pa.array([1])], TypeError, "strings or bytes, not Int64; cast"),
        ([pa.array([1]).dictionary_encode()], TypeError, "not Dictionary"),
        ([pa.table({"a": ["a"]})], TypeError, "not Struct"),
        ([pa.array(["a"]), "ad"], TypeError, "not str"),
        ([pa.array(["a"]), pa.array(["1", "2"])], UsageError, "1 rows.*has 2"),
    ],
)
def test_wrong_columns_are_refused(records, arguments, kind, message):
    with pytest.raises(kind, match=message):
        records.encrypt_column(*arguments)


def test_offsets_out_of_order_are_refused(records):
    offsets = pa.array([0, 900, 2], pa.int32()).buffers()[1]
    column = pa.Array.from_buffers(pa.binary(), 2, [None, offsets, pa.py_buffer(b"ab")])
    with pytest.raises(UsageError, match="malformed"):
        records.encrypt_column(column)


@pytest.mark.parametrize(("buffer", "start"), [(1, 0), (0, 1), (0, 2**32 - 1)])
def test_a_view_outside_its_buffers_is_refused(records, buffer, start):
    view = pa.py_buffer(struct.pack("<I4sII", 20, b"aaaa", buffer, start))
    column = pa.Array.from_buffers(pa.binary_view(), 1, [None, view, pa.py_buffer(b"a" * 20)])
    with pytest.raises(UsageError, match="malformed"):
        records.encrypt_column(column)


@pytest.mark.parametrize("wrong", [2**31 - 1, -1, 0])
def test_offsets_that_change_during_the_call_do_no_harm(records, wrong):
    offsets = np.arange(100_001, dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"a" * 100_000)]
    column, done = pa.Array.from_buffers(pa.binary(), 100_000, buffers), threading.Event()
    sealed = records.encrypt_column(column)

    def meddle():
        while not done.wait(0.001):
            offsets[-2] = wrong if offsets[-2] == 99_999 else 99_999

    thread = threading.Thread(target=meddle)
    thread.start()
    try:
        for _ in range(30):
            with contextlib.suppress(UsageError):
                assert records.encrypt_column(column)[:-2] == sealed[:-2]
    finally:
        done.set()
        thread.join()


def test_more_nulls_than_memory_could_hold_raise(records):
    with pytest.raises(MemoryError):
        records.encrypt_column(pa.Array.from_buffers(pa.null(), 2**60, [None]))


def test_no_python_object_is_made_for_a_value_and_the_input_is_released(records):
    before = pa.total_allocated_bytes()
    column = pa.array(WORDS * 40)
    records.encrypt_column(column[:1])
    tracemalloc.start()
    records.decrypt_column(records.encrypt_column(pa.chunked_array([column])))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(column)
    del column
    assert pa.total_allocated_bytes() <= before
