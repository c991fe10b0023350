"""The backfill: rotation beside live writers, old data, and being killed."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import alchemy
import pytest
import sqlalchemy as sa
from alchemy import backfill, raw, refused, rotate, things
from cryptography.fernet import Fernet
from sqlalchemy import orm

import sealwright
from sealwright import Keyring, Progress, legacy
from sealwright.sqlalchemy import encrypted

server, engine, keys = alchemy.server, alchemy.engine, alchemy.keys
User, session = alchemy.User, alchemy.session


def fill(engine, User, count):
    rows = [dict.fromkeys(["email", "city", "note"], f"s3cret {n + 1}") for n in range(count)]
    with engine.begin() as connection:
        connection.execute(sa.insert(User), rows)


def test_batches_and_resuming(engine, User, session):
    fill(engine, User, 5)
    assert backfill(engine, User) == Progress(seen=5, last=5)
    old, reports = rotate(), []
    done = backfill(engine, User, batch_size=2, after=2, on_progress=reports.append)
    assert reports == [Progress(2, 2, (), 4), done]
    assert done == Progress(3, 3, (), 5)
    assert backfill(engine, User).moved == 2
    Keyring.retire_in_file("app.keys", old)
    assert session.query(User).filter_by(city="s3cret 1").one().note == "s3cret 1"


def test_a_stale_keyring_moves_no_row_back(engine, User):
    fill(engine, User, 3)
    new, run = alchemy.add_key(), sealwright.sqlalchemy.backfill
    Stale = alchemy.users(sealwright.Keys(Keyring.load("app.keys"), "index.keys"))
    Keyring.promote_in_file("app.keys", new)
    assert run(engine, User, to=["another", new]).moved == 3
    with refused("needs `to`"):
        run(engine, Stale)
    with refused("`to` does not name"):
        run(engine, Stale, to=new)
    assert run(engine, User, to=new) == Progress(seen=3, last=3)
    with refused("changed during"):
        run(engine, User, to=new, on_progress=lambda _: rotate())


def test_no_onupdate_or_version_changes(engine, keys, session):
    version = orm.mapped_column(sa.Integer)
    Thing = things(
        engine,
        value=encrypted(keys, "value"),
        touched=orm.mapped_column(sa.Integer, onupdate=1),
        version=version,
        __mapper_args__={"version_id_col": version},
    )
    session.add(thing := Thing(value="s3cret"))
    session.commit()
    rotate()
    assert backfill(engine, Thing).moved == 1
    assert (thing.touched, thing.version) == (None, 1)
    thing.value = "s3cret 2"
    session.commit()
    assert (thing.touched, thing.version, thing.value) == (1, 2, "s3cret 2")


def test_indexes_are_mended_and_bad_rows_reported(engine, User, session):
    fill(engine, User, 5)
    raw(engine, "UPDATE users SET email_index = NULL WHERE id IN (1, 2)")
    session.add(User(email="S3CRET 2"))
    session.commit()
    raw(engine, "UPDATE users SET email_index = ? WHERE id = 3", b"wrong")
    raw(engine, "UPDATE users SET note = email WHERE id = 4")
    old = rotate()
    done = backfill(engine, User)
    failed = dict(done.failed)
    assert (done.seen, failed.keys()) == (6, {2, 4})
    assert "same value" in str(failed[2])
    assert isinstance(failed[4], sealwright.RejectedError)
    Keyring.retire_in_file("app.keys", old)
    for id_ in 1, 3, 4, 5:
        found = session.query(User.id, User.city).filter_by(email=f"s3cret {id_}")
        assert found.all() == [(id_, f"s3cret {id_}")]


def test_a_write_between_its_read_and_its_write_is_kept(engine, User, session):
    fill(engine, User, 2)
    Stale = alchemy.users(sealwright.Keys(Keyring.load("app.keys"), "index.keys"))
    old, other, done = rotate(), sa.create_engine(engine.url), []

    @sa.event.listens_for(engine, "before_cursor_execute")
    def interfere(connection, cursor, sql, *_):
        if not done and (sql.startswith("UPDATE") or "SKIP LOCKED" in sql):
            with other.begin() as writer:
                done.append(writer.execute(sa.update(Stale).filter_by(id=1).values(note="newer")))

    assert backfill(engine, User) == Progress(2, 2, (), 2)
    other.dispose()
    Keyring.retire_in_file("app.keys", old)
    assert session.get(User, 1).note == "newer"


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_it_holds_no_row_while_it_waits_for_one(engine, User, session, pool):
    fill(engine, User, 3)
    old = rotate()
    session.execute(sa.update(User).filter_by(id=3).values(name="x"))
    running = pool.submit(backfill, engine, User)
    while not running.done() and not raw(engine, "SELECT 1 FROM pg_locks WHERE NOT granted"):
        time.sleep(0.01)
    session.execute(sa.select(User.id).with_for_update(nowait=True))
    session.commit()
    assert running.result() == Progress(3, 3, (), 3)
    Keyring.retire_in_file("app.keys", old)
    assert session.get(User, 3).note == "s3cret 3"


KILLED = """
import itertools, os, signal, sys
import alchemy, sealwright, sqlalchemy as sa
engine, updates = sa.create_engine(sys.argv[1]), itertools.count(1)
@sa.event.listens_for(engine, "after_cursor_execute")
def die(connection, cursor, sql, *_):
    if sql.startswith("UPDATE") and next(updates) == 9:
        os.kill(os.getpid(), signal.SIGKILL)
