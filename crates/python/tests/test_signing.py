"""Signed files: who signed one, and what a reader with signers refuses."""

import io
import os
import pickle
import random
import shutil
from pathlib import Path

import pytest
from openssh import KINDS, PASSPHRASE, fingerprint
from test_reading import Trickle

import sealwright
from sealwright import Key, RejectedError, Signers, SigningKey, UsageError

KEY = Key.generate()
DATA = random.Random(5).randbytes(600_000)


@pytest.fixture(autouse=True)
def _with_the_keys_at_hand(ssh_keys):
    shutil.copytree(ssh_keys, ".", dirs_exist_ok=True)


def write(path="file", key=KEY, **options):
    with sealwright.open(path, "wb", key, **options) as file:
        file.write(DATA)


def signer_of(path="file", key=KEY, signers=("ada.pub", "eve.pub")):
    with sealwright.open(path, key=key, signers=signers) as file:
        assert file.read() == DATA
        return file.signer


def assert_opens_unchecked():
    with sealwright.open("file", key=KEY, signers=None) as file:
        assert file.read() == DATA
        assert type(file) is io.BufferedReader


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_key_signs(kind):
    key = SigningKey.load(kind)
    write(sign=key)
    signer = signer_of(signers=Signers.load(f"{kind}.pub"))
    assert signer.name == kind
    assert signer.fingerprint == key.fingerprint == fingerprint(kind)


@pytest.mark.parametrize("layout", [{}, {"armor": True}, {"pad": True}, {"scheme": "civ"}])
@pytest.mark.parametrize("source", [io.BytesIO, Trickle])
def test_every_reader_tells_the_signer(layout, source):
    sink = io.BytesIO()
    write(sink, sign=SigningKey.parse(Path("ada").read_text()), **layout)
    signers = Signers.parse(b"ada@example.com,ops " + Path("ada.pub").read_bytes())
    assert signer_of(source(sink.getvalue()), signers=signers).name == "ada@example.com,ops"


@pytest.mark.parametrize("form", [str, Path])
def test_paths_and_lists_stand_for_the_objects(form):
    write(sign=form("ada"))
    lists = [form("ada.pub"), [Signers.load("eve.pub"), form("ada.pub")], iter([form("ada.pub")])]
    assert {signer_of(signers=signers) for signers in lists} == {signer_of()}


def test_a_signer_is_a_value_that_outlives_its_reader():
    write("other", sign="eve")
    write(sign="ada")
    with io.TextIOWrapper(sealwright.open("file", key=KEY, signers="ada.pub")) as text:
        reader = text.buffer
    assert isinstance(reader, sealwright.Reader)
    assert isinstance(reader, io.BufferedReader)
    assert reader.signer == signer_of() != signer_of("other")
    assert str(reader.signer) == f"ada ({fingerprint('ada')})"
    with pytest.raises(AttributeError):
        reader.signer = None


def test_without_signers_a_signature_names_nobody():
    for sign in None, "ada":
        write(sign=sign)
        assert_opens_unchecked()
        assert sealwright.inspect("file")["signed"] is bool(sign)


@pytest.mark.parametrize(
    ("options", "size"),
    [({}, 64), ({"sign": "ada"}, 256), ({"sign": "ada", "chunk_size": 1 << 16}, 64)],
)
def test_the_library_picks_the_chunk_size(options, size):
    with sealwright.open("file", "wb", KEY, **options) as file:
        for part in DATA[:1], DATA[1:70_000], DATA[70_000:70_001], DATA[70_001:]:
            file.write(bytearray(part))
    assert sealwright.inspect("file")["chunk_size"] == size << 10
    assert sealwright.open("file", key=KEY).read() == DATA


def flip(offset):
    changed = bytearray(Path("file").read_bytes())
    changed[offset] ^= 1
    Path("file").write_bytes(changed)


