"""Turns comparisons of an encrypted field into those of its index or its records."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import operators
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.lambdas import PyWrapper

from .._fields import Codec
from . import _later, _unmoved
from ._errors import Refused, WrongType, unwrapped
from ._siblings import bare, id_beside, index_beside

_AS_IN = {
    operators.eq: operators.in_op,
    operators.ne: operators.not_in_op,
    operators.in_op: operators.in_op,
    operators.not_in_op: operators.not_in_op,
}
NULL_TESTS = operators.is_, operators.is_not


class Searched(FunctionElement[Any]):
    """What a field is found by. It is resolved last, when the ORM has put in its aliases."""

    name = "searched"
    inherit_cache = True


@compiles(Searched)
def _compile(element: Searched, compiler: SQLCompiler, **options: Any) -> str:
    column: Any
    [column] = element.clauses
    codec = column.type.codec
    if codec.search == "index" and (column := index_beside(column)) is None:
        raise Refused(f"to search {codec.purpose} in a subquery, select its index there too")
    return compiler.process(column, **options)


class Moving(FunctionElement[bool]):
    """A search among old data: the column, what finds moved rows, and the others' ids."""

    name = "moving"
    type = sa.Boolean()
    inherit_cache = True


@compiles(Moving)
def _compile_moving(element: Moving, compiler: SQLCompiler, **options: Any) -> str:
    column: Any
    column, terms, ids = element.clauses
    codec, id_ = column.type.codec, id_beside(column)
    if id_ is None or (codec.search == "index" and index_beside(column) is None):
        raise Refused(f"to search {codec.purpose} in a subquery, select its id and any index too")
    # A row that is moved after its id was looked up is judged by what it holds then.
    either = sa.case((_unmoved.condition(column), id_.in_(ids)), else_=Searched(column).in_(terms))
    options.pop("add_to_result_map", None)
    return compiler.process(either, **options)


class IndexOf(sa.TypeDecorator[Any]):
    """The type of a parameter whose value comes later."""

    impl = sa.LargeBinary
    cache_ok = True

    def __init__(self, codec: Codec) -> None:
        super().__init__()
        self.codec = codec

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> bytes | None:
        with unwrapped(self.codec.purpose):
            return None if value is None else self.codec.index(value)


def refusal(codec: Codec) -> Refused:
    can = "==, !=, in_ and not_in with values, and " if codec.search else ""
    hint = "" if codec.search else "; for equality, declare it with search="
    return Refused(
        f"{codec.purpose} is encrypted, so SQL cannot compare, sort, group or compute with it. "
        f"It allows {can}a test for None{hint}"
    )


def compare(column: Any, operator: Any, other: Any = None) -> Any:
    codec: Codec = column.type.codec
    if isinstance(other, PyWrapper):
        # A lambda's variable. The lambda runs once, and later values come as this parameter.
        other = other._sa__py_wrapper_literal()
    elif hasattr(other, "__clause_element__"):
        other = other.__clause_element__()
    equality = operator in (operators.eq, operators.ne)
    if (equality or operator in NULL_TESTS) and (other is None or isinstance(other, sa.Null)):
        test, opposite = NULL_TESTS[:: 1 if operator in (operators.eq, operators.is_) else -1]
        return sa.BinaryExpression(column, sa.null(), test, sa.Boolean(), opposite)
    if equality and isinstance(other, sa.ColumnElement) and not isinstance(other, sa.BindParameter):
        # SQLAlchemy looks for columns in lists with ==. This is refused when it is executed.
        return sa.BinaryExpression(column, other, operator, sa.Boolean())
    if operator not in _AS_IN or codec.search is None:
        raise refusal(codec)
    if isinstance(other, sa.BindParameter):
        if codec.search != "index":
            raise Refused(f"{codec.purpose} takes a bindparam or a lambda only with search='index'")
        if equality:
            # A lambda replaces its parameters, and their types too outside of an IN.
            return operator(Searched(column), sa.type_coerce(other, IndexOf(codec)))
        return operator(Searched(column), other._with_binary_element_type(IndexOf(codec)))
    if not equality and not isinstance(other, sa.ClauseElement):
        if isinstance(other, str | bytes) or not isinstance(other, Iterable):
            raise WrongType(f"in_ takes a list of values, not {type(other).__name__}")
        values = list(other)
    else:
        values = [other]
    if any(isinstance(value, sa.ClauseElement | sa.ColumnOperators) for value in values):
        raise refusal(codec)
    found = _parameter(column.type, values)
    if not codec.legacy:
        return _AS_IN[operator](Searched(column), found)
    search = Moving(column, found, _unmoved_ids(column, values))
    return search if _AS_IN[operator] is operators.in_op else ~search


def _terms(field: Any, value: Any) -> list[Any]:
    """Return what a row with this value may be found by."""
    return [None] if value is None else field.codec.terms(value)


def _parameter(field: Any, values: list[Any]) -> sa.BindParameter[Any]:
    """Return a parameter that asks for the keys at each execution, and shows no value."""

    def terms(_: sa.Connection | None) -> list[Any]:
        with unwrapped(field.codec.purpose):
            return [term for value in values for term in _terms(field, value)]

    type_: Any = sa.LargeBinary() if field.codec.search == "index" else field.impl
    return _later.parameter(terms, type_)


def _unmoved_ids(column: Any, values: list[Any]) -> sa.BindParameter[Any]:
    field, bases = column.type, {base._deannotate() for base in bare(column).base_columns}
    base = bases.pop()
    if bases or not isinstance(getattr(base, "table", None), sa.Table):
        raise refusal(field.codec)

    def ids(connection: sa.Connection | None) -> list[Any]:
        if connection is None:
            raise Refused("a search of old data has its parameters only while it is executed")
        with unwrapped(field.codec.purpose):
            wanted = {term for value in values for term in _terms(field, value)}
            return _unmoved.find(
                connection, base, lambda old: not wanted.isdisjoint(_terms(field, old))
            )

    return _later.parameter(ids, id_beside(base).type)
