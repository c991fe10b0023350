"""Files under a wrapper that the caller brings."""

import asyncio
import gc
import io
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import pytest
import tink

import sealwright
from sealwright import Keyring, RejectedError, UsageError

NAME = "hcvault://vault.example/transit/keys/app"


def write(file="file", data=b"data", **options):
    with sealwright.open(file, "wb", **options) as writer:
        writer.write(data)


def read(file="file", **options):
    with sealwright.open(file, **options) as reader:
        return reader.read()


class Spy:
    """Calls `before` and then a real wrapper."""

    def __init__(self, aead, before=lambda *_: None):
        self.aead, self.before = aead, before

    def encrypt(self, data, associated_data):
        self.before(data, associated_data)
        return self.aead.encrypt(data, associated_data)

    def decrypt(self, data, associated_data):
        self.before(data, associated_data)
        return self.aead.decrypt(data, associated_data)


def raising(error):
    def fail(*_):
        raise error

    return Spy(None, fail)


def every_call(wrapper):
    """The calls that use a wrapper, on what `sealed` has made."""
    wrappers, keyring = {NAME: wrapper}, Keyring.generate()
    return [
        lambda: read(wrappers=wrappers),
        lambda: write(wrappers=wrappers),
        lambda: Keyring.load("app.keys", wrappers=wrappers),
        lambda: Keyring.parse(Path("app.keys").read_text(), wrappers=wrappers),
        lambda: Keyring.rotate_file("app.keys", wrappers=wrappers),
        lambda: keyring.save("new.keys", wrappers=wrappers),
        lambda: keyring.to_locked_text(wrappers=wrappers),
        lambda: sealwright.rewrap("file", wrappers=wrappers, to_wrappers=wrappers),
        lambda: sealwright.rekey("file", wrappers=wrappers, to_wrappers=wrappers),
    ]


@pytest.fixture
def sealed(aead, keyring):
    """Makes a file and a keyring, and gives a function that tells whether they are unchanged."""

    def contents():
        return {path: path.read_bytes() for path in Path().iterdir()}

    write(key=keyring, wrappers={NAME: aead})
    keyring.save("app.keys", wrappers={NAME: aead})
    before = contents()
    return lambda: contents() == before


def test_a_tink_aead_fits_as_it_is(aead):
    write(wrappers={NAME: aead}, context="monday")
    assert read(wrappers=MappingProxyType({NAME: aead}), context="monday") == b"data"
    with pytest.raises(RejectedError, match="context"):
        read(wrappers={NAME: aead}, context="tuesday")


def test_a_wrapper_gets_one_call_with_no_associated_data_and_only_under_its_name(aead):
    calls = []
    spy = Spy(aead, lambda data, ad: calls.append((type(data), ad, b"monday" in data)))
    write(wrappers={NAME: spy}, context="monday")
    with pytest.raises(RejectedError, match=NAME):
        read(wrappers={NAME.upper(): spy}, context="monday")
    read(wrappers={"other": spy, NAME: spy}, context="monday")
    assert calls == [(bytes, b"", False)] * 2


@pytest.mark.parametrize("fault", ["sealed", "gone"])
def test_an_outage_of_a_kms_is_an_os_error_and_passes(vault, keyring, fault):
    wrappers = {NAME: vault.aead("app")}
    write(key=keyring, wrappers=wrappers)
    vault.fault = fault
    for call in (
        lambda: read(wrappers=wrappers),
        lambda: read(key=Keyring.generate(), wrappers=wrappers),
        lambda: write(data=b"lost", wrappers=wrappers),
    ):
        with pytest.raises(OSError, match=NAME) as caught:
            call()
        assert isinstance(caught.value.__cause__, tink.TinkError)
    assert read(key=keyring, wrappers=wrappers) == b"data"
    vault.fault = None
    assert read(wrappers=wrappers) == b"data"


def test_another_wrapper_stands_in_for_one_that_fails(aead):
    write(wrappers={"east": aead, "west": aead})
    assert read(wrappers={"east": raising(TimeoutError()), "west": aead}) == b"data"


