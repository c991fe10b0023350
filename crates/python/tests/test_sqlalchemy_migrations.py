"""Alembic's migrations, and the examples of the guide."""

import alchemy
import manual
import sqlalchemy as sa
from alchemy import raw
from alembic import autogenerate
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import orm

import sealwright
from sealwright import legacy
from sealwright.sqlalchemy import backfill, encrypted

server, engine, keys = alchemy.server, alchemy.engine, alchemy.keys


def migrate(engine, model):
    """Write a migration and run it with no name but `op` and `sa`. Return its code."""
    with engine.begin() as connection:
        context = MigrationContext.configure(connection)
        plan = autogenerate.produce_migrations(context, model.metadata).upgrade_ops
        code = autogenerate.render_python_code(
            plan, render_as_batch=True, migration_context=context
        )
        exec(f"if True:\n    {code}", {"op": Operations(context), "sa": sa})
        assert autogenerate.compare_metadata(context, model.metadata) == []
    return code


def test_a_migration_needs_no_key(engine, keys):
    code = migrate(engine, alchemy.users(sealwright.Keys("missing.keys", "missing too.keys")))
    assert "sa.Column('email', sa.Text(), nullable=False)" in code
    assert "sa.Column('email_index', sa.LargeBinary(), nullable=True)" in code
    assert "['email_index'], unique=True" in code
    assert "sealwright" not in code
    assert "keys" not in code
    User = alchemy.users(keys)
    with orm.Session(engine) as session:
        session.add(User(email="s3cret"))
        assert session.query(User.id).filter_by(email="s3cret").all() == [(1,)]


def test_encrypting_a_column_that_exists(engine, keys):
    alchemy.things(engine, value=orm.mapped_column(sa.String(20)))
    raw(engine, "INSERT INTO things (value) VALUES (?)", "S3cret")

    class Thing(alchemy.base()):
        __tablename__ = "things"
        id = orm.mapped_column(sa.Integer, primary_key=True)
        value = encrypted(keys, "v", unique=True, ignore_case=True, legacy=[legacy.Plaintext()])

    migrate(engine, Thing)
    assert backfill(engine, Thing).moved == 1
    with orm.Session(engine) as session:
        assert session.query(Thing.value).filter_by(value="s3cret").all() == [("S3cret",)]


def test_a_table_can_be_copied(keys):
    table = alchemy.users(keys).__table__
    copy = table.to_metadata(sa.MetaData())
    assert copy.c.keys() == table.c.keys()
    assert len(copy.indexes) == 1


def test_the_guide(engine):
    names = manual.run("python/sqlalchemy.md", engine=engine)
    assert len(sealwright.Keyring.load("app.keys").keys) == 1
    with orm.Session(engine) as session:
        assert session.query(names["User"]).count() == 3
