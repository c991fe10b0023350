"""What Python makes, Rust opens, and the other way round."""

import json
import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

import sealwright
from sealwright import Identity, Key, Keyring, Records

DATA = random.Random(1).randbytes(200_000)


@pytest.fixture(params=["key", "passphrase", "recipient"])
def slot(request, program, samples):
    """The command's options and Python's, for writing and then for reading."""
    if request.param == "key":
        program("sealwright", "keygen", "-o", "app.keys")
        both = ["-k", "app.keys"], {"key": Keyring.load("app.keys")}
        return both, both
    if request.param == "passphrase":
        Path("passphrase").write_text("café\n", encoding="utf-8")
        both = ["--passphrase-file", "passphrase"], {"passphrase": "cafe\N{COMBINING ACUTE ACCENT}"}
        return both, both
    identity = samples / "x25519.identity"
    recipient = identity.read_text().split("public key: ")[1].split()[0]
    writing = ["-r", recipient], {"recipients": recipient}
    return writing, (["-i", identity], {"identities": Identity.load(identity)})


def test_the_command_opens_what_python_wrote(program, slot):
    (_, options), (arguments, _) = slot
    with sealwright.open("data.swr", "wb", context="März", **options) as file:
        file.write(DATA)
    assert program("sealwright", "decrypt", *arguments, "--context", "März", "data.swr") == DATA


def test_python_opens_what_the_command_wrote(program, slot):
    (arguments, _), (_, options) = slot
    Path("data").write_bytes(DATA)
    program("sealwright", "encrypt", *arguments, "--context", "März", "-o", "data.swr", "data")
    with sealwright.open("data.swr", context="März", **options) as file:
        assert file.read() == DATA


def test_the_command_sees_the_settings_and_a_rotation(program, keyring):
    keyring.save("app.keys")
    settings = {"scheme": "civ", "permutation": "sparkle", "pad": True, "armor": True}
    with sealwright.open("data.swr", "wb", Keyring.rotate_file("app.keys"), **settings) as file:
        file.write(DATA)
    report = program("sealwright", "inspect", "--json", "data.swr").decode().lower()
    assert '"civ"' in report
    assert '"sparkle"' in report
    assert program("sealwright", "decrypt", "-k", "app.keys", "data.swr") == DATA


@pytest.mark.parametrize("name", ["civ-sparkle.swr", "padded.swr", "armored.txt", "recipients.swr"])
def test_frozen_files_open(samples, name):
    keyring = Keyring.load(samples / "sample.keys")
    identity = Identity.parse((samples / "post-quantum.identity").read_text())
    with sealwright.open(samples / name, "rb", keyring, identities=[identity]) as file:
        assert file.read() == (samples / "plain.txt").read_bytes()


def kinds(keyring):
    return {
        ("randomized", 32): Records.randomized(keyring, "users.email"),
        ("deterministic", 32): Records.deterministic(keyring, "users.email"),
        ("compact", 8): Records.compact(keyring.primary, "users.email", 8),
    }


def test_python_opens_rusts_records(root):
    keyring = Keyring(Key.from_bytes(bytes([seed]) * 32) for seed in (2, 1))
    lines = (root / "crates/sealwright/tests/records/samples.txt").read_text().split()
    for records, line in zip(kinds(keyring).values(), lines, strict=True):
        assert records.decrypt(bytes.fromhex(line), b"row 7") == b"ada@example.com"


def test_rust_opens_pythons_records(program, keyring):
    values = [DATA[:size] for size in (0, 1, 16, 63, 64, 20_000)]
    common = {"what": "record", "purpose": "users.email", "ad": b"row".hex(), "result": "valid"}
    common["key"] = keyring.primary.expose_bytes().hex()
    tests = []
    for (kind, stretch), records in kinds(keyring).items():
        made = [records.encrypt(value, b"row") for value in values]
        made += records.encrypt_column(pa.array(values), b"row").to_pylist()
        tests += [
            common | {"kind": kind, "stretch": stretch, "msg": value.hex(), "record": record.hex()}
            for value, record in zip(2 * values, made, strict=True)
        ]
    Path("made.json").write_text(json.dumps({"scheme": "Formats", "source": "", "tests": tests}))
    passed, rest = program("conformance", "made.json").decode().splitlines()[-1].split(" ", 1)
    assert int(passed) >= len(tests)
    assert rest == "passed, 0 failed"


def test_the_command_and_python_check_each_others_signatures(program, keyring, ssh_keys):
    keyring.save("app.keys")
    Path("data").write_bytes(DATA)
    key, public = ssh_keys / "ada", ssh_keys / "ada.pub"
    program("sealwright", "encrypt", "-k", "app.keys", "--sign", key, "-o", "theirs.swr", "data")
    with sealwright.open("theirs.swr", key=keyring, signers=public) as file:
        assert (file.signer.name, file.read()) == ("ada", DATA)

    with sealwright.open("ours.swr", "wb", keyring, sign=key) as file:
        file.write(DATA)
    assert sealwright.inspect("ours.swr") == sealwright.inspect("theirs.swr")
    program("sealwright", "verify", "-k", "app.keys", "--signers", public, "ours.swr")
    with pytest.raises(subprocess.CalledProcessError) as caught:
        program(
            "sealwright", "verify", "-k", "app.keys", "--signers", ssh_keys / "eve.pub", "ours.swr"
        )
    assert caught.value.returncode == 1
