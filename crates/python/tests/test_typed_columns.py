import datetime as dt
import itertools
import math
import random
import signal
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sealwright import Key, Keyring, Records, RejectedError, UnknownKeyError, UsageError
from sealwright import record_to_text as to_text

KEY = Key.from_bytes(bytes(range(32)))
UUIDS = [uuid.UUID(int=2**127 + 5), uuid.UUID(int=0xABCDEF)]
CLOCK = [dt.datetime(2024, 5, 1, 12), dt.datetime(1969, 12, 31, 23, 59, 59)]
INSTANTS = [time.replace(tzinfo=dt.UTC) for time in CLOCK]
UNITS = ["s", "ms", "us", "ns"]

# For each type: some values, and the Arrow types that hold them, the usual one first.
CASES = {
    "bytes": ([b"\xff", b"", b"x" * 40], [pa.binary(), pa.large_binary(), pa.binary_view()]),
    "text": (["größe", "", "x" * 40], [pa.string(), pa.large_string(), pa.string_view()]),
    "bool": ([True, False], [pa.bool_()]),
    "int": ([127, 0, 5], [pa.int64(), pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint64()]),
    "float": ([1.5, -math.inf, 0.0], [pa.float64(), pa.float32(), pa.float16()]),
    "date": ([dt.date(2024, 2, 29), dt.date(1, 1, 1)], [pa.date32(), pa.date64()]),
    "timestamp": (
        INSTANTS,
        [pa.timestamp("us", "UTC"), *(pa.timestamp(unit, "Asia/Tokyo") for unit in UNITS)],
    ),
    "local_timestamp": (CLOCK, [pa.timestamp(unit) for unit in ["us", "s", "ms", "ns"]]),
    "decimal": (
        [Decimal("-12.5"), Decimal(0), Decimal(1000)],
        [pa.decimal128(38, 18), pa.decimal32(6, 2), pa.decimal64(18, 1), pa.decimal256(76, 60)],
    ),
    "uuid": (UUIDS, [pa.uuid()]),
}
LAYOUTS = [(name, layout) for name, (_, layouts) in CASES.items() for layout in layouts]


def typed(name, pad_to=None, key=KEY):
    return Records.deterministic(key, "p", name, pad_to)


def one_by_one(records, values, ids=None):
    pairs = zip(values, ids or [None] * len(values), strict=True)
    return [None if value is None else records.encrypt(value, id) for value, id in pairs]


@pytest.mark.parametrize("pad_to", [None, 16])
@pytest.mark.parametrize(("name", "layout"), LAYOUTS, ids=str)
def test_each_layout_gives_the_records_of_single_calls_and_comes_back(name, layout, pad_to):
    records, values = typed(name, pad_to), [*CASES[name][0], None]
    column = pa.array(values, layout)
    sealed = records.encrypt_column(column)
    assert sealed.to_pylist() == one_by_one(records, values)
    assert records.decrypt_column(sealed, arrow_type=layout).equals(column)
    usual = records.decrypt_column(sealed.cast(pa.binary()))
    assert usual.equals(pa.array(values, CASES[name][1][0]))
    assert records.encrypt_column(column[1:]) == sealed[1:]


@pytest.mark.parametrize("pad_to", [None, 7])
@pytest.mark.parametrize("name", CASES)
def test_lists_of_each_type(name, pad_to):
    records, (values, [layout, *_]) = typed(f"list[{name}]", pad_to), CASES[name]
    flat, nulls = pa.array([*values, None], layout), pa.array([False, True, False, False])
    offsets = pa.array([0, 1, 2, 2, len(flat)], pa.int32())
    column = pa.ListArray.from_arrays(offsets, flat, mask=nulls)
    sealed = records.encrypt_column(column)
    assert sealed.to_pylist() == one_by_one(records, column.to_pylist())
    assert records.decrypt_column(sealed).equals(column)
    large = column.cast(pa.large_list(layout))
    assert records.encrypt_column(large[1:]) == sealed[1:]
    assert records.decrypt_column(sealed, arrow_type=large.type).equals(large)


def test_lists_of_a_fixed_size_and_of_nothing():
    records, pairs = typed("list[int]"), pa.list_(pa.int16(), 2)
    column = pa.array([[1, 2], None, [None, 4], [5, 6]], pairs)[1:]
    sealed = records.encrypt_column(column)
    assert sealed.to_pylist() == one_by_one(records, column.to_pylist())
    assert records.decrypt_column(sealed, arrow_type=pairs) == column
    with pytest.raises(UsageError, match=r"row 1: .*cannot hold"):
        records.decrypt_column(sealed, arrow_type=pa.list_(pa.int16(), 3))
    for make in pa.array, pl.Series, pd.Series:
        for values in [[], [None], None], [None, None]:
            sealed = pa.chunked_array([pa.array(records.encrypt_column(make(values)))])
            assert sealed.to_pylist() == one_by_one(records, values)


