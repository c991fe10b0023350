"""What release 0.1.0 stored opens in Python."""

import io
import struct
from pathlib import Path

import pyarrow
import pytest
from make_samples import plaintext

import sealwright
from sealwright import Identity, Key, Keyring, Records


def rows(name):
    lines = (Path(__file__).parents[1] / "samples" / name).read_text("utf-8").splitlines()
    return [["" if word == "-" else word for word in line.split()] for line in lines]


@pytest.mark.parametrize("name", ["rotated", "utf-16", "lower-case"])
def test_keyrings_hold_the_same_keys_in_the_same_order(name):
    keys = Keyring.load(f"keys/{name}.keys").keys
    expected = rows("keys/rotated.txt")[1:]
    assert [[key.id, key.expose_bytes().hex(), key.to_text()] for key in keys] == expected
    assert keys == tuple(Key.parse(text) for _, _, text in expected)


def test_an_old_keyring_keeps_its_keys_through_a_rotation():
    old = Keyring.load("keys/rotated.keys")
    assert Keyring.rotate_file("keys/rotated.keys").keys[1:] == old.keys


@pytest.mark.parametrize(("name", "length", "kind", "secret", "context"), rows("files.txt"))
def test_files(name, length, kind, secret, context):
    options = {
        "key": lambda: {"key": Keyring.load(secret)},
        "identity": lambda: {"identities": Identity.load(secret)},
        "passphrase": lambda: {"passphrase": Path(secret).read_text("utf-8").removesuffix("\n")},
    }[kind]()
    expected = plaintext(int(length))
    with sealwright.open(name, context=context, **options) as file:
        assert file.read() == expected
        if "armor" not in name:
            assert file.seek(0, io.SEEK_END) == len(expected)
            file.seek(len(expected) // 3)
            assert file.read() == expected[len(expected) // 3 :]


def test_a_file_for_a_locked_identity():
    identity = Identity.load("keys/ssh-locked", passphrase="made-up lock")
    with sealwright.open("files/ssh-locked.swr", identities=[identity]) as file:
        assert file.read() == plaintext(100)


def test_a_passphrase_argument_keeps_its_line_feed():
    name = "passphrases/variable-line-feed.swr"
    with sealwright.open(name, passphrase="made-up passphrase\n") as file:
        assert file.read() == plaintext(100)


@pytest.mark.parametrize(("kind", "keyring", "length", "row", "record"), rows("records.txt"))
def test_records(kind, keyring, length, row, record):
    keys, value, record = Keyring.load(keyring), plaintext(int(length)), bytes.fromhex(record)
    if kind == "compact-0":
        records = Records.compact_unauthenticated(keys.primary, "users.email")
    elif kind.startswith("compact-"):
        records = Records.compact(keys.primary, "users.email", int(kind.split("-")[1]))
    else:
        records = getattr(Records, kind)(Keyring.load("keys/rotated.keys"), "users.email")
        assert records.key_id(record) == keys.primary.id
    assert records.decrypt(record, row.encode()) == value
    column = records.decrypt_column(pyarrow.array([record]), pyarrow.array([row]))
    assert column.to_pylist() == [value]
    if kind != "randomized":
        assert record in records.lookup_values(value, row.encode())


def test_a_column_bound_to_a_whole_array_opens_with_the_arrays_bytes():
    column = pyarrow.array([bytes.fromhex(record) for (record,) in rows("array-records.txt")])
    records = Records.randomized(Keyring.load("keys/rotated.keys"), "pets.name")
    opened = records.decrypt_column(column, struct.pack("<3q", 11, 12, 13), text=True)
    assert opened.to_pylist() == ["ant", "bee", "cat"]
