"""The input that made a file with the command of 0.1.0 opens it, when given the same way.

That holds too where the release misread it: it kept a variable's line feed, took the first line of
a binary file, and at the prompt dropped tabs and replaced what was not UTF-8.
"""

import os
import subprocess
from pathlib import Path

import pytest
from make_samples import plaintext
from terminal import run_typing

INPUTS = (Path(__file__).parents[1] / "samples/passphrases").glob("*.input")


@pytest.mark.parametrize("name", sorted(path.stem for path in INPUTS))
def test_the_same_input_opens_the_file(name):
    source = f"passphrases/{name}.input"
    given = Path(source).read_bytes()
    decrypt = ["sealwright", "decrypt", "-o", "out", f"passphrases/{name}.swr"]
    match name.split("-")[0]:
        case "variable":
            variables = os.environ | {"GIVEN": given.decode()}
            subprocess.run([*decrypt, "--passphrase-env", "GIVEN"], env=variables, check=True)
        case "file":
            subprocess.run([*decrypt, "--passphrase-file", source], check=True)
        case "descriptor":
            subprocess.run([*decrypt, "--passphrase-fd", "0"], input=given, check=True)
        case "prompt":
            assert run_typing([*decrypt, "-p"], given) == 0
    assert Path("out").read_bytes() == plaintext(100)


def test_encrypt_asks_twice_and_decrypt_asks_by_itself():
    encrypt = ["sealwright", "encrypt", "--passphrase", "-o", "sealed", "files.txt"]
    assert run_typing(encrypt, b"made-up one", b"made-up two") == 2
    assert run_typing(encrypt, b"made-up one", b"made-up one") == 0
    assert run_typing(["sealwright", "decrypt", "-o", "out", "sealed"], b"made-up one") == 0
    assert Path("out").read_bytes() == Path("files.txt").read_bytes()


def test_a_locked_identity_is_asked_for():
    decrypt = [
        "sealwright",
        "decrypt",
        "-i",
        "keys/ssh-locked",
        "-o",
        "out",
        "files/ssh-locked.swr",
    ]
    assert run_typing(decrypt, b"made-up lock") == 0
    assert Path("out").read_bytes() == plaintext(100)