alchemy.backfill(engine, alchemy.users(sealwright.Keys("app.keys", "index.keys")), batch_size=2)
"""


def test_a_kill_in_the_middle_of_a_batch(engine, User, session):
    fill(engine, User, 6)
    old = rotate()
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", KILLED, str(engine.url)]
    killed = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert backfill(engine, User) == Progress(6, 4, (), 6)
    Keyring.retire_in_file("app.keys", old)
    assert len(session.query(User).all()) == 6


def test_bad_calls(engine, User):
    with refused("batch_size"):
        backfill(engine, User, batch_size=0)
    with refused("no encrypted field"):
        backfill(engine, things(engine))
    with refused("transaction"), engine.begin() as connection:
        backfill(connection, User)
    with refused("index_key"):
        backfill(engine, alchemy.users(sealwright.Keys("app.keys")))


@pytest.mark.parametrize("options", [{"unique": True}, {"search": "records"}])
@pytest.mark.parametrize("binary", [False, True])
def test_old_data(engine, keys, session, options, binary):
    key = Fernet.generate_key()
    readers = [legacy.Fernet(key), legacy.Plaintext()]
    Thing = things(engine, value=encrypted(keys, "v", legacy=readers, binary=binary, **options))

    def plant(stored):
        raw(engine, "INSERT INTO things (value) VALUES (?)", stored if binary else stored.decode())

    def found(criterion):
        return session.scalars(sa.select(Thing.id).where(criterion).order_by(Thing.id)).all()

    def check():
        values = session.scalars(sa.select(Thing.value).order_by(Thing.id)).all()
        assert values == ["s3cret 1", "s3cret 2", "s3cret 3", None]
        assert found(Thing.value == "s3cret 1") == [1]
        assert found(Thing.value == "s3cret 3") == [3]
        assert found(Thing.value.in_(["s3cret 2", "s3cret 3"])) == [2, 3]
        assert found((Thing.value != "s3cret 1") & (Thing.value != "s3cret 3")) == [2]
        other = orm.aliased(Thing, sa.select(Thing).subquery())
        assert session.query(other.id).filter(other.value == "s3cret 2").all() == [(2,)]
        assert session.query(Thing).filter_by(value="s3cret 1").update({"value": None}) == 1
        if "unique" in options:
            with refused("not yet moved|value_index", sa.exc.IntegrityError):
                session.execute(sa.insert(Thing).values(value="s3cret 2"))
            session.rollback()
            session.execute(sa.update(Thing).filter_by(id=2).values(value="s3cret 2"))
        session.rollback()

    plant(b"s3cret 1")
    plant(Fernet(key).encrypt(b"s3cret 2"))
    session.execute(sa.insert(Thing), [{"value": "s3cret 3"}, {"value": None}])
    session.commit()
    check()
    if "unique" in options:
        with refused("would miss"):
            found(Thing.value == sa.bindparam("later", "s3cret 1"))
    plant(Fernet(Fernet.generate_key()).encrypt(b"under a lost key"))
    [(lost,)] = raw(engine, "SELECT max(id) FROM things")
    with refused(f"no key opens it in v of the row {lost}"):
        found(Thing.value == "s3cret 1")
    done = backfill(engine, Thing)
    assert (done.moved, [row for row, _ in done.failed]) == (2, [lost])
    session.execute(sa.delete(Thing).filter_by(id=lost))
    session.commit()
    check()
    Thing = things(engine, value=encrypted(keys, "v", binary=binary, **options))
    check()


def test_records_that_were_stored_as_bytes(engine, keys, session):
    Thing = things(engine, value=encrypted(keys, "v", search="records", binary=True))
    record = sealwright.Records.deterministic(Keyring.load("app.keys"), "v").encrypt(b"s3cret")
    raw(engine, "INSERT INTO things (value) VALUES (?)", record)
    for moved in 1, 0:
        assert session.query(Thing.value).filter_by(value="s3cret").all() == [("s3cret",)]
        assert backfill(engine, Thing).moved == moved


def test_a_reader_gets_the_same_id_from_a_query_and_the_backfill(engine, keys, session):
    class OwnId(legacy.Reader):
        def read(self, stored, row):
            return row.hex.encode()

    id_ = orm.mapped_column(sa.Uuid(as_uuid=False), primary_key=True)
    Thing = things(engine, id_, value=encrypted(keys, "v", legacy=[OwnId()]))
    raw(engine, f"INSERT INTO things VALUES ('{'a' * 32}', 'old')")
    for moved in 1, 0:
        assert session.query(Thing.value).scalar() == "a" * 32
        assert backfill(engine, Thing).moved == moved


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
@pytest.mark.parametrize("binary", [False, True])
def test_old_plaintext_is_not_sent_back(engine, keys, session, binary):
    Thing = things(engine, value=encrypted(keys, "v", legacy=[legacy.Plaintext()], binary=binary))
    raw(engine, "INSERT INTO things (value) VALUES ('s3cret 1'), ('s3cret 2')")
    sent = []

    @sa.event.listens_for(engine, "before_cursor_execute")
    def interfere(connection, cursor, sql, parameters, *_):
        sent.extend(one for one in parameters.values() if isinstance(one, str | bytes))
        if "SKIP LOCKED" in sql:
            raw(engine, "UPDATE things SET value = 's3cret of the old code' WHERE id = 2")

    assert backfill(engine, Thing).moved == 2
    assert [one[:5] for one in sent] == [b"swr1." if binary else "swr1."] * 2
    values = session.scalars(sa.select(Thing.value).order_by(Thing.id))
    assert values.all() == ["s3cret 1", "s3cret of the old code"]


def test_an_index_that_is_added_later(engine, keys, session):
    Before = things(
        engine, value=encrypted(keys, "v"), value_index=orm.mapped_column(sa.LargeBinary)
    )
    session.add(Before(value="s3cret"))
    session.commit()
    Thing = things(engine, value=encrypted(keys, "v", unique=True))
    search = sa.select(Thing.id).filter_by(value="s3cret")
    with refused("would miss"):
        session.execute(search)
    with refused("not yet moved", sa.exc.IntegrityError):
        session.execute(sa.insert(Thing).values(value="s3cret"))
    session.execute(sa.delete(Thing))
    assert session.scalar(search) is None
    session.rollback()
    with refused("would miss"):
        session.execute(search)
    assert backfill(engine, Thing).moved == 1
    assert session.scalar(search) == 1
    # From a process that still has the old code.
    session.add(Before(value="s3cret 2"))
    with refused("would miss"):
        session.execute(search)


class Writer:
    """One instance of an application, which takes up a changed keyring only when told to."""

    def __init__(self, engine, name):
        self.engine, self.name = engine, name
        self.keys = sealwright.Keys(lambda: Keyring.load("app.keys"), "index.keys")
        self.User = alchemy.users(self.keys)
        self.rounds, self.notes, self.won = 0, {}, []

    def run(self, stop):
        while not stop.is_set():
            with orm.Session(self.engine) as session:
                self.round(session, self.User)
            self.rounds += 1

    def round(self, session, User):
        # Both writers try for each of these, in their own case.
        contested = f"s3cret both {self.rounds}"
        try:
            session.add(User(email=contested.upper() if self.name else contested))
            session.commit()
            self.won.append(contested)
        except sa.exc.IntegrityError as error:
            if "email_index" not in str(error.orig):
                raise
            session.rollback()
        assert session.query(User).filter_by(email=contested).count() == 1
        for id_ in range(1, 13):
            value = f"s3cret {id_}"
            user = session.query(User).filter_by(email=value, city=value).one()
            if id_ % 2 == self.name and (id_ // 2 + self.rounds) % 3 == 0:
                assert user.note == self.notes.get(id_, value)
                user.note = self.notes[id_] = f"s3cret {id_} in {self.rounds}"
                session.commit()


def test_a_staged_rotation_under_writers(engine, User, session, pool):
    fill(engine, User, 12)
    writers, stop = [Writer(engine, 0), Writer(engine, 1)], threading.Event()
    running = [pool.submit(writer.run, stop) for writer in writers]

    def let_them_work(_=None):
        # Two more, so that a whole round begins after now.
        goals = [writer.rounds + 2 for writer in writers]
        while any(writer.rounds < goal for writer, goal in zip(writers, goals, strict=True)):
            for future in filter(lambda future: future.done(), running):
                future.result()
            time.sleep(0.005)

    def deploy():
        for writer in writers:
            writer.keys.reload()
            let_them_work()

    try:
        let_them_work()
        old, new = Keyring.load("app.keys").primary.id, alchemy.add_key()
        deploy()
        Keyring.promote_in_file("app.keys", new)
        deploy()
        done = backfill(engine, User, batch_size=4)
        assert done.moved >= 12
        assert not done.failed
        let_them_work()
        Keyring.retire_in_file("app.keys", old)
        deploy()
    finally:
        stop.set()
    for future in running:
        future.result()
    won = list(itertools.chain(*(writer.won for writer in writers)))
    assert len(set(won)) == len(won) == max(writer.rounds for writer in writers)
    users = session.query(User).order_by(User.id).all()
    assert sorted(user.email.lower() for user in users[12:]) == sorted(won)
    assert {user.id: user.note for user in users[:12]} == writers[0].notes | writers[1].notes
