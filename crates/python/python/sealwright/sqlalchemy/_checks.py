"""Looks through a statement for uses of encrypted fields that SQL would get wrong in silence."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import LoaderCriteriaOption
from sqlalchemy.sql.elements import ClauseList, Grouping
from sqlalchemy.sql.selectable import SelectStatementGrouping

from . import _writes
from ._errors import Refused
from ._lookups import NULL_TESTS, IndexOf, Moving, Searched, refusal
from ._siblings import bare, id_beside, same
from ._types import Encrypted, fields

# What passes a field on as it is, or only names it.
_CARRIERS = sa.Select, sa.Label, Grouping, sa.TypeCoerce, sa.UpdateBase, sa.TextualSelect, sa.Exists


def check(compiled: Any) -> list[Any]:
    """Raise for what cannot work, and return the columns whose rows must all have an index."""
    nodes, searched = _nodes(compiled), set()
    for node in nodes:
        if isinstance(node, sa.Insert | sa.Update) and node is not compiled.statement:
            _writes.check_nested(node, compiled.column_keys or [])
    if not any(_is_field(node) or (isinstance(node, sa.Table) and fields(node)) for node in nodes):
        return []
    _check_parameters(compiled)
    for node in nodes:
        if isinstance(node, sa.GenerativeSelect):
            _check_select(node)
        if isinstance(node, sa.Insert):
            _check_insert(node)
        if isinstance(node, Searched):
            [column] = node.clauses
            searched |= {base._deannotate() for base in bare(column).base_columns}
        elif isinstance(node, sa.Update | sa.Delete):
            _refuse_fields(node._where_criteria)
            # A field that is set is not among the values by now, so this would copy a record.
            if isinstance(node, sa.Update):
                _refuse_fields(_writes.values(node).values())
        elif not _may_hold_fields(node):
            _refuse_fields(_children(node))
    return [one for one in searched if _is_field(one) and isinstance(one, sa.Column)]


def _nodes(compiled: Any) -> list[Any]:
    todo = [compiled.statement]
    # The ORM's own form has the joins and orders that come from relationships and options.
    if not compiled.statement.is_dml and compiled.compile_state is not None:
        todo.append(compiled.compile_state.statement)
    nodes = _below(todo)
    # Criteria reach subqueries, UPDATE and DELETE only as they are compiled.
    for option in getattr(compiled.statement, "_with_options", ()):
        if isinstance(option, LoaderCriteriaOption):
            tables = {node for node in nodes if isinstance(node, sa.Table)}
            for mapper in option._all_mappers():
                if mapper.local_table in tables and any(map(fields, mapper.tables)):
                    nodes += _below([option._resolve_where_criteria(mapper)])
    return nodes


def _below(todo: list[Any]) -> list[Any]:
    found = {}
    while todo:
        node = todo.pop()
        if isinstance(node, sa.ClauseElement) and id(node) not in found:
            found[id(node)] = node
            todo += _children(node)
    return list(found.values())


def _children(node: Any) -> list[Any]:
    if isinstance(node, sa.ColumnClause):
        return [node.table]
    if isinstance(node, Searched | Moving | sa.sql.functions.count):
        return list(node.clauses)
    children: list[Any] = []
    for child in node.get_children():
        # A Bundle or a composite is a list among the columns.
        listed = isinstance(node, sa.Select) and type(child) is ClauseList
        children += child if listed else [child]
    return children


def _check_parameters(compiled: Any) -> None:
    # A name has one value, which cannot be both an index and something else.
    uses: dict[str, Any] = {}
    for parameter, name in compiled.bind_names.items():
        codec = parameter.type.codec if isinstance(parameter.type, IndexOf) else None
        if uses.setdefault(name, codec) is not codec:
            raise Refused(
                f"the parameter {name} searches an encrypted field, so it has no other use"
            )


def _is_field(node: Any) -> bool:
    return isinstance(node, sa.ColumnElement) and isinstance(node.type, Encrypted)


def _refuse_fields(nodes: Any) -> None:
    for node in nodes:
        if _is_field(node):
            raise refusal(node.type.codec)


def _may_hold_fields(node: Any) -> bool:
    if isinstance(node, sa.BinaryExpression):
        return node.operator in NULL_TESTS and isinstance(node.right, sa.Null)
    return (
        isinstance(node, (*_CARRIERS, Moving, sa.sql.functions.count))
        or getattr(node, "__visit_name__", "") in ("on_conflict_do_update", "orm_from_statement")
        or "bundle" in node._annotations
    )


def _check_select(select: Any) -> None:
    selected = list(select.selected_columns)
    _refuse_fields(_resolved(select._order_by_clauses, select))
    _refuse_without_id(_resolved(select._group_by_clauses, select))
    if isinstance(select, sa.Select):
        _refuse_fields([*select._where_criteria, *select._having_criteria, *select._distinct_on])
        if select._distinct and not select._distinct_on:
            _refuse_without_id(selected)
        return
    parts = _parts(select)
    for part in parts:
        for first, column in zip(parts[0], part, strict=False):
            # All parts are read as the first is.
            if _meaning(first) != _meaning(column) and not isinstance(bare(column), sa.Null):
                field = first if _is_field(first) else column
                raise Refused(
                    f"{field.type.codec.purpose} is encrypted, so the other parts of a union must "
                    "have the same field in its place"
                )
        if select.keyword.value != "UNION ALL":
            _refuse_without_id(part)


def _parts(select: Any) -> list[list[Any]]:
    """Return the columns of each SELECT of a union."""
    while isinstance(select, SelectStatementGrouping):
        select = select.element
    if isinstance(select, sa.CompoundSelect):
        return [part for inner in select.selects for part in _parts(inner)]
    return [list(select.selected_columns)]


def _meaning(column: Any) -> object:
    if not _is_field(column):
        return None
    codec = column.type.codec
    return codec.purpose, codec.type, codec.search


def _check_insert(insert: Any) -> None:
    """Refuse to copy a record into another column, where it would pass for the value."""
    _refuse_fields(_writes.values(insert).values())
    if insert.select is not None:
        _refuse_fields(insert.select.selected_columns)


def _resolved(clauses: Any, select: Any) -> list[Any]:
    """Return the clauses, with the column in place of one that is given by its name."""
    found = []
    for clause in clauses:
        while isinstance(clause, sa.UnaryExpression):
            clause = clause.element
        name = getattr(clause, "element", None)
        if isinstance(name, str):
            named = [one for one in select.selected_columns if getattr(one, "name", None) == name]
            if not named and isinstance(select, sa.Select):
                froms = select.get_final_froms()
                named = [
                    one for table in froms for one in getattr(table, "c", ()) if one.key == name
                ]
            found += named
        else:
            found.append(clause)
    return found


def _refuse_without_id(columns: list[Any]) -> None:
    # Beside the id of its own row, a field tells no rows apart, whatever its records are.
    for field in filter(_is_field, columns):
        id_ = id_beside(field)
        if id_ is None or not any(same(id_, bare(column)) for column in columns):
            raise refusal(field.type.codec)
