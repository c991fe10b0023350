"""Encrypted fields for Django, on PostgreSQL and SQLite: `pip install 'sealwright[django]'`.

They take their keys from the setting `SEALWRIGHT_KEYS`, which is a `sealwright.Keys`.
"""

try:
    from django.db.models.signals import class_prepared, pre_migrate
except ImportError as error:
    raise ImportError("sealwright.django needs: pip install 'sealwright[django]'") from error

from ._backfill import backfill
from ._field import BlindIndexField, EncryptedField
from ._migrations import check_plan
from ._models import EncryptedQuerySet, prepare
from ._reads import check_unions

__all__ = ["BlindIndexField", "EncryptedField", "EncryptedQuerySet", "backfill"]

class_prepared.connect(prepare)
pre_migrate.connect(check_plan)
check_unions()
