"""What a model with encrypted fields gets once its class is complete. No other model changes."""

import copy
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.db import models
from django.db.models.options import Options
from django.db.models.sql import UpdateQuery
from django.utils.functional import cached_property

from .._errors import UsageError
from .._fields import SUFFIX
from . import _rows
from ._field import BlindIndexField, EncryptedField, encrypted_fields, is_historical
from ._reads import Unopened


class EncryptedQuerySet(models.QuerySet):  # type: ignore[type-arg]
    """A `QuerySet` whose `bulk_create` can bind records to the ids of an `AutoField`.

    A model's managers use it by themselves, unless they have a `QuerySet` of their own.
    """

    def _insert(self, objs: Any, fields: Any, *args: Any, **options: Any) -> Any:
        self._for_write = True
        with _rows.with_ids(self.model, objs, fields, options.get("using") or self.db) as fields:
            return super()._insert(objs, fields, *args, **options)  # type: ignore[misc]

    _insert.alters_data = True  # type: ignore[attr-defined]
    _insert.queryset_only = False  # type: ignore[attr-defined]


class _Options(Options):  # type: ignore[type-arg]
    # Django makes a model's managers anew whenever another model is registered.
    if not TYPE_CHECKING:

        @cached_property
        def managers(self):
            managers = super().managers
            for manager in managers:
                # A migration names the class that `as_manager` was called on.
                named = getattr(manager, "_built_with_as_manager", False)
                if getattr(manager, "_queryset_class", None) is models.QuerySet and not named:
                    manager._queryset_class = EncryptedQuerySet
            return managers


def prepare(sender: Any, **_: Any) -> None:
    meta = sender._meta
    local = encrypted_fields(meta.local_fields)
    if not local and not any(encrypted_fields(one._meta.local_fields) for one in meta.all_parents):
        return
    for field in local:
        if is_historical(sender):
            _borrow_readers(field)
        elif field.search == "index":
            _add_index(field)
    if any(field.bound_to_row for field in local):
        _keep_ids(meta.pk)
    if local:
        _lend_ids(sender)
        _open_raw_rows(sender, local)
        _validate_once(sender)
    if type(meta) is Options:
        meta.__class__ = _Options
        sender._meta._expire_cache()


def _add_index(field: EncryptedField) -> None:
    model: Any = field.model
    name = field.name + SUFFIX
    same = [other for other in model._meta.local_fields if other.name == name]
    if not same:
        column = field.db_column and field.db_column + SUFFIX
        model.add_to_class(name, BlindIndexField(unique=field.unique, db_column=column))
    elif not isinstance(same[0], BlindIndexField):
        raise UsageError(f"{field} needs the name {name} for its blind index")


def _borrow_readers(field: EncryptedField) -> None:
    """Let a migration read old data as today's model does, since its own file names no readers."""
    meta = field.model._meta
    model = apps.all_models.get(meta.app_label, {}).get(meta.model_name or "")
    for current in encrypted_fields(model._meta.local_fields if model else ()):
        if (current.purpose, current.type) == (field.purpose, field.type):
            field.codec = copy.copy(field.codec)
            field.codec.legacy = current.codec.legacy


def _keep_ids(key: Any) -> None:
    """Make an UPDATE of the primary key raise: no record of the row would open afterwards."""
    inherited = getattr(key, "get_placeholder", lambda *_: "%s")

    def get_placeholder(value: Any, compiler: Any, connection: Any) -> Any:
        assigned = compiler.query.values if isinstance(compiler.query, UpdateQuery) else ()  # type: ignore[attr-defined]
        if any(field is key for field, _, _ in assigned):
            raise UsageError(f"records are bound to {key}; save the row under a new id instead")
        return inherited(value, compiler, connection)

    key.get_placeholder = get_placeholder


def _lend_ids(model: Any) -> None:
    """Make `save` know a new row's id, whatever the base manager is."""
    own = model.__dict__.get("_do_insert")

    def _do_insert(self: Any, manager: Any, using: str, fields: Any, *rest: Any) -> Any:
        inherited = own.__get__(self) if own else super(model, self)._do_insert
        with _rows.with_ids(manager.model, [self], fields, using) as fields:
            return inherited(manager, using, fields, *rest)

    model._do_insert = _do_insert


def _open_raw_rows(model: Any, fields: list[EncryptedField]) -> None:
    """Open what `raw()` selected, before any `from_db` of the program's sees it."""
    own = model.__dict__.get("from_db")

    def from_db(cls: Any, db: Any, field_names: Any, values: Any) -> Any:
        if any(isinstance(value, Unopened) for value in values):
            row = dict(zip(field_names, values, strict=True))
            key = row.get(model._meta.pk.attname, row.get(cls._meta.pk.attname))
            for field in fields:
                if isinstance(found := row.get(field.attname), Unopened):
                    row[field.attname] = field.open(found.stored, _rows.normal(model, key))
            values = list(row.values())
        inherited = own.__get__(None, cls) if own else super(model, cls).from_db
        return inherited(db, field_names, values)

    model.from_db = classmethod(from_db)


def _validate_once(model: Any) -> None:
    """Report a duplicate for the encrypted field, and not again for its index."""
    own = model.__dict__.get("_get_unique_checks")
    indexes = [field for field in model._meta.local_fields if isinstance(field, BlindIndexField)]
    repeated = [(model, (index.name,)) for index in indexes if index.unique]

    def _get_unique_checks(self: Any, *args: Any, **options: Any) -> Any:
        inherited = own.__get__(self) if own else super(model, self)._get_unique_checks
        checks, date_checks = inherited(*args, **options)
        return [check for check in checks if check not in repeated], date_checks

    model._get_unique_checks = _get_unique_checks
