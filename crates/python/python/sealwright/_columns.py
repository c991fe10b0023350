"""Hands a finished column back in the caller's library, importing none that is not in use."""

import sys
from typing import Any

from ._native import Column


def like(original: Any, column: Column) -> object:
    """Wrap `column` as the kind of object that `original` is, if that kind is known."""
    if pyarrow := sys.modules.get("pyarrow"):
        if isinstance(original, pyarrow.Array):
            return pyarrow.array(column)
        if isinstance(original, pyarrow.ChunkedArray):
            return pyarrow.chunked_array([pyarrow.array(column)])
        # pandas needs pyarrow to export a series.
        if (pandas := sys.modules.get("pandas")) and isinstance(original, pandas.Series):
            values = pandas.arrays.ArrowExtensionArray(pyarrow.array(column))
            return pandas.Series(values, index=original.index, name=original.name)
    if (polars := sys.modules.get("polars")) and isinstance(original, polars.Series):
        return polars.Series(column).alias(original.name)
    return column
