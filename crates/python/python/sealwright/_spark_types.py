"""Spark's types for ours, and the check of a column's type while its query is planned."""

from pyspark.sql import Column, functions, types

_STRING = r"string( collate [\w.]+)?|(var)?char\(\d+\)"
_INTEGER = "tinyint|smallint|int|bigint"

# What each type takes, as a pattern for Spark's `typeof`, and what it gives.
_TYPES: dict[str, tuple[str, types.DataType]] = {
    "bytes": (f"binary|{_STRING}", types.BinaryType()),
    "text": (_STRING, types.StringType()),
    "bool": ("boolean", types.BooleanType()),
    "int": (_INTEGER, types.LongType()),
    "float": ("float|double", types.DoubleType()),
    "date": ("date", types.DateType()),
    "timestamp": ("timestamp", types.TimestampType()),
    "local_timestamp": ("timestamp_ntz", types.TimestampNTZType()),
    "decimal": (r"decimal\(\d+,-?\d+\)", types.DecimalType(38, 18)),
    "uuid": (f"binary|{_STRING}", types.StringType()),
    "json": (_STRING, types.StringType()),
}


def _element(kind: str) -> str:
    return kind.removeprefix("list[").removesuffix("]")


def usual(kind: str) -> types.DataType:
    result = _TYPES[_element(kind)][1]
    return result if kind == _element(kind) else types.ArrayType(result)


def values(column: Column | str, kind: str) -> Column:
    pattern = _TYPES[_element(kind)][0]
    return _checked(column, pattern if kind == _element(kind) else f"array<({pattern}|void)>", kind)


def records(column: Column | str) -> Column:
    return _checked(column, _TYPES["bytes"][0], "records")


def binary_records(column: Column | str) -> Column:
    return _checked(column, "binary", "binary records")


def ids(column: Column | str) -> Column:
    return _checked(column, f"binary|{_STRING}|{_INTEGER}", "strings, bytes or integers as ids")


def _checked(column: Column | str, pattern: str, expected: str) -> Column:
    """Return `column` in an expression that Spark cannot resolve unless its type fits `pattern`.

    A Python function cannot declare the types of its arguments, and a `Column` does not know its
    own. But Spark evaluates the format of `to_binary` as it analyses a query, and quotes a bad one.
    The optimizer then reduces all this to the column.
    """
    column = functions.col(column) if isinstance(column, str) else column
    actual = functions.typeof(column)
    complaint = functions.concat(functions.lit(f"sealwright expected {expected}, not "), actual)
    fits = actual.rlike(f"^({pattern}|void)$")
    form = functions.when(fits, functions.lit("hex")).otherwise(complaint)
    return functions.when(functions.to_binary(functions.lit(""), form).isNotNull(), column)
