"""Turns a pandas series of Python objects into an Arrow array.

pyarrow goes by the first object, and bends the others to its type: it drops a time of day, gives a
clock time a zone, or takes `True` for 1.0. Its errors quote the value.
"""

import datetime
import itertools
from collections.abc import Iterable
from typing import Any

from . import _values
from ._errors import UsageError


def to_arrow(series: Any, kind: str | None) -> object:
    """Convert `series`. With `kind`, its objects must be values of that type."""
    import pyarrow

    if kind is not None:
        series = series.astype(object).to_numpy(na_value=None, copy=True)
        _check([value for value in series if value is not None], kind)
    try:
        # With `from_pandas`, a NaN inside a list would become null.
        return pyarrow.array(series, from_pandas=kind is None)
    except (ValueError, TypeError, OverflowError) as error:
        failure = TypeError if isinstance(error, TypeError) else UsageError
    raise failure("the series holds objects of several types, or one that Arrow cannot hold")


def _check(values: list[Any], kind: str) -> None:
    if kind.startswith("list["):
        kind = kind.removeprefix("list[").removesuffix("]")
        elements = itertools.chain.from_iterable(map(_objects_in, values))
        values = [element for element in elements if element is not None]
    if kind in ("timestamp", "local_timestamp"):
        for value in values:
            _values.plain(kind, value)
            if getattr(value, "nanosecond", 0) or not 1 <= value.year <= datetime.MAXYEAR:
                raise TypeError("Arrow would change a time of these objects; use to_datetime")
        return
    for value in dict(zip(map(type, values), values, strict=True)).values():
        # As in any column, these may be strings.
        if kind == "json" or (isinstance(value, str) and kind in ("bytes", "uuid")):
            _values.plain("text", value)
        else:
            _values.plain(kind, value)


def _objects_in(row: Any) -> Iterable[Any]:
    """Return the elements of a row that could be of a wrong type. An array's have its own."""
    import numpy

    if type(row) is numpy.ndarray:
        return row if row.dtype == object else ()
    if isinstance(row, list | tuple):
        return row
    raise TypeError(f"expected a list, not {type(row).__name__}")
