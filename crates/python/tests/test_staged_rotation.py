"""A rotation across two running processes that share a database, files and a locked keyring."""

import contextlib
import itertools
import json
import subprocess
import sys

import pytest
import rotation_worker

import sealwright
from sealwright import Keyring, PassphraseCost, Records

UNLOCK = {"passphrase": "words"}


class Deployment:
    def __init__(self, database, workers):
        self.database, self.workers = database, workers
        self.names = (f"user{number}" for number in itertools.count())

    def order(self, worker, *words):
        print(*words, file=worker.stdin, flush=True)
        return json.loads(worker.stdout.readline())

    def serve(self):
        """Each worker writes, and then each reads and finds all that either has written."""
        for worker in self.workers:
            self.order(worker, "write", next(self.names))
        return [self.order(worker, "check") for worker in self.workers]

    def roll_out(self):
        """The workers reload one after the other, and serve at each stage."""
        before = self.serve()
        self.order(self.workers[0], "reload")
        first, second = self.serve()
        assert first["keys"] != second["keys"] == before[1]["keys"]
        self.order(self.workers[1], "reload")
        self.workers.reverse()

    def reencrypt(self):
        keyring = Keyring.load("app.keys", **UNLOCK)
        emails = Records.deterministic(keyring, "users.email")
        for name, record in self.database.execute("SELECT name, email FROM users").fetchall():
            if emails.needs_rotation(record):
                update = "UPDATE users SET email = ? WHERE name = ? AND email = ?"
                self.database.execute(update, (emails.reencrypt(record), name, record))
                sealwright.rewrap(f"{name}.swr", keyring, to_key=keyring, context=name)
                for worker in self.workers:
                    self.order(worker, "check")

    def failures(self):
        return {job for answer in self.serve() for job in answer["failed"]}


@pytest.fixture
def deployment(keyring):
    keyring.save("app.keys", passphrase_cost=PassphraseCost(64, 1, 1), **UNLOCK)
    command = [sys.executable, rotation_worker.__file__, UNLOCK["passphrase"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.closing(rotation_worker.connect()) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE users (name TEXT PRIMARY KEY, email BLOB UNIQUE)")
        with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
            deployment = Deployment(database, [one, other])
            assert deployment.failures() == set()
            yield deployment


def test_no_read_or_search_fails_at_any_step(deployment, keyring):
    new = Keyring.add_in_file("app.keys", **UNLOCK).keys[-1]
    deployment.roll_out()
    Keyring.promote_in_file("app.keys", new.id, **UNLOCK)
    deployment.roll_out()
    deployment.reencrypt()
    Keyring.retire_in_file("app.keys", keyring.primary.id, **UNLOCK)
    deployment.roll_out()
    assert deployment.serve() == 2 * [{"failed": [], "keys": [new.id]}]


def test_a_bare_rotation_fails_the_worker_that_reloads_last(deployment):
    Keyring.rotate_file("app.keys", **UNLOCK)
    deployment.roll_out()
    assert deployment.failures() == {"read", "search", "read_file"}
