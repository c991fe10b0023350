"""Searches, and bulk and Core writes: each works or raises."""

import alchemy
import pytest
import sqlalchemy as sa
from alchemy import base, raw, refused
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql, sqlite

from sealwright import legacy
from sealwright.sqlalchemy import encrypted

server, engine, keys = alchemy.server, alchemy.engine, alchemy.keys
User, session = alchemy.User, alchemy.session

A, B, C, NEW = (f"s3cret {letter}" for letter in "abcn")


@pytest.fixture
def three(User, session):
    session.add_all([User(email=A, city=A, note=A), User(email=B, city=B), User(email=C)])
    session.commit()


def test_searches_under_all_keys(User, session):
    searches = [
        (User.email == A.upper(), [1]),
        (User.email != A, [2, 3, 4]),
        (User.email.in_([A, C, NEW]), [1, 3]),
        (User.email.not_in([A, C]), [2, 4]),
        (User.email.in_([]), []),
        (User.city == A, [1, 3]),
        (User.city != A, [2]),
        (~(User.city == A), [2]),
        (User.city.in_(iter([A, B, None])), [1, 2, 3]),
        (User.city.not_in([B]), [1, 3]),
        (User.city.is_(None), [4]),
        (User.note != None, [1]),  # noqa: E711
        (~User.note.is_(None), [1]),
        ((User.city == B) | (User.__table__.c.email == C), [2, 3]),
    ]
    statements = [(sa.select(User.id).where(one).order_by(User.id), ids) for one, ids in searches]
    # So that they are in the cache, from when there was one key.
    assert not any(session.execute(statement).all() for statement, _ in statements)
    session.add_all([User(email=A, city=A, note=A), User(email=B, city=B)])
    session.flush()
    alchemy.rotate()
    session.add_all([User(email=C, city=A), User(email="s3cret d")])
    for statement, ids in statements:
        assert session.scalars(statement).all() == ids


def test_parameters_and_lambdas(User, session, three):
    named = sa.select(User.id).where(User.email == sa.bindparam("wanted"))
    for id_, value in enumerate([A, B], 1):
        assert session.scalar(named, {"wanted": value}) == id_
        assert in_lambda(session, User, value) == (id_, id_)
        only = orm.with_loader_criteria(User, User.city == value, include_aliases=True)
        for option in only, by_lambda(User, value):
            assert session.query(orm.aliased(User)).options(option).one().id == id_
    with refused("users.email", TypeError):
        session.scalar(named, {"wanted": A.encode()})


def by_lambda(User, value):
    return orm.with_loader_criteria(User, lambda cls: cls.email == value, include_aliases=True)


def in_lambda(session, User, value):
    values = [value, NEW]
    equal = sa.lambda_stmt(lambda: sa.select(User.id).where(User.email == value))
    among = sa.lambda_stmt(lambda: sa.select(User.id).where(User.email.in_(values)))
    return session.scalar(equal), session.scalar(among)