@pytest.mark.parametrize("name", CASES)
def test_every_library_makes_the_same_records(name):
    records, values = typed(name), [*CASES[name][0], None]
    ids, expected = list(range(-1, len(values) - 1)), pa.array(values, CASES[name][1][0])
    columns = [
        (pa.chunked_array([expected[:1], expected[1:]]), pa.array(ids, pa.int8())),
        (
            pl.Series([it and str(it) for it in values] if name == "uuid" else values),
            pl.Series(ids),
        ),
        (pd.Series(values, dtype=object), pd.Series(ids)),
        (pd.Series(values, dtype=object).convert_dtypes(), pd.Series(map(str, ids))),
    ]
    for column, ids_column in columns:
        sealed = records.encrypt_column(column, ids_column)
        assert pa.chunked_array(sealed).to_pylist() == one_by_one(records, values, ids)
        opened = records.decrypt_column(sealed, ids_column)
        assert type(opened) is type(column)
        assert pa.chunked_array(opened).cast(expected.type).to_pylist() == values


def test_an_instant_is_the_same_in_every_zone_and_unit():
    records, instant = typed("timestamp"), pd.Timestamp("2024-05-01T12:00:00.25+02:00")
    columns = [
        pa.array([instant], pa.timestamp("ms", "America/Lima")),
        pl.Series([instant.to_pydatetime()]).dt.cast_time_unit("ns"),
        pd.Series([instant]).dt.tz_convert("Asia/Kolkata"),
    ]
    for column in columns:
        assert list(map(bytes, pa.array(records.encrypt_column(column)).to_pylist())) == [
            records.encrypt(instant)
        ]


def test_nanoseconds_are_kept_to_both_ends_of_their_range():
    records = typed("local_timestamp")
    column = pa.array([-(2**63), -1, 1, 2**63 - 1], pa.timestamp("ns"))
    sealed = records.encrypt_column(column)
    assert sealed[1].as_py() == records.encrypt(pd.Timestamp(-1))
    assert records.decrypt_column(sealed, arrow_type=column.type) == column


def test_equal_floats_give_equal_records():
    records = typed("float")
    odd = np.array([0x8000_0000, 0xFFC0_0123], np.uint32).view(np.float32)
    sealed = records.encrypt_column(pa.array(odd))
    assert sealed.to_pylist() == [records.encrypt(0.0), records.encrypt(math.nan)]
    zero, nan = records.decrypt_column(sealed, arrow_type=pa.float32()).to_pylist()
    assert (math.copysign(1, zero), math.isnan(nan)) == (1, True)


def test_dictionaries_are_read_as_their_values_and_can_be_asked_for():
    records, values = typed("text"), ["b", None, "a", "b"]
    kind = pa.dictionary(pa.int8(), pa.string())
    column = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, 0], pa.int8()), ["b", None, "a"])
    for given in (
        column,
        pl.Series(values, dtype=pl.Categorical),
        pd.Series(values, dtype="category"),
    ):
        sealed = records.encrypt_column(given, given)
        assert pa.array(sealed).to_pylist() == one_by_one(records, values, values)
    sealed = records.encrypt_column(column)
    assert Records.deterministic(KEY, "p").encrypt_column(column) == sealed
    opened = records.decrypt_column(sealed.dictionary_encode(), arrow_type=kind)
    assert (opened.type, opened.to_pylist()) == (kind, values)

    for dtype in pl.Categorical, pl.Enum(["a", "b"]):
        opened = records.decrypt_column(pl.Series(sealed), arrow_type=dtype)
        assert (opened.dtype, opened.to_list()) == (dtype, values)
    with pytest.raises(UsageError, match="categories"):
        records.decrypt_column(pl.Series(sealed), arrow_type=pl.Enum(["a"]))

    lists = pl.Series([["a", None], None], dtype=pl.List(pl.Categorical))
    records = typed("list[text]")
    assert records.encrypt_column(lists).to_list() == one_by_one(records, lists.to_list())


def test_a_type_of_polars_can_be_named():
    for name, series in [
        ("int", pl.Series([1, None], dtype=pl.UInt8)),
        ("decimal", pl.Series([Decimal("1.50")], dtype=pl.Decimal(9, 2))),
        ("list[text]", pl.Series([["a" * 20, None]])),
    ]:
        sealed = typed(name).encrypt_column(series)
        assert (
            typed(name)
            .decrypt_column(sealed, arrow_type=series.dtype)
            .equals(series, check_dtypes=True)
        )


