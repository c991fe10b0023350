"""Declaring encrypted fields, and working with objects that have them."""

import asyncio
import datetime
import decimal
import pickle
import uuid

import alchemy
import pytest
import sqlalchemy as sa
from alchemy import backfill, base, raw, refused, things
from sqlalchemy import orm
from sqlalchemy.ext import asyncio as aio
from sqlalchemy.ext.mutable import MutableDict, MutableList

import sealwright
from sealwright.sqlalchemy import encrypted

server, engine, keys = alchemy.server, alchemy.engine, alchemy.keys
User, session = alchemy.User, alchemy.session

VALUES = {
    "bytes": b"s3cret:\0\xff",
    "text": "s3cret: é\0",
    "bool": False,
    "int": -(2**63),
    "float": 0.1,
    "date": datetime.date(1815, 12, 10),
    "timestamp": datetime.datetime(2020, 1, 2, 3, 4, 5, 6, tzinfo=datetime.UTC),
    "local_timestamp": datetime.datetime.fromisoformat("2020-01-02T03:04:05"),
    "decimal": decimal.Decimal("12.34"),
    "uuid": uuid.UUID(int=7),
    "json": {"s3cret": [1, None]},
}
VALUES |= {f"list[{name}]": [value, None] for name, value in VALUES.items()}


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("search", [None, "records", "index"])
def test_every_type(engine, keys, session, search, binary):
    types = [name for name in VALUES if not (search and "json" in name)]
    values = {f"c{n}": VALUES[name] for n, name in enumerate(types)}
    columns = {
        key: encrypted(keys, key, name, search=search, binary=binary, pad_to=8)
        for key, name in zip(values, types, strict=True)
    }
    Thing = things(engine, **columns)
    session.add_all([Thing(**values), Thing()])
    session.commit()
    full, empty = session.query(Thing).order_by(Thing.id)
    assert {key: getattr(full, key) for key in values} == values
    assert {getattr(empty, key) for key in values} == {None}
    for key, value in values.items() if search else ():
        assert session.query(Thing).filter_by(**{key: value}).all() == [full]
    assert raw(engine, "SELECT c0 FROM things WHERE id = 1")[0][0][:5] == (
        b"swr1." if binary else "swr1."
    )


def test_what_is_stored_opens_without_the_orm(engine, User, session):
    session.add(User(id=7, email="S3cret@x", city="s3cret town"))
    session.commit()
    [(email, index, city)] = raw(engine, "SELECT email, email_index, city FROM users")
    keyring, index_key = sealwright.Keyring.load("app.keys"), sealwright.Keyring.load("index.keys")
    assert (
        sealwright.Records.randomized(keyring, "users.email", "text").decrypt(email, 7)
        == "S3cret@x"
    )
    assert index == sealwright.Index(index_key.primary, "users.email").of("s3cret@x")
    assert (
        sealwright.Records.deterministic(keyring, "users.city", "text").decrypt(city)
        == "s3cret town"
    )


def test_a_record_from_another_row_is_rejected(engine, User, session):
    session.add_all([User(email="s3cret@a"), User(email="s3cret@b")])
    session.commit()
    raw(engine, "UPDATE users SET email = (SELECT email FROM users WHERE id = 1) WHERE id = 2")
    with refused("users.email of the row 2", sealwright.RejectedError):
        session.get(User, 2)
    raw(engine, "UPDATE users SET email = 'planted' WHERE id = 2")
    with refused("no record", sealwright.RejectedError):
        session.get(User, 2)


def id_column(*arguments, **options):
    return orm.mapped_column(*arguments, primary_key=True, **options)


IDS = {
    "serial": lambda _: id_column(sa.Integer),
    "identity": lambda _: id_column(sa.Integer, sa.Identity(start=10)),
    "always": lambda _: id_column(sa.Integer, sa.Identity(always=True)),
    "sequence": lambda _: id_column(sa.Integer, sa.Sequence("numbers")),
    "uuid": lambda _: id_column(sa.Uuid, default=uuid.uuid4),
    "uuid as text": lambda _: id_column(sa.Uuid(as_uuid=False), default=lambda: str(uuid.uuid4())),
    "text": lambda _: id_column(sa.String(50), default=lambda: f"é:{uuid.uuid4()}"),
    "bytes": lambda _: id_column(sa.LargeBinary, default=lambda: b":\0" + uuid.uuid4().bytes),
    "server": lambda name: id_column(
        sa.Uuid,
        server_default=sa.text(
            "(lower(hex(randomblob(16))))" if name == "sqlite" else "gen_random_uuid()"
        ),
    ),
}


