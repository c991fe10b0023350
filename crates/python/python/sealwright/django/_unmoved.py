"""The rows that a backfill has yet to move, which no index or record would find.

They are read and compared here, so that searches and uniqueness hold during a move.
"""

from collections.abc import Collection
from typing import Any

from .._fields import PREFIX
from . import _reads, _rows


def condition(field: Any, alias: str | None, compiler: Any) -> str:
    """Return the SQL that is true of such a row, and never null."""
    column, signs = _reads.name_of(field, alias, compiler), []
    if field.search == "index":
        signs.append(f"{_reads.name_of(field.index_field, alias, compiler)} IS NULL")
    if field.codec.legacy:
        start = f"substr({column}, 1, {len(PREFIX)})"
        start = f"CAST({start} AS TEXT)" if _rows.is_sqlite(compiler.connection) else start
        signs.append(f"{start} <> '{PREFIX}'")
    return f"({column} IS NOT NULL AND ({' OR '.join(signs)}))"


def find(
    field: Any, compiler: Any, wanted: Collection[Any], leave_out: Collection[Any] = ()
) -> list[Any] | None:
    """Return the ids of those that would be found by any of `wanted` once they are moved.

    Returns `None` where there can be no such rows.
    """
    connection, meta = compiler.connection, field.model._meta
    database = connection.alias, str(connection.settings_dict["NAME"])
    if not field.codec.legacy and (field.search != "index" or field.fully_indexed.get(database)):
        return None
    key, column = (_reads.name_of(one, None, compiler) for one in (meta.pk, field))
    found, any_left = [], False
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_reads.select_with_id(field, key, column, connection)} "
            f"FROM {connection.ops.quote_name(meta.db_table)} "
            f"WHERE {condition(field, None, compiler)}"
        )
        for (selected,) in cursor:
            stored, row = _reads.split(field, selected)
            any_left = True
            # It stays so: a rollback or old code can bring such rows back.
            field.fully_indexed[database] = False
            if row in leave_out:
                continue
            if any(term in wanted for term in field.codec.terms(field.open(stored, row))):
                found.append(row)
    if not any_left and not field.codec.legacy:
        # Every write from now on has its index.
        field.fully_indexed.setdefault(database, True)
        return None
    return found
