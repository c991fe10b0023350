"""Writes rows again under the primary key, beside live writers."""

import contextlib
from collections.abc import Callable, Collection
from typing import Any

from django.db import IntegrityError, connections, models, router, transaction
from django.db.models.expressions import Col

from .._backfill import Progress, run_backfill
from .._errors import UsageError
from . import _reads, _rows
from ._field import encrypted_fields


def backfill(
    model: type[models.Model],
    *,
    to: str | Collection[str] | None = None,
    batch_size: int = 500,
    after: Any = None,
    on_progress: Callable[[Progress], object] | None = None,
    using: str | None = None,
) -> Progress:
    """Bring the encrypted fields of every row with an id above `after` up to date.

    That moves records to the primary key, encrypts old data and repairs indexes. Each batch is
    committed, and then `on_progress` is called. A row that cannot be opened, or would be a
    duplicate, stays as it is and is listed in `failed`. No signal is sent, and no other column
    changes. It can be stopped at any moment and run again.

    `to` is the id that the primary key must have, or one for each keyring. A keyring of several
    keys needs it.
    """
    table = _Table(model, using or router.db_for_write(model))

    def move(last: Any) -> Progress | None:
        rest = table.rows if last is None else table.rows.filter(pk__gt=last)
        batch = table.read(rest[:batch_size])
        if not batch:
            return None
        outcomes = table.move(batch)
        moved = sum(outcome is True for outcome in outcomes.values())
        failed = [(row, cause) for row, cause in outcomes.items() if isinstance(cause, Exception)]
        return Progress(len(batch), moved, tuple(failed), next(reversed(batch)))

    codecs = [field.codec for field in table.fields]
    return run_backfill(
        codecs, move, to=to, batch_size=batch_size, after=after, on_progress=on_progress
    )


class _Stored(models.Func):
    """An encrypted column as it is stored, with the id of its row."""

    output_field = models.BinaryField()

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> Any:
        column: Any = self.source_expressions[0]
        field = column.target
        key, _ = compiler.compile(Col(column.alias, field.model._meta.pk))
        name = _reads.name_of(field, column.alias, compiler)
        return _reads.select_with_id(field, key, name, connection), []


_Plan = dict[Any, Any] | Exception
"""What to write to each column of a row, or why that is not known."""


class _Table:
    def __init__(self, model: Any, using: str) -> None:
        self.model, self.using, self.connection = model, using, connections[using]
        self.fields = encrypted_fields(model._meta.concrete_fields)
        if not self.fields:
            raise UsageError(f"{model._meta.label} has no encrypted field")
        self.indexes = [field.index_field for field in self.fields if field.search == "index"]
        self.keys = [*dict.fromkeys(field.model._meta.pk for field in self.fields)]
        # Not through a manager, which might hide rows.
        self.rows: Any = models.QuerySet(model, using=using).order_by("pk")

    def read(self, rows: Any) -> dict[Any, dict[Any, Any]]:
        """Return what each row stores, by field."""
        columns = [_Stored(field.name) for field in self.fields]
        others = [*self.indexes, *self.keys]
        found = rows.values_list(*columns, *(field.attname for field in others), "pk")
        return {
            _rows.normal(self.model, values[-1]): {
                field: bytes(value) if isinstance(value, memoryview) else value
                for field, value in zip([*self.fields, *others], values, strict=False)
            }
            for values in found
        }

    def move(self, batch: dict[Any, dict[Any, Any]]) -> dict[Any, bool | Exception]:
        """Return for each row that was not up to date whether it was written, or why it failed."""
        plans = {row: plan for row, stored in batch.items() if (plan := self._plan(stored))}
        outcomes: dict[Any, bool | Exception] = dict.fromkeys(plans, False)
        if plans:
            outcomes |= (done := self._swap([*plans], batch, plans, wait=False))
            # Waiting for one row while holding others could deadlock with a writer.
            for row in [row for row in plans if row not in done]:
                outcomes |= self._swap([row], batch, plans, wait=True)
        return outcomes

    def _swap(self, rows: list[Any], seen: Any, plans: Any, *, wait: bool) -> dict[Any, Any]:
        """Write the rows that can be locked, planning anew for those that have changed.

        They are compared here: a WHERE clause would send old plaintext to the database's log.
        """
        with transaction.atomic(self.using):
            if _rows.is_sqlite(self.connection):
                _rows.lock_sqlite(self.model, self.connection)
            locked = self.rows.filter(pk__in=rows)
            # Writing a unique index takes the stronger lock, which must not be waited for either.
            planned = [plans[row] for row in rows if isinstance(plans[row], dict)]
            keyed = any(index in plan for plan in planned for index in self.indexes)
            locked = locked.select_for_update(skip_locked=not wait, no_key=not keyed)
            return {
                row: self._write(plans[row] if now == seen[row] else self._plan(now), now)
                for row, now in self.read(locked).items()
            }

    def _plan(self, stored: dict[Any, Any]) -> _Plan:
        plan: dict[Any, Any] = {}
        for field in self.fields:
            record, index = None, None
            if stored[field] is not None:
                try:
                    record, index = field.codec.renew(*_reads.split(field, stored[field]))
                except OSError:
                    raise
                except Exception as error:
                    error.add_note(f"in {field}")
                    # Its frames hold values.
                    return error.with_traceback(None)
            if record is not None:
                plan[field] = record
            if field.search == "index" and index != stored[field.index_field]:
                plan[field.index_field] = index
        return plan

    def _write(self, plan: _Plan, stored: dict[Any, Any]) -> bool | Exception:
        if isinstance(plan, Exception):
            return plan
        quote: Any = self.connection.ops.quote_name
        may_collide = any(index in plan for index in self.indexes)
        savepoint = transaction.atomic(self.using) if may_collide else contextlib.nullcontext()
        try:
            with savepoint, self.connection.cursor() as cursor:
                for key in self.keys:
                    if fields := [field for field in plan if field.model is key.model]:
                        assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
                        row = key.get_db_prep_value(stored[key], self.connection)
                        cursor.execute(
                            f"UPDATE {quote(key.model._meta.db_table)} SET {assignments} "
                            f"WHERE {quote(key.column)} = %s",
                            [*(plan[field] for field in fields), row],
                        )
        except IntegrityError as error:
            if not may_collide:
                raise
            return error.with_traceback(None)
        return bool(plan)