FILES = {
    "unsigned": (lambda _: write(), "not signed"),
    "by another": (lambda _: write(sign="eve"), "SHA256:.* not among the trusted"),
    "age": (lambda to: write(key=None, recipients=to, format="age"), "not signed"),
    "changed signer": (
        lambda _: (write(sign="ada"), flip(sealwright.inspect("file")["header_bytes"] - 50)),
        "signature is damaged",
    ),
    "changed data": (lambda _: (write(sign="ada"), flip(300_000)), "damaged"),
    "changed signature of a chunk": (lambda _: (write(sign="ada"), flip(-1)), "damaged"),
}
READS = {
    "path": lambda **keys: sealwright.open("file", **keys).read(),
    "lines": lambda **keys: list(sealwright.open(io.BytesIO(Path("file").read_bytes()), **keys)),
    "stream": lambda **keys: sealwright.open(Trickle(Path("file").read_bytes()), **keys).read(),
    "rewrap": lambda **keys: sealwright.rewrap("file", to_key=KEY, **keys),
    "rekey": lambda **keys: sealwright.rekey("file", to_key=KEY, sign="ada", **keys),
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("way", READS)
def test_each_way_of_reading_refuses(samples, recipients, kind, way):
    make, reason = FILES[kind]
    make(recipients["x25519"])
    identity, before = (
        sealwright.Identity.load(samples / "x25519.identity"),
        Path("file").read_bytes(),
    )
    with pytest.raises(RejectedError, match="age" if (kind, way) == ("age", "rewrap") else reason):
        READS[way](key=KEY, identities=identity, signers="ada.pub")
    assert Path("file").read_bytes() == before


@pytest.mark.parametrize("way", READS)
@pytest.mark.parametrize(
    ("signers", "kind"),
    [
        ([], UsageError),
        ({}, UsageError),
        (iter(()), UsageError),
        ("empty", UsageError),
        ("", FileNotFoundError),
        ([""], FileNotFoundError),
        (b"", TypeError),
        (False, TypeError),
        ([None], TypeError),
    ],
)
def test_empty_signers_never_turn_the_check_off(way, signers, kind):
    write()
    Path("empty").write_text("# nobody\n")
    with pytest.raises(kind):
        READS[way](key=KEY, signers=signers)


def test_an_expired_signer_is_refused():
    write(sign="ada")
    signers = Signers.parse('ada valid-before="20200101Z" ' + Path("ada.pub").read_text())
    with pytest.raises(RejectedError, match="no longer trusted"):
        signer_of(signers=signers)


def test_an_unusable_line_of_a_list_is_pointed_out():
    write(sign="ada")
    Path("list").write_text("ssh-dss AAAAB3Nz\n" + Path("ada.pub").read_text())
    for read, place in [
        (lambda: Signers.parse(Path("list").read_text()), "^[^:]*"),
        (lambda: Signers.load("list"), "^list: .*"),
        (lambda: signer_of(signers="list"), "^list: .*"),
        (lambda: sealwright.rewrap("file", KEY, to_key=KEY, signers="list"), "^list: .*"),
    ]:
        with pytest.warns(UserWarning, match=f"{place}line 1.*skipped") as caught:
            read()
        assert [warning.filename for warning in caught] == [__file__]


def test_a_locked_key_needs_its_passphrase():
    for key in [
        SigningKey.load("locked", passphrase=PASSPHRASE),
        SigningKey.parse(Path("locked").read_bytes(), passphrase=PASSPHRASE),
    ]:
        write(sign=key)
        assert signer_of(signers="locked.pub").name == "locked"
    with pytest.raises(UsageError, match=r"locked: .*wrong passphrase"):
        SigningKey.load("locked", passphrase="open barley")
    with pytest.raises(UsageError, match="passphrase"):
        write("other", sign="locked")
    assert not Path("other").exists()


def test_wrong_calls_say_what_is_wrong(keyring, recipients):
    write(sign="ada")
    age = {"key": None, "recipients": recipients["x25519"], "format": "age"}
    for call, kind, message in [
        (lambda: sealwright.open("file", key=KEY, sign="ada"), TypeError, "'sign'"),
        (lambda: write("new", signers="ada.pub"), TypeError, "'signers'"),
        (lambda: write("new", drop_signature=True), TypeError, "'drop_signature'"),
        (lambda: keyring.save("new", passphrase="words", sign="ada"), TypeError, "'sign'"),
        (lambda: keyring.parse(keyring.to_text(), signers="ada.pub"), TypeError, "'signers'"),
        (lambda: write("new", sign=False), TypeError, "SigningKey or a path, not bool"),
        (lambda: write("new", sign=""), FileNotFoundError, "No such file"),
        (lambda: write("new", sign="ada", **age), UsageError, "cannot be signed"),
        (lambda: signer_of(signers=SigningKey.load("ada")), TypeError, "Signers or a path"),
        (lambda: signer_of(signers="ada"), UsageError, "public keys"),
        (lambda: Signers.parse(""), UsageError, "no signer"),
        (lambda: SigningKey.parse(keyring.to_text()), UsageError, "only an SSH key"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    assert not Path("new").exists()


def test_a_key_is_never_shown_or_pickled():
    secret = Path("ada").read_text()
    key = SigningKey.parse(secret)
    assert repr(key) == f"<sealwright.SigningKey {fingerprint('ada')}>"
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(key)
    for call in lambda: write(sign=secret), lambda: signer_of(signers=secret):
        with pytest.raises(UsageError, match="looks like the key itself") as caught:
            call()
        assert secret.splitlines()[3] not in str(caught.value)


@pytest.mark.parametrize("loaded", [False, True])
def test_no_output_replaces_the_key_or_the_list(loaded):
    sign = SigningKey.load("ada") if loaded else "ada"
    signers = Signers.load("ada.pub") if loaded else "ada.pub"
    before = [Path(name).read_bytes() for name in ("ada", "ada.pub")]
    for call in [
        lambda: write(os.path.abspath("ada"), sign=sign),
        lambda: sealwright.rekey("ada", KEY, to_key=KEY, sign=sign),
        lambda: sealwright.rewrap("ada.pub", KEY, to_key=KEY, signers=signers),
    ]:
        with pytest.raises(UsageError, match="same file as the input or a key file"):
            call()
    assert [Path(name).read_bytes() for name in ("ada", "ada.pub")] == before


@pytest.mark.parametrize("signers", [None, "ada.pub"])
def test_rewrap_keeps_the_signature(keyring, signers):
    write(sign="ada")
    sealwright.rewrap("file", KEY, to_key=keyring, signers=signers)
    assert signer_of(key=keyring).name == "ada"
    for change in {"sign": "eve"}, {"drop_signature": True}:
        with pytest.raises(UsageError, match="rekey changes that"):
            sealwright.rewrap("file", keyring, to_key=KEY, **change)


@pytest.mark.parametrize(
    "options", [{}, {"signers": "ada.pub"}, {"sign": "eve"}, {"drop_signature": False}]
)
def test_rekey_neither_loses_a_signature_nor_signs_unchecked(keyring, options):
    write(sign="ada")
    with pytest.raises(UsageError, match="the file is signed"):
        sealwright.rekey("file", KEY, to_key=keyring, **options)
    assert signer_of().name == "ada"


def test_rekey_signs_changes_the_signer_and_drops_the_signature(keyring):
    write()
    sealwright.rekey("file", KEY, to_key=KEY, sign="ada")
    sealwright.rekey("file", KEY, to_key=keyring, signers="ada.pub", sign="eve")
    assert signer_of(key=keyring).name == "eve"
    sealwright.rekey("file", keyring, to_key=KEY, signers="eve.pub", drop_signature=True)
    assert not sealwright.inspect("file")["signed"]
    assert_opens_unchecked()