@pytest.mark.parametrize("kind", IDS)
def test_generated_ids(engine, keys, session, kind):
    field = encrypted(keys, "value", nullable=False, unique=True)
    Thing = things(engine, IDS[kind](engine.name), value=field)
    made = [Thing(value=f"s3cret {n}") for n in range(4)]
    session.add(made[0])
    session.flush()
    session.add_all(made)
    session.flush()
    expected = {thing.id: thing.value for thing in made}
    more = [{"value": "s3cret 4"}, {"value": "s3cret 5"}]
    returning = sa.insert(Thing).returning(Thing.id, sort_by_parameter_order=True)
    expected |= zip(session.scalars(returning, more), ["s3cret 4", "s3cret 5"], strict=True)
    result = session.execute(Thing.__table__.insert().values(value="s3cret 6"))
    expected[result.inserted_primary_key[0]] = "s3cret 6"
    made[0].value = expected[made[0].id] = "s3cret again"
    session.commit()
    old = alchemy.rotate()
    assert backfill(engine, Thing, batch_size=3).moved == 7
    sealwright.Keyring.retire_in_file("app.keys", old)
    assert dict(session.execute(sa.select(Thing.id, Thing.value)).all()) == expected


def test_ids_of_deleted_rows_stay_unused(engine, keys, session):
    options = {"sqlite_autoincrement": True}
    Thing = things(engine, value=encrypted(keys, "value"), __table_args__=options)
    for expected in 1, 2:
        session.add(thing := Thing(value="s3cret"))
        session.flush()
        assert thing.id == expected
        session.delete(thing)
        session.commit()


def test_an_id_that_would_be_read_back_otherwise(User, session):
    session.add(User(id="07", email="s3cret"))
    with refused("must be int", TypeError):
        session.flush()


def test_an_id_that_would_be_cut(engine, keys, session):
    Thing = things(engine, id_column(sa.String(3)), value=encrypted(keys, "v"))
    session.add(Thing(id="abc ", value="s3cret"))
    with refused("longer than its column"):
        session.flush()


def test_an_id_that_is_not_known(engine, keys, session):
    Thing = things(engine, id_column(sa.Integer, autoincrement=False), value=encrypted(keys, "v"))
    session.add(Thing(value="s3cret"))
    with refused("not known in advance"):
        session.flush()


def test_an_id_cannot_change(User, session):
    session.add(user := User(email="s3cret"))
    session.commit()
    user.id = 5
    with refused("cannot change"):
        session.flush()


def test_retry_after_a_duplicate(User, session):
    session.add(User(email="S3cret@Straße"))
    session.commit()
    session.add(second := User(email="s3cret@STRASSE", note="s3cret"))
    with refused("email_index", sa.exc.IntegrityError):
        session.commit()
    session.rollback()
    session.add(User(email="s3cret@between"))
    session.commit()
    second.email = "s3cret@other"
    session.add(second)
    session.commit()
    assert (second.note, session.get(User, 1).email) == ("s3cret", "S3cret@Straße")


def test_a_wrong_type(User, session):
    session.add(User(email=b"s3cret"))
    with refused("users.email", TypeError):
        session.flush()


def test_merge_pickle_refresh_and_replace(engine, keys, session):
    global Pickled

    class Pickled(base()):
        __qualname__ = "Pickled"
        __tablename__ = "pickled"
        id = id_column(sa.Integer)
        value = encrypted(keys, "value", search="index", name="other name")
        late = encrypted(keys, "late", deferred=True)

    Pickled.metadata.create_all(engine)
    with orm.Session(engine, expire_on_commit=False) as first:
        thing = first.merge(Pickled(id=1, value="s3cret 1", late="s3cret late"))
        first.commit()
        assert len(getattr(thing, "other name_index")) == 16
        thing.value = "s3cret 2"
        first.commit()
    merged = session.merge(pickle.loads(pickle.dumps(thing)))
    session.commit()
    session.refresh(merged)
    assert "late" not in merged.__dict__
    assert (merged.value, merged.late) == ("s3cret 2", "s3cret late")
    # The flush makes one UPDATE of these two.
    session.delete(merged)
    session.add(Pickled(id=1, value="s3cret 3"))
    session.commit()
    assert session.query(Pickled.id).filter_by(value="s3cret 3").all() == [(1,)]


