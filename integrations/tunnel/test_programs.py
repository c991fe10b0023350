"""Redis and ssh keep working through a tunnel while its keys are changed in stages."""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import stock
from rig import LOOPBACK, PATIENCE, temporary_rig

REDIS = Path(os.environ["REDIS_BIN"])


def run(*command, data=b""):
    done = subprocess.run(command, input=data, capture_output=True, timeout=PATIENCE, check=False)
    assert done.returncode == 0, done
    return done.stdout.decode().strip()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class End:
    def __init__(self, process, log_file):
        self.process, self.log = process, log_file.read_text
        self.address = process.stdout.readline().decode().strip()

    def count(self, pattern):
        return len(re.findall(pattern, self.log()))

    def reload(self):
        before = self.count("read the keyring again")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.count("read the keyring again") > before)


class Programs(unittest.TestCase):
    def setUp(self):
        self.rig = self.enterContext(temporary_rig(Path(stock.client()).parent))
        self.folder = self.rig.folder
        self.keys = {role: self.folder / f"{role}.keys" for role in ("serve", "connect")}
        run("sealwright", "keygen", "-o", self.keys["serve"])
        shutil.copy(self.keys["serve"], self.keys["connect"])

    def end(self, role, to):
        log_file = self.folder / f"{role}.log"
        command = ["sealwright", "tunnel", role, "-k", self.keys[role], "--service", "test"]
        command += ["--listen", f"{LOOPBACK}:0", "--to", to]
        log = self.enterContext(log_file.open("w"))
        process = self.enterContext(running(*command, stdout=subprocess.PIPE, stderr=log))
        return End(process, log_file)

    def rotate_under(self, jobs, server, clients):
        """Follows the guide while each job repeats. Gives the sum of what each job returned."""
        stop = threading.Event()

        def repeat(job):
            total = 0
            while not stop.is_set():
                total += job()
            return total

        def let_work_pass(key):
            before = server.count(f"key {key}: open")
            wait_until(
                lambda: (
                    server.count(f"key {key}: open") > before + 2 * len(jobs)
                    or any(worker.done() for worker in workers)
                )
            )

        def hand_out():
            shutil.copy(self.keys["serve"], self.folder / "next")
            (self.folder / "next").replace(self.keys["connect"])
            for client in clients:
                client.reload()

        old = run("sealwright", "key", "list", self.keys["serve"]).split()[0]
        with ThreadPoolExecutor(len(jobs)) as pool:
            workers = [pool.submit(repeat, job) for job in jobs]
            try:
                let_work_pass(old)
                new = run("sealwright", "key", "add", self.keys["serve"])
                server.reload()
                let_work_pass(old)
                run("sealwright", "key", "promote", self.keys["serve"], new)
                hand_out()
                let_work_pass(new)
                wait_until(
                    lambda: (
                        server.count(f"key {old}: open")
                        == server.count(f"key {old}: (closed|reset)")
                    )
                )
                run("sealwright", "key", "retire", self.keys["serve"], old)
                server.reload()
                hand_out()
                let_work_pass(new)
            finally:
                stop.set()
            totals = [worker.result() for worker in workers]
        assert all(totals)
        assert server.count("refused|retired") == 0, server.log()
        print(f"{totals} requests on {server.count(': open')} connections ... ", end="", flush=True)
        return totals

    def test_redis(self):
        path = self.folder / "redis.sock"
        options = ["--port", "0", "--unixsocket", path, "--save", "", "--dir", self.folder]
        self.enterContext(running(REDIS / "redis-server", *options, stdout=subprocess.DEVNULL))
        wait_until(path.exists)
        server = self.end("serve", path)
        client = self.end("connect", server.address)
        port = client.address.rpartition(":")[2]
        cli = [REDIS / "redis-cli", "-e", "-h", LOOPBACK, "-p", port]
        value = random.Random(1).randbytes(500_000).hex()

        def one_request():
            assert run(*cli, "incr", "count").isdigit()
            return 1

        def pooled_connection():
            with socket.create_connection((LOOPBACK, port), PATIENCE) as connection:
                answers = connection.makefile("rb")
                for _ in range(200):
                    connection.sendall(b"INCR count\r\n")
                    assert re.fullmatch(rb":\d+\r\n", answers.readline())
                answers.close()
            return 200

        def large_value():
            assert run(*cli, "-x", "set", "large", data=value.encode()) == "OK"
            assert run(*cli, "get", "large") == value
            return 2

        jobs = [one_request, pooled_connection, pooled_connection, large_value]
        totals = self.rotate_under(jobs, server, [client])
        assert int(run(*cli, "get", "count")) == sum(totals[:3])
        assert server.count(": reset") + client.count(": reset|refused") == 0

    def test_ssh(self):
        sshd = self.enterContext(self.rig.server(daemon=stock.server(self.folder / "stock")))
        server = self.end("serve", f"{LOOPBACK}:{sshd.port}")
        proxy = f"{shutil.which('sealwright')} tunnel connect -k {self.keys['connect']}"
        proxy += f" --service test --to {server.address}"
        # The server's account may have no shell, so the sessions copy files.
        scp = self.rig.command("scp", sshd, f"-oProxyCommand={proxy}")
        data, original = random.Random(2).randbytes(2_000_000), self.folder / "original"
        original.write_bytes(data)

        def session():
            name = f"copy-{threading.get_ident()}"
            remote, copy = f"rig:{sshd.log_file.parent / name}", self.folder / name
            for source, target in [(original, remote), (remote, copy)]:
                assert self.rig.run([*scp, source, target]) == (b"", "")
            assert copy.read_bytes() == data
            copy.unlink()
            return 2

        self.rotate_under([session, session], server, [])


if __name__ == "__main__":
    unittest.main()
