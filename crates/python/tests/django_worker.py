"""A second process for the Django tests: `django_worker.py DATABASE die | write KEYRING`."""

import itertools
import json
import os
import select
import signal
import sys

from django.conf import settings
from django.core.management import call_command
from django.db import IntegrityError, connection
from django_site import connect, shop

import sealwright

users = shop.User.objects


def die(to):
    """Backfill until the middle of the second batch."""
    updates = itertools.count(1)

    def kill(execute, statement, *rest):
        if statement.startswith("UPDATE") and "WHERE 0" not in statement and next(updates) == 7:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(statement, *rest)

    with connection.execute_wrapper(kill):
        call_command("sealwright_backfill", "django_shop.User", to=to, batch_size=4)


def write(name):
    """Insert, update and search until the input ends. Answer each line after three more rounds."""
    won, notes, answer_at = [], {}, None
    for round in itertools.count():
        if select.select([0], [], [], 0)[0]:
            if not os.read(0, 1):
                break
            answer_at = round + 3
        if round == answer_at:
            print("worked", flush=True)
        # The other writer tries the same addresses, in the other case.
        email = f"raced{round}@example.com"
        try:
            users.create(email=email.upper() if name == "a" else email, city="secret city")
            won.append(email)
        except IntegrityError:
            pass
        assert users.get(email=email, city="secret city").email.lower() == email
        own = f"secret{round % 15 * 4 + (name == 'a')}@example.com"
        user = users.get(email=own, city="secret city")
        assert user.note == notes.get(own, "")
        user.note = notes[own] = f"{name} {round}"
        user.save(update_fields=["note"])
    print(json.dumps({"won": won, "notes": notes, "rounds": round}))


if __name__ == "__main__":
    database, job, argument = sys.argv[1:]
    connect(json.loads(database))
    settings.SEALWRIGHT_KEYS = sealwright.Keys(
        argument if job == "write" else "keys", index_key="index"
    )
    {"die": die, "write": write}[job](argument)