def test_json_and_uuids_as_strings():
    records, column = Records.randomized(KEY, "p", "json"), pa.array(['{"a": [1]}', None])
    sealed = records.encrypt_column(column.cast(pa.json_()))
    assert records.decrypt(sealed[0].as_py()) == {"a": [1]}
    assert records.decrypt_column(sealed) == column
    assert records.decrypt_column(sealed, arrow_type=pa.json_()).type == pa.json_()

    records = typed("uuid")
    sealed = records.encrypt_column(pa.array([str(it).upper() for it in UUIDS]))
    assert sealed.to_pylist() == one_by_one(records, UUIDS)
    opened = records.decrypt_column(sealed, arrow_type=pa.string())
    assert opened.to_pylist() == [str(it) for it in UUIDS]


def test_a_list_keeps_its_nan_in_pandas():
    records, column = typed("list[float]"), pa.array([[1.0, math.nan], None])
    assert pa.array(records.encrypt_column(column.to_pandas())) == records.encrypt_column(column)


def test_a_stray_object_is_not_shown():
    stray, good = pd.Series([1, "secret"]), pd.Series([1, 2])
    for records, columns in [
        (typed("int"), [stray]),
        (typed("int"), [good, stray]),
        (typed("text"), [pd.Series(["secret\ud800"], dtype=object)]),
        (Records.deterministic(KEY, "p"), [stray.astype("category")]),
    ]:
        with pytest.raises((TypeError, UsageError)) as caught:
            records.encrypt_column(*columns)
        assert "secret" not in repr(caught.value)
        assert caught.value.__context__ is None


def test_a_type_that_the_library_lacks_is_refused():
    words = typed("text").encrypt_column(pa.array(map(str, range(200))))
    for name, column, layout in [
        ("text", words, pl.Enum(["a"])),
        ("text", words, pa.dictionary(pa.int32(), pa.string(), ordered=True)),
        ("text", pl.Series(words), pa.dictionary(pa.int32(), pa.string())),
        ("decimal", pl.Series([None], dtype=pl.Binary), pa.decimal256(50, 0)),
    ]:
        with pytest.raises(TypeError):
            typed(name).decrypt_column(column, arrow_type=layout)
    with pytest.raises(UsageError, match="do not fit"):
        typed("text").decrypt_column(words, arrow_type=pa.dictionary(pa.int8(), pa.string()))


def test_the_text_form_also_opens_without_a_type():
    records = Records.deterministic(KEY, "p")
    column = pa.array(["stray", to_text(records.encrypt(b"a"))])
    assert records.decrypt_column(column, text=True, errors="null").to_pylist() == [None, "a"]


def test_ids_agree_with_their_text():
    records, column = typed("text"), pa.array(["a", "b"])
    encoded = pa.DictionaryArray.from_arrays([0, 1], pa.array(UUIDS, pa.uuid()))
    for ids in pa.array([2**64 - 1, 0], pa.uint64()), pa.array(UUIDS, pa.uuid()), encoded:
        texts = [str(it) for it in ids.to_pylist()]
        expected = one_by_one(records, ["a", "b"], texts)
        assert records.encrypt_column(column, ids).to_pylist() == expected
    for same in 7, np.int32(7), b"7":
        assert records.encrypt_column(column, same) == records.encrypt_column(column, b"7")
    for ids in (
        pa.array([1.0, 2.0]),
        pa.array([True, False]),
        pd.Series(pd.period_range("2024", "2025", freq="Y")),
    ):
        with pytest.raises(TypeError, match="integers or UUIDs"):
            records.encrypt_column(column, ids)
    with pytest.raises(UsageError, match="row 1: the associated data is null"):
        typed("int").encrypt_column(pa.array([1, 2]), pa.array([1, None]))


