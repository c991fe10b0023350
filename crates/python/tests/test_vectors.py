"""Every vector of a scheme or format that the package offers."""

import base64
import functools
import io
import json
from pathlib import Path

import pyarrow as pa
import pytest

import sealwright
from sealwright import Key, Records, RejectedError, UsageError, hazmat, schemes

VECTORS = Path(__file__).parents[3] / "vectors"


def load(name):
    return json.loads((VECTORS / f"{name}.json").read_text(encoding="utf-8"))


def each(name, what=None):
    tests = [test for test in load(name)["tests"] if test.get("what") == what]
    assert tests
    return pytest.mark.parametrize("test", tests)


def fields(test, *names):
    return [bytes.fromhex(test.get(name, "")) for name in names]


def check(test, encrypt, decrypt, message, ciphertext):
    if test["result"] == "valid":
        assert encrypt(message) == ciphertext
        assert decrypt(ciphertext) == message
    else:
        with pytest.raises(RejectedError):
            decrypt(ciphertext)


def check_aead(test, cipher, nonce, ad, message, ciphertext):
    nonces = [nonce] if nonce else []
    encrypt = functools.partial(cipher.encrypt, *nonces, associated_data=ad)
    decrypt = functools.partial(cipher.decrypt, *nonces, associated_data=ad)
    check(test, encrypt, decrypt, message, ciphertext)


@each("flex")
def test_flex(test):
    key, setup, nonce, ad, *texts = fields(test, "key", "setup_ad", "nonce", "ad", "msg", "ct")
    make = getattr(schemes.Flex, test["mode"])
    if test["mode"] == "robust" and test["stretch"]:
        make = functools.partial(make, stretch=test["stretch"])
    elif test["mode"] == "robust":
        make = schemes.Flex.robust_unauthenticated
    elif test["stretch"] < 32:
        make = getattr(schemes.Flex, f"{test['mode']}_with_short_tag")
        make = functools.partial(make, tag_length=test["stretch"])
    hidden = test["hidden_nonce_len"]
    flex = make(key, setup, permutation=test["permutation"], hidden_nonce=hidden)
    check(
        test,
        lambda message: flex.encrypt(nonce, message, ad),
        lambda ciphertext: flex.decrypt(b"" if hidden else nonce, ciphertext, ad),
        *texts,
    )


@each("riv")
def test_riv(test):
    key, nonce, ad, message, body, tag = fields(
        test, "key", "nonce", "header", "message", "ciphertext", "tag"
    )
    kind = schemes.Riv if nonce else hazmat.NoncelessRiv
    riv = kind(key, passes=test["passes"], block_size=test["b"])
    check_aead(test, riv, nonce, ad, message, body + tag)


@each("copa")
def test_copa(test):
    kind = {"v2": schemes.Copa, "v1": hazmat.CopaV1, "paper": hazmat.CopaPaper}[test["variant"]]
    check_aead(test, kind(*fields(test, "key")), *fields(test, "nonce", "ad", "msg", "ct"))


@each("cope")
def test_cope(test):
    key, message, ciphertext = fields(test, "key", "msg", "ct")
    cope = hazmat.Cope(key, partial_blocks=test["variant"] == "xls-len")
    if test["result"] == "valid":
        check(test, cope.encrypt, cope.decrypt, message, ciphertext)
    else:
        with pytest.raises(UsageError):
            cope.encrypt(message)


MEE_KEYS = load("mee-cbc")["keys"]


@each("mee-cbc")
def test_mee_cbc(test):
    keys = fields(MEE_KEYS[test["key"]], "enc_key", "mac_key")
    message, record = fields(test, "msg", "ct")
    if MEE_KEYS[test["key"]]["profile"] == "paper":
        paper = schemes.MeeCbc(*keys)
        check(test, functools.partial(paper.encrypt, record[:16]), paper.decrypt, message, record)
        return
    tls, sequence = schemes.MeeCbcTls12(*keys), int(test["seq"], 16)

    def encrypt(typed):
        padding = len(record) - len(message) - 54
        return tls.encrypt(sequence, record[5:21], message, content_type=typed[0], padding=padding)

    typed = (int.from_bytes(record[:1]), message)
    check(test, encrypt, functools.partial(tls.decrypt, sequence), typed, record)


@each("formats", "key")
def test_key(test):
    if test["result"] == "valid":
        key = Key.parse(test["text"])
        assert [key.expose_bytes()] == fields(test, "key")
        assert (key.to_text(), key.id) == (test["text"], test["id"])
    else:
        with pytest.raises(UsageError):
            Key.parse(test["text"])


@each("formats", "record")
def test_record(test):
    key, ad, value, record = fields(test, "key", "ad", "msg", "record")
    make = getattr(Records, test["kind"])
    if test["kind"] == "compact":
        compact = functools.partial(make, stretch=test["stretch"])
        make = compact if test["stretch"] else Records.compact_unauthenticated
    records = make(Key.from_bytes(key), test["purpose"])

    def encrypt(value):
        return record if test["kind"] == "randomized" else records.encrypt(value, ad)

    check(test, encrypt, lambda record: records.decrypt(record, ad), value, record)
    column = records.decrypt_column(pa.array([record]), ad, errors="null")
    assert column.to_pylist() == [value if test["result"] == "valid" else None]


@each("formats", "file")
@pytest.mark.parametrize("seekable", [True, False])
def test_file(test, seekable):
    class File(io.BytesIO):
        def seekable(self):
            return seekable

    def read():
        file = File(base64.b64decode(test["file_base64"]))
        key = Key.from_bytes(*fields(test, "key")) if "key" in test else None
        options = {"passphrase": test.get("passphrase"), "context": test["context"]}
        with sealwright.open(file, "rb", key, **options) as reader:
            return reader.read()

    if test["result"] == "valid":
        assert read() == bytes(i % 251 for i in range(test["data_len"]))
    else:
        with pytest.raises(RejectedError):
            read()
