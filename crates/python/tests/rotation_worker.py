"""A worker of test_staged_rotation.py, which reads and searches everything, over and over.

Between rounds it obeys a line of its standard input, and answers with what has failed so far.
"""

import json
import select
import sqlite3
import sys

import sealwright
from sealwright import Keyring, Records


def connect() -> sqlite3.Connection:
    database = sqlite3.connect("app.db", timeout=60, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    return database


def address(name: str) -> bytes:
    return f"{name}@example.com".encode()


class Worker:
    def __init__(self, passphrase: str) -> None:
        self.passphrase, self.database = passphrase, connect()
        self.failed: set[str] = set()
        self.reload()

    def reload(self) -> None:
        self.keyring = Keyring.load("app.keys", passphrase=self.passphrase)
        self.emails = Records.deterministic(self.keyring, "users.email")

    def write(self, name: str) -> None:
        with sealwright.open(f"{name}.swr", "xb", self.keyring, context=name) as file:
            file.write(address(name))
        row = name, self.emails.encrypt(address(name))
        self.database.execute("INSERT INTO users VALUES (?, ?)", row)

    def check(self) -> None:
        for name, record in self.database.execute("SELECT name, email FROM users").fetchall():
            for job in self.read, self.search, self.read_file:
                try:
                    if not job(name, record):
                        self.failed.add(job.__name__)
                except sealwright.RejectedError:
                    self.failed.add(job.__name__)

    def read(self, name: str, record: bytes) -> bool:
        return self.emails.decrypt(record) == address(name)

    def search(self, name: str, _: bytes) -> bool:
        values = self.emails.lookup_values(address(name))
        query = f"SELECT name FROM users WHERE email IN ({','.join('?' * len(values))})"
        return self.database.execute(query, values).fetchall() == [(name,)]

    def read_file(self, name: str, _: bytes) -> bool:
        with sealwright.open(f"{name}.swr", "rb", self.keyring, context=name) as file:
            return file.read() == address(name)


def main() -> None:
    worker = Worker(sys.argv[1])
    while True:
        while not select.select([sys.stdin], [], [], 0.002)[0]:
            worker.check()
        if not (order := sys.stdin.readline().split()):
            return
        getattr(worker, order[0])(*order[1:])
        keys = [key.id for key in worker.keyring.keys]
        print(json.dumps({"failed": sorted(worker.failed), "keys": keys}), flush=True)


if __name__ == "__main__":
    main()
