"""A PostgreSQL server on loopback that lasts as long as a `with` block."""

import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid

import psycopg


class Server:
    host, user = "127.0.0.1", "sealwright"

    def __init__(self, port):
        self.port = port

    def connect(self, database="postgres"):
        return psycopg.connect(
            host=self.host, port=self.port, user=self.user, dbname=database, autocommit=True
        )

    def new_database(self):
        """Make an empty database, and return its name."""
        name = f"test_{uuid.uuid4().hex}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name


@contextlib.contextmanager
def running():
    [*_, programs] = sorted(glob.glob("/usr/lib/postgresql/*/bin"))
    with socket.create_server((Server.host, 0)) as free:
        server = Server(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        options = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(folder, options["user"])
        initdb = [f"{programs}/initdb", "--no-sync", "--auth=trust", "--encoding=UTF8"]
        initdb += ["--locale=C.UTF-8", "--username", server.user, "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        postgres = [f"{programs}/postgres", "-D", "data", "-F", "-k", ""]
        postgres += ["-h", server.host, "-p", str(server.port), "-c", "log_min_messages=panic"]
        with subprocess.Popen(postgres, **options) as process:
            try:
                while not _answers(server):
                    assert process.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.05)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


def _answers(server):
    try:
        server.connect().close()
    except psycopg.OperationalError:
        return False
    return True
