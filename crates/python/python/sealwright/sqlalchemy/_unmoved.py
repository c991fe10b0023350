"""The rows that a backfill has yet to move, which no index or record would find.

They are opened and compared here, so that searches and uniqueness hold during a move.
"""

import weakref
from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa

from .._errors import UsageError
from .._fields import PREFIX
from ._errors import Refused
from ._siblings import id_beside, index_beside

# Whether a field had every index when it was first looked at. If so, each write since has made its
# own. If not, it is looked at each time: a rollback or old code can bring such rows back.
_indexed: weakref.WeakKeyDictionary[sa.Engine, dict[Any, bool]] = weakref.WeakKeyDictionary()


def condition(column: Any) -> Any:
    """Return the SQL that is true of such a row."""
    field = column.type
    stored, signs = sa.type_coerce(column, field.impl), []
    if field.codec.search == "index":
        signs.append(index_beside(column).is_(None))
    if field.codec.legacy:
        start: Any = sa.func.substr(stored, sa.text("1"), sa.text(str(len(PREFIX))))
        prefix: Any = sa.literal_column(f"'{PREFIX}'")
        signs.append(sa.cast(start, field.impl) != sa.cast(prefix, field.impl))
    return sa.and_(stored.is_not(None), sa.or_(*signs))


def exist(connection: sa.Connection, column: Any) -> bool:
    codec, known = column.type.codec, _indexed.setdefault(connection.engine, {})
    key = column, connection.schema_for_object(column.table)
    if not codec.legacy and (codec.search != "index" or known.get(key)):
        return False
    found = bool(connection.scalar(sa.select(sa.exists().where(condition(column)))))
    known.setdefault(key, not found)
    return found


def refuse_any(connection: sa.Connection, column: Any) -> None:
    if exist(connection, column):
        raise Refused(
            f"{column.type.codec.purpose} has rows with no index yet, which this search would "
            "miss; run the backfill, and mend the rows that it reports"
        )


def check_unique(
    connection: sa.Connection, column: Any, indexes: Collection[bytes], written: Collection[Any]
) -> None:
    """Raise as the unique index would, if one of them has a value that is about to be written."""
    codec = column.type.codec
    if not indexes or not exist(connection, column):
        return
    if find(connection, column, lambda value: codec.index(value) in indexes, written):
        cause = UsageError(f"a row that is not yet moved has the same {codec.purpose}")
        raise sa.exc.IntegrityError(None, None, cause)


def find(
    connection: sa.Connection,
    column: Any,
    matches: Callable[[Any], bool],
    but: Collection[Any] = (),
) -> list[Any]:
    """Return the ids of those whose value matches."""
    id_ = id_beside(column)
    query = sa.select(id_, column).where(condition(column))
    # One that is being written over need not open. A long list would not fit in a statement.
    if len(but) == 1:
        query = query.where(id_.not_in(but))
    with connection.execute(query) as rows:
        return [row for row, value in rows if row not in but and matches(value)]
