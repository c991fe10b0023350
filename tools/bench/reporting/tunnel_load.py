"""Loads both ends of a tunnel on loopback, beside spiped and stunnel, and prints JSON.

usage: tunnel_load.py SEALWRIGHT ROUNDS [CONTENDER]...
"""

import json
import multiprocessing
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
SECONDS = 2.0
BLOCK = 256 << 10
CLIENTS = 4
IDLE = 1000
# What each idle connection has carried, in both directions, so that its buffers have been used.
USED = 64 << 10


class Route(NamedTuple):
    port: int
    pids: list[int]


def sink(connection: socket.socket) -> None:
    buffer, total = bytearray(BLOCK), 0
    while count := connection.recv_into(buffer):
        total += count
    connection.sendall(str(total).encode())


def echo(connection: socket.socket) -> None:
    while data := connection.recv(USED):
        connection.sendall(data)


def target(listener: socket.socket) -> None:
    """The first byte of a connection says what it is for."""

    def finish(work: Callable[[socket.socket], None], connection: socket.socket) -> None:
        with connection:
            work(connection)

    while True:
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        kind = connection.recv(1)
        if kind:
            connection.sendall(kind)
        if work := {b"s": sink, b"e": echo}.get(kind):
            threading.Thread(target=finish, args=(work, connection), daemon=True).start()
        else:
            connection.close()


def dial(port: int, kind: bytes) -> socket.socket:
    connection = socket.socket()
    try:
        connection.connect((HOST, port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(kind)
        if connection.recv(1) != kind:
            raise ConnectionError("the target did not answer")
    except OSError:
        connection.close()
        raise
    return connection


def stream(route: Route) -> float:
    """GB/s, until the target has counted every byte."""
    block, sent = os.urandom(BLOCK), 0
    with dial(route.port, b"s") as connection:
        start = time.perf_counter()
        while time.perf_counter() - start < SECONDS:
            connection.sendall(block)
            sent += BLOCK
        connection.shutdown(socket.SHUT_WR)
        if int(connection.recv(32)) != sent:
            raise ConnectionError("bytes were lost")
        return sent / (time.perf_counter() - start) / 1e9


def connections(route: Route) -> float:
    """How many a second get one byte to the target and back."""

    def client(start: float) -> int:
        count = 0
        while time.perf_counter() - start < SECONDS:
            dial(route.port, b"c").close()
            count += 1
        return count

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, [start] * CLIENTS)) / (time.perf_counter() - start)


def round_trip(route: Route) -> float:
    """The median for 64 bytes, in microseconds."""
    times = []
    with dial(route.port, b"e") as connection:
        for _ in range(3000):
            start = time.perf_counter()
            connection.sendall(bytes(64))
            connection.recv(64, socket.MSG_WAITALL)
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def resident(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def idle_memory(route: Route) -> float:
    """The KiB that each idle connection adds to the end that grows more."""
    before = [resident(pid) for pid in route.pids]
    with ExitStack() as stack:
        for _ in range(IDLE):
            connection = stack.enter_context(dial(route.port, b"e"))
            connection.sendall(bytes(USED))
            connection.recv(USED, socket.MSG_WAITALL)
        grown = [resident(pid) - kib for pid, kib in zip(route.pids, before, strict=True)]
    return max(grown, default=0) / IDLE


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def commands(name: str, program: str, near: int, far: int, to: int) -> list[list[str]]:
    """Both ends of a contender, each with forward secrecy and otherwise as it comes."""
    ends = [(near, far), (far, to)]
    if name == "sealwright":
        common = ["-k", "keys", "--service", "bench"]
        return [
            [program, "tunnel", role, *common, f"--listen={HOST}:{a}", f"--to={HOST}:{b}"]
            for role, (a, b) in zip(["connect", "serve"], ends, strict=True)
        ]
    if name == "spiped":
        common = ["-F", "-k", "keys", "-n", str(2 * IDLE)]
        return [
            ["spiped", role, *common, "-s", f"[{HOST}]:{a}", "-t", f"[{HOST}]:{b}"]
            for role, (a, b) in zip(["-e", "-d"], ends, strict=True)
        ]
    for role, (a, b) in zip(["yes", "no"], ends, strict=True):
        Path(f"{role}.conf").write_text(
            f"foreground = quiet\nsyslog = no\npid =\n[bench]\nclient = {role}\n"
            f"accept = {HOST}:{a}\nconnect = {HOST}:{b}\n"
            "cert = tls.crt\nkey = tls.key\nCAfile = tls.crt\nverifyPeer = yes\n"
        )
    return [["stunnel4", "yes.conf"], ["stunnel4", "no.conf"]]


@contextmanager
def running(name: str, program: str, to: int) -> Iterator[Route]:
    near, processes = to, []
    if name != "direct":
        near = free_port()
        processes = [
            subprocess.Popen(command, stderr=subprocess.DEVNULL)
            for command in commands(name, program, near, free_port(), to)
        ]
    try:
        for attempts_left in reversed(range(100)):
            try:
                dial(near, b"c").close()
                break
            except OSError:
                if not attempts_left:
                    raise
                time.sleep(0.05)
        yield Route(near, [process.pid for process in processes])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main() -> None:
    program, rounds = os.path.abspath(sys.argv[1]), int(sys.argv[2])
    names = sys.argv[3:] or ["sealwright", "spiped", "stunnel", "direct"]
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    listener = socket.create_server((HOST, 0), backlog=4096)
    multiprocessing.get_context("fork").Process(target=target, args=[listener], daemon=True).start()
    results: dict[str, dict[str, list[float]]] = {name: {} for name in names}
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        certificate += " -subj /CN=bench -keyout tls.key -out tls.crt"
        for command in [certificate.split(), [program, "keygen", "-o", "keys"]]:
            subprocess.run(command, check=True, capture_output=True)
        for _ in range(rounds):
            for name in names:
                with running(name, program, listener.getsockname()[1]) as route:
                    for measure in [idle_memory, stream, connections, round_trip]:
                        results[name].setdefault(measure.__name__, []).append(measure(route))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
