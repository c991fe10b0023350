"""What is particular to each library of columns. None is imported that is not in use."""

import array
import contextlib
import sys
from typing import Any

from . import _objects
from ._errors import UsageError
from ._native import Column


def exportable(given: Any, kind: str | None) -> object:
    """Return `given`, or in place of a series of objects their array. `kind` is their type."""
    if not _is_pandas(given):
        return given
    values = getattr(given.dtype, "categories", given).dtype
    return _objects.to_arrow(given, kind) if values.type is sys.modules["numpy"].object_ else given


def check(column: Any, associated_data: Any, rows: int) -> None:
    """Refuse arguments whose bytes are not what the caller means."""
    for given in (column, associated_data):
        _check_export(given)
    if _is_pandas(column) and _is_pandas(associated_data):
        if not column.index.equals(associated_data.index):
            raise UsageError(
                "the column and the associated data have different indexes, and rows are paired "
                "by position; align them, as with ids.loc[column.index]"
            )
    elif _is_array_of_values(associated_data, rows):
        raise TypeError(
            "an array as associated data would be one byte string for all rows; give an Arrow "
            "column for one value a row, or bytes for the same in all"
        )


def is_column(given: object) -> bool:
    return hasattr(given, "__arrow_c_array__") or hasattr(given, "__arrow_c_stream__")


def _is_pandas(given: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.Series)


def _check_export(given: Any) -> None:
    """Refuse a series whose Arrow form does not hold its values."""
    kind = getattr(given, "dtype", None)
    # polars exports the addresses of objects, with nothing to tell them from bytes.
    if type(kind).__name__ == "Object":
        raise TypeError("expected a column of strings or bytes, not of Python objects")
    fixed_width = _is_pandas(given) and getattr(kind, "char", None) in ("S", "U")
    if fixed_width and any((b"\0" if isinstance(it, bytes) else "\0") in it for it in given):
        raise TypeError(
            "a series of fixed-width strings would be cut at each zero byte; use astype(object)"
        )


def _is_array_of_values(given: Any, rows: int) -> bool:
    """Tell a buffer with a value for each row from one that is a single value."""
    if given is None or is_column(given):
        return False
    try:
        view = memoryview(given)
    except TypeError:
        return False
    with view:
        if view.ndim == 0:
            return False
        if view.ndim > 1 or view.format.lstrip("@=<>!") not in ("B", "b", "c"):
            return True
        # An array of small numbers is also a way to hold bytes. Only its length tells.
        numbers = isinstance(view.obj, array.array) or getattr(view.obj, "ndim", 0) > 0
        return numbers and len(view) == rows


def allocate(original: Any, size: int) -> object | None:
    """Return an array of `size` unset bytes from pyarrow's pool, if `like` gives pyarrow's kind."""
    pyarrow = sys.modules.get("pyarrow")
    if not pyarrow:
        return None
    if not (isinstance(original, pyarrow.Array | pyarrow.ChunkedArray) or _is_pandas(original)):
        return None
    buffers = [None, pyarrow.allocate_buffer(size)]
    room: object = pyarrow.Array.from_buffers(pyarrow.binary(1), size, buffers)
    return room


def plain_type(original: Any, named: Any) -> object:
    """Return the type to decrypt into for the one that was named. `like` adds any dictionary."""
    polars, pyarrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    for_polars = polars is not None and isinstance(original, polars.Series)
    if polars and _is_polars_type(named):
        if named not in (polars.Categorical, polars.Enum):
            return polars.Series([], dtype=named)
        if not for_polars:
            raise TypeError("only a polars series can become Categorical or Enum")
        return polars.Series([], dtype=polars.String)
    if pyarrow and isinstance(named, pyarrow.DataType):
        dictionary = pyarrow.types.is_dictionary(named)
        leaf = getattr(named, "value_type", named)
        if for_polars and (dictionary or pyarrow.types.is_decimal256(leaf)):
            raise TypeError(f"polars has no {named}; name a type of its own")
        if dictionary and named.ordered:
            raise TypeError("records do not keep the order of a dictionary")
        return leaf if dictionary else named
    return named


def _is_polars_type(named: Any) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and bool(polars.datatypes.is_polars_dtype(named))


def like(original: Any, column: Column, named: Any) -> object:
    """Wrap `column` as the kind of object that `original` is, if that kind is known."""
    if pyarrow := sys.modules.get("pyarrow"):
        if isinstance(original, pyarrow.Array):
            return _to_pyarrow(pyarrow, column, named)
        if isinstance(original, pyarrow.ChunkedArray):
            return pyarrow.chunked_array([_to_pyarrow(pyarrow, column, named)])
        # pandas needs pyarrow to export a series.
        if _is_pandas(original):
            pandas = sys.modules["pandas"]
            values = pandas.arrays.ArrowExtensionArray(_to_pyarrow(pyarrow, column, named))
            return pandas.Series(values, index=original.index, name=original.name)
    if (polars := sys.modules.get("polars")) and isinstance(original, polars.Series):
        series = polars.Series(column).alias(original.name)
        if not _is_polars_type(named) or series.dtype == named:
            return series
        # polars' own error would show the values.
        cast = series.cast(named, strict=False)
        if cast.null_count() > series.null_count():
            raise UsageError("a value is not among the categories of the type")
        return cast
    return column


def _to_pyarrow(pyarrow: Any, column: Column, named: Any) -> Any:
    values = pyarrow.array(column)
    if not isinstance(named, pyarrow.DictionaryType):
        return values
    with contextlib.suppress(pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError):
        return values.dictionary_encode().cast(named)
    raise UsageError(f"the values do not fit {named}")
