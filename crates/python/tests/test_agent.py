"""Signing through ssh-agent."""

import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from openssh import KINDS, PASSPHRASE
from test_signing import KEY, signer_of, write

import sealwright
from sealwright import SigningKey, UsageError

CALLS = {
    "open": lambda key: write(sign=key),
    "rekey": lambda key: sealwright.rekey("file", KEY, to_key=KEY, sign=key),
}


@pytest.fixture(params=CALLS)
def fail_to_sign(request):
    """Signs a file anew, and afterwards asserts that it is as it was."""
    write()
    before = Path("file").read_bytes()
    yield CALLS[request.param]
    assert Path("file").read_bytes() == before
    assert not list(Path().glob(".sealwright*"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_public_key_signs_through_the_agent(ssh_keys, agent, kind):
    public = ssh_keys / f"{kind}.pub"
    agent.add(ssh_keys / kind)
    write(sign=SigningKey.load(public, agent=agent.socket))
    assert signer_of(signers=public).name == kind


def test_the_variable_names_the_agent_unless_the_key_does(ssh_keys, agent, monkeypatch):
    public = ssh_keys / "ada.pub"
    agent.add(ssh_keys / "ada")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(agent.socket))
    write(sign=public)
    assert signer_of(signers=public).name == "ada"
    with pytest.raises(OSError, match="ssh-agent failed"):
        write(sign=SigningKey.parse(public.read_text(), agent="absent"))


def test_a_locked_key_signs_through_an_agent_that_holds_it(ssh_keys, agent):
    key = SigningKey.load(ssh_keys / "locked", agent=agent.socket)
    with pytest.raises(UsageError, match="passphrase"):
        write(sign=key)
    shutil.copy(ssh_keys / "locked", "open")
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", PASSPHRASE, "-N", "", "-f", "open"], check=True)
    agent.add("open")
    write(sign=key)
    assert signer_of(signers=ssh_keys / "locked.pub").name == "locked"


def test_an_agent_that_is_absent_lacks_the_key_or_refuses(ssh_keys, agent, fail_to_sign):
    agent.add(ssh_keys / "ada", "-c")
    for name, path, kind, message in [
        ("ada.pub", None, UsageError, "SSH_AUTH_SOCK is not set"),
        ("ada.pub", "absent", OSError, "ssh-agent failed: absent: No such file"),
        ("eve.pub", agent.socket, UsageError, "does not hold"),
        ("ada.pub", agent.socket, OSError, "it refused"),
    ]:
        with pytest.raises(kind, match=message):
            fail_to_sign(SigningKey.load(ssh_keys / name, agent=path))


@pytest.mark.parametrize("name", ["ada.pub", "locked"])
def test_other_threads_run_and_ctrl_c_ends_the_wait(ssh_keys, fail_to_sign, name):
    def hang():
        with listener.accept()[0] as connection:
            connection.settimeout(30)
            request = connection.recv(100)
            os.kill(os.getpid(), signal.SIGINT)
            return request, connection.recv(100)

    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
            listener.settimeout(30)
            listener.bind("socket")
            listener.listen()
            seen = pool.submit(hang)
            with pytest.raises(KeyboardInterrupt):
                fail_to_sign(SigningKey.load(ssh_keys / name, agent="socket"))
    finally:
        signal.signal(signal.SIGINT, old)
    # A request for the list of keys, and then the end of the connection.
    assert seen.result() == (b"\0\0\0\1\x0b", b"")
