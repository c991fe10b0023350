"""age plugins as recipients and identities, with the plugin in tools/plugin."""

import os
import signal
import threading
from pathlib import Path

import pytest

import sealwright
from sealwright import Keyring, Prompts, RejectedError, UsageError


class Person(Prompts):
    def __init__(self, pin="1234", agrees=True):
        self.pin, self.agrees, self.seen = pin, agrees, []

    def show(self, *prompt):
        self.seen.append(prompt)

    def ask(self, plugin, question, secret):
        self.seen.append((plugin, question, secret))
        return self.pin if secret else "42"

    def confirm(self, *prompt):
        self.seen.append(prompt)
        return self.agrees


def write(**options):
    with sealwright.open("file", "wb", **options) as writer:
        writer.write(b"data")


def read(**options):
    with sealwright.open("file", **options) as reader:
        return reader.read()


def assert_the_plugins_have_ended():
    for line in Path("plugin.log").read_text().splitlines():
        with pytest.raises(ProcessLookupError):
            os.kill(int(line.split()[0]), 0)


@pytest.mark.parametrize("format", ["sealwright", "age"])
def test_prompts_reach_the_program_both_ways(toy, format):
    recipient, identity = toy("touch", "confirm", "serial", "pin")
    person = Person()
    write(recipients=recipient, prompts=person, format=format)
    assert read(identities=identity, prompts=person) == b"data"
    assert person.seen == 2 * [
        ("age-plugin-toy", "Touch the token"),
        ("age-plugin-toy", "Use the token?", "Use it", "Skip it"),
        ("age-plugin-toy", "Serial number:", False),
        ("age-plugin-toy", "PIN for the token:", True),
    ]


def test_prompts_serve_keyrings_and_rewrap(toy, keyring):
    recipient, identity = toy("pin")
    keyring.save("app.keys", recipients=recipient, prompts=Person())
    assert Keyring.load("app.keys", identities=identity, prompts=Person()) == keyring
    write(key=keyring)
    sealwright.rewrap("file", keyring, to_recipients=recipient, prompts=Person())
    assert read(identities=identity, prompts=Person()) == b"data"


@pytest.mark.parametrize(
    ("habit", "prompts", "cause"),
    [
        ("pin", None, "wrong PIN"),
        ("pin", Prompts(), "wrong PIN"),
        ("pin", Person(pin="0000"), "wrong PIN"),
        ("confirm", Prompts(), "not confirmed"),
        ("confirm", Person(agrees=False), "not confirmed"),
        ("error", None, "not plugged in"),
        ("crash", None, "7"),
    ],
)
def test_a_plugins_failure_is_an_os_error(toy, capfd, habit, prompts, cause):
    write(recipients=toy()[0])
    with pytest.raises(OSError, match=f"toy.*{cause}"):
        read(identities=toy(habit)[1], prompts=prompts)
    assert capfd.readouterr() == ("", "")


def test_a_wrong_answer_or_an_exception_ends_the_plugin_and_the_call(toy):
    def failing(error):
        def show(*_):
            raise error

        return type("Failing", (Prompts,), {"show": show})()

    recipient, identity = toy("touch", "confirm", "pin")
    write(recipients=recipient, prompts=Person())
    for prompts, kind, message in [
        (Person(pin=1234), TypeError, "str or None from Prompts.ask, not int"),
        (Person(agrees="no"), TypeError, "bool or None from Prompts.confirm, not str"),
        (failing(EOFError("no terminal")), EOFError, "no terminal"),
        (failing(KeyboardInterrupt("stop")), KeyboardInterrupt, "stop"),
        (input, TypeError, "a sealwright.Prompts"),
    ]:
        with pytest.raises(kind, match=message):
            read(identities=identity, prompts=prompts)
    with pytest.raises(KeyboardInterrupt):
        write(recipients=recipient, prompts=failing(KeyboardInterrupt()))
    assert read(identities=identity, prompts=Person()) == b"data"
    assert_the_plugins_have_ended()


def test_no_file_starts_a_plugin(toy, keyring):
    write(recipients=toy()[0])
    os.remove("plugin.log")
    sealwright.inspect("file")
    with pytest.raises(RejectedError, match="no key fits"):
        read(key=keyring)
    assert not os.path.exists("plugin.log")


def test_a_missing_plugin_is_named(toy, monkeypatch):
    recipient, _ = toy()
    monkeypatch.setenv("PATH", os.getcwd())
    with pytest.raises(UsageError, match="age-plugin-toy"):
        write(recipients=recipient)


def test_an_interrupt_ends_the_wait_for_a_plugin(toy):
    done = threading.Event()

    def interrupt(_, frame):
        inside = frame.f_globals["__name__"].startswith("sealwright")
        if inside and os.path.exists("plugin.log") and not done.is_set():
            done.set()
            raise KeyboardInterrupt

    def send():
        while not done.wait(0.01):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    write(recipients=toy()[0])
    os.remove("plugin.log")
    _, identity = toy("hang")
    old, sender = signal.signal(signal.SIGUSR1, interrupt), threading.Thread(target=send)
    sender.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            read(identities=identity)
    finally:
        done.set()
        sender.join()
        signal.signal(signal.SIGUSR1, old)
    assert_the_plugins_have_ended()