def test_a_search_uses_the_index(engine, User, session):
    query = sa.select(User.id).where(User.email == A, User.name.is_(None))
    sent = []
    sa.event.listen(engine, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
    session.execute(query)
    [(sql, parameters)] = [call for call in sent if "users.name" in call[0]]
    explain = "EXPLAIN QUERY PLAN " if engine.name == "sqlite" else "EXPLAIN "
    plan = session.connection().exec_driver_sql(explain + sql, parameters).all()
    assert "ix_users_email_index" in str(plan)


def test_columns_aliases_and_subqueries(User, session, three):
    def rows(query):
        return sorted(map(tuple, session.execute(query)))

    other = orm.aliased(User)
    assert rows(sa.select(User.email)) == [(A,), (B,), (C,)]
    assert rows(sa.select(User.note.label("x"), User.city).filter_by(id=1)) == [(A, A)]
    assert rows(sa.select(orm.Bundle("b", User.email)).where(User.id == 1)) == [((A,),)]
    assert rows(sa.select(sa.func.count(User.note))) == [(1,)]
    assert rows(sa.select(sa.func.count()).where(User.email == A)) == [(1,)]
    assert session.query(User).filter_by(email=B).count() == 1
    assert rows(sa.select(sa.select(User.email).filter_by(email=B).exists())) == [(True,)]
    assert len(session.query(User).distinct().all()) == len(
        session.query(User).group_by(User).all()
    )
    pairs = sa.select(User.id, other.id, User.email.label("a"), other.email.label("b"))
    pairs = pairs.join(other, other.id == User.id + 1).where(other.email == B)
    assert rows(pairs) == [(1, 2, A, B)]
    for inner in pairs.subquery(), pairs.cte(), pairs.subquery().alias():
        assert rows(sa.select(inner.c.b, inner.c.a)) == [(B, A)]
    whole = orm.aliased(User, sa.select(User).subquery())
    assert rows(sa.select(whole.note).where(whole.email == A)) == [(A,)]
    both = session.query(User).filter_by(email=A).union(session.query(User).filter_by(city=B))
    assert both.filter(User.email == B).one().email == B
    halves = (sa.select(User.email).filter_by(id=id_) for id_ in (1, 2))
    assert rows(sa.union_all(*halves)) == [(A,), (B,)]


@pytest.mark.parametrize("load", [orm.joinedload, orm.selectinload, orm.subqueryload, orm.lazyload])
@pytest.mark.parametrize("search", ["index", "records", "old data"])
def test_relationships(engine, keys, session, load, search):
    options = {"search": search}
    if search == "old data":
        options = {"search": "index", "legacy": [legacy.Plaintext()]}

    Base = base()

    class Node(Base):
        __tablename__ = "nodes"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        parent: orm.Mapped[int | None] = orm.mapped_column(sa.ForeignKey("nodes.id"))
        value: orm.Mapped[str] = encrypted(keys, "value", **options)
        children = orm.relationship("Node", order_by="Node.id")
        tags = orm.relationship("Tag", order_by="Tag.id")

    class Tag(Base):
        __tablename__ = "tags"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        node: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("nodes.id"))
        value: orm.Mapped[str] = encrypted(keys, "tag", **options)

    Base.metadata.create_all(engine)
    children, tags = [Node(value=B), Node(value=C)], [Tag(value=B), Tag(value=C)]
    session.add(Node(value=A, children=children, tags=tags))
    session.commit()
    if search == "old data":
        raw(engine, "UPDATE tags SET value = ?, value_index = NULL WHERE id = 1", B)

    def loaded(name, *options):
        session.expunge_all()
        top = query.order_by(Node.id).options(*options).first()
        return [one.value for one in getattr(top, name)]

    # From the second time on, the statements come from the cache.
    for one, other in (B, C), (C, B), (B, C):
        query = session.query(Node).filter(Node.children.any(Node.value == one))
        assert loaded("children", load(Node.children.and_(Node.value != other))) == [one]
        assert loaded("tags", load(Node.tags.and_(Tag.value == one))) == [one]
        only = orm.with_loader_criteria(Tag, Tag.value.in_([A, one]))
        assert loaded("tags", load(Node.tags), only) == [one]


def test_a_cache_of_results_tells_searches_apart(User):
    def key(value):
        query = sa.select(User.id).where(User.email == value)
        return query._generate_cache_key().to_offline_string({}, query, {})

    assert key(A) == key(A) != key(B)
    assert A not in key(A)


def other_side(U):
    other = orm.aliased(U)
    inner = sa.select(U.id, U.email, other.email_index).join(other, sa.true()).subquery()
    return sa.select(inner.c.id).where(inner.c.email == A)


