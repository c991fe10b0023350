"""The ids that records are bound to, and how a new row gets its id before it is inserted."""

import uuid
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import CITEXT
from sqlalchemy.types import TypeEngine

from .._fields import EXACT_COLLATIONS, check_length
from ._errors import Refused, WrongType


def kind(type_: TypeEngine[Any]) -> type | None:
    """Return the class of a column's ids, or `None` if the database might spell them otherwise."""
    kinds = {_kind(type_._variant_mapping.get(name, type_)) for name in ("postgresql", "sqlite")}
    return _kind(type_) if kinds == {_kind(type_)} else None


def _kind(type_: TypeEngine[Any]) -> type | None:
    if isinstance(type_, sa.Integer):
        return int
    if isinstance(type_, sa.Uuid):
        return uuid.UUID
    if isinstance(type_, sa.LargeBinary):
        return bytes
    if isinstance(type_, sa.String) and not isinstance(
        type_, sa.CHAR | sa.NCHAR | sa.Enum | CITEXT
    ):
        return str if (type_.collation or "C").upper() in EXACT_COLLATIONS else None
    return None


def column_of(table: sa.FromClause) -> Any:
    columns = list(table.primary_key)
    if len(columns) != 1 or kind(columns[0].type) is None:
        raise Refused(
            f"{table.description} has encrypted fields, so its primary key must be one column: an "
            "Integer, a Uuid, a LargeBinary, or a String that is not padded and compares exactly, "
            "and of the same kind in each variant"
        )
    return columns[0]


def checked(column: Any, row: Any) -> Any:
    """Return `row` as it will be read back. A database would take "07" for 7, and a record not."""
    expected = kind(column.type)
    assert expected is not None
    if expected is uuid.UUID and isinstance(row, str):
        return uuid.UUID(row)
    if not isinstance(row, expected) or isinstance(row, bool):
        raise WrongType(f"the id {column} must be {expected.__name__}, not {type(row).__name__}")
    on_postgresql = column.type._variant_mapping.get("postgresql", column.type)
    check_length(row, getattr(on_postgresql, "length", None), column)
    return row


def parse(expected: type | None, spelled: bytes) -> Any:
    """Return the id whose text, or for bytes whose value, the database gave."""
    if expected is bytes:
        return spelled
    assert expected is not None
    return expected(spelled.decode())


def python_default(column: Any, connection: sa.Connection, row: Mapping[str, Any]) -> Any:
    """Return the value of a column's default, which is a constant or a function."""
    if not column.default.is_callable:
        return column.default.arg
    context = SimpleNamespace(
        connection=connection,
        current_column=column,
        current_parameters=row,
        get_current_parameters=lambda isolate_multiinsert_groups=True: row,
    )
    return column.default.arg(context)


def assign(
    connection: sa.Connection, column: Any, rows: list[dict[str, Any]], upsert: bool
) -> bool:
    """Give each row without an id the one that its INSERT would have given it.

    Return whether the INSERT must override an identity column to store them.
    """
    new = [row for row in rows if row.get(column.key) is None]
    if not new:
        return False
    default, dialect = column.default, connection.dialect.name
    counted = column is column.table.autoincrement_column
    ids: Any
    if default is not None and (default.is_callable or default.is_scalar):
        ids = [python_default(column, connection, row) for row in new]
    elif (expression := _expression(connection, column)) is not None:
        query = sa.select(sa.type_coerce(expression, column.type))
        if dialect == "postgresql":
            query = query.select_from(sa.func.generate_series(1, len(new)))
            ids = connection.scalars(query).all()
        else:
            ids = [connection.scalar(query) for _ in new]
    elif dialect == "sqlite" and counted:
        given = [checked(column, row[column.key]) for row in rows if row.get(column.key)]
        first = max([_last_in_sqlite(connection, column), *given]) + 1
        driver: Any = connection.connection.driver_connection
        # With no lock another writer may take the id, and an upsert would not report that.
        if upsert and not driver.in_transaction:
            raise Refused(f"an upsert needs a transaction, or a value for {column}")
        ids = range(first, first + len(new))
    else:
        ids = [None] * len(new)
    for row, id_ in zip(new, ids, strict=True):
        if id_ is None:
            raise Refused(f"records are bound to {column}, which is not known in advance; give it")
        row[column.key] = id_
    return dialect == "postgresql" and column.identity is not None and bool(column.identity.always)


def _expression(connection: sa.Connection, column: Any) -> Any:
    """Return the SQL that makes the next id, if there is any."""
    default, dialect = column.default, connection.dialect
    if default is not None and default.is_clause_element:
        return default.arg
    if default is not None and dialect.supports_sequences and not default.optional:
        return default.next_value()
    if isinstance(column.server_default, sa.DefaultClause):
        given = column.server_default.arg
        if isinstance(given, sa.TextClause):
            return sa.literal_column(given.text)
        return None if isinstance(given, str) else given
    if dialect.name == "postgresql" and column is column.table.autoincrement_column:
        name = _quoted(connection, column.table, column.table.name)
        return sa.func.nextval(sa.func.pg_get_serial_sequence(name, column.name))
    return None


def _last_in_sqlite(connection: sa.Connection, column: Any) -> int:
    table = column.table
    # This changes nothing, and takes the lock that keeps other writers out until the commit.
    connection.exec_driver_sql(f"DELETE FROM {_quoted(connection, table, table.name)} WHERE 0")
    last = connection.scalar(sa.select(sa.func.max(column))) or 0
    # With AUTOINCREMENT, the id of a deleted row is never used again.
    master = _quoted(connection, table, "sqlite_master")
    if connection.exec_driver_sql(f"SELECT 1 FROM {master} WHERE name = 'sqlite_sequence'").all():
        used = f"SELECT seq FROM {_quoted(connection, table, 'sqlite_sequence')} WHERE name = ?"
        last = max(last, connection.exec_driver_sql(used, (table.name,)).scalar() or 0)
    return int(last)


def _quoted(connection: sa.Connection, table: sa.Table, name: str) -> str:
    """Return `name` in the schema that `table` has on this connection."""
    preparer, schema = connection.dialect.identifier_preparer, connection.schema_for_object(table)
    return (f"{preparer.quote_schema(schema)}." if schema else "") + preparer.quote(name)
