"""Each case of the kit is a few lines that say what to expect, a blank line, and a file."""

import hashlib
import os
import subprocess
import zlib
from pathlib import Path

import pytest

CASES = sorted(Path(os.environ["AGE_TEST_KIT"]).iterdir())


def test_the_kit_is_there():
    assert len(CASES) >= 143


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_command_gives_the_kits_verdict(case, tmp_path):
    lines, _, file = case.read_bytes().partition(b"\n\n")
    fields = [line.split(": ", 1) for line in lines.decode().splitlines()]
    field = dict(fields)
    (tmp_path / "file").write_bytes(zlib.decompress(file) if "compressed" in field else file)
    (tmp_path / "identity").write_text("\n".join(text for key, text in fields if key == "identity"))
    passphrases = [text for key, text in fields if key == "passphrase"]

    def run(*arguments, **options):
        secrets = ["-i", "identity"] if "identity" in field else []
        # A case with no secret at all is malformed whatever is tried on it.
        if passphrases or not secrets:
            secrets += ["--passphrase-env", "PASSPHRASE"]
        environment = {**os.environ, "PASSPHRASE": [*passphrases, "none"][0]}
        command = ["sealwright", *arguments, *secrets]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, **options
        )

    status = 0 if field["expect"] == "success" else 1
    piped = run("decrypt", input=(tmp_path / "file").read_bytes())
    assert piped.returncode == status, piped.stderr
    if "payload" in field and field["expect"] != "armor failure":
        assert hashlib.sha256(piped.stdout).hexdigest() == field["payload"]
    else:
        assert piped.stdout == b""

    # A range is read by seeking.
    assert run("decrypt", "--range", "0:", "-o", "out", "file").returncode == status
    assert (tmp_path / "out").exists() == (status == 0)
    assert status or (tmp_path / "out").read_bytes() == piped.stdout
