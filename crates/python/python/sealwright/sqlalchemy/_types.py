"""The types of a field's columns. They open what is read, and let only sealed values be written."""

import contextlib
import dataclasses
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from .._errors import Error
from .._fields import Codec
from . import _ids, _lookups
from ._errors import Refused
from ._siblings import id_beside


@dataclasses.dataclass(frozen=True)
class Sealed:
    """A record or an index that was made for the statement that carries it."""

    stored: str | bytes


class Guarded(sa.TypeDecorator[Any]):
    # Alembic writes a type as its module and its repr. So a migration has only `sa.Text()`.
    __module__ = "sqlalchemy.types"

    def __repr__(self) -> str:
        return repr(self.impl)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        if value is not None and not isinstance(value, Sealed):
            raise Refused("this statement cannot encrypt; use a plain INSERT or UPDATE, or a flush")
        return value and value.stored


class BlindIndex(Guarded):
    __module__ = Guarded.__module__
    impl = sa.LargeBinary
    cache_ok = True

    def coerce_compared_value(self, op: Any, value: Any) -> Any:
        return self.impl

    def compare_values(self, x: Any, y: Any) -> bool:
        # It is written with its field, never because an object holds another copy of it.
        return True


class Encrypted(Guarded):
    __module__ = Guarded.__module__
    impl: Any = sa.Text
    cache_ok = True

    class Comparator(sa.TypeDecorator.Comparator[Any]):
        def operate(self, op: Any, *other: Any, **kwargs: Any) -> Any:
            return _lookups.compare(self.expr, op, *other[:1])

        def reverse_operate(self, op: Any, other: Any, **kwargs: Any) -> Any:
            field: Any = self.expr.type
            raise _lookups.refusal(field.codec)

    comparator_factory: Any = Comparator

    def __init__(self, codec: Codec) -> None:
        self.impl = sa.LargeBinary() if codec.binary else sa.Text()
        self.codec = codec
        self.hashable = codec.type != "json" and not codec.type.startswith("list[")

    def column_expression(self, column: Any) -> Any:
        # A type sees one value of a result at a time, so the row's id must come in that value.
        row = id_beside(column)
        if row is None:
            return column if not self.codec.bound else self._without_id()
        if not self.codec.bound and not self.codec.legacy:
            return column
        return sa.type_coerce(WithId(row, column), _Opened(self, _ids.kind(row.type)))

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Any:
        def process(stored: Any) -> Any:
            if stored is None:
                return None
            return self._without_id() if self.codec.bound else self.codec.open(stored, None)

        return process

    def _without_id(self) -> Any:
        raise Refused(
            f"{self.codec.purpose} is bound to its row, so it can be read only as a plain column; "
            "a subquery must select the row's id too, and textual SQL cannot be used"
        )


class WithId(FunctionElement[Any]):
    """A row's id in hexadecimal, a colon, and what a field stores; or null."""

    name = "with_id"
    inherit_cache = True


@compiles(WithId)
def _compile(element: WithId, compiler: SQLCompiler, **options: Any) -> str:
    row, column = element.clauses
    options.pop("add_to_result_map", None)
    id_, stored = (compiler.process(part, **options) for part in (row, column))
    if compiler.dialect.name == "sqlite":
        return f"CAST(hex({id_}) || ':' || {stored} AS BLOB)"
    if compiler.dialect.name not in ("postgresql", "default"):
        raise Refused("encrypted fields work on PostgreSQL and SQLite")
    if _ids.kind(row.type) is not bytes:
        id_ = f"convert_to(CAST({id_} AS TEXT), 'UTF8')"
    prefix = f"encode({id_}, 'hex') || ':'"
    if isinstance(column.type, Encrypted) and column.type.codec.binary:
        prefix = f"convert_to({prefix}, 'UTF8')"
    return f"({prefix} || {stored})"


class _Opened(sa.types.UserDefinedType[Any]):
    cache_ok = True

    def __init__(self, field: Encrypted, id_kind: type | None) -> None:
        self.field, self.id_kind = field, id_kind

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Any:
        return self._open

    def _open(self, joined: Any) -> Any:
        if joined is None:
            return None
        stored: Any
        id_, _, stored = (joined.encode() if isinstance(joined, str) else bytes(joined)).partition(
            b":"
        )
        row = _ids.parse(self.id_kind, bytes.fromhex(id_.decode()))
        if not self.field.codec.binary:
            # SQLite keeps old binary data as it is, in a text column too.
            with contextlib.suppress(UnicodeDecodeError):
                stored = stored.decode()
        try:
            return self.field.codec.open(stored, row)
        except Error as error:
            error.add_note(f"in {self.field.codec.purpose} of the row {row!r}")
            raise


def fields(table: sa.FromClause) -> list[Any]:
    return [column for column in table.c if isinstance(column.type, Encrypted)]
