"""The tests. Usage: cases.py BUILT_TREE [PART_OF_A_NAME]"""

import itertools
import os
import pty
import random
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import relay
import sources
import stock
from peer import PING, PONG, UNIMPLEMENTED, USERAUTH_SUCCESS, Peer, strings
from rig import CIPHERS, PATIENCE, Rig, Server, chunk_len, temporary_rig

GCM, CHACHA, STOCK_GCM = "im-aes128-gcm-1024", "im-chacha-poly-255", "aes128-gcm@openssh.com"
BOTH, SIDES = (GCM, CHACHA), ("client", "server")
DATA = random.Random(1).randbytes(8 << 20)
LIMIT = "SSH_INTERMAC_CHUNK_LIMIT"

Case = Callable[..., None]
CASES: list[tuple[Case, tuple[Any, ...]]] = [(test, ()) for test in sources.TESTS]


def case(*choices: Iterable[Any]) -> Callable[[Case], Case]:
    """Registers a test once for each combination of its arguments."""

    def register(function: Case) -> Case:
        CASES.extend((function, arguments) for arguments in itertools.product(*choices))
        return function

    return register


def serve(
    rig: Rig, *settings: str, environment: Mapping[str, str] = {}
) -> AbstractContextManager[Server]:
    return rig.server(*settings, "Ciphers +" + ",".join(CIPHERS), environment=environment)


def echo(
    rig: Rig,
    server: Server,
    cipher: str,
    data: bytes,
    *options: str,
    environment: Mapping[str, str] = {},
) -> str:
    """Sends `data` there and back, and gives the client's log."""
    command = rig.command("ssh", server, "-v", "-c", cipher, *options, "rig", "cat")
    output, log = rig.run(command, data, environment)
    assert output == data, "the data changed"
    for direction in ("client->server", "server->client"):
        assert f"{direction} cipher: {cipher} " in log, log
    return log


def rekeys(log: str) -> int:
    return log.count("SSH2_MSG_NEWKEYS received") - 1


@case()
def offers_them_only_when_asked(rig: Rig) -> None:
    known = rig.run([str(rig.tree / "ssh"), "-Q", "cipher"])[0].decode().split()
    assert sorted(name for name in known if name.startswith("im-")) == sorted(CIPHERS)
    with rig.server() as server:
        assert (
            "no matching cipher"
            in rig.run(rig.command("ssh", server, "-c", GCM, "rig", "true"), status=255)[1]
        )
    with rig.server("Ciphers " + ",".join(CIPHERS)) as server:
        assert (
            "no matching cipher"
            in rig.run(rig.command("ssh", server, "rig", "true"), status=255)[1]
        )


@case()
def key_files_refuse_them(rig: Rig) -> None:
    key = rig.folder / "refused"
    keygen = [
        str(rig.tree / "ssh-keygen"),
        "-qt",
        "ed25519",
        "-a1",
        "-N",
        "passphrase",
        "-Z",
        GCM,
        "-f",
        str(key),
    ]
    assert "invalid argument" in rig.run(keygen, status=1)[1]
    assert not key.exists()


@case(CIPHERS)
def transfer(rig: Rig, cipher: str) -> None:
    with serve(rig) as server:
        echo(rig, server, cipher, DATA[:500_000])


@case(CIPHERS)
def nonces_survive_the_hand_over(rig: Rig, cipher: str) -> None:
    """The login ends sshd-auth. A second process that counted from 0 would fail the first ping."""
    with serve(rig) as server, closing(Peer(server, cipher)) as peer:
        peer.log_in(rig.folder / "user")
        assert peer.sending
        assert peer.sending.index > 0
        assert peer.receiving
        assert peer.receiving.index > 0
        for step, last in itertools.product((-1, 0, 1), (b"\0", b"\1")):
            # With its type and length, the payload is `step` bytes longer than two chunks.
            peer.ping(DATA[: 2 * chunk_len(cipher) - 6 + step] + last)


@case(BOTH)
def hand_over_inside_a_packet(rig: Rig, cipher: str) -> None:
    with serve(rig) as server, closing(Peer(server, cipher)) as peer:
        login = peer.login_request(rig.folder / "user")
        ping = peer.seal(PING, strings(DATA[:5000]))
        cut = chunk_len(cipher) + 100
        peer.socket.sendall(login + ping[:cut])
        peer.expect(USERAUTH_SUCCESS)
        peer.socket.sendall(ping[cut:])
        assert peer.expect(PONG) == strings(DATA[:5000])


@case()
def works_in_the_sandbox(rig: Rig) -> None:
    with serve(rig, "LogLevel DEBUG3") as server:
        for cipher in BOTH:
            echo(rig, server, cipher, b"hello")
        assert "attaching seccomp filter" in server.log()
        assert "prctl(" not in server.log(), "this kernel refused the filter"


