"""Readers of old data, and what the fields of both ORMs share: `Keys` and `Codec`."""

import base64
import copy
import datetime
import decimal
import traceback
import uuid

import manual
import pytest
import sqlalchemy
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sealwright import Keyring, Keys, Records, RejectedError, UnknownKeyError, UsageError, legacy
from sealwright._fields import Codec, fold


def codec(keys=None, type="text", **options):
    keys = keys or Keys(Keyring.generate(), Keyring.generate())
    return Codec(lambda: keys, "field", type, **options)


class Spy(legacy.Reader):
    def read(self, stored, row):
        raise AssertionError("a reader was asked")


def test_the_guide():
    engine = sqlalchemy.create_engine("sqlite://")
    manual.run("python/legacy.md", engine=engine)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT notes FROM patients").scalar()[:5] == "swr1."
    engine.dispose()


@pytest.mark.parametrize("stored", ["old", b"old", 7, "", b""])
def test_readers_are_off_unless_asked_for(stored):
    with pytest.raises(RejectedError, match="needs a legacy reader"):
        codec().open(stored, 1)


def test_a_record_that_fails_never_goes_to_a_reader(keyring):
    field = codec(Keys(keyring), legacy=[Spy()])
    good, binary = field.seal("value", 1), Records.randomized(keyring, "field").encrypt(b"v", b"1")
    assert (field.open(good, 1), field.open(good.encode(), 1), field.open(binary, 1)) == (
        ("value", "value", "v")
    )
    damaged = [good[:-4], good[:5], good + "é", good.upper(), " " + good[:-4], binary[:-1] + b"xx"]
    for stored in field.seal("value", 2), *damaged:
        with pytest.raises(RejectedError):
            field.open(stored, 1)
    with pytest.raises(UnknownKeyError):
        field.open(codec().seal("value", 1), 1)


def test_fernet():
    first, second, lost = (Fernet.generate_key() for _ in range(3))
    field = codec(legacy=[legacy.Fernet(first, second.decode()), legacy.Plaintext()])
    assert field.open(Fernet(second).encrypt_at_time(b"old", 0).decode(), 1) == "old"
    assert field.open("plain é", 1) == "plain é"
    with pytest.raises(RejectedError, match="looks like a Fernet token"):
        field.open(Fernet(lost).encrypt(b"old"), 1)


@pytest.mark.parametrize(
    "spell",
    [
        bytes,
        bytes.hex,
        lambda sealed: "\\x" + sealed.hex(),
        base64.b64encode,
        lambda sealed: base64.urlsafe_b64encode(sealed).rstrip(b"=").decode(),
    ],
)
def test_aes_gcm(spell):
    key, nonce = bytes(32), b"\xfb\xff" * 6
    reader = legacy.AesGcm(b"x" * 16, key, associated_data=lambda row: b"%d" % row)
    field = codec(legacy=[reader])
    for value in "", "a", "ab", "old " * 20:
        stored = spell(nonce + AESGCM(key).encrypt(nonce, value.encode(), b"7"))
        assert field.open(stored, 7) == value
        for bad, row in (stored, 8), (stored[:-4], 7), (stored[:13], 7):
            with pytest.raises(RejectedError, match="no reader"):
                field.open(bad, row)


@pytest.mark.parametrize(
    ("type", "stored", "value"),
    [
        ("bytes", b"\xff", b"\xff"),
        ("bool", "f", False),
        ("bool", 1, True),
        ("int", -7, -7),
        ("float", 0.1, 0.1),
        ("date", "1815-12-10", datetime.date(1815, 12, 10)),
        ("timestamp", "1970-01-01 01:00:00+01", datetime.datetime.fromtimestamp(0, datetime.UTC)),
        ("decimal", "1.50", decimal.Decimal("1.5")),
        ("uuid", "0" * 31 + "7", uuid.UUID(int=7)),
        ("json", '{"a": [null]}', {"a": [None]}),
        ("json", "null", None),
    ],
)
def test_the_usual_text_of_each_type_is_moved(type, stored, value):
    field = codec(type=type, legacy=[legacy.Plaintext()])
    record, _ = field.renew(stored, 1)
    assert record.startswith("swr1.")
    assert field.open(record, 1) == value


@pytest.mark.parametrize("parse", [None, int])
@pytest.mark.parametrize("type", ["int", "bool", "date", "decimal", "uuid", "json"])
def test_no_error_quotes_an_old_value(type, parse):
    stored = "s3cret"
    with pytest.raises(UsageError, match="parse") as caught:
        codec(type=type, legacy=[legacy.Plaintext(parse=parse)]).open(stored, 1)
    assert stored not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("type", "stored", "parse"),
    [
        ("timestamp", "2030-01-02 03:04:05", None),
        ("local_timestamp", "2030-01-02 03:04:05+01", None),
        ("int", "9" * 30, None),
        ("int", "7", bytes.decode),
    ],
)
def test_an_old_value_that_the_field_could_not_store_is_not_read(type, stored, parse):
    with pytest.raises(UsageError, match=f"is no {type}"):
        codec(type=type, legacy=[legacy.Plaintext(parse=parse)]).open(stored, 1)


