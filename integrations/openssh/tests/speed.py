"""Times scp over loopback, and counts the bytes that it puts on the wire."""

import argparse
import json
import random
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import TypedDict

from relay import relay
from rig import Rig, Server, temporary_rig

PEER = "aes128-gcm@openssh.com"
# Only a cipher that authenticates nothing by itself uses it.
MAC = "hmac-sha2-256"


class Result(TypedDict):
    seconds: list[float]
    wire: int


def time_copy(rig: Rig, server: Server, cipher: str, source: Path) -> float:
    """Gives the wall time of one scp, login included."""
    copy = source.with_name("copy")
    # scp overwrites in place, so without a change an old copy would pass for a new one.
    with source.open("r+b") as changed:
        changed.write(random.randbytes(16))
    options = ["-q", "-c", cipher, f"-oMACs={MAC}"]
    command = rig.command("scp", server, *options, str(source), f"rig:{copy}")
    start = time.perf_counter()
    subprocess.run(command, env=rig.environment, check=True)
    seconds = time.perf_counter() - start
    subprocess.run(["cmp", source, copy], check=True)
    return seconds


def count_wire(rig: Rig, server: Server, cipher: str, source: Path) -> int:
    """Gives the bytes that one scp passes over TCP, in both directions."""
    counts = []

    def count(near: socket.socket, far: socket.socket) -> None:
        while data := near.recv(1 << 18):
            counts.append(len(data))
            far.sendall(data)

    with relay(server, count, count) as stand_in:
        time_copy(rig, stand_in, cipher, source)
    return sum(counts)


def measure(tree: Path, ciphers: list[str], size: int, rounds: int) -> dict[str, Result]:
    # The files are in memory, so that no disk is timed.
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        temporary_rig(tree) as rig,
        rig.server("Ciphers " + ",".join(ciphers), "LogLevel INFO") as server,
    ):
        source = Path(folder, "source")
        with source.open("wb") as file:
            for start in range(0, size, 1 << 20):
                file.write(random.randbytes(min(1 << 20, size - start)))
        # Counting comes first, so that no timed run waits for the kernel to find pages.
        results = {c: Result(seconds=[], wire=count_wire(rig, server, c, source)) for c in ciphers}
        for _ in range(rounds):
            for cipher, result in results.items():
                result["seconds"].append(time_copy(rig, server, cipher, source))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="the built OpenSSH")
    parser.add_argument("ciphers", nargs="*", help=f"to compare with {PEER}")
    parser.add_argument("--bytes", type=int, default=1 << 30, help="the size of the file")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--json", action="store_true", help="print every time and count")
    arguments = parser.parse_intermixed_args()
    size = arguments.bytes
    if min(size, arguments.rounds) < 1:
        parser.error("--bytes and --rounds must be at least 1")
    ciphers = [PEER, *(arguments.ciphers or ["im-aes128-gcm-1024"])]
    results = measure(arguments.tree, ciphers, size, arguments.rounds)
    if arguments.json:
        print(json.dumps(results))
        return
    print(f"{'cipher':30}{'best s':>8}{'worst s':>9}{'MB/s':>7}{'ratio':>7}{'wire/file':>11}")
    for cipher, result in results.items():
        best, worst = min(result["seconds"]), max(result["seconds"])
        rate, ratio = size / best / 1e6, min(results[PEER]["seconds"]) / best
        wire = result["wire"] / size
        print(f"{cipher:30}{best:8.2f}{worst:9.2f}{rate:7.0f}{ratio:7.2f}{wire:11.3f}")


if __name__ == "__main__":
    main()
