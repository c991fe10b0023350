"""A frozen table of encrypted fields. `test_django_*` shows that Django stores the same."""

import contextlib
import datetime as dt
import sqlite3
import uuid
from decimal import Decimal

from sqlalchemy import create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from sealwright import Keys
from sealwright.sqlalchemy import backfill, encrypted

ID = uuid.UUID("01234567-89ab-cdef-0123-456789abcdef")
VALUES = {"email": "Straße.É@example.com", "born": dt.date(1815, 12, 10), "pay": Decimal("12.5")}


def declare(samples):
    keys = Keys(samples / "fields.keys", samples / "fields-index.keys")

    class Base(DeclarativeBase):
        pass

    class User(Base):
        __tablename__ = "users"
        id: Mapped[uuid.UUID] = mapped_column(primary_key=True)
        email: Mapped[str] = encrypted(keys, "users.email", unique=True, ignore_case=True)
        born: Mapped[dt.date] = encrypted(keys, "users.born", "date", search="records")
        pay: Mapped[Decimal] = encrypted(keys, "users.pay", "decimal", pad_to=32, binary=True)

    return User


def test_the_frozen_table_opens_is_found_and_needs_no_backfill(root):
    samples = root / "tools/compat/samples"
    with contextlib.closing(sqlite3.connect("frozen.db")) as database:
        database.executescript((samples / "fields.sql").read_text(encoding="utf-8"))
    User, engine = declare(samples), create_engine("sqlite:///frozen.db")
    with Session(engine) as session:
        for found in User.email == "STRASSE.e\u0301@example.com", User.born == VALUES["born"]:
            user = session.scalars(select(User).where(found)).one()
            assert {name: getattr(user, name) for name in VALUES} == VALUES
    progress = backfill(engine, User)
    assert (progress.seen, progress.moved, progress.failed) == (1, 0, ())
    engine.dispose()
