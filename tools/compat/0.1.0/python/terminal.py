"""Types at a command's passphrase prompts."""

import fcntl
import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path

HUNG_AFTER_SECONDS = 300


def run_typing(command: list[str | Path], *lines: bytes) -> int:
    """Run `command` on a terminal, answer each prompt with a line, and give its exit code."""
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    waiting, shown = list(lines), b""
    deadline = time.monotonic() + HUNG_AFTER_SECONDS
    try:
        while child.poll() is None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the command hangs after {shown!r}")
            if select.select([ours], [], [], 0.02)[0]:
                shown += os.read(ours, 4096)
            echoes = termios.tcgetattr(theirs)[3] & termios.ECHO
            if waiting and shown.endswith(b": ") and not echoes:
                os.write(ours, waiting.pop(0) + b"\r")
                shown = b""
        return child.returncode
    finally:
        child.kill()
        child.wait()
        os.close(ours)
        os.close(theirs)
