"""What an INSERT or an UPDATE stores in an encrypted column and in its index.

Every write of the ORM ends in one of two compilers, whatever manager it came through. So values are
sealed there, where the statement shows which rows it writes, and one that does not show it raises.
"""

import dataclasses
from typing import Any

from django.core.exceptions import FieldError
from django.db import IntegrityError
from django.db.models import Case, QuerySet, lookups, sql
from django.db.models.constants import OnConflict
from django.db.models.expressions import Col
from django.db.models.functions import Cast
from django.db.models.sql.where import AND, WhereNode

from .._errors import UsageError
from . import _reads, _rows, _unmoved

MOST_ROWS = 1000
"""How many rows one `update()` can give a bound value: each needs a record of its own."""

_Sql = tuple[str, list[Any]]


@dataclasses.dataclass(repr=False)
class Record:
    """Stands for the value of an encrypted field until its statement is compiled."""

    field: Any
    instance: Any = None

    def as_sql(self, compiler: Any, connection: Any) -> _Sql:
        if isinstance(compiler.query, sql.InsertQuery):
            return self._insert(compiler)
        field = self.field
        change = _change(field, compiler)
        text, params = change.as_sql(field, field.codec.seal, compiler)
        if field.search == "index" and not _is_assigned(field.index_field, compiler):
            index, more = Index(field.index_field).as_sql(compiler, connection)
            text += f", {connection.ops.quote_name(field.index_field.column)} = {index}"
            params += more
        return text, params

    def _insert(self, compiler: Any) -> _Sql:
        field, instance = self.field, _inserted(self.instance, compiler)
        _once(compiler, field, lambda: _check_insert(field, compiler))
        value = field.plain(getattr(instance, field.attname))
        if value is None:
            return "NULL", []
        return "%s", [
            field.codec.seal(value, _id_of(field, instance) if field.bound_to_row else None)
        ]


@dataclasses.dataclass(repr=False)
class Index:
    """Stands for the value of a blind index. In an UPDATE it follows its field, or stays."""

    field: Any
    instance: Any = None

    def as_sql(self, compiler: Any, connection: Any) -> _Sql:
        index, source, query = self.field, self.field.source, compiler.query
        if isinstance(query, sql.InsertQuery):
            instance = _inserted(self.instance, compiler)
            value = source.plain(getattr(instance, source.attname)) if source else None
            return "%s", [None if value is None else source.codec.index(value)]
        if source and _is_assigned(source, compiler):
            change = _change(source, compiler)
            return change.as_sql(index, lambda value, _: source.codec.index(value), compiler)
        # `save` names no model here, and writes a loaded index even if its field is deferred.
        if any(field == index and model is not None for field, model, _ in query.values):
            raise FieldError(f"{index} is written only together with its encrypted field")
        return _reads.name_of(index, None, compiler), []


@dataclasses.dataclass(repr=False)
class _Change:
    """What an UPDATE assigns to one field: the values by id, or under `None` one for all rows."""

    values: dict[Any, Any]
    others_become_null: bool = False
    is_whole: bool = False
    """Whether the statement writes no row but those of the one entry."""

    def as_sql(self, field: Any, store: Any, compiler: Any) -> _Sql:
        connection = compiler.connection
        stored = {
            row: None if value is None else store(value, row) for row, value in self.values.items()
        }
        if self.is_whole:
            return "%s", [*stored.values()]
        others = _reads.name_of(field, None, compiler)
        if self.others_become_null:
            others = f"CAST(NULL AS {field.db_type(connection)})"
        if not stored:
            return others, []
        params = []
        for row, value in stored.items():
            params += [_rows.parameter(field.model, row, connection), value]
        key = _reads.name_of(field.model._meta.pk, None, compiler)
        return f"CASE {key} {'WHEN %s THEN %s ' * len(stored)}ELSE {others} END", params


def _once(compiler: Any, key: Any, compute: Any) -> Any:
    """Compute something once for a statement."""
    known = compiler.__dict__.setdefault("_sealwright", {})
    if key not in known:
        known[key] = compute()
    return known[key]


def _inserted(instance: Any, compiler: Any) -> Any:
    if instance is None:
        # A raw save, as by loaddata, calls no `pre_save`.
        [instance] = compiler.query.objs
    return instance


def _id_of(field: Any, instance: Any) -> Any:
    return _rows.normal(field.model, getattr(instance, field.model._meta.pk.attname))