def test_changes_in_place(engine, keys, session):
    Thing = things(engine, a=encrypted(keys, "a", "json"), b=encrypted(keys, "b", "list[int]"))
    MutableDict.associate_with_attribute(Thing.a)
    MutableList.associate_with_attribute(Thing.b)
    session.add(thing := Thing(a={}, b=[]))
    session.commit()
    thing.a["s3cret"] = 1
    thing.b.append(2)
    session.commit()
    assert session.query(Thing.a, Thing.b).one() == ({"s3cret": 1}, [2])


def test_defaults(engine, keys, session):
    Thing = things(
        engine,
        a=encrypted(keys, "a", default="s3cret", search="index"),
        b=encrypted(keys, "b", "list[int]", default=list),
    )
    session.add(thing := Thing())
    session.flush()
    assert (thing.a, thing.b) == ("s3cret", [])
    session.execute(sa.insert(Thing))
    assert session.query(Thing.a, Thing.b).filter_by(a="s3cret").all() == [("s3cret", [])] * 2


def test_dataclasses(engine, keys, session):
    class Base(orm.MappedAsDataclass, orm.DeclarativeBase):
        pass

    class Card(Base):
        __tablename__ = "cards"
        id: orm.Mapped[int] = id_column(init=False)
        number: orm.Mapped[str] = encrypted(keys, "number", unique=True, repr=False)
        label: orm.Mapped[str] = encrypted(keys, "label", default="none")
        tags: orm.Mapped[list[str]] = encrypted(keys, "tags", "list[text]", default_factory=list)

    Base.metadata.create_all(engine)
    session.add(card := Card("s3cret"))
    session.commit()
    assert repr(card).endswith("Card(id=1, label='none', tags=[])")
    assert (card.number, Card.__table__.c.number.nullable) == ("s3cret", False)


def test_inheritance_and_mixins(engine, keys, session):
    Base = base()

    class HasPhone:
        phone: orm.Mapped[str | None] = encrypted(keys, "phone", search="index")

    class Person(HasPhone, Base):
        __tablename__ = "people"
        id: orm.Mapped[int] = id_column()
        kind: orm.Mapped[str]
        __mapper_args__ = {"polymorphic_on": "kind", "polymorphic_identity": "person"}  # noqa: RUF012

    class Guest(Person):
        code: orm.Mapped[str | None] = encrypted(keys, "code", unique=True)
        __mapper_args__ = {"polymorphic_identity": "guest"}  # noqa: RUF012

    class Staff(Person):
        __tablename__ = "staff"
        id: orm.Mapped[int] = id_column(sa.ForeignKey("people.id"))
        tax: orm.Mapped[str] = encrypted(keys, "tax", unique=True)
        __mapper_args__ = {"polymorphic_identity": "staff"}  # noqa: RUF012

    class Firm(HasPhone, Base):
        __tablename__ = "firms"
        id: orm.Mapped[int] = id_column()

    Base.metadata.create_all(engine)
    session.add_all([Guest(phone="s3cret 1", code="s3cret c"), Firm(phone="s3cret f")])
    session.add(Staff(phone="s3cret 2", tax="s3cret t"))
    session.flush()
    session.execute(sa.insert(Staff), [{"phone": "s3cret", "tax": f"s3cret {n}"} for n in (3, 4)])
    session.execute(sa.update(Staff), [{"id": 4, "phone": "s3cret 4", "tax": "s3cret four"}])
    with refused("its own table"):
        session.execute(sa.update(Staff).where(Staff.id == 4).values(phone="s3cret"))
    session.commit()
    old = alchemy.rotate()
    assert (backfill(engine, Person).moved, backfill(engine, Firm).moved) == (4, 1)
    sealwright.Keyring.retire_in_file("app.keys", old)
    session.expunge_all()
    assert session.query(Person).filter_by(phone="s3cret 4").one().tax == "s3cret four"
    assert session.query(Guest).filter_by(code="s3cret c").one().phone == "s3cret 1"
    assert session.query(Firm).filter_by(phone="s3cret f").one().id == 1
    for model in Person, Guest, Staff:
        query = session.query(model)
        assert set(query.distinct()) == set(query.union(query)) == set(query)
    for options in {}, {"flat": True}, {"aliased": True}:
        session.expunge_all()
        anyone = orm.with_polymorphic(Person, "*", **options)
        assert len(session.query(anyone).distinct().all()) == 4
        assert session.query(anyone).filter(anyone.Staff.tax == "s3cret t").one().tax == "s3cret t"


