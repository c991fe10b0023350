"""Seals the values of each INSERT and UPDATE, whichever part of SQLAlchemy made the statement."""

import re
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from .._fields import SUFFIX
from . import _ids, _unmoved
from ._errors import Refused
from ._types import Guarded, Sealed, fields

Row = dict[str, Any]

_OVERRIDING = "sealwright_overriding"


def seal(connection: sa.Connection, statement: Any, rows: list[Row]) -> tuple[Any, list[Row]]:
    """Return the statement and its parameters with records in place of values."""
    table, given = target(statement), values(statement)
    columns = fields(table)
    for key in _keys(statement):
        if isinstance(getattr(key, "type", None), Guarded) and not table.c.contains_column(key):
            raise Refused(f"{key} is encrypted, so it needs a statement on its own table")
    if statement.is_update:
        _keep_ids(table, {*given, *rows[0]})
    if not columns:
        return statement, rows
    if statement.is_insert:
        _check_insert(statement, table, columns)
    own = {column.key for column in table.c if isinstance(column.type, Guarded)}
    if statement.is_update and own.isdisjoint([*given, *rows[0]]):
        return statement, rows
    # The first is SQLAlchemy 2.0's, and the second 2.1's.
    if any(
        getattr(statement, name, 0) for name in ("_ordered_values", "_maintain_values_ordering")
    ):
        raise Refused("ordered_values cannot set an encrypted field; use values")
    statement = statement._generate()
    if statement._multi_values:
        if own.intersection(rows[0]):
            raise Refused("give an INSERT its rows either in values or as parameters")
        listed = [_by_key(table, row) for group in statement._multi_values for row in group]
        if _seal_inserted(connection, statement, table, listed):
            statement = statement.execution_options(**{_OVERRIDING: True})
        statement._multi_values = (listed,)
        return statement, rows
    if statement.is_insert:
        own.add(_ids.column_of(table).key)
    # The values move into the parameters, so that no cached statement holds one.
    moved = {key: value for key, value in given.items() if key in own}
    kept = {key: value for key, value in (statement._values or {}).items() if _key(key) not in own}
    statement._values = sa.util.immutabledict(kept) or None
    rows = [_with(moved, row) for row in rows]
    if statement.is_update:
        _seal_rows(connection, table, rows, [_updated_id(statement, table, row) for row in rows])
        return statement, rows
    id_ = _ids.column_of(table)
    lacked_id = len(rows) == 1 and rows[0].get(id_.key) is None
    if _seal_inserted(connection, statement, table, rows):
        statement = statement.execution_options(**{_OVERRIDING: True})
    drawn = lacked_id and rows[0].get(id_.key) is not None
    upsert = statement._post_values_clause is not None and connection.dialect.name == "postgresql"
    if drawn and upsert and not statement._returning:
        # After a conflict, `inserted_primary_key` would be the id that was drawn, which no row has.
        # On SQLite it means nothing then for any table, and RETURNING would spoil `rowcount`.
        statement = statement.return_defaults(id_, supplemental_cols=[id_])
    return statement, rows


def overriding(statement: Any, sql: str) -> str:
    """Add what PostgreSQL needs to take ids from a column's own sequence, if they were drawn."""
    if not statement.get_execution_options().get(_OVERRIDING):
        return sql
    start = r'(INSERT INTO (?:"[^"]*"|[^")])*\)) '
    return re.sub(start, r"\1 OVERRIDING SYSTEM VALUE ", sql, count=1)


def target(statement: Any) -> Any:
    # For joined inheritance, the ORM runs one statement once for each table.
    notes = statement._annotations
    table = notes.get("_emit_insert_table", notes.get("_emit_update_table", statement.table))
    return table._deannotate()


def values(statement: Any) -> Row:
    pairs = getattr(statement, "_ordered_values", None) or (statement._values or {}).items()
    return {_key(key): value for key, value in pairs}


