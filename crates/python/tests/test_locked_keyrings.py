import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import sealwright
from sealwright import Identity, Keyring, PassphraseCost, RejectedError, UsageError

CHEAP = PassphraseCost(64, 1, 1)


@pytest.fixture(params=["passphrase", "recipient", "wrapper", "plugin"])
def lock(request, aead, samples, recipients):
    """The keywords that lock a keyring, and those that unlock it."""
    if request.param == "passphrase":
        return {"passphrase": "words", "passphrase_cost": CHEAP}, {"passphrase": "words"}
    if request.param == "wrapper":
        return {"wrappers": {"kms": aead}}, {"wrappers": {"kms": aead}}
    if request.param == "plugin":
        recipient, identity = request.getfixturevalue("toy")()
    else:
        recipient, identity = recipients["x25519"], Identity.load(samples / "x25519.identity")
    return {"recipients": recipient}, {"identities": identity}


def to(keywords):
    return {f"to_{name}": value for name, value in keywords.items()}


def is_locked(path="app.keys"):
    return "SEALWRIGHT-KEY-1" not in Path(path).read_text()


def test_a_locked_keyring_opens_only_with_its_secret(keyring, lock):
    locking, unlocking = lock
    keyring.save("app.keys", **locking)
    text = keyring.to_locked_text(**locking)
    assert is_locked()
    assert keyring.primary.to_text() not in text
    assert stat.S_IMODE(os.stat("app.keys").st_mode) == 0o600
    assert Keyring.load("app.keys", **unlocking) == Keyring.parse(text, **unlocking) == keyring
    with pytest.raises(UsageError, match=r"app\.keys: .*locked"):
        Keyring.load("app.keys")
    with pytest.raises(UsageError, match="locked"):
        Keyring.parse(text, passphrase=None)
    with pytest.raises(RejectedError):
        Keyring.load("app.keys", passphrase="other words")
    with pytest.raises(FileExistsError):
        keyring.save("app.keys", **locking)


def test_each_reader_opens_it_alone(keyring, aead):
    keyring.save("app.keys", wrappers={"kms": aead}, passphrase="words", passphrase_cost=CHEAP)
    assert Keyring.load("app.keys", wrappers={"kms": aead}) == keyring
    assert Keyring.load("app.keys", passphrase="words") == keyring
    with pytest.raises(RejectedError, match="above the limit"):
        Keyring.load("app.keys", passphrase="words", max_passphrase_memory=1024)


@pytest.mark.parametrize(
    "empty",
    [
        {"recipients": []},
        {"recipients": ""},
        {"recipients": "# nobody\n"},
        {"recipients": iter(())},
        {"wrappers": {}},
        {"passphrase": ""},
        {"passphrase": "\n"},
        {"passphrase": None},
        {"passphrase_cost": CHEAP},
        {"recipients": None, "wrappers": {}},
    ],
)
def test_an_empty_lock_never_writes_keys_in_the_clear(keyring, empty):
    with pytest.raises(UsageError):
        keyring.save("app.keys", **empty)
    with pytest.raises(UsageError):
        keyring.to_locked_text(**empty)
    assert not os.listdir()
    keyring.save("app.keys")
    with pytest.raises(UsageError):
        Keyring.lock_file("app.keys", **to(empty))


@pytest.mark.parametrize(
    "secret", [{"passphrase": "words"}, {"passphrase": ""}, {"identities": []}, {"wrappers": {}}]
)
def test_a_plain_keyring_does_not_pass_for_a_locked_one(keyring, secret):
    keyring.save("app.keys")
    for call in Keyring.load, Keyring.rotate_file, Keyring.add_in_file, Keyring.unlock_file:
        with pytest.raises(UsageError, match=r"not locked|empty"):
            call("app.keys", **secret)
    with pytest.raises(UsageError, match=r"not locked|empty"):
        Keyring.parse(keyring.to_text(), **secret)
    assert Keyring.load("app.keys") == keyring


def test_a_misspelt_keyword_is_refused(keyring):
    for name in "password", "recipient", "key", "identities", "to_passphrase":
        with pytest.raises(TypeError, match=name):
            keyring.save("app.keys", **{name: "words"})
    assert not os.listdir()
    keyring.save("app.keys")
    for name in "password", "identity", "context", "recipients":
        for call in Keyring.load, Keyring.rotate_file, Keyring.lock_file:
            with pytest.raises(TypeError, match=name):
                call("app.keys", **{name: "words"})


def test_a_keys_life_in_a_value(keyring):
    added = keyring.added()
    old, new = added.keys
    assert added.primary == old == keyring.primary
    assert added.promoted(new.id.upper()).keys == (new, old)
    assert added.promoted(new.id).retired(old.id).keys == (new,)
    for call, kind, message in [
        (lambda: added.retired(old.id), UsageError, "primary"),
        (lambda: keyring.promoted(new.id), UsageError, new.id),
        (lambda: keyring.retired(new.id), UsageError, new.id),
        (lambda: keyring.promoted(old.to_text()), UsageError, "hex"),
        (lambda: keyring.promoted(old), TypeError, "str, not Key"),
    ]:
        with pytest.raises(kind, match=message) as caught:
            call()
        assert old.to_text() not in str(caught.value)


