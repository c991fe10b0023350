"""The vectors of tokens, typed values and indexes."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import sealwright
from sealwright import ExpiredError, Index, Key, Records, RejectedError, Tokens, UsageError

READERS = {
    "bytes": bytes.fromhex,
    "text": str,
    "bool": bool,
    "int": int,
    "float": float,
    "date": dt.date.fromisoformat,
    "timestamp": dt.datetime.fromisoformat,
    "local_timestamp": dt.datetime.fromisoformat,
    "decimal": Decimal,
    "uuid": uuid.UUID,
    "json": json.loads,
}


def each(file, kind, wanted=lambda test: True):
    path = Path(__file__).parents[3] / f"vectors/{file}.json"
    tests = json.loads(path.read_text(encoding="utf-8"))["tests"]
    tests = [test for test in tests if test["kind"] == kind and wanted(test)]
    assert tests
    return pytest.mark.parametrize("test", tests, ids=lambda test: test["case"])


def read(name, value):
    if value is None:
        return None
    if name.startswith("list["):
        return [read(name[5:-1], element) for element in value]
    return READERS[name](value)


def key(test):
    return Key.from_bytes(bytes.fromhex(test["key"]))


def records(test, randomized=False):
    make = Records.randomized if randomized else Records.deterministic
    return make(key(test), test["purpose"], test["type"], test["pad_to"] or None)


# The package takes its time from the system, so the cases with a clock of their own run in Rust.
@each("tokens", "token", lambda test: "now" not in test)
def test_tokens(test):
    tokens = Tokens(key(test), test["purpose"])
    arguments = test["token"], bytes.fromhex(test["ad"]), test.get("max_age")
    if test["result"] == "valid":
        assert tokens.open(*arguments).hex() == test["msg"]
        return
    with pytest.raises(RejectedError) as caught:
        tokens.open(*arguments)
    assert isinstance(caught.value, ExpiredError) == (test["failure"] == "expired")


@each("tokens", "record text")
def test_the_text_form(test):
    if test["result"] == "valid":
        assert sealwright.record_from_text(test["text"]).hex() == test["record"]
        assert sealwright.record_to_text(bytes.fromhex(test["record"])) == test["text"]
    else:
        with pytest.raises(RejectedError):
            sealwright.record_from_text(test["text"])


@each("typed-values", "typed", lambda test: not test.get("wide"))
def test_typed_values(test):
    typed, value = records(test), read(test["type"], test["value"])
    record, ad = bytes.fromhex(test["record"]), bytes.fromhex(test["ad"])
    assert typed.encrypt(value, ad) == record
    assert typed.encrypt(typed.decrypt(record, ad), ad) == record
    assert Index(key(test), test["purpose"], test["type"]).of(value).hex() == test["index"]


@each("typed-values", "typed", lambda test: test.get("wide"))
def test_what_python_cannot_hold_is_refused_but_moves(test):
    record, ad = bytes.fromhex(test["record"]), bytes.fromhex(test["ad"])
    with pytest.raises(UsageError, match="cannot hold"):
        records(test).decrypt(record, ad)
    assert records(test).reencrypt(record, ad) == record


@each("typed-values", "opening")
def test_opening(test):
    typed = records(test, test["randomized"])
    record, ad = bytes.fromhex(test["record"]), bytes.fromhex(test["ad"])
    if test["result"] == "valid":
        assert typed.decrypt(record, ad) == read(test["type"], test["value"])
        return
    with pytest.raises(RejectedError):
        typed.decrypt(record, ad)
    with pytest.raises(RejectedError):
        typed.decrypt_column(pa.array([record]), ad)


@each("typed-values", "unwritable")
def test_unwritable_values(test):
    typed, value = records(test, randomized=True), test["value"]
    if "json" in test["type"]:
        with pytest.raises(UsageError, match="not JSON"):
            typed.encrypt_column(pa.array([value]))
        return
    with pytest.raises((UsageError, TypeError)):
        typed.encrypt(read(test["type"], value))


@each("typed-values", "setup")
def test_refused_settings(test):
    with pytest.raises(UsageError):
        records(test)
    if not test["pad_to"]:
        with pytest.raises(UsageError):
            Index(key(test), test["purpose"], test["type"])


# In Python, `None` means that there is no associated data, and JSON is no type of its own.
@each("typed-values", "id", lambda test: test["value"] is not None and test["type"] != "json")
def test_ids(test):
    typed, id = Records.deterministic(Key.generate(), "p", "int"), read(test["type"], test["value"])
    if test["result"] == "valid":
        assert typed.encrypt(1, id) == typed.encrypt(1, bytes.fromhex(test["ad"]))
    else:
        with pytest.raises(TypeError):
            typed.encrypt(1, id)
