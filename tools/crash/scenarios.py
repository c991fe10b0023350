"""The commands under test, the files that they start from, and what a whole result is."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# More than one chunk, and too long for btrfs to keep inside the inode as it does a keyring.
PLAINTEXT = bytes(range(251)) * 300
# A key that protects nothing. A command line can name it, since its id is known beforehand.
SPARE_KEY = b"SEALWRIGHT-KEY-14CQSU956AUH3RFYRQ4CYCA6SXDDMLGUVX22Z6QH9V5WM4R57MVSSX4W2ZG\n"
SPARE_ID = "41a29231"
LOCKED = "locked.key --unlock-passphrase-file passphrase"


@dataclass(frozen=True)
class Folder:
    """Files on the host, and the command that reads them."""

    command: Path
    path: Path

    def run(self, arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [self.command, *arguments.split()], cwd=self.path, input=b"", capture_output=True
        )

    def opens(self, file: str, keyring: str) -> bool:
        result = self.run(f"decrypt -k {keyring} {file}")
        return result.returncode == 0 and result.stdout == PLAINTEXT

    def count_keys(self, keyring: str) -> int:
        if self.run(f"encrypt -k {keyring}").returncode != 0:
            return 0
        return (self.path / keyring).read_bytes().count(b"SEALWRIGHT-KEY-")

    def is_plaintext(self, file: str) -> bool:
        return (self.path / file).read_bytes() == PLAINTEXT


@dataclass(frozen=True)
class Scenario:
    """A command line, and for each file that it writes a test that the file is new and whole."""

    arguments: str
    outputs: dict[str, Callable[[Folder], bool]]


SCENARIOS = [
    Scenario("keygen -o new.key", {"new.key": lambda f: f.count_keys("new.key") == 1}),
    Scenario(
        "rotate a.key",
        {"a.key": lambda f: f.count_keys("a.key") == 2 and f.opens("a.swr", "a.key")},
    ),
    Scenario(
        f"key promote {LOCKED} {SPARE_ID}",
        {"locked.key": lambda f: f.run(f"key list {LOCKED}").stdout.startswith(SPARE_ID.encode())},
    ),
    Scenario(
        "encrypt -k a.key -o new.swr plain", {"new.swr": lambda f: f.opens("new.swr", "a.key")}
    ),
    Scenario(
        "encrypt --new-key new.key -o new.swr plain",
        {
            "new.key": lambda f: f.count_keys("new.key") == 1,
            "new.swr": lambda f: f.opens("new.swr", "new.key"),
        },
    ),
    Scenario(
        "encrypt -k b.key --force -o a.swr plain", {"a.swr": lambda f: f.opens("a.swr", "b.key")}
    ),
    Scenario("decrypt -k a.key -o new a.swr", {"new": lambda f: f.is_plaintext("new")}),
    Scenario("decrypt -k a.key --force -o old a.swr", {"old": lambda f: f.is_plaintext("old")}),
    Scenario(
        "rewrap -k a.key --to-key b.key a.swr", {"a.swr": lambda f: f.opens("a.swr", "b.key")}
    ),
    Scenario("rekey -k a.key --to-key b.key a.swr", {"a.swr": lambda f: f.opens("a.swr", "b.key")}),
]


def make_fixture(folder: Folder) -> None:
    """Write the files that every trial starts from."""
    folder.path.mkdir()
    (folder.path / "plain").write_bytes(PLAINTEXT)
    (folder.path / "old").write_bytes(b"an older copy\n")
    for arguments in "keygen -o b.key", "encrypt --new-key a.key -o a.swr plain":
        folder.run(arguments).check_returncode()
    (folder.path / "passphrase").write_bytes(b"made up\n")
    (folder.path / "locked.key").write_bytes((folder.path / "a.key").read_bytes() + SPARE_KEY)
    lock = "key lock locked.key --to-passphrase-file passphrase --passphrase-memory 32K"
    folder.run(lock).check_returncode()
