"""The listeners that every statement passes, on every engine."""

import weakref
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

from . import _checks, _later, _unmoved, _writes

# SQLAlchemy compiles statements of one shape once, and so they are checked once.
_checked: weakref.WeakKeyDictionary[SQLCompiler, list[Any]] = weakref.WeakKeyDictionary()


def listen() -> None:
    sa.event.listen(sa.Engine, "before_execute", _before_execute, retval=True)
    sa.event.listen(sa.Engine, "before_cursor_execute", _before_cursor_execute, retval=True)


def _before_execute(
    connection: sa.Connection, statement: Any, many: Any, one: Any, options: Any
) -> tuple[Any, Any, Any]:
    if isinstance(statement, SQLCompiler) and isinstance(
        statement.statement, sa.Insert | sa.Update
    ):
        _writes.check_nested(statement.statement, list(statement.column_keys or ()))
    if isinstance(statement, sa.Insert | sa.Update):
        sealed, rows = _writes.seal(connection, statement, list(many) or [one])
        if sealed is not statement:
            statement, many, one = sealed, rows, {}
    _later.begin(connection)
    return statement, many, one


def _before_cursor_execute(
    connection: sa.Connection, cursor: Any, sql: str, parameters: Any, context: Any, many: bool
) -> tuple[str, Any]:
    _later.end()
    compiled = getattr(context, "compiled", None)
    if not isinstance(compiled, SQLCompiler):
        return sql, parameters
    searched = _checked.get(compiled)
    if searched is None:
        searched = _checked[compiled] = _checks.check(compiled)
    for column in searched:
        _unmoved.refuse_any(connection, column)
    if context.isinsert and context.invoked_statement is not None:
        sql = _writes.overriding(context.invoked_statement, sql)
    return sql, parameters
