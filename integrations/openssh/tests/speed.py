"""Times scp over loopback. Usage: speed.py BUILT_TREE [CIPHER...]"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import temporary_rig

PEER = "aes128-gcm@openssh.com"
MEBIBYTES, ROUNDS = 1024, 5


def main(tree: str, *chosen: str) -> None:
    ciphers = [PEER, *(chosen or ["im-aes128-gcm-1024"])]
    times: dict[str, list[float]] = {cipher: [] for cipher in ciphers}
    # The files are in memory, so that no disk is timed.
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        temporary_rig(Path(tree)) as rig,
        rig.server("Ciphers " + ",".join(ciphers), "LogLevel INFO") as server,
    ):
        source, copy = Path(folder, "source"), Path(folder, "copy")
        with source.open("wb") as file:
            for _ in range(MEBIBYTES):
                file.write(random.randbytes(1 << 20))
        # scp overwrites in place, so only the first run waits for the kernel to find pages.
        for _ in range(ROUNDS):
            for cipher in ciphers:
                with source.open("r+b") as changed:
                    changed.write(random.randbytes(16))
                command = rig.command("scp", server, "-q", "-c", cipher, str(source), f"rig:{copy}")
                start = time.perf_counter()
                subprocess.run(command, env=rig.environment, check=True)
                times[cipher].append(time.perf_counter() - start)
                print(f"{cipher}: {times[cipher][-1]:.2f} s", file=sys.stderr)
                subprocess.run(["cmp", source, copy], check=True)
    print(f"{'cipher':24}{'best s':>8}{'worst s':>9}{'MB/s':>7}{'ratio':>7}")
    for cipher, seconds in times.items():
        best = min(seconds)
        rate, ratio = (MEBIBYTES << 20) / best / 1e6, min(times[PEER]) / best
        print(f"{cipher:24}{best:8.2f}{max(seconds):9.2f}{rate:7.0f}{ratio:7.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
