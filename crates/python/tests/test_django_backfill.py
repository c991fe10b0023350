"""The backfill: rotations, old data, live writers, and being stopped."""

import io
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, connections, transaction
from django.db.models import signals
from django.test import override_settings
from django_site import backfill, database, primary, shop, site, sql  # noqa: F401

import sealwright
from sealwright import Keyring, Progress, RejectedError, UsageError

User, Old = shop.User, shop.Old


def add_users(count):
    made = (User(email=f"secret{n}@example.com", city="secret city") for n in range(count))
    return [user.pk for user in User.objects.bulk_create(made)]


def rotate():
    """Rotate the keyring, and return a function that retires the old key."""
    old = Keyring.load("keys").primary
    Keyring.rotate_file("keys")
    return lambda: Keyring.retire_in_file("keys", old.id)


def add_old(*emails):
    for row, email in enumerate(emails, 1):
        insert = "INSERT INTO django_shop_old (id, email, code) VALUES (%s, %s, %s)"
        sql(insert, -row, email, b"\xff\0secret %d" % row)


def test_rows_move_in_batches_and_nothing_else_changes():
    ids, retire, reports, signalled = add_users(5), rotate(), [], []
    before = sql("SELECT changed, email_index FROM django_shop_user ORDER BY id")

    def report(progress):
        assert not connection.in_atomic_block
        reports.append((progress.seen, progress.last))

    def receiver(**_):
        signalled.append(True)

    signals.pre_save.connect(receiver)
    done = backfill(User, batch_size=2, after=ids[0], on_progress=report)
    signals.pre_save.disconnect(receiver)
    assert done == Progress(seen=4, moved=4, last=ids[4])
    assert (reports, signalled) == ([(2, ids[2]), (4, ids[4])], [])
    assert backfill(User) == Progress(seen=5, moved=1, last=ids[4])
    retire()
    assert len(User.objects.filter(city="secret city")) == 5
    assert sql("SELECT changed, email_index FROM django_shop_user ORDER BY id") == before


def test_a_stale_keyring_moves_no_row_back():
    add_users(2)
    stale = Keyring.add_in_file("keys")
    Keyring.promote_in_file("keys", stale.keys[1].id)
    assert backfill(User).moved == 2
    with override_settings(SEALWRIGHT_KEYS=sealwright.Keys(stale, "index")):
        for arguments, message in ([], "needs `to`"), ([f"--to={primary()}"], "does not name"):
            with pytest.raises(CommandError, match=message):
                call_command("sealwright_backfill", *arguments)
    assert backfill(User).moved == 0


def test_hidden_rows_and_inherited_fields_move():
    shop.Hiding.objects.create(value="secret", hidden=True)
    shop.Manager.objects.create(email="secret@example.com", salary=3)
    retire = rotate()
    assert backfill(shop.Hiding).moved == backfill(shop.Manager).moved == 1
    retire()
    assert (shop.Hiding.everything.get().value, shop.Manager.objects.get().salary) == ("secret", 3)


def test_indexes_are_repaired():
    first, second = add_users(2)
    sql("UPDATE django_shop_user SET email_index = NULL WHERE id = %s", first)
    sql(
        "UPDATE django_shop_user SET email_index = %s, phone_index = %s WHERE id = %s",
        b"x",
        b"y",
        second,
    )
    assert backfill(User).moved == 2
    assert [User.objects.get(email=f"secret{n}@example.com").pk for n in (0, 1)] == [first, second]
    assert sql("SELECT DISTINCT phone_index FROM django_shop_user") == [(None,)]


