"""Finds the id and the index of a field's row, through any aliases and subqueries."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.elements import Grouping

from .._fields import SUFFIX
from . import _ids


def id_beside(column: Any) -> Any:
    return _beside(column, lambda own: _ids.column_of(own.table))


def index_beside(column: Any) -> Any:
    return _beside(column, lambda own: own.table.c[own.key + SUFFIX])


def bare(expression: Any) -> Any:
    while isinstance(expression, sa.Label | Grouping):
        expression = expression.element
    return expression


def _beside(column: Any, pick: Callable[[Any], Any]) -> Any:
    """Return the column that `pick` names in the same FROM as `column`, or `None`.

    `corresponding_column` would do, but that in a self-join it may answer from the other side.
    """
    column = bare(column)
    table = getattr(column, "table", None)
    if table is None:
        return None
    if isinstance(table, sa.Table):
        return pick(column)
    wanted = [_beside(source, pick) for source in _sources(column)]
    if not wanted or any(source is None for source in wanted):
        return None
    for candidate in table.c:
        found = _sources(candidate)
        if len(found) == len(wanted) and all(map(same, found, wanted)):
            return candidate
    return None


def _sources(column: Any) -> list[Any]:
    """Return what a subquery's column selects: one expression, or one for each part of a union."""
    sources: list[Any] = []
    for source in map(bare, column._proxies):
        if not any(source is known for known in sources):
            sources.append(source)
    return sources


def same(one: Any, other: Any) -> bool:
    table = getattr(one, "table", None)
    return (
        table is not None
        and getattr(other, "table", None) is not None
        and one.name == other.name
        and not table._cloned_set.isdisjoint(other.table._cloned_set)
    )
