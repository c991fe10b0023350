"""The process outlives a lack of memory, its own shutdown and a small stack."""

import platform
import sys

import pytest

LIMITED = """
    import contextlib, io, resource, socket, threading
    import pyarrow as pa
    import sealwright
    from sealwright.channel import Channel, Initiator, Responder
    from sealwright.schemes import Flex

    key, data = sealwright.Key.generate(), bytes(70 << 20)
    records = sealwright.Records.deterministic(key, "purpose")
    record = records.encrypt(data)
    column, sealed = pa.array([data]), pa.array([record])
    records.encrypt_column(pa.array([b""]))
    with sealwright.open("file", "wb", key) as file:
        file.write(data)

    class Stream:
        def __init__(self):
            self.read = io.FileIO("file").read

    def send():
        near, far = socket.socketpair()
        far.send(bytes(32))
        near.settimeout(0.001)
        with contextlib.suppress(TimeoutError):
            Channel(near, key, "initiator", max_message_size=len(data)).send(data)

    def connect():
        near, far = socket.socketpair()

        def accept():
            with contextlib.suppress(sealwright.RejectedError):
                Channel.accept(far, Responder(key, "echo")).abort()

        threading.stack_size(256 << 10)
        threading.Thread(target=accept).start()
        Channel.connect(near, Initiator(key, "echo", max_message_size=len(data))).abort()

    calls = [
        lambda: records.encrypt(data),
        lambda: records.decrypt(record),
        lambda: records.reencrypt(record),
        lambda: records.lookup_values(data),
        lambda: records.encrypt_column(column),
        lambda: records.decrypt_column(sealed),
        lambda: records.reencrypt_column(sealed),
        lambda: sealwright.Records.randomized(key, memoryview(data)),
        lambda: sealwright.open(io.BytesIO(), "wb", key, context=data).close(),
        lambda: sealwright.open("file", key=key).read(),
        lambda: sealwright.open(Stream(), key=key).read(),
        lambda: sealwright.open(io.BytesIO(), "wb", passphrase="words"),
        lambda: Flex.och(key).encrypt(b"nonce", data),
        send,
        connect,
    ]
    for spare in (30, 100):
        for call in calls:
            with open("/proc/self/statm") as status:
                size = int(status.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + (spare << 20), -1))
            try:
                call()
                print(spare, "fits")
            except MemoryError:
                print(spare, "MemoryError")
    assert records.decrypt(records.encrypt(b"short")) == b"short"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_lack_of_memory_is_a_memory_error(in_new_interpreter):
    lines = in_new_interpreter(LIMITED).splitlines()
    assert {line for line in lines if line.startswith("30")} == {"30 MemoryError"}


AT_EXIT = """
    import io, threading, time
    import sealwright

    key, inside = sealwright.Key.generate(), threading.Semaphore(0)
    records = sealwright.Records.randomized(key, "purpose")
    locked = sealwright.Keyring([key]).to_locked_text(wrappers={"kms": records})

    def stay(*_):
        inside.release()
        while True:
            time.sleep(0.001)

    def having(**members):
        return type("Slow", (), members)()

    def flush():
        sealwright.open(having(write=lambda _, data: None, flush=stay), "wb", key).flush()

    def seek():
        methods = {"seekable": bool, "seek": lambda *_: 0, "tell": lambda _: 0, "read": stay}
        sealwright.open(having(**methods | {"seekable": lambda _: True}), key=key)

    for work in [
        lambda: sealwright.open(having(write=stay), "wb", key),
        lambda: sealwright.open(having(read=stay), key=key),
        flush,
        seek,
        lambda: sealwright.open(io.BytesIO(), "wb", wrappers={"kms": having(encrypt=stay)}),
        lambda: sealwright.open(io.BytesIO(), "wb", wrappers=having(items=stay)),
        lambda: sealwright.Keyring.parse(locked, wrappers={"kms": having(decrypt=stay)}),
        lambda: sealwright.Keyring.parse(locked, identities=iter(stay, None)),
        lambda: sealwright.inspect(having(read=stay)),
        lambda: sealwright.Keyring.load(having(__fspath__=stay)),
        lambda: sealwright.Keyring(iter(stay, None)),
        lambda: records.encrypt_column(having(__arrow_c_array__=stay)),
        lambda: records.encrypt_column(having(__getattr__=stay)),
    ]:
        threading.Thread(target=work, daemon=True).start()
        inside.acquire()

    class SlowExit:
        def __del__(self, sleep=time.sleep, write=print):
            sleep(0.1)
            write("survived")

    # Goes while the interpreter shuts down, which gives each thread the time to wake.
    io.slow_exit = SlowExit()
"""


def test_daemon_threads_inside_a_call_do_not_abort_the_exit(in_new_interpreter):
    assert in_new_interpreter(AT_EXIT) == "survived\n"


SMALL_STACK = """
    import io, socket, sys, threading
    import pyarrow as pa
    import sealwright
    from sealwright import Records
    from sealwright.channel import Channel, Initiator, Responder

    samples, recipient, ssh_keys = sys.argv[1:]
    key, data, column = sealwright.Key.generate(), bytes(100_000), pa.array([b"value"] * 300)

    def file(writing, reading):
        sink = io.BytesIO()
        with sealwright.open(sink, "wb", **writing) as writer:
            writer.write(data)
        assert sealwright.open(io.BytesIO(sink.getvalue()), **reading).read() == data

    def work():
        for records in Records.randomized(key, ""), Records.compact(key, "", 4):
            assert records.decrypt(records.encrypt(data)) == data
            assert records.decrypt_column(records.encrypt_column(column)) == column
        file({"key": key}, {"key": key})
        file({"key": key, "scheme": "civ", "permutation": "sparkle", "armor": True}, {"key": key})
        cost = sealwright.PassphraseCost(64, 1, 2)
        file({"passphrase": "words", "passphrase_cost": cost}, {"passphrase": "words"})
        identity = sealwright.Identity.load(f"{samples}/post-quantum.identity")
        file({"recipients": recipient}, {"identities": identity})
        file({"recipients": recipient, "format": "age"}, {"identities": identity})
        for name in "ed25519", "p521", "rsa":
            path = f"{ssh_keys}/{name}"
            file({"key": key, "sign": path}, {"key": key, "signers": f"{path}.pub"})
            assert sealwright.SigningKey.load(path).fingerprint
        keyring = sealwright.Keyring([key])
        keyring.save("app.keys", recipients=recipient)
        text = keyring.to_locked_text(recipients=recipient)
        assert keyring.parse(text, identities=identity) == keyring
        keyring.lock_file("app.keys", identities=identity, to_recipients=recipient)
        sealwright.open("file", "wb", key).finish()
        sealwright.rekey("file", key, to_recipients=recipient)
        sealwright.rewrap("file", identities=identity, to_key=key)
        sealwright.inspect("file")
        near, far = socket.socketpair()
        with far:
            far.send(bytes(32))
            with Channel(near, key, "initiator") as channel:
                channel.send(data[:20_000])
        near, far = socket.socketpair()
        threading.Thread(target=lambda: Channel.accept(far, Responder(key, "echo")).close()).start()
        with Channel.connect(near, Initiator(key, "echo")) as channel:
            assert channel.recv() is None
        print("done")

    threading.stack_size(64 << 10)
    threading.Thread(target=work).start()
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="others allow no stack this small")
def test_a_thread_with_the_least_stack_can_do_everything(
    in_new_interpreter, samples, recipients, ssh_keys
):
    printed = in_new_interpreter(SMALL_STACK, samples, recipients["post-quantum"], ssh_keys)
    assert printed == "done\n"