def test_an_id_cannot_change_by_cascade(engine, keys, session):
    Base = base()

    class Owner(Base):
        __tablename__ = "owners"
        id = id_column(sa.Integer)

    class Detail(Base):
        __tablename__ = "details"
        id = id_column(sa.ForeignKey("owners.id", onupdate="CASCADE"))
        value = encrypted(keys, "value")

    Base.metadata.create_all(engine)
    with refused("bound to details.id"):
        session.execute(sa.update(Owner).values(id=Owner.id + 1))


def test_unique_within_a_tenant(engine, keys, session):
    Thing = things(
        engine,
        tenant=orm.mapped_column(sa.Integer),
        value=encrypted(keys, "value", search="index"),
        __table_args__=(sa.UniqueConstraint("tenant", "value_index"),),
    )
    session.add_all([Thing(tenant=1, value="s3cret"), Thing(tenant=2, value="s3cret")])
    session.commit()
    session.add(Thing(tenant=2, value="s3cret"))
    with refused("value_index", sa.exc.IntegrityError):
        session.commit()


def test_async(engine, User):
    async def main():
        driver = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+psycopg"}[engine.name]
        other = aio.create_async_engine(engine.url.set(drivername=driver))
        try:
            async with aio.AsyncSession(other) as session:
                session.add(User(email="S3cret"))
                await session.commit()
            alchemy.rotate()
            async with other.connect() as connection:
                assert (await connection.run_sync(backfill, User)).moved == 1
                return await connection.scalar(sa.select(User.email).filter_by(email="s3cret"))
        finally:
            await other.dispose()

    assert asyncio.run(main()) == "S3cret"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unique": True, "search": "records"}, "unique needs"),
        ({"server_default": "x"}, "cannot have server_default"),
        ({"onupdate": "x", "primary_key": True}, "cannot have onupdate, primary_key"),
        ({"default": sa.func.now()}, "Python value"),
        ({"ignore_case": True}, "ignore_case"),
    ],
)
def test_bad_settings(keys, options, message):
    with refused(message):
        encrypted(keys, "value", **options)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (lambda: {"second": id_column(sa.Integer)}, "must be one column"),
        (lambda: {"id": id_column(sa.Date)}, "must be one column"),
        (lambda: {"id": id_column(sa.CHAR(8))}, "must be one column"),
        (lambda: {"id": id_column(sa.String(collation="NOCASE"))}, "must be one column"),
        (lambda: {"id": id_column(sa.Text().with_variant(sa.Uuid(), "postgresql"))}, "one column"),
        (lambda: {"id": id_column(sa.Uuid, onupdate=uuid.uuid4)}, "onupdate"),
        (lambda: {"__table_args__": (sa.UniqueConstraint("value"),)}, "on value_index"),
    ],
)
def test_bad_tables(keys, more, message):
    body = {"__tablename__": "t", "id": id_column(sa.Integer), "value": encrypted(keys, "value")}
    with refused(message):
        type("Thing", (base(),), body | more())


def test_a_unique_rule_that_is_added_later(keys):
    for rule in (
        lambda User: sa.Index("a", User.city, unique=True),
        lambda User: sa.Index("a", sa.func.lower(User.email), unique=True),
        lambda User: User.__table__.append_constraint(sa.UniqueConstraint("name", "note")),
    ):
        with refused("stored differently"):
            rule(alchemy.users(keys))
    User = alchemy.users(keys)
    assert sa.Index("a", User.city).table is sa.Index("b", User.email_index, unique=True).table
