"""Keys that `ssh-keygen` makes, and an `ssh-agent` of the test's own."""

import os
import subprocess
import tempfile
from pathlib import Path

KINDS = {
    "ed25519": ["-t", "ed25519"],
    "p256": ["-t", "ecdsa", "-b", "256"],
    "p384": ["-t", "ecdsa", "-b", "384"],
    "p521": ["-t", "ecdsa", "-b", "521"],
    "rsa": ["-t", "rsa", "-b", "4096"],
}
PASSPHRASE = "open sesame"


def keygen(path, *options, passphrase="", comment=None):
    """Writes `path` and its `.pub`. By default the comment is the file's name."""
    settings = ["-a", "1", "-N", passphrase, "-C", comment or path.name, "-f", path]
    subprocess.run(["ssh-keygen", "-q", *(options or KINDS["ed25519"]), *settings], check=True)


def fingerprint(path):
    return subprocess.check_output(["ssh-keygen", "-l", "-f", path], text=True).split()[1]


class Agent:
    def __enter__(self):
        # Not under `tmp_path`, which may be too long for a socket's name.
        self.folder = tempfile.TemporaryDirectory()
        self.socket = Path(self.folder.name, "socket")
        self.environment = {
            "PATH": os.environ["PATH"],
            "SSH_AUTH_SOCK": str(self.socket),
            # Whoever is asked to confirm says no.
            "SSH_ASKPASS": "false",
            "SSH_ASKPASS_REQUIRE": "force",
        }
        self.process = subprocess.Popen(
            ["ssh-agent", "-D", "-a", self.socket],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        # It prints the socket's name once it listens.
        assert b"SSH_AUTH_SOCK" in self.process.stdout.readline()
        return self

    def add(self, path, *options):
        subprocess.run(["ssh-add", "-q", *options, path], env=self.environment, check=True)

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self.folder.cleanup()
