"""Encrypted fields for SQLAlchemy. They need the extra: `pip install 'sealwright[sqlalchemy]'`.

`encrypted` declares one in place of `mapped_column`, and `backfill` moves stored rows to the
primary key of the keyring. Importing this adds listeners to every engine, which leave statements
without such fields as they are.
"""

# ruff: noqa: E402

from .._fields import require as _require

_require("sqlalchemy", "2.0.30", "2.2")

from ._backfill import backfill
from ._declare import encrypted

__all__ = ["backfill", "encrypted"]
