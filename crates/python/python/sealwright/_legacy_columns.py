"""Turns the old values in an Arrow column into records, a row at a time."""

import itertools
from collections.abc import Sequence
from typing import Any

from . import _columns, legacy
from ._errors import Error, RejectedError, UnknownKeyError, UsageError
from ._native import Records, record_to_text


def as_records(
    records: Records, kind: str, column: Any, ids: Any, readers: Sequence[legacy.Reader]
) -> object:
    """Return `column` with a record for each old value. What no reader opens is left to fail."""
    import pyarrow

    legacy._check(readers, kind)
    stored = _import(pyarrow, column)
    if pyarrow.types.is_dictionary(stored.type):
        stored = stored.cast(stored.type.value_type)
    text = stored.type in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())
    if not text and any(isinstance(reader, legacy.Plaintext) for reader in readers):
        raise UsageError("Plaintext needs a column of strings: bytes could be a record of ours")
    rows = _import(pyarrow, ids).to_pylist() if _columns.is_column(ids) else itertools.repeat(ids)

    def record(data: bytes | None, row: Any) -> bytes | None:
        # The caller refuses a null id.
        if data is None or (row is None and ids is not None):
            return data
        if legacy._is_record_text(data) or (not text and _names_a_key(records, data)):
            return data
        try:
            value = legacy._read(readers, kind, data, row)
        except RejectedError:
            return data
        sealed = records.encrypt(value, row)
        return record_to_text(sealed).encode() if text else sealed

    moved: list[bytes | None] = []
    try:
        for data, row in zip(stored.cast(pyarrow.large_binary()).to_pylist(), rows, strict=False):
            moved.append(record(data, row))
    except Error as error:
        error.row = len(moved)
        error.add_note(f"in row {error.row}")
        raise
    if stored.type in (pyarrow.large_string(), pyarrow.large_binary()):
        return pyarrow.array(moved, stored.type)
    return pyarrow.array(moved, pyarrow.string() if text else pyarrow.binary())


def _import(pyarrow: Any, column: Any) -> Any:
    column = _columns.exportable(column, None)
    if hasattr(column, "__arrow_c_array__"):
        return pyarrow.array(column)
    return pyarrow.chunked_array(column)


def _names_a_key(records: Records, data: bytes) -> bool:
    """Tell whether `data` begins with the id of a key in the keyring, however short it is cut."""
    try:
        records.decrypt(data[:4].ljust(records.overhead))
    except RejectedError as error:
        return not isinstance(error, UnknownKeyError)
    return True
