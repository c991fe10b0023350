import os

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sealwright import Key, Records, RejectedError, UnknownKeyError, UsageError, legacy
from sealwright import record_to_text as to_text

AGES = Records.deterministic(Key.generate(), "age", "int")
OLD_KEY = Fernet.generate_key()
FERNET = legacy.Fernet(OLD_KEY)


class Anything(legacy.Reader):
    def read(self, stored, row):
        return b"0"


@pytest.mark.parametrize("make", [pa.array, pl.Series, pd.Series])
def test_a_mixed_column_of_strings_moves_to_the_text_form(make):
    column = make([Fernet(OLD_KEY).encrypt(b"1").decode(), "2", None, to_text(AGES.encrypt(4, 14))])
    ids, readers = make([11, 12, 13, 14]), [FERNET, legacy.Plaintext()]
    with pytest.raises(RejectedError, match="row 0"):
        AGES.decrypt_column(column, ids)
    assert pa.array(AGES.decrypt_column(column, ids, legacy=readers)).to_pylist() == [1, 2, None, 4]
    moved = AGES.reencrypt_column(column, ids, legacy=readers)
    assert type(moved) is type(column)
    expected = [age and to_text(AGES.encrypt(age, 10 + age)) for age in (1, 2, None, 4)]
    assert pa.array(moved).to_pylist() == expected


def test_a_binary_column_moves_to_records():
    key, nonce = os.urandom(32), os.urandom(12)
    reader = legacy.AesGcm(key, associated_data=lambda row: b"%d" % row)
    column = pa.array([nonce + AESGCM(key).encrypt(nonce, b"1", b"7"), AGES.encrypt(2, 7)])
    moved = AGES.reencrypt_column(column.dictionary_encode(), 7, legacy=[reader])
    assert moved.to_pylist() == [AGES.encrypt(1, 7), AGES.encrypt(2, 7)]


def test_a_record_of_ours_that_fails_goes_to_no_reader():
    record, foreign = AGES.encrypt(1, 7), Records.deterministic(Key.generate(), "age", "int")
    assert AGES.decrypt_column(pa.array([b"old"]), legacy=[Anything()]).to_pylist() == [0]
    for stored in record, record[:9], to_text(record), to_text(record)[:9], " " + to_text(record):
        with pytest.raises(RejectedError):
            AGES.decrypt_column(pa.array([stored]), 8, legacy=[Anything()])
    for stored, reader in (to_text(foreign.encrypt(1)), Anything()), (foreign.encrypt(1), FERNET):
        with pytest.raises(UnknownKeyError):
            AGES.decrypt_column(pa.array([stored]), errors="null", legacy=[reader])


def test_a_row_that_cannot_move_is_named():
    stranger = Fernet(Fernet.generate_key()).encrypt(b"1").decode()
    for second, ids, error in [
        (stranger, None, RejectedError),
        ("secret", None, UsageError),
        ("2", pa.array([1, None]), UsageError),
    ]:
        with pytest.raises(error) as caught:
            AGES.reencrypt_column(pa.array(["1", second]), ids, legacy=[FERNET, legacy.Plaintext()])
        assert caught.value.row == 1
        assert "secret" not in repr(caught.value)


def test_what_could_take_a_record_for_a_value_is_refused():
    with pytest.raises(UsageError, match="column of strings"):
        AGES.decrypt_column(pa.array([b"1"]), legacy=[legacy.Plaintext()])
    with pytest.raises(UsageError, match="with a type"):
        Records.randomized(Key.generate(), "p").decrypt_column(pa.array(["1"]), legacy=[FERNET])
