"""The lookups that an encrypted field has. Keys are used only when a query is compiled."""

from typing import Any

from django.core.exceptions import EmptyResultSet, FieldError
from django.db.models import Lookup, Value, lookups

from . import _reads, _rows, _unmoved


class IsNull(lookups.IsNull):
    def process_lhs(self, compiler: Any, connection: Any, lhs: Any = None) -> Any:
        if isinstance(self.lhs, _reads.EncryptedColumn):
            return _reads.name_of(self.lhs.target, self.lhs.alias, compiler), []
        return super().process_lhs(compiler, connection, lhs)


class In(Lookup):
    lookup_name = "in"

    def get_prep_lookup(self) -> Any:
        field = self._searchable()
        if hasattr(self.rhs, "resolve_expression"):
            _reads.refuse(field, "compare it with a subquery")
        return [field.plain(value) for value in self.rhs]

    def values(self) -> Any:
        return self.rhs

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        field, alias = self._searchable(), self.lhs.alias
        if alias is None:
            _reads.refuse(field, "compare it in a constraint or an index")
        values = (value for value in self.values() if value is not None)
        terms = dict.fromkeys(term for value in values for term in field.codec.terms(value))
        if not terms:
            raise EmptyResultSet
        searched = field.index_field if field.search == "index" else field
        sql = _one_of(_reads.name_of(searched, alias, compiler), len(terms))
        rows = _unmoved.find(field, compiler, terms)
        if rows is None:
            return sql, [*terms]
        # A row that was moved since `find` read it is found by the first half.
        unmoved = _unmoved.condition(field, alias, compiler)
        sql = f"{sql} AND NOT {unmoved}"
        if rows:
            key = _reads.name_of(field.model._meta.pk, alias, compiler)
            sql += f" OR {_one_of(key, len(rows))} AND {unmoved}"
        ids = [_rows.parameter(field.model, row, connection) for row in rows]
        return f"({sql})", [*terms, *ids]

    def _searchable(self) -> Any:
        field = self.lhs.output_field
        if not isinstance(self.lhs, _reads.EncryptedColumn):
            _reads.refuse(field, "compare an expression of it")
        if field.search is None:
            raise FieldError(f"{field} is encrypted, and can be searched only if it has a search=")
        return field


class Exact(In):
    lookup_name = "exact"

    def get_prep_lookup(self) -> Any:
        # Django turns a comparison with None into isnull, which needs no search.
        if self.rhs is None or (isinstance(self.rhs, Value) and self.rhs.value is None):
            return None
        return self._searchable().plain(self.rhs)

    def values(self) -> Any:
        return [self.rhs]


def _one_of(column: str, count: int) -> str:
    return f"{column} IN ({', '.join(['%s'] * count)})"
