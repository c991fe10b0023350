"""`inspect`, `rewrap` and `rekey`."""

import io
import json
import os
import signal
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import sealwright
from sealwright import Identity, Key, PassphraseCost, RejectedError, UsageError

DATA = bytes(range(256)) * 400
CHEAP = PassphraseCost(64, 1, 1)
BOTH = pytest.mark.parametrize("rewrite", [sealwright.rewrap, sealwright.rekey])


def write(**options):
    with sealwright.open("file", "wb", **options) as writer:
        writer.write(DATA)
    return Path("file").read_bytes()


def read(**options):
    with sealwright.open("file", **options) as reader:
        return reader.read()


def test_inspect_lists_the_slots_as_the_command_does(program, keyring, aead, recipients):
    readers = {"passphrase": "words", "recipients": recipients["x25519"], "wrappers": {"kms": aead}}
    write(key=keyring, passphrase_cost=CHEAP, scheme="civ", **readers)
    summary = sealwright.inspect(Path("file"))
    assert (summary["format"], summary["mode"]) == ("sealwright", "civ")
    assert {"type": "key", "id": keyring.primary.id} in summary["slots"]
    assert {"type": "external", "name": "kms"} in summary["slots"]
    assert len(summary["slots"]) == 4
    write(key=keyring, recipients=recipients["x25519"], pad=True)
    printed = json.loads(program("sealwright", "inspect", "--json", "file"))
    assert printed == sealwright.inspect("file")


@pytest.mark.parametrize("format", ["sealwright", "age"])
@pytest.mark.parametrize("armor", [False, True])
def test_inspect_takes_every_kind_of_source(recipients, format, armor):
    whole = write(recipients=recipients["x25519"], format=format, armor=armor)
    summary = sealwright.inspect("file")
    assert (summary["format"], summary["armored"]) == (format, armor)
    assert summary["payload_bytes"] == (None if armor else len(DATA))
    assert summary["slots"] == [{"type": "age", "kind": "X25519"}]

    source = io.BytesIO(b"prefix" + whole)
    source.seek(6)
    assert (sealwright.inspect(source), source.tell()) == (summary, 6)
    summary["payload_bytes"] = None
    assert sealwright.inspect(SimpleNamespace(read=source.read)) == summary
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=(whole[:4000],)).start()
    assert sealwright.inspect("pipe") == summary


def test_inspect_refuses_other_input():
    for file, kind in [
        ("missing", FileNotFoundError),
        (".", IsADirectoryError),
        (io.StringIO(), TypeError),
        (io.BytesIO(b"plain text"), RejectedError),
        (SimpleNamespace(read=lambda _: 1 / 0), ZeroDivisionError),
    ]:
        with pytest.raises(kind):
            sealwright.inspect(file)


@BOTH
def test_the_new_readers_replace_the_old_who_are_named(rewrite, aead, recipients, samples):
    stays, goes, context = Key.generate(), Key.generate(), {"context": "monday"}
    before = write(key=[stays, goes], wrappers={"old": aead, "kms": aead}, **context)
    os.utime("file", (1000, 2000))
    dropped = rewrite(
        Path("file"),
        goes,
        to_key=stays,
        to_wrappers={"kms": aead},
        to_recipients=[recipients["x25519"]],
        to_passphrase="words",
        to_passphrase_cost=CHEAP,
        **context,
    )
    assert dropped == [{"type": "key", "id": goes.id}, {"type": "external", "name": "old"}]
    assert os.stat("file").st_mtime == 2000
    assert Path("file").read_bytes().endswith(before[-999:]) == (rewrite is sealwright.rewrap)
    for reader in (
        {"key": stays},
        {"wrappers": {"kms": aead}},
        {"passphrase": "words"},
        {"identities": Identity.load(samples / "x25519.identity")},
    ):
        assert read(**reader, **context) == DATA
    with pytest.raises(RejectedError):
        read(key=goes, wrappers={"old": aead}, **context)
    dropped = rewrite("file", passphrase="words", to_key=stays, **context)
    assert sorted(slot["type"] for slot in dropped) == ["age", "external", "passphrase"]


@BOTH
def test_a_refusal_changes_nothing(rewrite, keyring):
    damaged = write(key=keyring)[:-1]
    Path("file").write_bytes(damaged)
    for path, options, kind in [
        ("file", {"key": keyring, "to_key": keyring}, RejectedError),
        ("file", {"key": Key.generate(), "to_key": keyring}, sealwright.UnknownKeyError),
        ("file", {"key": keyring}, UsageError),
        ("file", {"key": keyring, "to_recipients": [], "to_wrappers": {}}, UsageError),
        ("file", {"key": keyring, "to_key": keyring, "recipients": "age1"}, TypeError),
        ("missing", {"key": keyring, "to_key": keyring}, FileNotFoundError),
        (io.BytesIO(), {"key": keyring, "to_key": keyring}, TypeError),
    ]:
        with pytest.raises(kind):
            rewrite(path, **options)
    assert (Path("file").read_bytes(), os.listdir()) == (damaged, ["file"])


@BOTH
def test_a_signal_handlers_exception_keeps_the_old_file(rewrite, keyring):
    def interrupt(*_):
        raise KeyboardInterrupt

    with sealwright.open("file", "wb", keyring) as writer:
        writer.write(DATA * 200)
    slow = {"to_passphrase": "words", "to_passphrase_cost": PassphraseCost(64 << 10, 3, 1)}
    old = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        # This timer counts the process's own work, and only Argon2 does that much.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            rewrite("file", keyring, **slow)
    finally:
        signal.signal(signal.SIGVTALRM, old)
    assert rewrite("file", keyring, to_key=keyring) == []
    assert (read(key=keyring), os.listdir()) == (DATA * 200, ["file"])


def test_only_rekey_converts_an_age_file(keyring, recipients, samples):
    write(recipients=recipients["x25519"], format="age")
    options = {"identities": Identity.load(samples / "x25519.identity"), "to_key": keyring}
    with pytest.raises(sealwright.Error, match="age"):
        sealwright.rewrap("file", **options)
    assert sealwright.rekey("file", **options) == [{"type": "age", "kind": "X25519"}]
    assert (sealwright.inspect("file")["format"], read(key=keyring)) == ("sealwright", DATA)


def test_readers_that_are_only_partly_post_quantum_are_pointed_out(keyring, recipients):
    write(key=keyring)
    with pytest.warns(UserWarning, match="not post-quantum") as caught:
        sealwright.rewrap("file", keyring, to_recipients=recipients.values())
    assert caught[0].filename == __file__
