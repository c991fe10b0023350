"""Files go from the command to age and back."""

import os
import pty
import random
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest

NEW = Path(os.environ["NEW_AGE"])
AGES = {"debian": shutil.which("age"), "1.3": str(NEW / "age")}
MAKERS = {
    "x25519": "age-keygen -o key && age-keygen -y key > key.pub",
    "ssh-ed25519": "ssh-keygen -q -t ed25519 -N '' -f key",
    "ssh-rsa": "ssh-keygen -q -t rsa -b 2048 -N '' -f key",
    "plugin": "age-plugin-toy --keygen a grease > key && grep -o 'age1.*' key > key.pub",
    "post-quantum": '"$NEW_AGE/age-keygen" -pq -o key && "$NEW_AGE/age-keygen" -y key > key.pub',
}
PAIRS = [
    (age, kind) for age in AGES for kind in MAKERS if (age, kind) != ("debian", "post-quantum")
]


@pytest.fixture(autouse=True)
def _in_a_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, input=b""):
    return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout


def typing(passphrase, prompts, *command):
    """Runs a command on a terminal, and answers each of its prompts once the echo is off."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command[0], command)
    for prompt in prompts:
        shown = b""
        while prompt not in shown:
            shown += os.read(terminal, 1024)
        while termios.tcgetattr(terminal)[3] & termios.ECHO:
            time.sleep(0.01)
        os.write(terminal, passphrase.encode() + b"\n")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)


def test_the_two_programs_differ():
    # conda-forge's build calls its version "(devel)", so the package's record has to tell.
    assert list(NEW.parent.glob("conda-meta/age-1.3.*.json"))
    old, new = (run(age, "--version") for age in AGES.values())
    assert old != new


@pytest.mark.parametrize(("age", "kind"), PAIRS)
@pytest.mark.parametrize("armor", [[], ["--armor"]], ids=["binary", "armored"])
def test_recipients(age, kind, armor):
    run("sh", "-c", MAKERS[kind])
    for length in 0, 1, 1 << 16, (1 << 16) + 1:
        data = random.Random(length).randbytes(length)
        ours = run("sealwright", "encrypt", "--format", "age", "-R", "key.pub", *armor, input=data)
        assert run(AGES[age], "--decrypt", "-i", "key", input=ours) == data
        theirs = run(AGES[age], "-R", "key.pub", *armor, input=data)
        assert run("sealwright", "decrypt", "-i", "key", input=theirs) == data


@pytest.mark.parametrize("age", AGES)
def test_a_passphrase_that_is_not_in_normal_form(age):
    passphrase = "cafe\u0301 au lait"
    Path("passphrase").write_text(passphrase + "\n", encoding="utf-8")
    Path("data").write_bytes(b"data")
    secret = ["--passphrase-file", "passphrase"]
    run("sealwright", "encrypt", "--format", "age", *secret, "-o", "ours", "data")
    typing(passphrase, [b"Enter"], AGES[age], "--decrypt", "-o", "opened", "ours")
    assert Path("opened").read_bytes() == b"data"
    typing(passphrase, [b"Enter", b"Confirm"], AGES[age], "--passphrase", "-o", "theirs", "data")
    assert run("sealwright", "decrypt", *secret, "theirs") == b"data"
