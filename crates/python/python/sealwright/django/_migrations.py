"""Stops `migrate` before an `AlterField` after which the stored records would not open."""

from typing import Any

from django.db import connections, migrations, models, router

from .._errors import UsageError
from ._field import EncryptedField, encrypted_fields


def check_plan(using: str, apps: Any = None, plan: Any = None, **_: Any) -> None:
    # The fields as the database has them now, under the names that the plan has reached.
    stored = {
        (model._meta.app_label, model._meta.model_name): {field.name: field for field in fields}
        for model in (apps.get_models() if plan else ())
        if (fields := encrypted_fields(model._meta.local_fields))
    }
    for migration, backwards in plan if stored else ():
        for operation in () if backwards else migration.operations:
            for old, new in _follow(stored, migration.app_label, operation):
                if _form(old) != _form(new) and _has_values(old, using):
                    raise UsageError(
                        f"{migration} changes how {old} is stored, but AlterField converts "
                        "nothing: add a new field, copy the values, and remove the old one"
                    )


def _follow(stored: dict[Any, dict[str, Any]], app: str, operation: Any) -> list[tuple[Any, Any]]:
    """Apply an operation to `stored`, and return the old and new form of a field that it alters."""
    if isinstance(operation, migrations.SeparateDatabaseAndState):
        # Whoever writes this has converted the values, or means to.
        for inner in operation.state_operations:
            if _follow(stored, app, inner):
                del stored[app, inner.model_name_lower][inner.name]  # type: ignore[attr-defined]
    elif isinstance(operation, migrations.RenameModel):
        stored[app, operation.new_name_lower] = stored.pop((app, operation.old_name_lower), {})
    elif isinstance(operation, migrations.DeleteModel):
        stored.pop((app, operation.name_lower), None)
    fields = stored.get((app, getattr(operation, "model_name_lower", None)), {})
    if isinstance(operation, migrations.RenameField) and operation.old_name in fields:
        fields[operation.new_name] = fields.pop(operation.old_name)
    elif isinstance(operation, migrations.RemoveField):
        fields.pop(operation.name, None)
    elif isinstance(operation, migrations.AlterField) and operation.name in fields:
        return [(fields[operation.name], operation.field)]
    return []


def _form(field: Any) -> object:
    if not isinstance(field, EncryptedField):
        return None
    return field.purpose, field.type, field.binary, field.bound_to_row


def _has_values(field: Any, using: str) -> bool:
    meta = field.model._meta
    if not meta.can_migrate(connections[using]) or not router.allow_migrate_model(
        using, field.model
    ):
        return False
    rows: Any = models.QuerySet(field.model, using=using)
    return bool(rows.filter(**{f"{field.name}__isnull": False}).exists())