def test_lookups_that_cannot_work(User, session, three):
    U, ids, other = User, sa.select(User.id), orm.aliased(User)
    plain = sa.table("plain", sa.column("value"))
    attempts = [
        lambda: ids.where(U.email > A),
        lambda: ids.where(U.city.between(A, B)),
        lambda: ids.where(U.email.like(A)),
        lambda: ids.where(U.email.startswith(A)),
        lambda: ids.where(U.email.is_distinct_from(A)),
        lambda: ids.where(A + U.email == B),
        lambda: ids.where(U.note == A),
        lambda: ids.where(U.note.in_([A])),
        lambda: ids.where(U.note),
        lambda: ids.where(U.email == U.name),
        lambda: ids.where(U.name == U.email),
        lambda: ids.where(U.city == orm.aliased(U).city),
        lambda: ids.where(U.city == sa.bindparam("x", A)),
        lambda: ids.where(U.email == (both := sa.bindparam("x", "a")), U.name == both),
        lambda: ids.where(U.email.in_(sa.select(U.name))),
        lambda: ids.where(U.email.in_([U.name])),
        lambda: ids.where(U.name.in_(sa.select(U.email))),
        lambda: ids.where(sa.func.lower(U.email) == "a"),
        lambda: ids.where(sa.cast(U.email, sa.Text) == "a"),
        lambda: ids.where(sa.tuple_(U.id, U.email).in_([(1, A)])),
        lambda: ids.order_by(U.email),
        lambda: ids.order_by(U.email.desc()),
        lambda: ids.order_by(sa.desc(U.email)),
        lambda: sa.select(U.email.label("x")).order_by(sa.desc("x")),
        lambda: sa.select(U).order_by("email"),
        lambda: ids.order_by("email"),
        lambda: sa.select(ids.order_by(U.email).limit(1).subquery()),
        lambda: sa.select(sa.func.count()).group_by(U.city),
        lambda: sa.select(U.city).distinct(),
        lambda: sa.select(other.id, U.city).join(other, sa.true()).distinct(),
        lambda: sa.select(other.id).join(U, sa.true()).group_by(other.id, U.email),
        lambda: sa.union_all(sa.select(U.name), sa.select(U.email)),
        lambda: sa.except_(sa.select(U.name), sa.select(U.city)),
        lambda: sa.select(sa.union_all(sa.select(U.city), sa.select(U.name)).subquery()),
        lambda: sa.union(sa.select(U.id, U.email), sa.select(U.id, U.note)),
        lambda: plain.insert().from_select(["value"], sa.select(U.email)),
        lambda: plain.insert().values(value=sa.select(U.email).limit(1).scalar_subquery()),
        lambda: sa.union(sa.select(U.city), sa.select(U.city)),
        lambda: sa.select(sa.func.count(sa.distinct(U.city))),
        lambda: sa.select(sa.func.max(U.city)),
        lambda: sa.select(sa.func.rank().over(order_by=U.email)),
        lambda: sa.select(sa.select(U.email).subquery()),
        lambda: sa.select(U).from_statement(sa.text("SELECT * FROM users")),
        lambda: other_side(U),
        lambda: sa.delete(U).where(sa.func.length(U.email) > 3),
        lambda: sa.update(U).values(name=U.email),
        lambda: sa.delete(U).options(orm.with_loader_criteria(U, sa.func.lower(U.email) != "a")),
        lambda: sa.select(ids.subquery()).options(
            orm.with_loader_criteria(U, lambda cls: sa.func.length(cls.email) > 3)
        ),
    ]
    for number, attempt in enumerate(attempts):
        session.expunge_all()
        with refused("encrypt|bound to its row|subquery|bindparam"):
            session.execute(attempt()).all()
            pytest.fail(f"attempt {number} ran")
    with refused("list of values", TypeError):
        U.email.in_(A)
    with refused("users.city", TypeError):
        session.execute(ids.where(U.city == A.encode()))


def upsert(session, model):
    return {"sqlite": sqlite, "postgresql": postgresql}[session.bind.name].insert(model)


def by_excluded(session, U, target, *keys):
    insert = upsert(session, U).values(id=1, email=NEW, city=NEW)
    return insert.on_conflict_do_update(
        index_elements=[target], set_={key: insert.excluded[key] for key in keys}
    )


def saved(session, U):
    user = session.get(U, 1)
    session.expunge(user)
    user.email = user.city = NEW
    session.bulk_save_objects([user])