@pytest.mark.parametrize(
    "kind", [ValueError, InterruptedError, FileNotFoundError, sealwright.UnknownKeyError]
)
def test_an_exception_is_the_cause_of_an_os_error_and_changes_no_file(sealed, kind):
    error = kind("bad request: the plaintext")
    for call in every_call(raising(error)):
        with pytest.raises(OSError, match=f"{NAME}.*{kind.__name__}") as caught:
            call()
        assert (type(caught.value), caught.value.__cause__) == (OSError, error)
        assert "the plaintext" not in str(caught.value)
    assert sealed()


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_an_interrupt_passes_through_at_once(sealed, aead, kind):
    error, calls = kind(), []
    for call in every_call(raising(error)):
        with pytest.raises(kind) as caught:
            call()
        assert caught.value is error
    assert sealed()
    write(wrappers={"east": aead, "west": aead})
    with pytest.raises(kind):
        read(wrappers={"east": raising(error), "west": Spy(aead, lambda *_: calls.append(1))})
    assert not calls


@pytest.mark.parametrize("result", ["text", None, 7])
def test_a_result_that_is_not_bytes_is_a_type_error(sealed, result):
    wrapper = SimpleNamespace(encrypt=lambda *_: result, decrypt=lambda *_: result)
    for call in every_call(wrapper):
        with pytest.raises(TypeError, match=f"{NAME}.*return bytes, not {type(result).__name__}"):
            call()
    assert sealed()


def test_a_wrong_plaintext_opens_nothing(sealed):
    with pytest.raises(RejectedError):
        read(wrappers={NAME: SimpleNamespace(decrypt=lambda *_: bytearray(99))})


def test_wrong_wrappers_are_refused(aead):
    for wrappers, kind, message in [
        (aead, TypeError, "a mapping from names to wrappers"),
        ([aead], TypeError, "a mapping from names to wrappers, not list"),
        ({b"name": aead}, TypeError, "str, not bytes"),
        ({NAME: "secret"}, TypeError, r"encrypt\(data, associated_data\), not str"),
        ({"": aead}, UsageError, "name"),
        ({"n" * 256: aead}, UsageError, "name"),
        ({}, UsageError, "key"),
    ]:
        with pytest.raises(kind, match=message):
            write(wrappers=wrappers)
    assert not os.listdir()


def test_nothing_keeps_a_wrapper(sealed, aead):
    wrapper = Spy(aead)
    alive = weakref.ref(wrapper)
    with (
        sealwright.open("file", wrappers={NAME: wrapper}) as reader,
        sealwright.open("other", "wb", wrappers={NAME: wrapper}) as writer,
    ):
        results = [call() for call in every_call(wrapper)]
        del wrapper
        assert alive() is None
        writer.write(reader.read())
    assert results


def test_nothing_keeps_a_wrapper_that_failed(sealed, keyring):
    def fail(*_):
        raise TimeoutError

    wrapper = Spy(None, fail)
    alive = weakref.ref(wrapper)
    for call in every_call(wrapper):
        with pytest.raises(OSError, match=NAME):
            call()
    del wrapper, call
    gc.collect()
    assert alive() is None


def test_threads_are_in_one_wrapper_at_once(aead):
    together = threading.Barrier(4, timeout=60)
    wrappers = {NAME: Spy(aead, lambda *_: together.wait())}

    def work(number):
        write(str(number), bytes([number]), wrappers=wrappers)
        return read(str(number), wrappers=wrappers)

    with ThreadPoolExecutor(4) as pool:
        assert b"".join(pool.map(work, range(4))) == b"\0\1\2\3"


def test_a_wrapper_may_use_the_package(sealed, aead):
    def reenter(*_):
        Keyring.rotate_file("app.keys", wrappers={NAME: aead})
        write(io.BytesIO(), wrappers={NAME: aead})

    assert len(Keyring.rotate_file("app.keys", wrappers={NAME: Spy(aead, reenter)}).keys) == 3


def test_a_child_forked_during_another_threads_call_uses_the_wrapper(sealed, aead, in_child):
    inside, leave, parent = threading.Event(), threading.Event(), os.getpid()

    def wait(*_):
        if os.getpid() == parent:
            inside.set()
            leave.wait()

    wrappers = {NAME: Spy(aead, wait)}
    with ThreadPoolExecutor() as pool:
        rotation = pool.submit(Keyring.rotate_file, "app.keys", wrappers=wrappers)
        try:
            assert inside.wait(60)
            in_child(lambda: Keyring.rotate_file("app.keys", wrappers=wrappers))
        finally:
            leave.set()
        assert len(rotation.result().keys) == 3