def test_without_a_type_an_id_that_has_bytes_is_those_bytes():
    records, column = Records.deterministic(KEY, "p"), pa.array([b"a", b"b"])
    sealed = records.encrypt_column(column, pa.array(UUIDS, pa.uuid()))
    assert sealed.to_pylist() == one_by_one(records, [b"a", b"b"], [it.bytes for it in UUIDS])
    assert records.encrypt_column(column, pa.array([1, 2]))[1].as_py() == records.encrypt(b"b", "2")


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("int", pa.array([1.0])),
        ("int", pd.Series([1, None])),
        ("int", pd.Series(pd.period_range("2024", periods=1, freq="D"))),
        ("float", pa.array([1])),
        ("text", pa.array([b"a"])),
        ("date", pa.array(CLOCK)),
        ("timestamp", pa.array(CLOCK)),
        ("local_timestamp", pa.array(INSTANTS)),
        ("uuid", pa.array([b"ab"], pa.binary(2))),
        ("list[int]", pa.array([1])),
        ("list[int]", pa.array([[[1]]])),
        ("int", pa.array([[1]])),
        ("uuid", pl.Series(UUIDS)),
        ("date", pd.Series([dt.date(2024, 5, 1), CLOCK[0]])),
        ("timestamp", pd.Series([INSTANTS[0], CLOCK[0]])),
        ("date", pd.Series([dt.date(2024, 5, 1), CLOCK[0]]).astype("category")),
        ("float", pd.Series([1.5, True])),
        ("list[int]", pd.Series([{1, 2}])),
        ("list[int]", pd.Series([np.ma.array([1], mask=[True]), None])),
        ("list[local_timestamp]", pd.Series([[CLOCK[0]], [INSTANTS[0]]])),
        ("local_timestamp", pd.Series([pd.Timestamp(1)], dtype=object)),
    ],
)
def test_a_column_of_another_type_is_refused(name, column):
    with pytest.raises(TypeError):
        typed(name).encrypt_column(column)


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("int", pa.array([0, 2**63], pa.uint64()), "64 bits"),
        ("list[int]", pa.array([[0], [1, 2**63]], pa.list_(pa.uint64())), "64 bits"),
        ("decimal", pa.array([10**50, 10**50 + 1], pa.decimal256(60, 0)), "38 significant"),
        ("date", pa.array([0, 1], pa.int64()).view(pa.date64()), "time of day"),
        ("uuid", pa.array([str(UUIDS[0]), "sixteen letters!"]), "no UUID"),
        ("text", pa.array([b"a", b"\xff"]).view(pa.string()), "not UTF-8"),
        ("json", pa.array(["1", "{'a': 1}"]), "not JSON"),
    ],
)
def test_a_value_that_the_type_lacks_is_refused_with_its_row(name, column, reason):
    with pytest.raises(UsageError, match=f"row 1: .*{reason}") as caught:
        Records.randomized(KEY, "p", name).encrypt_column(column)
    assert caught.value.row == 1


@pytest.mark.parametrize(
    ("name", "value", "layout"),
    [
        ("int", 128, pa.int8()),
        ("int", -1, pa.uint64()),
        ("float", 0.1, pa.float32()),
        ("float", 1e300, pa.float32()),
        ("float", 2049.0, pa.float16()),
        ("timestamp", INSTANTS[0].replace(microsecond=1), pa.timestamp("ms", "UTC")),
        ("local_timestamp", dt.datetime(9999, 1, 1), pa.timestamp("ns")),
        ("local_timestamp", pd.Timestamp(1), None),
        ("decimal", Decimal("0.001"), pa.decimal128(9, 2)),
        ("decimal", Decimal(1000), pa.decimal128(5, 2)),
        ("decimal", Decimal("1E+20"), None),
        ("decimal", Decimal("1E+30000"), pa.decimal256(76, 0)),
        ("bytes", b"abc", pa.binary(2)),
        ("list[int]", [1, 300], pa.list_(pa.uint8())),
    ],
)
def test_a_value_is_never_rounded_or_made_null_to_fit(name, value, layout):
    sealed = pa.array([None, typed(name).encrypt(value)])
    with pytest.raises(UsageError, match="row 1: the Arrow type cannot hold"):
        typed(name).decrypt_column(sealed, arrow_type=layout, errors="null")


def test_an_arrow_type_of_another_kind_is_refused():
    nothing = pa.array([], pa.binary())
    for name, layout in [
        ("int", pa.float64()),
        ("int", pa.null()),
        ("int", "int64"),
        ("bytes", pa.string()),
        ("timestamp", pa.timestamp("us")),
        ("list[int]", pa.int64()),
    ]:
        with pytest.raises(TypeError):
            typed(name).decrypt_column(nothing, arrow_type=layout)
    with pytest.raises(UsageError, match="text=True is for bytes"):
        typed("int").decrypt_column(nothing, text=True)
    assert typed("list[decimal]").decrypt_column(nothing).to_pylist() == []


