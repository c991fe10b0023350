"""Throwaway servers and clients. They use loopback and one temporary folder, and nothing else."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

LOOPBACK = "127.0.0.1"
# Seconds after which a step counts as hung.
PATIENCE = 60
CIPHERS = [
    f"{family}-{(1 << bits) - short}"
    for family in ("im-aes128-gcm", "im-chacha-poly")
    for bits in range(7, 14)
    for short in (1, 0)
]


def chunk_len(cipher: str) -> int:
    return int(cipher.rpartition("-")[2])


@dataclass
class Server:
    port: int
    user: str
    log_file: Path

    def log(self) -> str:
        return self.log_file.read_text()

    def wait_for(self, words: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while words not in self.log():
            assert time.monotonic() < deadline, f"sshd never said {words!r}:\n{self.log()[-2000:]}"
            time.sleep(0.01)


@dataclass
class Daemon:
    """An sshd program and what it needs to run where it lies."""

    program: Path
    settings: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    account: pwd.struct_passwd = field(default_factory=lambda: pwd.getpwuid(os.getuid()))


class Rig:
    """The built OpenSSH in `tree`, with keys of its own in `folder`."""

    def __init__(self, tree: Path, folder: Path) -> None:
        self.tree, self.folder = tree, folder
        self.environment = {"PATH": os.defpath, "HOME": str(folder)}
        self.patched = Daemon(
            tree / "sshd",
            [
                f"SshdSessionPath {tree}/sshd-session",
                f"SshdAuthPath {tree}/sshd-auth",
                "PerSourcePenalties no",
            ],
        )
        for name in ("host", "user"):
            subprocess.run(
                [tree / "ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / name], check=True
            )
        (folder / "known_hosts").write_text("rig " + (folder / "host.pub").read_text())
        settings = [
            f"HostName {LOOPBACK}",
            "HostKeyAlias rig",
            f"UserKnownHostsFile {folder}/known_hosts",
            "GlobalKnownHostsFile none",
            "StrictHostKeyChecking yes",
            "UpdateHostKeys no",
            f"IdentityFile {folder}/user",
            "IdentitiesOnly yes",
            "IdentityAgent none",
            "BatchMode yes",
        ]
        (folder / "ssh_config").write_text("\n".join(settings))

    @contextmanager
    def server(
        self, *settings: str, daemon: Daemon | None = None, environment: Mapping[str, str] = {}
    ) -> Iterator[Server]:
        """Runs an sshd. Earlier settings win, so `settings` override those here."""
        daemon = daemon or self.patched
        account = daemon.account
        home = Path(tempfile.mkdtemp(dir=self.folder))
        with socket.create_server((LOOPBACK, 0)) as probe:
            server = Server(probe.getsockname()[1], account.pw_name, home / "log")
        lines = [
            *settings,
            *daemon.settings,
            f"ListenAddress {LOOPBACK}:{server.port}",
            f"HostKey {home}/host",
            f"AuthorizedKeysFile {home}/user.pub",
            "AuthenticationMethods publickey",
            "StrictModes no",
            "PidFile none",
            "PermitUserRC no",
            "DisableForwarding yes",
            "PrintMotd no",
            f"SetEnv HOME={home}",
            "Subsystem sftp internal-sftp",
            "LogLevel DEBUG1",
        ]
        (home / "sshd_config").write_text("\n".join(lines))
        server.log_file.touch()
        for name in ("host", "user.pub"):
            shutil.copy(self.folder / name, home)
        other = account.pw_uid != os.getuid()
        if other:
            for path in (home, *home.iterdir()):
                os.chown(path, account.pw_uid, account.pw_gid)
        with server.log_file.open("a") as log:
            process = subprocess.Popen(
                [daemon.program, "-D", "-f", home / "sshd_config", "-E", server.log_file],
                env={**self.environment, **daemon.environment, **environment},
                stdin=subprocess.DEVNULL,
                stderr=log,
                user=account.pw_uid if other else None,
                group=account.pw_gid if other else None,
                extra_groups=[] if other else None,
            )
        try:
            while "Server listening" not in server.log():
                assert process.poll() is None, f"sshd did not start:\n{server.log()}"
                time.sleep(0.005)
            yield server
        finally:
            process.terminate()
            process.wait()

    def command(self, program: str, server: Server, *arguments: str) -> list[str]:
        """A client's command line, to which the server is `rig`. `program` may be absolute."""
        transport = ["-S", str(self.tree / "ssh")] if program in ("scp", "sftp") else []
        login = [f"-oPort={server.port}", f"-oUser={server.user}"]
        return [
            str(self.tree / program),
            "-F",
            str(self.folder / "ssh_config"),
            *transport,
            *login,
            *arguments,
        ]

    def run(
        self,
        command: Sequence[str],
        data: bytes = b"",
        environment: Mapping[str, str] = {},
        status: int = 0,
    ) -> tuple[bytes, str]:
        """Gives the output and the log of a client, which must end with `status`."""
        done = subprocess.run(
            command,
            input=data,
            capture_output=True,
            env={**self.environment, **environment},
            timeout=PATIENCE,
            check=False,
        )
        log = done.stderr.decode(errors="replace")
        assert done.returncode == status, (
            f"{command[0]} ended with {done.returncode}:\n{log[-2000:]}"
        )
        return done.stdout, log


@contextmanager
def temporary_rig(tree: Path) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder:
        # A server that runs as another user must reach its own folder inside.
        os.chmod(folder, 0o711)
        yield Rig(tree, Path(folder))