def check_nested(statement: Any, parameters: list[str]) -> None:
    """Refuse an INSERT or UPDATE that `seal` has not seen, if it needed to."""
    table, keys = target(statement), {*values(statement), *parameters}
    guarded = {column.key for column in table.c if isinstance(column.type, Guarded)}
    if guarded and (statement.is_insert or guarded & keys):
        raise Refused(
            f"{table.description} has encrypted fields, which cannot be written from within a CTE, "
            "a lambda or from_statement; execute the INSERT or UPDATE itself"
        )
    if statement.is_update:
        _keep_ids(table, keys)


def _key(column: Any) -> str:
    return column if isinstance(column, str) else str(column.key)


def _keys(statement: Any) -> list[Any]:
    ordered = getattr(statement, "_ordered_values", None) or ()
    return [*(statement._values or ()), *(key for key, _ in ordered)]


def _by_key(table: Any, row: Any) -> Row:
    pairs = row.items() if isinstance(row, Mapping) else zip(table.c, row, strict=False)
    return {_key(key): value for key, value in pairs}


def _with(moved: Row, parameters: Row) -> Row:
    """Return the parameters, and the statement's own values under their columns' keys."""
    row = dict(parameters)
    for key, value in moved.items():
        if isinstance(value, sa.BindParameter):
            if value.required and value.key not in parameters and key not in parameters:
                raise Refused(f"the parameter {value.key} has no value")
            row.pop(value.key, None)
            value = parameters.get(value.key, value.effective_value)
        row[key] = parameters.get(key, value)
    return row


def _plain(column: Any, value: Any) -> Any:
    if isinstance(value, sa.Null):
        return None
    if isinstance(value, sa.BindParameter) and not value.required:
        return value.effective_value
    if isinstance(value, sa.ClauseElement) or hasattr(value, "__clause_element__"):
        raise Refused(f"{column} takes a Python value, since SQL cannot encrypt or bind a record")
    return value


def _seal_inserted(connection: sa.Connection, statement: Any, table: Any, rows: list[Row]) -> bool:
    columns, id_column = fields(table), _ids.column_of(table)
    for row in rows:
        for column in columns:
            # Always named, so that no default of the database's takes its place.
            if column.key not in row:
                default = column.default
                row[column.key] = default and _ids.python_default(column, connection, row)
    bound, override = any(column.type.codec.bound for column in columns), False
    if bound:
        for row in rows:
            row[id_column.key] = _plain(id_column, row.get(id_column.key))
        upsert = statement._post_values_clause is not None or bool(statement._prefixes)
        override = _ids.assign(connection, id_column, rows, upsert)
    elif any(isinstance(row.get(id_column.key), sa.ClauseElement) for row in rows):
        raise Refused(f"{id_column} takes a Python value, since its table has encrypted fields")
    _seal_rows(connection, table, rows, [row.get(id_column.key) for row in rows])
    return override


def _seal_row(table: Any, row: Row, id_: Any) -> None:
    for column in fields(table):
        codec, index = column.type.codec, column.key + SUFFIX
        if column.key not in row:
            if codec.search == "index" and index in row:
                raise Refused(f"{index} is written with its field, and mended by the backfill")
            continue
        value = row[column.key] = _plain(column, row[column.key])
        if value is not None:
            if codec.bound and id_ is None:
                raise Refused(
                    f"{codec.purpose} is bound to its row, so an UPDATE must name one row, as in "
                    "where(Model.id == 7); for many, give it a list of dicts that have the id"
                )
            bound_to = _ids.checked(_ids.column_of(table), id_) if codec.bound else None
            try:
                row[column.key] = Sealed(codec.seal(value, bound_to))
            except TypeError as error:
                raise TypeError(f"{codec.purpose}: {error}") from None
        if codec.search == "index":
            row[index] = None if value is None else Sealed(codec.index(value))


