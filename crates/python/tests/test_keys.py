import pickle
import stat
from pathlib import Path

import pytest

import sealwright
from sealwright import Identity, Key, Keyring, Records, UsageError, hazmat, schemes


def test_a_keyring_file_is_private_and_never_overwritten(keyring):
    keyring.save("app.keys")
    assert stat.S_IMODE(Path("app.keys").stat().st_mode) == 0o600
    with pytest.raises(FileExistsError, match=r"app\.keys"):
        Keyring.generate().save("app.keys")
    assert Keyring.load(Path("app.keys")) == keyring


def test_rotation_adds_a_primary(keyring):
    keyring.save("app.keys")
    for rotated in (keyring.rotated(), Keyring.rotate_file("app.keys")):
        assert rotated.keys == (rotated.primary, keyring.primary)
        assert rotated.primary != keyring.primary
    assert len({rotated, Keyring.load("app.keys"), Keyring(rotated.keys)}) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_keyring_from_a_windows_editor_parses(keyring, encoding):
    assert Keyring.parse(keyring.to_text().replace("\n", "\r\n").encode(encoding)) == keyring


def test_errors_name_the_place_and_never_the_key(keyring):
    text = keyring.primary.to_text()
    Path("bad.keys").write_text(f"# comment\n{text[:-1]}\n")
    for call, expected in [
        (lambda: Keyring.load("bad.keys"), r"bad\.keys: line 2"),
        (lambda: Keyring.load(text), "the key itself"),
        (lambda: Identity.parse(text), "not an age identity"),
        (lambda: sealwright.open("x", "wb", recipients=text), "secret key"),
    ]:
        with pytest.raises(UsageError, match=expected) as caught:
            call()
        assert text[20:40] not in str(caught.value)
    with pytest.raises(FileNotFoundError) as missing:
        Keyring.load("missing.keys")
    assert missing.value.filename == "missing.keys"


def test_unusable_keys_are_refused():
    with pytest.raises(UsageError, match="32 bytes, not 16"):
        Key.from_bytes(bytes(16))
    with pytest.raises(UsageError, match="no key"):
        Keyring([])
    with pytest.raises(TypeError, match="a Key or a Keyring, not bytes"):
        Records.randomized(bytes(32), "purpose")


def test_whatever_holds_a_key_is_redacted_and_not_picklable(root):
    secret = b"A" * 32
    key = Key.from_bytes(secret)
    for holder in [
        key,
        Keyring([key]),
        Records.deterministic(key, "purpose"),
        Identity.load(root / "crates/sealwright/tests/files/samples/x25519.identity"),
        schemes.Flex.och(key),
        schemes.Riv(secret[:16]),
        schemes.Copa(secret[:16]),
        schemes.MeeCbc(secret[:16], secret),
        schemes.MeeCbcTls12(secret[:16], secret),
        hazmat.CopaV1(secret[:16]),
        hazmat.CopaPaper(secret[:16]),
        hazmat.NoncelessRiv(secret[:16]),
        hazmat.Cope(secret[:16]),
    ]:
        for form in ("AAAA", "41414141", "65, 65", "KEY-1"):
            assert form not in f"{holder!r} {holder}"
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            with pytest.raises(TypeError, match="pickle"):
                pickle.dumps(holder, protocol)
    assert key.id in repr(key)


@pytest.mark.parametrize(
    "key", ["AGE-SECRET-KEY-PQ-1" + "SECRET" * 9, "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n"]
)
def test_an_identity_in_place_of_its_path_is_not_quoted(key):
    with pytest.raises(UsageError, match="the key itself") as caught:
        Identity.load(key)
    assert "SECRET" not in repr(caught.value)


def test_a_key_in_place_of_any_other_path_is_not_quoted(keyring):
    text = keyring.primary.to_text()
    for call in [
        lambda: sealwright.open(text, key=keyring),
        lambda: sealwright.inspect(text),
        lambda: sealwright.rewrap(text, keyring, to_key=keyring),
        lambda: keyring.save(f"missing/{text}"),
    ]:
        with pytest.raises(FileNotFoundError, match="hidden") as caught:
            call()
        assert text[20:40] not in f"{caught.value} {caught.value!r}"


def test_text_that_cannot_be_encoded_is_not_quoted():
    # As `os.environ` gives a variable that is not UTF-8.
    text = "hunter2\udce9"
    for call in [
        lambda: Key.parse(text),
        lambda: Keyring.parse(text),
        lambda: Identity.parse(b"", passphrase=text),
        lambda: sealwright.open("file", "wb", passphrase=text),
    ]:
        with pytest.raises(UsageError, match="not valid Unicode") as caught:
            call()
        assert "hunter2" not in repr((caught.value, caught.value.__context__))


def test_no_output_replaces_the_file_that_holds_its_key(keyring):
    keyring.save("app.keys")
    for key in keyring, keyring.primary, Keyring(Keyring.load("app.keys").keys):
        with pytest.raises(UsageError, match="key file"):
            sealwright.open("app.keys", "wb", key)


def test_a_key_gives_no_flex_that_could_pass_for_a_format(keyring):
    with pytest.raises(UsageError, match="reserved"):
        schemes.Flex.civ(keyring.primary, b"sealwright slot\0")
