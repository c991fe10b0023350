import datetime as dt
import enum
import math
import pickle
import uuid
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sealwright import Index, Key, Keyring, Records, RejectedError, UnknownKeyError, UsageError
from sealwright import record_to_text as to_text

KEY = Key.generate()
NOON = dt.datetime(2024, 5, 1, 12)


def typed(name, pad_to=None, key=KEY):
    return Records.deterministic(key, "p", name, pad_to)


class Level(enum.IntEnum):
    HIGH = 3


@pytest.mark.parametrize(
    ("name", "value", "others"),
    [
        ("bytes", b"a", [bytearray(b"a"), memoryview(b"a")]),
        ("text", "a", [np.str_("a")]),
        ("bool", True, [np.True_]),
        ("int", 3, [np.uint8(3), Level.HIGH]),
        ("float", 3.0, [3, np.float32(3), np.float64(3), np.int64(3)]),
        ("decimal", Decimal(100), [100, Decimal("100.00"), Decimal("1E+2")]),
        ("local_timestamp", NOON, [pd.Timestamp(NOON)]),
        ("list[int]", [1, None], [(1, None)]),
    ],
)
def test_equal_values_give_one_record(name, value, others):
    record = typed(name).encrypt(value)
    assert {typed(name).encrypt(other) for other in others} == {record}
    assert repr(typed(name).decrypt(record)) == repr(value)


def test_a_subclass_does_not_do_the_arithmetic():
    class Rounding(dt.datetime):
        def __sub__(self, other):
            return dt.timedelta(0)

    records = typed("local_timestamp")
    assert records.encrypt(Rounding(2024, 5, 1, 12)) == records.encrypt(NOON)


def test_a_repeated_hour_has_two_instants():
    first = dt.datetime(2024, 10, 27, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    records = typed("timestamp")
    hours = [records.decrypt(records.encrypt(first.replace(fold=fold))).hour for fold in (0, 1)]
    assert hours == [0, 1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("bytes", "secret"),
        ("bytes", np.int64(1)),
        ("bytes", memoryview(np.array([b"a"], dtype=object))),
        ("text", b"secret"),
        ("text", None),
        ("bool", 1),
        ("int", True),
        ("int", 1.0),
        ("int", np.timedelta64(1, "s")),
        ("float", Decimal(1)),
        ("date", NOON),
        ("timestamp", NOON),
        ("timestamp", pd.NaT),
        ("local_timestamp", NOON.replace(tzinfo=dt.UTC)),
        ("decimal", 0.1),
        ("uuid", "secret"),
        ("list[text]", "secret"),
        ("list[text]", [["secret"]]),
        ("json", {"secret": b""}),
    ],
)
def test_a_value_of_another_type_is_refused_and_not_shown(name, value):
    with pytest.raises(TypeError) as caught:
        Records.randomized(KEY, "p", name).encrypt(value)
    assert "secret" not in repr(caught.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("text", "secret\ud800"),
        ("float", 2**53 + 1),
        ("float", 10**400),
        ("decimal", Decimal("sNaN")),
        ("json", [math.nan]),
        ("json", "secret\ud800"),
    ],
    ids=lambda _: "",
)
def test_a_value_that_would_change_is_refused(name, value):
    with pytest.raises(UsageError) as caught:
        Records.randomized(KEY, "p", name).encrypt(value)
    assert "secret" not in repr(caught.value)
    assert caught.value.__context__ is None


def test_json_takes_and_gives_pythons_values():
    records, value = Records.randomized(KEY, "p", "json"), {"größe": [1, 2.5, None, 10**30]}
    assert records.decrypt(records.encrypt(value)) == value


def test_text_and_bytes_are_the_records_without_a_type():
    record = Records.deterministic(KEY, "p").encrypt("é".encode(), b"7")
    assert typed("text").encrypt("é", 7) == typed("bytes").encrypt("é".encode(), "7") == record


def test_padding_hides_the_length_and_is_renewed():
    records = Records.deterministic(KEY, "p", pad_to=8)
    lengths = [len(records.encrypt(b"x" * n)) - records.overhead for n in (0, 7, 8)]
    assert lengths == [8, 8, 16]
    assert typed("bytes", 32).reencrypt(records.encrypt(b"a")) == typed("bytes", 32).encrypt(b"a")
    for pad_to in 0, -1, 65_537:
        with pytest.raises(UsageError, match="pad_to"):
            typed("int", pad_to)


def test_a_numpy_number_is_an_id_only_with_a_type():
    assert typed("int").encrypt(1, np.int64(7)) == typed("int").encrypt(1, 7)
    untyped = Records.deterministic(KEY, "p")
    assert untyped.encrypt(b"", np.int64(7)) == untyped.encrypt(b"", np.int64(7).tobytes())
    for records in untyped, typed("bytes"):
        id = uuid.UUID(int=2**128 - 1)
        assert records.encrypt(b"", id) == records.encrypt(b"", str(id))
        assert records.encrypt(b"", id.int) == records.encrypt(b"", str(id.int))
        assert records.encrypt(b"", Level.HIGH) == records.encrypt(b"", b"3")
        with pytest.raises(TypeError):
            records.encrypt(b"", True)
        with pytest.raises(UsageError, match="128 bits"):
            records.encrypt(b"", 2**128)


def test_a_rotation_in_the_text_form():
    text, rotated = to_text(typed("date").encrypt(NOON.date())), Keyring([KEY]).rotated()
    records = typed("date", key=rotated)
    new, old = map(to_text, records.lookup_values(NOON.date()))
    assert (old, records.key_id(text), records.needs_rotation(text)) == (text, KEY.id, True)
    assert (records.reencrypt(text), records.decrypt(new)) == (new, NOON.date())
    with pytest.raises(UnknownKeyError):
        typed("date").decrypt(new)
    with pytest.raises(RejectedError, match="line end"):
        records.decrypt(new + "\n")


def test_an_index_takes_one_key_and_shows_none():
    with pytest.raises(TypeError):
        Index(Keyring([KEY]), "p")
    index = Index(KEY, "p")
    assert index.of("a") != Index(KEY, "q").of("a")
    assert repr(index) == f"<sealwright.Index {{ key: {KEY.id}, type: text, .. }}>"
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(index)