@pytest.mark.parametrize(("name", "value"), [("int", 1), ("text", "a"), ("list[text]", ["a"])])
def test_a_missing_key_is_no_damage(name, value):
    records, other = typed(name), Key.generate()
    good = records.encrypt(value)
    sealed = pa.array([good, good[:-1], typed(name, key=other).encrypt(value)])
    with pytest.raises(UnknownKeyError) as caught:
        records.decrypt_column(sealed, errors="null")
    assert (caught.value.row, caught.value.key_id) == (2, other.id)
    with pytest.raises(RejectedError, match="row 1: the record is not authentic"):
        records.decrypt_column(sealed, missing_keys="null")
    opened = records.decrypt_column(sealed, errors="null", missing_keys="null")
    assert opened.to_pylist() == [value, None, None]


def test_without_a_type_a_missing_key_goes_by_errors():
    records, other = Records.deterministic(KEY, "p"), Key.generate()
    sealed = pa.array([Records.deterministic(other, "p").encrypt(b"a")])
    assert records.decrypt_column(sealed, errors="null").null_count == 1
    with pytest.raises(UnknownKeyError):
        records.decrypt_column(sealed, errors="null", missing_keys="raise")


def test_a_list_with_a_bad_element_leaves_nothing_in_the_next_row():
    rows = [[b"a"], [b"b", None, b"\xff"], [b"c", None]]
    sealed = typed("list[bytes]").encrypt_column(pa.array(rows))
    with pytest.raises(RejectedError, match=r"row 1: .*not UTF-8"):
        typed("list[text]").decrypt_column(sealed)
    opened = typed("list[text]").decrypt_column(sealed, errors="null")
    assert opened.to_pylist() == [["a"], None, ["c", None]]


@pytest.mark.parametrize("pad_to", [None, 32])
def test_reencrypting_gives_the_new_key_and_padding_in_the_form_that_came(pad_to):
    old, rotated = typed("int", pad_to and 16), Keyring([KEY]).rotated()
    new, ids = typed("int", pad_to, rotated), pa.array([1, 2, 3])
    sealed = old.encrypt_column(pa.array([5, None, 6]), ids)
    expected = one_by_one(new, [5, None, 6], [1, 2, 3])
    assert new.reencrypt_column(sealed, ids).to_pylist() == expected
    texts = pa.array([it and to_text(it) for it in sealed.to_pylist()])
    assert new.reencrypt_column(texts, ids).to_pylist() == [it and to_text(it) for it in expected]
    assert new.decrypt_column(texts, ids).to_pylist() == [5, None, 6]
    with pytest.raises(RejectedError, match="row 0"):
        new.reencrypt_column(texts, pa.array([9, 2, 3]))
    assert new.decrypt_column(pa.array(["x" * 80]), errors="null").null_count == 1


def test_a_value_of_a_wrong_form_is_not_encrypted_again():
    sealed = typed("list[bytes]", 8).encrypt_column(pa.array([[b"a", None], [b"\xff"]]))
    records = typed("list[text]", 32)
    assert records.reencrypt_column(sealed[:1]).to_pylist() == [records.encrypt(["a", None])]
    with pytest.raises(RejectedError, match=r"row 1: .*not UTF-8"):
        records.reencrypt_column(sealed)


def test_a_long_column_in_uneven_chunks():
    draw, rows = random.Random(1), 71_000
    words = [None, "", "é", "word " * 5]
    values = [draw.choices(words, k=row % 3) if row % 11 else None for row in range(rows)]
    whole, ids = pa.array(values), pa.array(range(rows))
    cuts = [0, 0, 255, 70_001, rows]
    chunked = pa.chunked_array([whole[a:b] for a, b in itertools.pairwise(cuts)])
    records = typed("list[text]", 8)
    sealed = records.encrypt_column(chunked, ids)
    assert sealed[rows - 1].as_py() == records.encrypt(values[-1], rows - 1)
    assert records.decrypt_column(sealed, ids).chunk(0) == whole


def test_keys_and_offsets_outside_their_arrays_are_refused():
    keys = pa.DictionaryArray.from_arrays(pa.array([0, -1]), pa.array([5]), safe=False)
    with pytest.raises(UsageError, match="outside its dictionary"):
        typed("int").encrypt_column(keys)
    offsets = np.array([0, 1, 2], np.int32)
    lists = pa.ListArray.from_arrays(pa.array(offsets), pa.array([5, 6]))
    offsets[1] = 9
    with pytest.raises(UsageError, match="outside its elements"):
        typed("list[int]").encrypt_column(lists)


@pytest.mark.parametrize("step", ["encrypt", "decrypt"])
def test_a_signals_exception_stops_a_column(step):
    # Each row hashes 1 MiB of associated data, so a column takes a terabyte of work.
    records, rows, ad = typed("int"), 1 << 20, bytes(1 << 20)
    column = pa.repeat(1 if step == "encrypt" else records.encrypt(1, ad), rows)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            getattr(records, f"{step}_column")(column, ad)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