@case(BOTH, ("strict", "lax"))
def sequence_numbers(rig: Rig, cipher: str, exchange: str) -> None:
    """The server names the sequence number of a packet that it does not know."""
    strict = exchange == "strict"
    with serve(rig) as server, closing(Peer(server, cipher, strict)) as peer:
        peer.log_in(rig.folder / "user")
        for expected in (2, 0) if strict else (5, 9):
            peer.send(200)
            assert int.from_bytes(peer.expect(UNIMPLEMENTED), "big") == expected
            peer.exchange_keys()
        peer.ping(b"under the third key")


@case()
def packet_size_is_capped(rig: Rig) -> None:
    with serve(rig) as server, closing(Peer(server, GCM)) as peer:
        peer.log_in(rig.folder / "user")
        peer.ping(DATA[: (256 << 10) - 5])
        # One byte more, of which the last chunk is never sent.
        peer.socket.sendall(peer.seal(PING, strings(DATA[: (256 << 10) - 4]))[: -(1024 + 17)])
        server.wait_for("the message is longer than the limit")


@case(("im-aes128-gcm-127", "im-chacha-poly-8192"))
def every_default_key_exchange(rig: Rig, cipher: str) -> None:
    moduli = f"ModuliFile {rig.tree}/moduli"
    with serve(rig) as server:
        settings = rig.run(rig.command("ssh", server, "-G", "rig"))[0].decode()
    exchanges = settings.partition("\nkexalgorithms ")[2].split()[0]
    with serve(rig, f"KexAlgorithms {exchanges}", moduli) as server:
        for exchange in exchanges.split(","):
            # Only a second exchange travels in InterMAC.
            log = echo(
                rig,
                server,
                cipher,
                DATA[:200_000],
                f"-oKexAlgorithms={exchange}",
                "-oRekeyLimit=160K",
            )
            assert f"kex: algorithm: {exchange}" in log
            assert "resetting send seqnr" in log
            assert rekeys(log) >= 1


@case(BOTH, SIDES)
def rekey_by_bytes(rig: Rig, cipher: str, side: str) -> None:
    limits = {name: "256K" if name == side else "default" for name in SIDES}
    with serve(rig, f"RekeyLimit {limits['server']}") as server:
        assert rekeys(echo(rig, server, cipher, DATA, f"-oRekeyLimit={limits['client']}")) >= 3


@case(SIDES)
def rekey_by_time(rig: Rig, side: str) -> None:
    limits = {name: "default 1" if name == side else "default none" for name in SIDES}
    slow_echo = "for i in 1 2 3 4 5 6; do head -c 100000; sleep 0.4; done"
    with serve(rig, f"RekeyLimit {limits['server']}") as server:
        command = rig.command(
            "ssh", server, "-v", "-c", GCM, f"-oRekeyLimit={limits['client']}", "rig", slow_echo
        )
        output, log = rig.run(command, DATA[:600_000])
        assert output == DATA[:600_000]
        assert rekeys(log) >= 1


