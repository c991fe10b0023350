"""What the tests of SQLAlchemy share: a database of each kind, keys, and a model."""

import logging

import postgres
import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import sealwright
import sealwright.sqlalchemy
from sealwright.sqlalchemy import encrypted

# In every value that must stay out of the database, the log and the exceptions.
SECRET = "s3cret"


@pytest.fixture(scope="module")
def server():
    with postgres.running() as started, started.connect() as connection:
        yield started, connection


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request, tmp_path, caplog):
    """An empty database. The test fails if `SECRET` reaches the driver or the log."""
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path}/test.db?timeout=30"
    else:
        started, connection = request.getfixturevalue("server")
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        url = f"postgresql+psycopg://{started.user}@{started.host}:{started.port}/postgres"
    caplog.set_level(logging.INFO, "sqlalchemy.engine")
    made, sent = sa.create_engine(url), []

    @sa.event.listens_for(made, "before_cursor_execute")
    def note(connection, cursor, sql, parameters, context, many):
        sent.append(f"{sql} {parameters}")

    if request.param == "sqlite":
        sa.event.listen(made, "connect", lambda new, _: new.execute("PRAGMA synchronous = OFF"))
    yield made
    made.dispose()
    logged = [record.getMessage() for record in caplog.get_records("call")]
    assert not [line for line in sent + logged if SECRET in line.lower()]


@pytest.fixture
def keys():
    """Keys from the files app.keys and index.keys."""
    sealwright.Keyring.generate().save("app.keys")
    sealwright.Keyring.generate().save("index.keys")
    return sealwright.Keys("app.keys", index_key="index.keys")


@pytest.fixture
def User(engine, keys):
    model = users(keys)
    model.metadata.create_all(engine)
    return model


@pytest.fixture
def session(engine):
    with orm.Session(engine) as opened:
        yield opened


def base(*mixins):
    class Base(*mixins, orm.DeclarativeBase):
        pass

    return Base


def users(keys):
    class User(base()):
        __tablename__ = "users"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        name: orm.Mapped[str | None]
        email: orm.Mapped[str] = encrypted(keys, "users.email", unique=True, ignore_case=True)
        city: orm.Mapped[str | None] = encrypted(keys, "users.city", search="records")
        note: orm.Mapped[str | None] = encrypted(keys, "users.note")

    return User


def things(engine, id_=None, **columns):
    """Make a model and its table, unless that exists."""
    id_ = orm.mapped_column(sa.Integer, primary_key=True) if id_ is None else id_
    model = type("Thing", (base(),), {"__tablename__": "things", "id": id_, **columns})
    model.metadata.create_all(engine)
    return model


def raw(engine, sql, *parameters):
    """Run SQL behind SQLAlchemy's back, with ? for each parameter."""
    connection = engine.raw_connection()
    try:
        cursor = connection.cursor()
        cursor.execute(sql if engine.name == "sqlite" else sql.replace("?", "%s"), parameters)
        rows = cursor.fetchall() if cursor.description else None
        connection.commit()
        return rows
    finally:
        connection.close()


def rotate():
    """Give app.keys a new primary key, and return the id of the old one."""
    old = sealwright.Keyring.load("app.keys").primary.id
    sealwright.Keyring.promote_in_file("app.keys", add_key())
    return old


def backfill(engine, model, **options):
    """Run the backfill to the primary key of app.keys."""
    to = sealwright.Keyring.load("app.keys").primary.id
    return sealwright.sqlalchemy.backfill(engine, model, to=to, **options)


def add_key():
    known = {key.id for key in sealwright.Keyring.load("app.keys").keys}
    sealwright.Keyring.add_in_file("app.keys")
    [new] = {key.id for key in sealwright.Keyring.load("app.keys").keys} - known
    return new


def refused(match, kind=sealwright.UsageError):
    return pytest.raises(kind, match=match, check=lambda error: SECRET not in str(error).lower())