def test_what_postgresql_cast_from_binary_is_not_taken_for_plaintext():
    def cast(data):
        return "\\x" + data.hex()

    key, plain = Fernet.generate_key(), legacy.Plaintext()
    with pytest.raises(RejectedError, match="convert_from"):
        codec(legacy=[Spy()]).open(cast(codec(binary=True).seal("value", 1)), 1)
    assert codec(legacy=[legacy.Fernet(key), plain]).open(cast(Fernet(key).encrypt(b"a")), 1) == "a"
    for stored in cast(b"\0\xff"), cast(b""):
        with pytest.raises(UsageError, match="binary=True"):
            codec(legacy=[plain]).renew(stored, 1)
    unhex = legacy.Plaintext(parse=lambda old: bytes.fromhex(old[2:].decode()))
    assert codec(type="bytes", legacy=[unhex]).open(cast(b"\0\xff"), 1) == b"\0\xff"
    with pytest.raises(RejectedError, match="Fernet token"):
        codec(type="bytes", legacy=[unhex]).open(cast(Fernet(key).encrypt(b"old")), 1)
    assert codec(legacy=[plain]).open("\\x is text", 1) == "\\x is text"


def test_readers_that_are_refused():
    plain, gcm = legacy.Plaintext(), legacy.AesGcm(bytes(16))
    for readers, message in ([plain, gcm], "last reader"), ([gcm, plain], "wrong key"):
        with pytest.raises(UsageError, match=message):
            codec(legacy=readers)
    with pytest.raises(UsageError, match="parse"):
        codec(type="list[int]", legacy=[plain])
    with pytest.raises(TypeError):
        codec(legacy=[legacy.Plaintext])
    with pytest.raises(UsageError, match="needs a key"):
        legacy.AesGcm()


def test_a_keyring_file_is_read_late_and_again():
    field = codec(Keys("app.keys"), search="records")
    with pytest.raises(FileNotFoundError):
        field.seal("value", None)
    Keyring.generate().save("app.keys")
    old = field.seal("value", None)
    assert field.renew(old, None) == (None, None)
    Keyring.rotate_file("app.keys")
    new, _ = field.renew(old, None)
    assert sorted(field.terms("value")) == sorted([old, new])


def test_a_function_is_called_again_only_after_reload():
    made = []
    keys = Keys(lambda: made.append(Keyring.generate()) or made[-1])
    field = codec(copy.deepcopy(keys))
    assert made == []
    record = field.seal("value", 1)
    assert field.open(record, 1) == "value"
    keys.reload()
    with pytest.raises(UnknownKeyError):
        field.open(record, 1)


def test_keys_that_are_refused(keyring):
    with pytest.raises(UsageError, match="for its text"):
        Keys(keyring.to_text())
    with pytest.raises(TypeError):
        Keys(7)
    with pytest.raises(TypeError, match="must return"):
        codec(Keys(keyring.to_text)).seal("value", 1)
    for index_key, message in [
        (None, "need an index_key"),
        (Keyring.generate().rotated(), "one key"),
        (keyring.primary, "must not be in"),
    ]:
        with pytest.raises(UsageError, match=message):
            codec(Keys(keyring, index_key), search="index").index("value")


@pytest.mark.parametrize(("before", "now"), [(8, 64), (None, 16), (16, None)])
@pytest.mark.parametrize(("type", "search"), [("text", None), ("text", "records"), ("json", None)])
def test_other_padding_is_read_and_renewed(keyring, before, now, type, search):
    old, field = (codec(Keys(keyring), type, search=search, pad_to=n) for n in (before, now))
    record = old.seal("value", 1)
    assert field.open(record, 1) == "value"
    renewed, _ = field.renew(record, 1)
    assert len(renewed) == len(field.seal("value", 1)) != len(record)
    assert field.renew(renewed, 1) == (None, None)
    if search is None:
        with pytest.raises(RejectedError):
            field.open(record, 2)


@pytest.mark.parametrize(
    ("name", "versions"),
    [("django", ["5.1.9", "6.0a1", "7.0"]), ("sqlalchemy", ["2.0.29", "2.2.0b1", "unknown"])],
)
def test_a_framework_of_an_unknown_version_is_refused(in_new_interpreter, name, versions):
    code = """
        import importlib, sys
        name, *versions = sys.argv[1:]
        for importlib.import_module(name).__version__ in versions:
            try:
                importlib.import_module(f"sealwright.{name}")
            except ImportError as error:
                print(error)
    """
    messages = in_new_interpreter(code, name, *versions).splitlines()
    assert [message.rpartition(", not ")[2] for message in messages] == versions


def test_folding():
    assert fold("STRASSE E\u0301") == fold("Straße é") == "strasse é"
    assert fold("e") != fold("é")