def _check_insert(field: Any, compiler: Any) -> None:
    query, key = compiler.query, field.model._meta.pk
    _rows.key_of(field.model)
    if field.bound_to_row and key not in query.fields:
        raise UsageError(
            f"{field} is bound to ids that this manager cannot know: use the model's own manager, "
            "and derive a custom QuerySet from sealwright.django.EncryptedQuerySet"
        )
    updates = query.on_conflict == OnConflict.UPDATE
    if updates and field.bound_to_row and field in query.update_fields:  # noqa: SIM102
        if list(query.unique_fields) != [key]:
            raise UsageError(
                f"{field} is bound to its row, so an upsert can update it only with "
                "unique_fields=['pk']; use update_or_create"
            )
    if field.search != "index":
        return
    index = field.index_field
    if updates:
        # Django writes the ON CONFLICT clause after it has compiled the values.
        if field in query.update_fields:
            query.update_fields = [*dict.fromkeys([*query.update_fields, index])]
        elif index in query.update_fields:
            raise FieldError(f"{index} is written only together with its encrypted field")
        query.unique_fields = [index if one == field else one for one in query.unique_fields]
    values = [field.plain(getattr(instance, field.attname)) for instance in query.objs]
    replaced = [_id_of(field, one) for one in query.objs if field in query.update_fields]
    _check_unique(field, compiler, values, set(replaced))


def _check_unique(field: Any, compiler: Any, values: Any, replaced: Any) -> None:
    if not field.index_field.unique:
        return
    indexes = {field.codec.index(value) for value in values if value is not None}
    if indexes and _unmoved.find(field, compiler, indexes, replaced):
        raise IntegrityError(f"{field} is unique, and a row that is not moved yet has this value")


def _is_assigned(field: Any, compiler: Any) -> bool:
    return any(assigned == field for assigned, _, _ in compiler.query.values)


def _change(field: Any, compiler: Any) -> _Change:
    change: _Change = _once(compiler, field, lambda: _read_change(field, compiler))
    return change


def _read_change(field: Any, compiler: Any) -> _Change:
    query = compiler.query
    [given] = [value for assigned, _, value in query.values if assigned == field]
    if hasattr(given, "resolve_expression"):
        given = given.resolve_expression(query, allow_joins=False, for_save=True)
    if isinstance(given, Cast) and given.output_field == field:
        [given] = given.get_source_expressions()
    if isinstance(given, Case):
        change = _read_case(field, given)
    elif (value := field.plain(given)) is None or not field.bound_to_row:
        change = _Change({None: value}, is_whole=True)
    elif (row := _named_id(field.model, query.where)) is not None:
        change = _Change({row: value}, is_whole=True)
    else:
        rows = _once(compiler, "rows", lambda: _fix_rows(field, compiler))
        change = _Change(dict.fromkeys(rows, value))
    if field.search == "index":
        _check_unique(field, compiler, change.values.values(), change.values)
    return change


def _read_case(field: Any, case: Any) -> _Change:
    """Read what `bulk_update` makes: a value for each id."""
    keeps = isinstance(case.default, _reads.EncryptedColumn) and case.default.target == field
    rows = [_named_id(field.model, when.condition) for when in case.cases]
    if (
        None in rows
        or any(len(when.condition.children) != 1 for when in case.cases)
        or not (keeps or field.plain(case.default) is None)
    ):
        _reads.refuse(field, "choose its value, except by When(pk=..., then=Value(...))")
    values: dict[Any, Any] = {}
    for row, when in zip(rows, case.cases, strict=True):
        values.setdefault(row, field.plain(when.result))
    return _Change(values, others_become_null=not keeps)


def _named_id(model: Any, where: Any) -> Any:
    """Return the one id that a condition admits, if it says so."""
    if not isinstance(where, WhereNode) or where.negated or where.connector != AND:
        return None
    for term in where.children:
        if (
            isinstance(term, lookups.Exact)
            and isinstance(term.lhs, Col)
            and term.lhs.target == model._meta.pk
            and term.rhs_is_direct_value()
        ):
            return _rows.normal(model, term.rhs)
    return None


def _fix_rows(field: Any, compiler: Any) -> list[Any]:
    """Return the ids that an UPDATE matches now, and keep it from writing any other row."""
    # By now Django has turned any joins into a subquery, and has yet to compile the condition.
    matching: Any = QuerySet(field.model, using=compiler.using).order_by()
    matching = matching.values_list("pk", flat=True)
    matching.query.where = compiler.query.where.clone()
    rows = list(matching[: MOST_ROWS + 1])
    if len(rows) > MOST_ROWS:
        raise UsageError(
            f"{field} needs a record for each row, so update() takes at most {MOST_ROWS} rows; "
            "use bulk_update with a batch_size"
        )
    compiler.query.add_filter("pk__in", rows)
    return [_rows.normal(field.model, row) for row in rows]