def test_old_rows_are_found_and_stay_unique_before_they_move():
    add_old("Plain.Secret@example.com", shop.FERNET.encrypt(b"Fernet.Secret@example.com").decode())
    new = Old.objects.create(email="new.secret@example.com", code=b"\xff\0secret 1")
    # A writer of the old kind changes a row that has an index.
    stale = Old.objects.create(email="was.secret@example.com")
    sql("UPDATE django_shop_old SET email = 'is.secret@example.com' WHERE id = %s", stale.pk)
    for moved in 3, 0:
        assert Old.objects.get(email="fernet.secret@example.com").pk == -2
        assert Old.objects.get(email="is.secret@example.com") == stale
        assert not Old.objects.filter(email="was.secret@example.com")
        assert Old.objects.exclude(email__in=["plain.secret@example.com", new.email]).count() == 2
        assert {one.pk for one in Old.objects.filter(code=b"\xff\0secret 1")} == {-1, new.pk}
        assert Old.objects.exclude(code=b"\xff\0secret 2").count() == 3
        for write in (
            lambda: Old.objects.create(email="PLAIN.SECRET@example.com"),
            lambda: Old.objects.bulk_create([Old(email="is.secret@example.com")]),
            lambda: Old.objects.filter(pk=new.pk).update(email="fernet.secret@example.com"),
        ):
            with pytest.raises(IntegrityError):
                write()
        assert backfill(Old).moved == moved
    assert "secret" not in str(sql("SELECT * FROM django_shop_old")).lower()
    assert Old.objects.get(pk=-1).email == "Plain.Secret@example.com"


def test_saving_an_old_row_moves_it():
    add_old("secret@example.com")
    Old.objects.get(email="secret@example.com").save()
    assert backfill(Old) == Progress(seen=1, last=-1)


def test_rows_that_fail_are_reported_and_left():
    add_old("secret@example.com", "gAAAAABroken", "SECRET@example.com", "swr1.broken", "secret 5")
    with pytest.raises(RejectedError):
        Old.objects.get(email="secret 5")
    before = sql("SELECT * FROM django_shop_old WHERE id IN (-1, -2, -4) ORDER BY id")
    done = backfill(Old)
    assert (done.seen, done.moved, [row for row, _ in done.failed]) == (5, 2, [-4, -2, -1])
    for (_, error), kind in zip(done.failed, [RejectedError] * 2 + [IntegrityError], strict=True):
        assert isinstance(error, kind)
    assert sql("SELECT * FROM django_shop_old WHERE id IN (-1, -2, -4) ORDER BY id") == before
    out, errors = io.StringIO(), io.StringIO()
    with pytest.raises(CommandError, match="rows left as they were: 3"):
        call_command("sealwright_backfill", batch_size=2, stdout=out, stderr=errors)
    assert "django_shop.Old: 5 seen, 0 moved, to -1\n" in out.getvalue()
    assert errors.getvalue().count("django_shop.Old -") == 3
    assert "secret" not in errors.getvalue().lower()


def test_bad_calls_raise():
    add_users(1)
    with pytest.raises(UsageError, match="batch_size"):
        backfill(User, batch_size=0)
    with override_settings(SEALWRIGHT_KEYS=sealwright.Keys("keys")), pytest.raises(UsageError):
        backfill(User)
    for arguments in (
        ["django_shop.Team"],
        ["nothing"],
        ["--after=1"],
        ["django_shop.User", "--after=x"],
    ):
        with pytest.raises(CommandError):
            call_command("sealwright_backfill", *arguments)


def in_thread(function):
    def run():
        try:
            function()
        finally:
            connections.close_all()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_write_between_reading_and_writing_is_kept():
    changed, deleted, _ = add_users(3)
    retire, done = rotate(), []

    def write():
        User.objects.filter(pk=changed).update(email="new.secret@example.com")
        sql("DELETE FROM django_shop_user WHERE id = %s", deleted)

    def interfere(execute, *statement):
        if connection.in_atomic_block and not done:
            done.append(in_thread(write).join())
        return execute(*statement)

    with connection.execute_wrapper(interfere):
        assert backfill(User).moved == 2
    retire()
    assert done
    found = User.objects.get(email="new.secret@example.com", city="secret city")
    assert (found.pk, found.email) == (changed, "new.secret@example.com")
    assert len(User.objects.all()) == 2


