"""The commands under test, the files that they start from, and what a whole result is."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# More than one chunk, and too long for btrfs to keep inside the inode as it does a keyring.
PLAINTEXT = bytes(range(251)) * 300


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