@case(BOTH, SIDES, ("up", "down"))
def rekey_at_our_limit(rig: Rig, cipher: str, side: str, direction: str) -> None:
    """Only one side knows of the limit, and it mostly sends or mostly receives."""
    limits = {
        name: {LIMIT: str((6 << 20) // chunk_len(cipher))} if name == side else {} for name in SIDES
    }
    file = rig.folder / "limit"
    file.write_bytes(DATA if direction == "down" else b"")
    with serve(rig, environment=limits["server"]) as server:
        remote, data = (f"cat {file}", b"") if direction == "down" else (f"cat > {file}", DATA)
        output, log = rig.run(
            rig.command("ssh", server, "-v", "-c", cipher, "rig", remote), data, limits["client"]
        )
        assert output + data == file.read_bytes() == DATA
        assert rekeys(log) >= 1


@case()
def no_rekey_unless_due(rig: Rig) -> None:
    with serve(rig) as server:
        assert rekeys(echo(rig, server, GCM, DATA)) == 0


@case()
def a_spent_key_ends_the_connection(rig: Rig) -> None:
    with serve(rig) as server:
        log = rig.run(
            rig.command("ssh", server, "-c", GCM, "rig", "true"),
            environment={LIMIT: "1"},
            status=255,
        )[1]
        assert "reached its usage limit" in log


@case(BOTH)
def compression(rig: Rig, cipher: str) -> None:
    with serve(rig) as server:
        log = echo(rig, server, cipher, DATA[:500_000].hex().encode(), "-C", "-oRekeyLimit=128K")
        assert "compression: zlib@openssh.com" in log
        assert rekeys(log) >= 1


def sftp_round_trip(rig: Rig, server: Server, *options: str) -> str:
    local, back, remote = (
        rig.folder / "local",
        rig.folder / "back",
        server.log_file.with_name("remote"),
    )
    local.write_bytes(DATA)
    back.unlink(missing_ok=True)
    batch = f"put {local} {remote}\nget {remote} {back}\n".encode()
    log = rig.run(rig.command("sftp", server, "-v", "-b", "-", *options, "rig"), batch)[1]
    assert remote.read_bytes() == back.read_bytes() == DATA
    return log


@case(BOTH)
def sftp(rig: Rig, cipher: str) -> None:
    with serve(rig) as server:
        assert f"cipher: {cipher} " in sftp_round_trip(rig, server, "-c", cipher)


@case(BOTH)
def scp(rig: Rig, cipher: str) -> None:
    with serve(rig) as server:
        local, remote, back = (
            server.log_file.with_name(name) for name in ("local", "remote", "back")
        )
        local.write_bytes(DATA)
        rig.run(rig.command("scp", server, "-c", cipher, str(local), f"rig:{remote}"))
        rig.run(rig.command("scp", server, "-c", cipher, f"rig:{remote}", str(back)))
        assert remote.read_bytes() == back.read_bytes() == DATA
        assert f"cipher: {cipher} " in server.log()


@case(("im-aes128-gcm-127", CHACHA))
def one_byte_at_a_time(rig: Rig, cipher: str) -> None:
    with serve(rig) as server, relay.relay(server, relay.trickle, relay.trickle) as slow:
        log = echo(
            rig, slow, cipher, DATA[:3000], "-oKexAlgorithms=curve25519-sha256", "-oRekeyLimit=4K"
        )
        assert rekeys(log) >= 1


@case(BOTH, SIDES, (0, -1, None))
def flipped_bit(rig: Rig, cipher: str, victim: str, byte: int | None) -> None:
    """The victim gets nothing after the damaged chunk. With no damage, it goes on waiting."""
    stalled = threading.Event()
    stall = relay.stall(chunk_len(cipher) + 17, 100, byte, stalled)
    pumps = (stall, relay.copy) if victim == "server" else (relay.copy, stall)
    file = rig.folder / "bulk"
    file.write_bytes(DATA[:300_000])
    with serve(rig) as server, relay.relay(server, *pumps) as faulty, file.open() as data:
        command = rig.command("ssh", faulty, "-c", cipher, "rig", "cat")
        with subprocess.Popen(
            command,
            stdin=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=rig.environment,
            text=True,
        ) as client:
            try:
                assert stalled.wait(PATIENCE), "the connection ended before the hundredth chunk"
                if byte is None:
                    time.sleep(0.3)
                    assert client.poll() is None
                    return
                log = client.communicate(timeout=PATIENCE)[1]
            finally:
                client.kill()
        assert client.returncode == 255
        if victim == "server":
            server.wait_for("message authentication code incorrect")
            log = server.log()
        assert "message authentication code incorrect" in log, log
        assert "an SSH packet is not authentic" in log, log
        assert "same role" not in log, log


@case(BOTH)
def keystroke_timing_stays_obscured(rig: Rig, cipher: str) -> None:
    """ssh tells typing from bulk data by how few bytes wait to be sent, and a chunk is not few."""
    keyboard, terminal = pty.openpty()
    # Only root can hand out a terminal on every system. For ssh it is enough to have asked for one,
    # and it goes on without if it was given no command.
    settings = "PermitTTY no", "ForceCommand echo; read line"
    with serve(rig, *settings) as server, open(keyboard, "wb", buffering=0) as keys:
        log = server.log_file.with_name("client")
        command = rig.command("ssh", server, "-vvv", "-E", str(log), "-c", cipher, "rig")
        with subprocess.Popen(
            command, stdin=terminal, stdout=subprocess.PIPE, stderr=terminal, env=rig.environment
        ) as client:
            os.close(terminal)
            assert client.stdout
            assert client.stdout.readline()
            for key in (b"a", b"b", b"\r"):
                time.sleep(0.1)
                keys.write(key)
            client.communicate(timeout=PATIENCE)
        assert "obfuscate_keystroke_timing: starting" in log.read_text()


@case((STOCK_GCM, "chacha20-poly1305@openssh.com", "aes128-ctr"))
def stock_client(rig: Rig, cipher: str) -> None:
    with serve(rig) as server:
        command = rig.command(
            stock.client(), server, "-v", "-c", cipher, "-oRekeyLimit=256K", "rig", "cat"
        )
        output, log = rig.run(command, DATA[: 1 << 20])
        assert output == DATA[: 1 << 20]
        assert rekeys(log) >= 1


@case()
def stock_server(rig: Rig) -> None:
    with rig.server(daemon=stock.server(rig.folder / "stock")) as server:
        for cipher in (STOCK_GCM, "chacha20-poly1305@openssh.com", "aes128-ctr"):
            log = sftp_round_trip(rig, server, "-c", f"{GCM},{cipher}", "-oRekeyLimit=4M")
            assert f"cipher: {cipher} " in log
            assert rekeys(log) >= 1


def main(tree: str, wanted: str = "") -> int:
    passed = failed = 0
    with temporary_rig(Path(tree)) as rig:
        for function, arguments in CASES:
            name = " ".join([function.__name__, *map(str, arguments)])
            if wanted not in name:
                continue
            try:
                function(rig, *arguments)
                passed += 1
            except (AssertionError, OSError, subprocess.SubprocessError):
                failed += 1
                print(f"FAILED: {name}\n{traceback.format_exc()}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
