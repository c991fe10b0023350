"""Encrypted fields for Django, on PostgreSQL and SQLite: `pip install 'sealwright[django]'`.

They take their keys from the setting `SEALWRIGHT_KEYS`, which is a `sealwright.Keys`.
"""

# ruff: noqa: E402

from .._fields import require as _require

_require("django", "5.2", "6")

from django.db.models import signals as _signals

from . import _migrations, _models, _reads
from ._backfill import backfill
from ._field import BlindIndexField, EncryptedField
from ._models import EncryptedQuerySet

__all__ = ["BlindIndexField", "EncryptedField", "EncryptedQuerySet", "backfill"]

_signals.class_prepared.connect(_models.prepare)
_signals.pre_migrate.connect(_migrations.check_plan)
_reads.check_unions()