ROW, TWO = {"email": NEW, "city": NEW}, {"email": "s3cret 2", "city": None}
BY_NAME = {"email": sa.bindparam("e"), "city": sa.bindparam("e")}

# Each leaves one row whose email and city are NEW.
WRITES = {
    "insert values": lambda s, U: s.execute(sa.insert(U).values(ROW)),
    "insert many": lambda s, U: s.execute(sa.insert(U), [ROW, TWO]),
    "insert listed": lambda s, U: s.execute(sa.insert(U).values([ROW, TWO])),
    "insert both ways": lambda s, U: s.execute(sa.insert(U).values(city=NEW), [{"email": NEW}]),
    "insert returning": lambda s, U: s.scalars(sa.insert(U).returning(U), [ROW, TWO]).all(),
    "insert literal": lambda s, U: s.execute(sa.insert(U).values(email=sa.literal(NEW), city=NEW)),
    "insert mappings": lambda s, U: s.bulk_insert_mappings(U, [ROW, TWO], return_defaults=False),
    "insert objects": lambda s, U: s.bulk_save_objects([U(**ROW), U(**TWO)], return_defaults=True),
    "insert table": lambda s, U: s.execute(U.__table__.insert(), [ROW, TWO]),
    "insert named": lambda s, U: s.execute(U.__table__.insert().values(BY_NAME), {"e": NEW}),
    "insert own index": lambda s, U: s.execute(sa.insert(U), [ROW | {"email_index": b"x"}]),
    "insert or nothing": lambda s, U: s.execute(upsert(s, U).on_conflict_do_nothing(), [ROW, ROW]),
    "upsert": lambda s, U: s.execute(by_excluded(s, U, U.id, "email", "email_index", "city")),
    "update one": lambda s, U: s.execute(sa.update(U).where(U.id == 2).values(ROW)),
    "update query": lambda s, U: s.query(U).filter_by(id=2, email=B).update(ROW),
    "update many": lambda s, U: s.execute(sa.update(U), [ROW | {"id": 1}, TWO | {"id": 2}]),
    "update mappings": lambda s, U: s.bulk_update_mappings(U, [ROW | {"id": 1}]),
    "update objects": saved,
    "update named": lambda s, U: s.connection().execute(
        sa.update(U).where(U.id == sa.bindparam("i")).values(BY_NAME),
        [{"i": 1, "e": NEW}, {"i": 2, "e": "s3cret 2"}],
    ),
}


@pytest.mark.parametrize("how", WRITES)
def test_writes_that_work(User, session, three, how):
    WRITES[how](session, User)
    session.commit()
    assert session.query(User.email).filter_by(city=NEW).all() == [(NEW,)]
    for id_, email in session.query(User.id, User.email):
        assert session.query(User.id).filter_by(email=email).all() == [(id_,)]


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_an_upsert_reports_the_id_of_its_row(User, session, three):
    session.connection().execution_options(preserve_rowcount=True)
    for target in User, User.__table__:
        insert = upsert(session, target).values(email=B)
        update = insert.on_conflict_do_update(index_elements=["email_index"], set_={"name": "b"})
        assert session.execute(update).inserted_primary_key == (2,)
        skipped = session.execute(insert.on_conflict_do_nothing())
        assert (skipped.inserted_primary_key, skipped.rowcount) == (None, 0)
        assert session.scalar(update.returning(User.name)) == "b"
    new = session.execute(upsert(session, User).values(ROW).on_conflict_do_nothing())
    assert (session.get(User, new.inserted_primary_key).email, new.rowcount) == (NEW, 1)
    session.execute(upsert(session, User).on_conflict_do_nothing(), [TWO])
    session.commit()
    assert session.query(User).count() == 5


def test_an_upsert_counts_its_rows(User, session):
    insert = upsert(session, User).values(ROW).on_conflict_do_nothing()
    insert = insert.execution_options(preserve_rowcount=True)
    assert [session.execute(insert).rowcount for _ in range(2)] == [1, 0]