def live(keyring, **unlocking):
    def check(result, *keys):
        assert result.keys == Keyring.load("app.keys", **unlocking).keys == keys
        assert is_locked() == bool(unlocking)

    added = Keyring.add_in_file("app.keys", **unlocking)
    old, new = keyring.primary, added.keys[-1]
    check(added, old, new)
    check(Keyring.promote_in_file("app.keys", new.id, **unlocking), new, old)
    before = Path("app.keys").read_bytes()
    with pytest.raises(UsageError, match="primary"):
        Keyring.retire_in_file("app.keys", new.id, **unlocking)
    assert Path("app.keys").read_bytes() == before
    check(Keyring.retire_in_file("app.keys", old.id, **unlocking), new)
    rotated = Keyring.rotate_file("app.keys", **unlocking)
    check(rotated, rotated.primary, new)


def test_a_keys_life_in_a_plain_file(keyring):
    keyring.save("app.keys")
    live(keyring)


def test_a_keys_life_in_a_locked_file(keyring, lock):
    keyring.save("app.keys", **lock[0])
    with pytest.raises(UsageError, match="locked"):
        Keyring.rotate_file("app.keys")
    live(keyring, **lock[1])


def test_only_a_regular_file_is_changed():
    os.mkfifo("pipe")
    with pytest.raises(UsageError, match="regular file"):
        Keyring.add_in_file("pipe")
    with pytest.raises(FileNotFoundError, match="missing"):
        Keyring.add_in_file("missing")


def test_a_file_is_locked_locked_anew_and_unlocked_in_place(keyring, aead):
    text, kms = "# production\n\n" + keyring.to_text(), {"kms": aead}
    Path("app.keys").write_text(text)
    with pytest.raises(UsageError, match="to_wrappers"):
        Keyring.lock_file("app.keys", wrappers=kms)
    assert Keyring.lock_file("app.keys", to_wrappers=kms) == keyring
    assert is_locked()
    with pytest.raises(UsageError, match="locked"):
        Keyring.lock_file("app.keys", to_wrappers=kms)
    Keyring.lock_file("app.keys", wrappers=kms, to_passphrase="words", to_passphrase_cost=CHEAP)
    with pytest.raises(RejectedError):
        Keyring.unlock_file("app.keys", wrappers=kms)
    assert Keyring.unlock_file("app.keys", passphrase="words") == keyring
    assert (Path("app.keys").read_text(), os.listdir()) == (text, ["app.keys"])


def test_a_lock_that_is_only_partly_post_quantum_is_pointed_out(keyring, recipients):
    with pytest.warns(UserWarning, match="not post-quantum") as caught:
        keyring.save("app.keys", recipients=recipients.values())
    assert caught[0].filename == __file__


def test_no_output_replaces_a_locked_keyring(keyring, aead):
    kms = {"kms": aead}
    keyring.save("app.keys", wrappers=kms)
    loaded = Keyring.load("app.keys", wrappers=kms)
    for key in keyring, loaded.added(), Keyring.add_in_file("app.keys", wrappers=kms).primary:
        with pytest.raises(UsageError, match="key file"):
            sealwright.open("app.keys", "wb", key)


def test_a_signal_while_a_lock_is_made_changes_no_file(keyring, aead):
    class Interrupt(BaseException):
        pass

    def interrupt(*_):
        raise Interrupt

    kms = {"kms": aead}
    keyring.save("app.keys", wrappers=kms)
    before = Path("app.keys").read_bytes()
    slow = {"passphrase": "words", "passphrase_cost": PassphraseCost(64 << 10, 3, 1)}
    old = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        for call in (
            lambda: keyring.save("new.keys", **slow),
            lambda: Keyring.lock_file("app.keys", wrappers=kms, **to(slow)),
        ):
            # This timer counts the process's own work, and only Argon2 does that much.
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            with pytest.raises(Interrupt):
                call()
    finally:
        signal.signal(signal.SIGVTALRM, old)
    assert (Path("app.keys").read_bytes(), os.listdir()) == (before, ["app.keys"])


UNSYNCED = """
import os, sys, sealwright
keyring, lock = sealwright.Keyring.generate(), {"recipients": sys.argv[1]} if sys.argv[1] else {}
for call in (
    lambda: keyring.save("app.keys", **lock),
    lambda: sealwright.open("app.keys", "wb", keyring),
):
    try:
        call()
    except Exception as error:
        print(type(error).__name__, os.path.exists("app.keys"))
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("locked", [False, True])
def test_a_file_that_save_wrote_before_it_failed_is_protected(recipients, locked):
    strace = ["strace", "-o", os.devnull, "-P", os.getcwd(), "--inject=fsync:error=EIO"]
    command = [sys.executable, "-c", UNSYNCED, recipients["x25519"] if locked else ""]
    assert subprocess.check_output([*strace, *command]) == b"OSError True\nUsageError True\n"