def _seal_rows(connection: sa.Connection, table: Any, rows: list[Row], ids: list[Any]) -> None:
    for row, id_ in zip(rows, ids, strict=True):
        _seal_row(table, row, id_)
    for column in fields(table):
        if column.type.codec.unique:
            written = {id_ for row, id_ in zip(rows, ids, strict=True) if column.key in row}
            indexes = {index.stored for row in rows if (index := row.get(column.key + SUFFIX))}
            [base] = column.base_columns
            _unmoved.check_unique(connection, base, indexes, written)


def _updated_id(statement: Any, table: Any, row: Row) -> Any:
    """Return the id that the WHERE clause demands, or `None`."""
    column, terms = _ids.column_of(table), list(statement._where_criteria)
    while terms:
        term = terms.pop()
        if isinstance(term, sa.BooleanClauseList) and term.operator is sa.sql.operators.and_:
            terms.extend(term.clauses)
        elif isinstance(term, sa.BinaryExpression) and term.operator is sa.sql.operators.eq:
            for left, right in (term.left, term.right), (term.right, term.left):
                if left._deannotate() is column and isinstance(right, sa.BindParameter):
                    # Such a parameter is named when it is compiled, and can be set by that name.
                    name = re.escape(right._orig_key) + r"_\d+"
                    others = row.keys() - table.c.keys() if right.unique else ()
                    if any(re.fullmatch(name, key) for key in others):
                        return None
                    return row.get(right.key, right.effective_value)
    return None


def _keep_ids(table: Any, changed: set[str]) -> None:
    """Refuse to change an id that records are bound to, here or where the change cascades."""
    table = getattr(table, "element", table)
    todo = [column for column in table.primary_key if column.key in changed]
    seen = set(todo)
    while todo:
        column = todo.pop()
        if any(field.type.codec.bound for field in fields(column.table)):
            raise Refused(f"records are bound to {column}, so it cannot change; make a new row")
        if not isinstance(column.table, sa.Table):
            continue
        for other in column.table.metadata.tables.values():
            for id_ in other.primary_key:
                if id_ not in seen and _refers(id_, column):
                    seen.add(id_)
                    todo.append(id_)


def _refers(column: Any, to: Any) -> bool:
    try:
        return bool(column.references(to))
    except sa.exc.NoReferenceError:
        return False


def _check_insert(statement: Any, table: Any, columns: list[Any]) -> None:
    if statement._select_names:
        raise Refused(f"{table.description} has encrypted fields, so from_select cannot fill it")
    after = statement._post_values_clause
    for clause in () if after is None else getattr(after, "clauses", [after]):
        if clause.__visit_name__ == "on_conflict_do_update":
            _check_upsert(clause, table, columns)
        elif clause.__visit_name__ != "on_conflict_do_nothing":
            raise Refused("of upserts, encrypted fields allow only ON CONFLICT")


def _check_upsert(clause: Any, table: Any, columns: list[Any]) -> None:
    changes = {_key(key): value for key, value in dict(clause.update_values_to_set).items()}
    id_ = _ids.column_of(table).key
    by_id = [getattr(part, "key", part) for part in clause.inferred_target_elements or ()] == [id_]

    def from_excluded(key: str) -> bool:
        source = getattr(changes.get(key), "table", None)
        return source is not None and source.name == "excluded" and changes[key].key == key

    if unknown := changes.keys() - table.c.keys():
        raise Refused(f"{table.description} has no column {min(unknown)}")
    if id_ in changes and not (by_id and from_excluded(id_)):
        _keep_ids(table, {id_})
    for column in columns:
        codec = column.type.codec
        keys = [column.key, column.key + SUFFIX][: 2 if codec.search == "index" else 1]
        if changes.keys().isdisjoint(keys):
            continue
        if not all(map(from_excluded, keys)):
            raise Refused(f"an upsert can set {' and '.join(keys)} only from its `excluded` row")
        if codec.bound and not by_id:
            raise Refused(
                f"{codec.purpose} is bound to its row, so an upsert can set it only when "
                "index_elements is the primary key"
            )
