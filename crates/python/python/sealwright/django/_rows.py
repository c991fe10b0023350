"""The ids that records are bound to: their kinds, their spelling in SQL, and new ones."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import NotSupportedError, connections, models, transaction

from .._errors import UsageError
from .._fields import EXACT_COLLATIONS, check_length


def key_of(model: Any) -> Any:
    """Return the field that gives the model's ids their type, or refuse the model."""
    key = model._meta.pk
    while key.is_relation:
        key = key.target_field
    kinds = models.IntegerField, models.CharField, models.TextField, models.UUIDField
    if not isinstance(key, (*kinds, models.BinaryField)):
        raise UsageError(
            f"{model._meta.label} has encrypted fields, so its primary key must be one column of "
            f"integers, text, bytes or UUIDs, not a {type(key).__name__}"
        )
    if getattr(key, "db_collation", None) not in EXACT_COLLATIONS:
        raise UsageError(
            f"{model._meta.label} has encrypted fields, so its primary key cannot have a "
            "collation, under which one id might have two spellings"
        )
    is_text = isinstance(key, models.CharField | models.TextField)
    for name in "get_db_prep_value", "get_db_prep_save", *(["db_type"] if is_text else []):
        if not getattr(type(key), name).__module__.startswith("django.db."):
            raise UsageError(
                f"{model._meta.label} has encrypted fields, so its primary key cannot have its own "
                f"{name}, under which an id might be stored in another spelling"
            )
    return key


def normal(model: Any, given: Any) -> Any:
    """Return the id `given` as the database will return it."""
    key = key_of(model)
    if given is None or hasattr(given, "resolve_expression"):
        raise UsageError(
            f"the id of this {model._meta.label} is not known before it is written: "
            "give its primary key a default, not a db_default or an expression"
        )
    value = key.get_prep_value(given)
    if isinstance(key, models.BinaryField):
        return bytes(value)
    check_length(value, key.max_length, model._meta.label)
    return value


def parameter(model: Any, row: Any, connection: Any) -> Any:
    return key_of(model).get_db_prep_value(row, connection, prepared=True)


def as_hex(model: Any, column: str, connection: Any) -> str:
    """Return the SQL that spells the id in `column` for `from_hex`."""
    binary = isinstance(key_of(model), models.BinaryField)
    if is_sqlite(connection):
        return f"hex({column})"
    data = column if binary else f"convert_to({column}::text, 'UTF8')"
    return f"encode({data}, 'hex')"


def from_hex(model: Any, digits: str) -> Any:
    key, data = key_of(model), bytes.fromhex(digits)
    if isinstance(key, models.IntegerField):
        return int(data)
    if isinstance(key, models.UUIDField):
        return uuid.UUID(data.decode())
    return data if isinstance(key, models.BinaryField) else data.decode()


def is_sqlite(connection: Any) -> bool:
    if connection.vendor not in ("postgresql", "sqlite"):
        raise NotSupportedError("encrypted fields need PostgreSQL or SQLite")
    return bool(connection.vendor == "sqlite")


def lock_sqlite(model: Any, connection: Any) -> None:
    """Take the write lock for the transaction. After a read, SQLite would not wait for it."""
    table, key = map(connection.ops.quote_name, (model._meta.db_table, model._meta.pk.column))
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {table} SET {key} = {key} WHERE 0")


@contextlib.contextmanager
def with_ids(model: Any, objects: Sequence[Any], fields: Any, using: str) -> Iterator[Any]:
    """Lend new objects the ids of an `AutoField` for one INSERT, and yield the fields to insert.

    Django sets the ids for good from what the INSERT returns, so one that fails leaves none behind.
    """
    key = model._meta.pk
    if key in fields or not any(getattr(field, "bound_to_row", False) for field in fields):
        yield fields
        return
    connection = connections[using]
    sqlite = is_sqlite(connection)
    with transaction.atomic(using, savepoint=False) if sqlite else contextlib.nullcontext():
        ids = (_next_in_sqlite if sqlite else _next_in_postgresql)(model, len(objects), connection)
        try:
            for instance, row in zip(objects, ids, strict=True):
                setattr(instance, key.attname, row)
            yield [key, *fields]
        finally:
            for instance in objects:
                setattr(instance, key.attname, None)


def _next_in_postgresql(model: Any, count: int, connection: Any) -> Sequence[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT nextval(pg_get_serial_sequence(%s, %s)) FROM generate_series(1, %s)",
            [connection.ops.quote_name(model._meta.db_table), model._meta.pk.column, count],
        )
        ids = [row for (row,) in cursor.fetchall()]
    if None in ids:
        raise UsageError(f"the primary key of {model._meta.label} owns no sequence")
    return ids


def _next_in_sqlite(model: Any, count: int, connection: Any) -> Sequence[int]:
    lock_sqlite(model, connection)
    table, key = map(connection.ops.quote_name, (model._meta.db_table, model._meta.pk.column))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT (SELECT coalesce(max({key}), 0) FROM {table}), "
            "EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence')"
        )
        last, has_sequences = cursor.fetchone()
        if has_sequences:
            # The id of a deleted row must not come back: its old records would open in the new row.
            cursor.execute(
                "SELECT seq FROM sqlite_sequence WHERE name = %s COLLATE NOCASE",
                [table.strip('"')],
            )
            last = max([last, *(used for (used,) in cursor.fetchall())])
    return range(last + 1, last + 1 + count)