def test_a_locked_row_is_waited_for_while_no_other_is_held():
    if connection.vendor == "sqlite":
        pytest.skip("SQLite locks no rows")
    first, second = add_users(2)
    retire, locked, waiting = rotate(), threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            User.objects.filter(pk=second).update(note="secret 2")
            locked.set()
            waiting.wait(30)
            User.objects.select_for_update(nowait=True).get(pk=first)
            User.objects.filter(pk=first).update(note="secret 1")

    def notice(execute, statement, *rest):
        if statement.endswith("FOR NO KEY UPDATE"):
            waiting.set()
        return execute(statement, *rest)

    writer = in_thread(write)
    locked.wait(30)
    with connection.execute_wrapper(notice):
        assert backfill(User).moved == 2
    writer.join()
    retire()
    assert [user.note for user in User.objects.order_by("pk")] == ["secret 1", "secret 2"]


def test_a_row_that_a_foreign_key_holds_is_waited_for_alone():
    if connection.vendor == "sqlite":
        pytest.skip("SQLite locks no rows")
    add_old("secret 1", "secret 2")
    with transaction.atomic():
        sql("SELECT 1 FROM django_shop_old WHERE id = -1 FOR KEY SHARE")
        running = in_thread(lambda: backfill(Old))
        while running.is_alive() and not sql("SELECT 1 FROM pg_locks WHERE NOT granted"):
            running.join(0.01)
        free = sql("SELECT id FROM django_shop_old WHERE id = -2 FOR KEY SHARE SKIP LOCKED")
    running.join()
    assert free == [(-2,)]
    assert backfill(Old) == Progress(seen=2, last=-1)


def start(database, *arguments):  # noqa: F811
    command = [sys.executable, Path(__file__).with_name("django_worker.py"), json.dumps(database)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, *arguments], **pipes)


def test_a_killed_backfill_keeps_its_batches(database):  # noqa: F811
    ids, retire = add_users(10), rotate()
    with start(database, "die", primary()) as process:
        assert process.stdout.read() == f"django_shop.User: 4 seen, 4 moved, to {ids[3]}\n"
    assert process.returncode == -signal.SIGKILL
    assert len(User.objects.filter(city="secret city")) == 10
    out = io.StringIO()
    call_command(
        "sealwright_backfill", "django_shop.User", to=primary(), after=str(ids[3]), stdout=out
    )
    assert out.getvalue() == f"django_shop.User: 6 seen, 6 moved, to {ids[9]}\n"
    retire()
    assert len(User.objects.all()) == 10


def test_a_staged_rotation_beside_writers(database):  # noqa: F811
    """Each writer has its own copy of the keyring, so the two are often a stage apart."""
    add_users(60)
    first = Keyring.load("keys")
    added = first.added()
    promoted = added.promoted(added.keys[-1].id)
    retired = promoted.retired(first.primary.id)

    def give(name, keyring):
        keyring.save("next")
        Path("next").replace(name)

    def let_both_work():
        for writer in writers.values():
            print(file=writer.stdin, flush=True)
        for writer in writers.values():
            assert writer.stdout.readline() == "worked\n"

    give("a", first)
    give("b", first)
    with start(database, "write", "a") as a, start(database, "write", "b") as b:
        writers = {"a": a, "b": b}
        let_both_work()
        for stage in added, promoted, retired:
            if stage is retired:
                done = backfill(
                    User,
                    batch_size=16,
                    on_progress=lambda _: let_both_work() if _.seen <= 48 else None,
                )
                assert done.failed == ()
                assert done.moved > 0
                let_both_work()
            for name in writers:
                give(name, stage)
                let_both_work()
            give("keys", stage)
        for writer in writers.values():
            writer.stdin.close()
        reports = [json.loads(writer.stdout.read()) for writer in writers.values()]
    assert (a.returncode, b.returncode) == (0, 0)
    notes = {user.email.lower(): user.note for user in User.objects.all()}
    won = [email for report in reports for email in report["won"]]
    assert len(notes) == len(User.objects.filter(city="secret city")) == 60 + len(won)
    assert len(won) == max(report["rounds"] for report in reports)
    assert {*won} <= {*notes}
    for report in reports:
        assert report["notes"].items() <= notes.items()
