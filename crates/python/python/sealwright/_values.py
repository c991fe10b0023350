"""Takes Python's values apart into plain numbers and text, and puts them together again.

The bytes of a value are the library's business. No message here shows a value.
"""

import datetime
import decimal
import json
import numbers
import operator
import sys
import uuid
from typing import Any

from ._errors import UsageError

_EPOCH = datetime.datetime(1970, 1, 1)
_EPOCHS = {"local_timestamp": _EPOCH, "timestamp": _EPOCH.replace(tzinfo=datetime.UTC)}
_EXPECTED = {
    "bytes": "bytes",
    "text": "str",
    "date": "a date",
    "timestamp": "a datetime",
    "local_timestamp": "a datetime",
    "decimal": "a Decimal",
    "uuid": "a UUID",
}


def plain(kind: str, value: Any) -> object:
    """Return `value` as bytes, text, a bool, a number, or seconds and nanoseconds."""
    match kind:
        case "bytes" if _is_bytes(value) and "O" not in memoryview(value).format:
            return bytes(value)
        case "text" if isinstance(value, str):
            return value
        case "bool" if isinstance(value, bool) or _is_numpy(value, "bool_"):
            return bool(value)
        case "int" if _is_integer(value):
            return operator.index(value)
        case "float" if _is_integer(value):
            return _exact_float(operator.index(value))
        case "float" if isinstance(value, float) or _is_numpy(value, "floating"):
            return _exact_float(value)
        case "date" if isinstance(value, datetime.date) and not isinstance(
            value, datetime.datetime
        ):
            return value.toordinal() - _EPOCH.toordinal()
        # pandas' NaT is a datetime that differs from itself.
        case "timestamp" | "local_timestamp" if (
            isinstance(value, datetime.datetime) and value == value
        ):
            return _since_epoch(kind, value)
        case "decimal" if _is_integer(value):
            return str(decimal.Decimal(operator.index(value)))
        case "decimal" if isinstance(value, decimal.Decimal):
            return decimal.Decimal.__str__(value)
        case "uuid" if isinstance(value, uuid.UUID):
            return value.bytes
        case "json":
            return _json_text(value)
    raise TypeError(f"expected {_EXPECTED.get(kind, kind)}, not {type(value).__name__}")


def rich(kind: str, value: Any) -> object:
    """Undo `plain`, for a type that is none of those."""
    try:
        match kind, value:
            case "date", days:
                return _EPOCH.date() + datetime.timedelta(days)
            case "timestamp" | "local_timestamp", (seconds, nanoseconds) if nanoseconds % 1000 == 0:
                return _EPOCHS[kind] + datetime.timedelta(0, seconds, nanoseconds // 1000)
            case "decimal", text:
                return decimal.Decimal(text)
            case "uuid", data:
                return uuid.UUID(bytes=data)
            case "json", text:
                return json.loads(text)
    except (OverflowError, ValueError, RecursionError):
        pass
    raise UsageError(f"Python cannot hold this {kind} exactly; decrypt it as an Arrow column")


def associated_data(given: Any, any_buffer: bool) -> object:
    """Return an integer, the bytes of a UUID, or `given` itself if it counts as bytes."""
    if isinstance(given, uuid.UUID):
        return given.bytes
    if _is_bytes(given) or (any_buffer and not isinstance(given, int)):
        return given
    if _is_integer(given):
        return operator.index(given)
    raise TypeError(
        f"associated data is bytes, text, an integer or a UUID, not {type(given).__name__}"
    )


def _is_numpy(value: object, name: str) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, getattr(numpy, name))


def _is_integer(value: object) -> bool:
    # NumPy counts a duration as an integer.
    other = isinstance(value, bool) or _is_numpy(value, "timedelta64")
    return isinstance(value, numbers.Integral) and not other


def _is_bytes(value: object) -> bool:
    return isinstance(value, bytes | bytearray | memoryview)


def _exact_float(number: Any) -> float:
    too_large = isinstance(number, int) and abs(number) > sys.float_info.max
    if too_large or float(number) != number == number:
        raise UsageError("a float cannot hold this number exactly")
    return float(number)


def _since_epoch(kind: str, value: datetime.datetime) -> tuple[int, int]:
    if value.utcoffset() is None and kind == "timestamp":
        raise TypeError("a timestamp needs a zone; for a clock time, use the type local_timestamp")
    if value.utcoffset() is not None and kind == "local_timestamp":
        raise TypeError("a local_timestamp has no zone; for an instant, use the type timestamp")
    # Only pandas' subtraction knows its wider years; that of other subclasses may round.
    pandas = sys.modules.get("pandas")
    own = pandas.Timestamp if pandas and isinstance(value, pandas.Timestamp) else datetime.datetime
    since = own.__sub__(value, _EPOCHS[kind])
    nanoseconds = since.microseconds * 1000 + getattr(value, "nanosecond", 0)
    return since.days * 86400 + since.seconds, nanoseconds


def _json_text(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (ValueError, RecursionError):
        pass
    raise UsageError("the value has no JSON: it is too deep, or holds itself, a NaN or an infinity")
