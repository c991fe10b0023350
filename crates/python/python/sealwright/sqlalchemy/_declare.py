"""Declares a field, and gives its table and its class the column of its index."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import orm

from .._errors import UsageError
from .._field_keys import Keys
from .._fields import SUFFIX, Codec, Search
from ..legacy import Reader
from . import _engines, _ids
from ._siblings import index_beside
from ._types import BlindIndex, Encrypted, fields

_OPTIONS = {
    *("name", "nullable", "default", "insert_default", "comment", "doc", "info", "sort_order"),
    *("deferred", "deferred_group", "deferred_raiseload", "active_history"),
    *("init", "repr", "compare", "kw_only", "default_factory"),
}
_HAS_INDEX = "sealwright_has_index"


def encrypted(
    keys: Keys,
    purpose: str,
    type: str = "text",
    *,
    search: Search = None,
    unique: bool = False,
    ignore_case: bool = False,
    pad_to: int | None = None,
    legacy: Sequence[Reader] = (),
    binary: bool = False,
    **options: Any,
) -> orm.MappedColumn[Any]:
    """Declare an encrypted attribute of a declarative class, in place of `mapped_column`.

    `purpose` names the field for good, whatever its table and column are called later. `search`
    allows `==`, `!=` and `in_`: by a blind index in the column `<column>_index`, or by
    deterministic records, which are not bound to their row. `unique` implies an index.

    `options` are those of `mapped_column` that do not need the database to know the value, such as
    `name`, `nullable`, `default`, `deferred` and those for dataclasses.
    """
    if not isinstance(keys, Keys):
        raise TypeError(f"keys must be a sealwright.Keys, not {keys.__class__.__name__}")
    if unknown := sorted(options.keys() - _OPTIONS):
        raise UsageError(f"an encrypted field cannot have {', '.join(unknown)}")
    for default in options.get("default"), options.get("insert_default"):
        if isinstance(default, sa.ClauseElement | sa.schema.SchemaItem):
            raise UsageError("the default of an encrypted field is a Python value or function")
    codec = Codec(
        lambda: keys,
        purpose,
        type,
        search=search,
        unique=unique,
        ignore_case=ignore_case,
        pad_to=pad_to,
        legacy=legacy,
        binary=binary,
    )
    return orm.mapped_column(Encrypted(codec), **options)


@sa.event.listens_for(sa.Column, "after_parent_attach")
def _add_index(column: sa.Column[Any], table: sa.Table) -> None:
    field = column.type
    # A copy of a table, as Alembic makes, brings the index along.
    if not isinstance(field, Encrypted) or _HAS_INDEX in column.info:
        return
    if field.codec.search == "index":
        column.info = {**column.info, _HAS_INDEX: True}
        name = column.name + SUFFIX
        table.append_column(sa.Column(name, BlindIndex(), index=True, unique=field.codec.unique))


@sa.event.listens_for(sa.Index, "after_parent_attach")
@sa.event.listens_for(sa.UniqueConstraint, "after_parent_attach")
def _refuse_unique(rule: Any, table: sa.Table) -> None:
    for column in rule.columns if getattr(rule, "unique", True) else ():
        if isinstance(column.type, Encrypted):
            raise UsageError(
                f"equal values of {column} are stored differently, so a unique constraint "
                f"must be on {column.name}{SUFFIX}, which search='index' adds"
            )


@sa.event.listens_for(orm.Mapper, "instrument_class")
def _map(mapper: orm.Mapper[Any], class_: type) -> None:
    table = mapper.local_table
    if not isinstance(table, sa.Table) or not fields(table):
        return
    # The type of a foreign key is known only when the table that it refers to is.
    if len(table.primary_key) != 1 or not any(key.foreign_keys for key in table.primary_key):
        _ids.column_of(table)
    if any(key.onupdate is not None or key.server_onupdate for key in table.primary_key):
        raise UsageError(f"{table.name} has encrypted fields, so its ids cannot have an onupdate")
    for column in fields(table):
        if mapper.inherits is not None and mapper.inherits.c.contains_column(column):
            continue
        # With one table for many classes, this may be a sibling's.
        if column.key in (mapper.exclude_properties or ()):
            continue
        if column.type.codec.search == "index":
            # Mapped so that subqueries of the class have it, and deferred so that objects do not.
            index = index_beside(column)
            mapper._init_properties.setdefault(index.key, orm.deferred(index))
        if column.default is not None:
            _fill_default(mapper, column)


def _fill_default(mapper: orm.Mapper[Any], column: Any) -> None:
    """Put the default on the object, since the statement will carry only its record."""

    @sa.event.listens_for(mapper, "before_insert", propagate=True, raw=True)
    def fill(mapper: orm.Mapper[Any], connection: sa.Connection, state: Any) -> None:
        key = mapper.get_property_by_column(column).key
        if state.dict.get(key) is None:
            setattr(state.obj(), key, _ids.python_default(column, connection, state.dict))


_engines.listen()