def test_updates_of_many_rows_reach_loaded_objects(User, session, three):
    users = session.query(User).order_by(User.id).all()
    session.execute(sa.update(User).where(User.email != B).values(city=NEW, note=None))
    assert [(user.city, user.note) for user in users] == [(NEW, None), (B, None), (NEW, None)]
    assert session.execute(sa.delete(User).options(by_lambda(User, NEW))).rowcount == 0
    session.execute(sa.delete(User).where(User.city == NEW))
    assert list(session) == [users[1]]


def test_writes_that_raise(engine, User, session, three):
    U, before = User, raw(engine, "SELECT * FROM users ORDER BY id")
    first, table = sa.update(U).where(U.id == 1), U.__table__
    text = sa.literal_column(f"'{NEW}'")
    attempts = [
        sa.update(U).values(note=NEW),
        sa.update(U).where(U.email == A).values(note=NEW),
        sa.update(U).where((U.id == 1) | (U.id == 2)).values(note=NEW),
        sa.update(U).where(orm.aliased(U).id == 1).values(note=NEW),
        first.values(note=sa.func.lower(NEW)),
        first.values(note=text),
        first.values(note=U.email),
        first.values(note=U.name),
        first.values(email_index=b"x"),
        first.values(id=9),
        first.ordered_values((U.note, NEW)),
        first.values(id=9, email=NEW),
        sa.update(table.alias()).values(note=text),
        sa.insert(U).values(email=sa.text(f"'{NEW}'")),
        sa.insert(U).values([{"email": NEW}, {"email": text}]),
        sa.insert(U).values(id=sa.func.abs(9), email=NEW),
        sa.insert(U).from_select(["email"], sa.select(U.name)),
        sa.select(table.insert().values(email=NEW).returning(table.c.id).cte()),
        sa.select(table.update().values(note=text).returning(table.c.id).cte()),
        sa.lambda_stmt(lambda: table.update().values(note=text)),
        by_excluded(session, U, "id", "email"),
        by_excluded(session, U, "id", "email_index"),
        by_excluded(session, U, "email_index", "note"),
        by_excluded(session, U, "email_index", "id"),
        upsert(session, U).values(ROW).on_conflict_do_update(index_elements=["id"], set_=ROW),
    ]
    for number, attempt in enumerate(attempts):
        with refused("users|cannot encrypt|excluded|its field|ordered"):
            session.execute(attempt)
            pytest.fail(f"attempt {number} ran")
    with refused("must name one row"):
        session.connection().execute(first.values(note=NEW), {"id_1": 2})
    session.commit()
    session.get(U, 1).note = sa.func.lower(NEW)
    with refused("Python value"):
        session.commit()
    assert raw(engine, "SELECT * FROM users ORDER BY id") == before


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_an_id_is_not_drawn_for_an_upsert_without_a_lock(engine, User):
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        with refused("needs a transaction"):
            connection.execute(sqlite.insert(User).values(ROW).on_conflict_do_nothing())
        assert connection.execute(sa.insert(User).values(ROW)).inserted_primary_key == (1,)


def test_a_default_in_the_database_is_not_used(engine, keys, session):
    raw(engine, "CREATE TABLE things (id INTEGER PRIMARY KEY, value TEXT DEFAULT 'plain')")
    Thing = alchemy.things(engine, value=encrypted(keys, "value"))
    session.execute(Thing.__table__.insert().values(id=1))
    session.commit()
    assert raw(engine, "SELECT value FROM things") == [(None,)]


def test_other_tables_are_left_alone(engine):
    light = sa.table("plain", sa.column("id"), sa.column("value"))
    raw(engine, "CREATE TABLE plain (id INTEGER PRIMARY KEY, value TEXT)")
    with engine.begin() as connection:
        connection.execute(light.insert(), [{"id": 1, "value": "a"}, {"id": 2, "value": "a"}])
        connection.execute(light.update().where(light.c.id == 2).values(id=3))
        union = sa.union(sa.select(light), sa.select(light)).order_by("id")
        assert connection.execute(union).all() == [(1, "a"), (3, "a")]
