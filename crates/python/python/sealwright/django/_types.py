"""How the values of each type are parsed, shown in forms and written to fixtures."""

import base64
import datetime
import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models

_PLAIN_FIELDS: dict[str, Any] = {
    "bytes": models.BinaryField,
    "text": models.CharField,
    "bool": models.BooleanField,
    "int": models.BigIntegerField,
    "float": models.FloatField,
    "date": models.DateField,
    "timestamp": models.DateTimeField,
    "local_timestamp": models.DateTimeField,
    "decimal": models.DecimalField,
    "uuid": models.UUIDField,
    "json": models.JSONField,
}
_PARSERS = {type: kind().to_python for type, kind in _PLAIN_FIELDS.items()}


def parse(type: str, value: Any) -> Any:
    """Return `value` as Django's own field of that type would, or raise `ValidationError`."""
    if value is None:
        return None
    try:
        if type in _PARSERS:
            parsed = _PARSERS[type](value)
            return bytes(parsed) if isinstance(parsed, memoryview) else parsed
        items = json.loads(value) if isinstance(value, str) else value
        if isinstance(items, list | tuple):
            return [parse(type[len("list[") : -1], item) for item in items]
    except (TypeError, ValueError, OverflowError):
        pass
    raise invalid(type)


def invalid(type: str) -> ValidationError:
    return ValidationError("Enter a valid %(type)s.", code="invalid", params={"type": type})


def spell(type: str, value: Any) -> Any:
    """Return what a fixture holds for `value`, and `parse` takes back."""
    if type == "json":
        return value
    return json.dumps(value, cls=_Encoder) if type.startswith("list[") else _text(value)


def form_field(field: Any, options: dict[str, Any]) -> Any:
    names = "verbose_name", "null", "blank", "default", "choices", "help_text", "max_length"
    settings = {name: getattr(field, name) for name in names}
    if field.type not in _PLAIN_FIELDS:
        return models.JSONField(encoder=_Encoder, **settings).formfield(**options)
    if field.type == "bytes":
        options = {"form_class": _Base64Field, **options}
    return _PLAIN_FIELDS[field.type](**settings).formfield(**options)


def _text(value: Any) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


class _Encoder(json.JSONEncoder):
    def default(self, o: Any) -> str:
        return _text(o)


class _Base64Field(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return value if value is None else _text(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)
