import os
import signal
import subprocess
import warnings
from pathlib import Path

import pytest

import sealwright


@pytest.fixture(scope="session")
def root():
    """The top of the repository."""
    return Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def keyring():
    return sealwright.Keyring.generate()


@pytest.fixture(scope="session")
def program(root):
    """Runs one of the project's Rust programs, and returns its output."""
    folder = Path(os.environ.get("SEALWRIGHT_BIN", root / "target/release"))

    def run(name, *arguments):
        return subprocess.run(
            [folder / name, *arguments], check=True, stdout=subprocess.PIPE
        ).stdout

    return run


@pytest.fixture
def in_child():
    """Runs a function in a forked child, and asserts that it neither raises nor hangs."""

    def run(function):
        with warnings.catch_warnings():
            # Python warns of forking a process with threads, which is the case under test.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            status = 1
            try:
                signal.alarm(30)
                function()
                status = 0
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0

    return run
