"""An encrypted column in a query: it can be selected, and any other use of it raises."""

import dataclasses
from typing import Any, NoReturn

from django.core.exceptions import FieldError
from django.db.models import F, OrderBy, Value
from django.db.models.expressions import Col
from django.db.models.sql.compiler import SQLCompiler

from . import _rows


def name_of(field: Any, alias: str | None, compiler: Any) -> str:
    """Return the SQL for the column of `field` in the table `alias`."""
    return Col(alias, field).as_sql(compiler, compiler.connection)[0]  # type: ignore[arg-type]


def select_with_id(field: Any, key: str, column: str, connection: Any) -> str:
    """Return the SQL for one value that holds a row's id and what it stores, for `split`.

    Django converts each column by itself, and `values()` need not select the id at all.
    """
    digits = _rows.as_hex(field.model, key, connection)
    if _rows.is_sqlite(connection):
        return f"CAST({digits} || ':' || {column} AS BLOB)"
    if field.binary:
        return f"(convert_to({digits} || ':', 'UTF8') || {column})"
    return f"convert_to({digits} || ':' || {column}, 'UTF8')"


def split(field: Any, selected: Any) -> tuple[Any, Any]:
    """Return what a row stores, and its id."""
    digits, _, stored = bytes(selected).partition(b":")
    row = _rows.from_hex(field.model, digits.decode())
    try:
        return stored if field.binary else stored.decode(), row
    except UnicodeDecodeError:
        # SQLite keeps an old binary value in a text column.
        return stored, row


@dataclasses.dataclass(frozen=True, repr=False)
class Unopened:
    """What `raw()` selected, until the model's `from_db` has it beside the id."""

    stored: Any


class _Refusal:
    """Parameters that raise when they are used.

    An expression does not learn what it is compiled for. But only a SELECT list hands the result to
    `select_format`, which drops it; whatever else would use the column must use its parameters.
    """

    def __init__(self, field: Any) -> None:
        self.field = field

    def _refuse(self, *_: object) -> NoReturn:
        refuse(self.field, "order by it, compare it, copy it or pass it to a function")

    __iter__ = __len__ = __getitem__ = __add__ = __radd__ = __mul__ = _refuse


def refuse(field: Any, action: str) -> NoReturn:
    raise FieldError(f"{field} is encrypted, so the database cannot {action}")


class EncryptedColumn(Col):
    target: Any
    has_id = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return name_of(self.target, self.alias, compiler), _Refusal(self.target)

    def select_format(self, compiler: Any, sql: Any, params: Any) -> Any:
        self._check_selection(compiler.query)
        self.has_id = True
        key = name_of(self.target.model._meta.pk, self.alias, compiler)
        return select_with_id(self.target, key, sql, compiler.connection), []

    def get_db_converters(self, connection: Any) -> Any:
        return [self._open]

    def _open(self, selected: Any, expression: Any, connection: Any) -> Any:
        if selected is None:
            return None
        if not self.has_id:
            return Unopened(selected)
        return self.target.open(*split(self.target, selected))

    def _check_selection(self, query: Any) -> None:
        """Refuse the uses that refer to a selected column without compiling it again."""
        if not query.default_cols and query.group_by not in (None, True):
            self._need_id([*query.select, *query.group_by])
        names = {name for name, value in query.annotation_select.items() if value == self}
        is_listed = bool(names) or self in query.select
        if not is_listed and not query.default_cols:
            # It is only in the GROUP BY.
            return
        if query.subquery and is_listed:
            refuse(self.target, "select it in a subquery")
        if not query.default_cols and (
            (query.distinct and not query.distinct_fields)
            or (query.combinator and not query.combinator_all)
        ):
            self._need_id(query.select)
        for name, position in (query.selected or {}).items():
            if isinstance(position, int) and query.select[position] == self:
                names.add(name)
        if query.combinator:
            names.add(self.target.name)
        default = query.get_meta().ordering if query.default_ordering else ()
        for term in query.extra_order_by or query.order_by or default:
            term = term.expression if isinstance(term, OrderBy) else term
            term = term.name if isinstance(term, F) else term  # type: ignore[attr-defined]
            if isinstance(term, str) and term.removeprefix("-") in names:
                refuse(self.target, "order by it")

    def _need_id(self, columns: Any) -> None:
        """Rows can be merged by `columns` only if equal values in two rows would not be."""
        key = self.target.model._meta.pk
        # GROUP BY may hold a reference to a selected column.
        for column in (getattr(one, "source", one) for one in columns):
            if isinstance(column, Col) and (column.alias, column.target) == (self.alias, key):
                return
        refuse(self.target, "tell which of its values are equal, to group or merge rows")


def check_unions() -> None:
    """Make a union raise if its parts differ in an encrypted column: all are read as the first is.

    A column does not learn that it is in a later part, and the first may be of any model.
    """
    inherited = SQLCompiler._get_combinator_part_sql  # type: ignore[attr-defined]

    def part_sql(whole: Any, part: Any) -> Any:
        sql = inherited(whole, part)
        for (first, *_), (column, *_) in zip(whole.select, part.select, strict=False):
            is_null = isinstance(column, Value) and column.value is None
            if _meaning(first) != _meaning(column) and not is_null:
                field = (first if _meaning(first) else column).target
                refuse(field, "combine it with another column in a union")
        return sql

    SQLCompiler._get_combinator_part_sql = part_sql  # type: ignore[attr-defined]


def _meaning(column: Any) -> object:
    if not isinstance(column, EncryptedColumn):
        return None
    field = column.target
    return field.purpose, field.type, field.bound_to_row
