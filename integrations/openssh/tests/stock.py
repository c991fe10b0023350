"""The system's unpatched OpenSSH."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from rig import Daemon


def client() -> str:
    program = shutil.which("ssh", path=os.defpath)
    assert program, "the system has no ssh: install the package openssh-client"
    return program


def server(folder: Path) -> Daemon:
    """The system's sshd, or else its package unpacked: installing that would start a server."""
    daemon = Daemon(Path("/usr/sbin/sshd"))
    if not daemon.program.exists():
        folder.mkdir()
        assert shutil.which("apt-get"), "the system has no sshd, and no apt-get to download one"
        download = ["apt-get", "-qq", "download", "openssh-server", "libwrap0"]
        done = subprocess.run(download, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"cannot download sshd; run 'apt-get update':\n{done.stderr}"
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        daemon.program = folder / "usr/sbin/sshd"
        daemon.environment["LD_LIBRARY_PATH"] = str(next(folder.rglob("libwrap.so.0")).parent)
        for part in ("session", "auth"):
            daemon.settings += [f"Sshd{part}Path {path}" for path in folder.rglob(f"sshd-{part}")]
    # As root it would need the system's sshd user and /run/sshd. It refuses logins to
    # nobody where systemd reports that account as locked.
    if os.getuid() == 0:
        daemon.account = pwd.getpwnam("daemon")
    return daemon
