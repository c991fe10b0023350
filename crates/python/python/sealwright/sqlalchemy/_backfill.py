"""Writes the rows of a table again under the primary key, beside live writers."""

import contextlib
import dataclasses
from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa
from sqlalchemy import orm

from .._backfill import Progress, run_backfill
from .._errors import UsageError
from .._fields import PREFIX, SUFFIX, Codec
from . import _ids
from ._types import fields

_ATTEMPTS = 10


def backfill(
    engine: sa.Engine | sa.Connection,
    model: type[Any],
    *,
    to: str | Collection[str] | None = None,
    batch_size: int = 500,
    after: Any = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Progress:
    """Move the encrypted fields of `model` to the primary key, and mend their indexes.

    It covers the classes that share `model`'s ids through inheritance. Each batch is committed, and
    then `on_progress` is called. A row that cannot be moved is listed in the result's `failed`. It
    is safe to stop at any time and to run again, from the start or `after` an id.

    `to` is the id that the primary key must have, or one for each keyring. A keyring of several
    keys needs it.
    """
    if not isinstance(engine, sa.Engine | sa.Connection):
        raise TypeError(f"expected an Engine or a Connection, not {type(engine).__name__}")
    root, tables = _family(model)
    found = [_Field(column) for table in tables for column in fields(table)]
    if not found:
        raise UsageError(f"{model.__name__} has no encrypted field")
    id_ = _ids.column_of(root)
    with contextlib.ExitStack() as stack:
        if isinstance(engine, sa.Engine):
            connection = stack.enter_context(engine.connect())
            if engine.dialect.name == "postgresql":
                connection.execution_options(isolation_level="READ COMMITTED")
        elif (connection := engine).in_transaction():
            raise UsageError("the backfill commits, so its connection must not be in a transaction")

        def move(last: Any) -> Progress | None:
            page = sa.select(id_).order_by(id_).limit(batch_size)
            with connection.begin():
                ids = connection.scalars(page if last is None else page.where(id_ > last)).all()
            if not ids:
                return None
            batch = _Batch(connection)
            batch.run(found, ids[0], ids[-1])
            return Progress(len(ids), len(batch.moved), tuple(batch.failed.items()), ids[-1])

        codecs = [field.codec for field in found]
        return run_backfill(
            codecs, move, to=to, batch_size=batch_size, after=after, on_progress=on_progress
        )


def _family(model: type[Any]) -> tuple[Any, list[Any]]:
    """Return the table that has all ids of `model`'s hierarchy, and the tables that share them."""
    root: orm.Mapper[Any] = orm.class_mapper(model)
    while root.inherits is not None and not root.concrete:
        root = root.inherits
    mappers = [root]
    for mapper in root.self_and_descendants:
        if mapper.inherits in mappers and not mapper.concrete:
            mappers.append(mapper)
    return root.local_table, list(dict.fromkeys(mapper.local_table for mapper in mappers))


class _HiddenText(str):
    """Old data may be plaintext, and logs show each parameter's repr."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<stored value>"


class _HiddenBytes(bytes):
    def __repr__(self) -> str:
        return "<stored value>"


class _Field:
    """A field in a bare copy of its table, which has no types, `onupdate` or version counter."""

    def __init__(self, column: Any) -> None:
        self.codec: Codec = column.type.codec
        id_ = _ids.column_of(column.table)
        self.id = sa.Column(id_.name, id_.type, primary_key=True)
        self.stored: Any = sa.Column(column.name, sa.types.NullType())
        self.index: Any = sa.null()
        columns = [self.id, self.stored]
        if self.codec.search == "index":
            self.index = sa.Column(column.name + SUFFIX, sa.LargeBinary())
            columns.append(self.index)
        self.table = sa.Table(
            column.table.name, sa.MetaData(), *columns, schema=column.table.schema
        )


@dataclasses.dataclass
class _Change:
    field: _Field
    row: Any
    old: Any
    new: dict[Any, Any]


class _Batch:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.moved: set[Any] = set()
        self.failed: dict[Any, Exception] = {}

    def run(self, found: list[_Field], first: Any, last: Any) -> None:
        plans = [(field, self._plan(field, first, last)) for field in found]
        left = []
        with self.connection.begin():
            for field, changes in plans:
                # Waiting for a row while holding others could deadlock with a live writer.
                left += self._swap(field, changes, wait=False)
        for change in left:
            self._alone(change.field, change.row)

    def _alone(self, field: _Field, row: Any) -> None:
        # The other writer may not have had the new primary key yet, so look again.
        for _ in range(_ATTEMPTS):
            changes = self._plan(field, row, row)
            with self.connection.begin():
                if not self._swap(field, changes, wait=True):
                    return
        self.failed.setdefault(row, UsageError(f"{field.codec.purpose} kept changing; run again"))

    def _plan(self, field: _Field, first: Any, last: Any) -> list[_Change]:
        query = sa.select(field.id, field.stored, field.index).where(field.id.between(first, last))
        with self.connection.begin():
            rows = self.connection.execute(query.order_by(field.id)).all()
        changes = []
        for row, old, old_index in rows:
            try:
                id_ = _ids.checked(field.id, row)
                record, index = (None, None) if old is None else field.codec.renew(old, id_)
            except OSError:
                raise
            except Exception as error:  # A reader of old data may raise anything.
                error.add_note(f"in {field.codec.purpose} of the row {row!r}")
                # The frames of a traceback hold the value.
                self.failed.setdefault(row, error.with_traceback(None))
                continue
            new: dict[Any, Any] = {} if record is None else {field.stored: record}
            if index != old_index:
                new[field.index] = index
            if new:
                changes.append(_Change(field, row, old, new))
        return changes

    def _swap(self, field: _Field, changes: list[_Change], *, wait: bool) -> list[_Change]:
        """Write the changes, and return those whose row is locked or has changed since."""
        now = {change.row: change.old for change in changes}
        if changes and self.connection.dialect.name != "sqlite":
            rows = field.id.between(changes[0].row, changes[-1].row)
            indexed = any(field.index in change.new for change in changes)
            query = sa.select(field.id, field.stored).where(rows)
            query = query.with_for_update(skip_locked=not wait, key_share=not indexed)
            now = {found[0]: found[1] for found in self.connection.execute(query)}
        return [
            one
            for one in changes
            if one.row not in now or now[one.row] != one.old or not self._write(one)
        ]

    def _unchanged(self, field: _Field, old: Any) -> Any:
        """Return the condition of an UPDATE, which holds even where no lock does."""
        if old is None:
            return field.stored.is_(None)
        if isinstance(old, str | bytes | memoryview):
            old = _HiddenText(old) if isinstance(old, str) else _HiddenBytes(old)
            if old[: len(PREFIX)] == (PREFIX if isinstance(old, str) else PREFIX.encode()):
                return field.stored == _untyped(old)
        if self.connection.dialect.name == "sqlite":
            return field.stored == _untyped(old)
        # Old data may be plaintext, which the server would log. It was compared under the lock.
        return sa.func.substr(field.stored, 1, len(PREFIX)) != sa.literal_column(f"'{PREFIX}'")

    def _write(self, change: _Change) -> bool:
        """Return false if the row no longer holds what was read."""
        field, same = change.field, self._unchanged(change.field, change.old)
        new = {key: _untyped(value) for key, value in change.new.items()}
        update = field.table.update().where(field.id == change.row, same).values(new)
        # In SQLite a failed statement leaves its transaction sound.
        may_abort = field.index in change.new and self.connection.dialect.name != "sqlite"
        try:
            with self.connection.begin_nested() if may_abort else contextlib.nullcontext():
                written = self.connection.execute(update).rowcount > 0
        except sa.exc.IntegrityError:
            if field.index not in change.new:
                raise
            collision = UsageError(f"another row has the same value of {field.codec.purpose}")
            self.failed.setdefault(change.row, collision)
            return True
        if written:
            self.moved.add(change.row)
        return written


class _AsItIs(sa.types.UserDefinedType[Any]):
    cache_ok = True


def _untyped(value: Any) -> Any:
    return sa.literal(value, _AsItIs())
