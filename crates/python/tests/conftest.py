import itertools
import os
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tink
from openssh import KINDS, PASSPHRASE, Agent, keygen
from tink import aead as tink_aead
from vault import Vault

import sealwright


@pytest.fixture(scope="session")
def root():
    """The top of the repository."""
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def samples(root):
    return root / "crates/sealwright/tests/files/samples"


@pytest.fixture(scope="session")
def recipients(samples):
    """The public keys of the sample identities."""
    classical = (samples / "x25519.identity").read_text().split("public key: ")[1].split()[0]
    quantum = (Path(__file__).parent / "post-quantum.recipient").read_text().strip()
    return {"x25519": classical, "post-quantum": quantum}


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _with_no_agent(monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


@pytest.fixture(scope="session")
def ssh_keys(tmp_path_factory):
    """A folder with a key of each kind, and the keys `ada`, `eve` and `locked`."""
    folder = tmp_path_factory.mktemp("ssh")
    for name, options in KINDS.items():
        keygen(folder / name, *options)
    keygen(folder / "ada")
    keygen(folder / "eve")
    keygen(folder / "locked", passphrase=PASSPHRASE)
    return folder


@pytest.fixture
def agent():
    """An ssh-agent with no keys yet."""
    with Agent() as started:
        yield started


@pytest.fixture
def keyring():
    return sealwright.Keyring.generate()


@pytest.fixture
def aead():
    """One of Tink's AEADs, with a new key."""
    tink_aead.register()
    handle = tink.new_keyset_handle(tink_aead.aead_key_templates.AES256_GCM)
    return handle.primitive(tink_aead.Aead)


@pytest.fixture
def vault():
    server = Vault()
    yield server
    server.stop()


@pytest.fixture
def toy(root, monkeypatch):
    """Puts the test plugin on the path. Makes a recipient and an identity with the given habits."""
    # The plugin takes the first python3, and a version manager's is slow to start.
    folders = [root / "tools/plugin", Path(sys.executable).parent]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    monkeypatch.setenv("TOY_PLUGIN_LOG", "plugin.log")

    def make(*habits):
        text = subprocess.check_output(["age-plugin-toy", "--keygen", "token", *habits], text=True)
        return text.splitlines()[0].split()[-1], sealwright.Identity.parse(text)

    return make


@pytest.fixture(scope="session")
def program(root):
    """Runs one of the project's Rust programs, and returns its output."""
    folder = Path(os.environ.get("SEALWRIGHT_BIN", root / "target/release"))

    def run(name, *arguments):
        return subprocess.run(
            [folder / name, *arguments], check=True, stdout=subprocess.PIPE
        ).stdout

    return run


@pytest.fixture(scope="session")
def in_new_interpreter():
    """Runs a program in its own process, asserts a quiet and clean end, and returns its output."""

    def run(code, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as pool:
        yield pool


@pytest.fixture
def sockets():
    near, far = socket.socketpair()
    with near, far:
        near.settimeout(30)
        far.settimeout(30)
        yield near, far


@pytest.fixture
def harmless_signals():
    """Sends the main thread signals whose handler returns. The event is set after a few."""
    count, several, done = itertools.count(), threading.Event(), threading.Event()
    old = signal.signal(signal.SIGUSR1, lambda *_: None)

    def send():
        while not done.wait(0.002):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            if next(count) == 20:
                several.set()

    sender = threading.Thread(target=send)
    sender.start()
    yield several
    done.set()
    sender.join()
    signal.signal(signal.SIGUSR1, old)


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
