"""Rewrites the vectors of tokens and typed values as fields that fscanf can read.

Usage: value_vectors.py VECTORS_FOLDER OUTPUT_FOLDER
"""

import json
import struct
import sys
from datetime import UTC, date, datetime
from decimal import Context, Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

Test = dict[str, Any]

# In the order of the SEALWRIGHT_VALUE_ constants.
TYPES = ["null", "bytes", "text", "bool", "int", "float", "date", "timestamp", "local_timestamp"]
TYPES += ["decimal", "uuid", "json", "list"]
STATUS = {None: 0, "expired": 13, "unusable": 3}
REJECTED = 1


def counted(*fields: bytes) -> list[str]:
    return [f"{len(field)}:{field.hex()}" for field in fields]


def fields(test: Test, *names: str) -> list[str]:
    """Bytes that the test gives as text or as hex. Those that it lacks are empty."""
    texts = ("case", "purpose", "type", "token", "text")
    given = [(name, test.get(name, "")) for name in names]
    return counted(*(it.encode() if name in texts else bytes.fromhex(it) for name, it in given))


def status(test: Test) -> int:
    return STATUS.get(test.get("failure"), REJECTED)


def one_form(text: str) -> str:
    """A decimal as the library prints it."""
    number = Decimal(text).normalize(Context(prec=99)) or Decimal(0)
    sign, digits, exponent = number.as_tuple()
    if abs(int(exponent)) <= 38:
        return f"{number:f}"
    return f"{'-' * sign}{''.join(map(str, digits))}E{exponent:+}"


def time(given: Any) -> tuple[int, int]:
    if isinstance(given, dict):
        return int(given["seconds"]), given["nanos"]
    moment = datetime.fromisoformat(given)
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return since.days * 86_400 + since.seconds, since.microseconds * 1000


def value(name: str, given: Any, *, opened: bool = False) -> list[object]:
    """A sealwright_value as a caller gives it, or as it is opened."""
    if name.startswith("list["):
        elements = [value(name[5:-1], element, opened=opened) for element in given]
        return [TYPES.index("list"), len(given), *(field for it in elements for field in it)]
    if given is None:
        return [TYPES.index("null"), 0, 0, *counted(bytes(8), b"")]
    integer, nanoseconds, real, data = 0, 0, 0.0, b""
    if name in ("bool", "int"):
        integer = int(given)
    elif name == "float":
        real = float(given)
        if opened:
            real = abs(real) if given.endswith("nan") else real + 0.0
    elif name == "date" and isinstance(given, dict):
        integer = int(given["days"])
    elif name == "date":
        integer = (date.fromisoformat(given) - date(1970, 1, 1)).days
    elif name.endswith("timestamp"):
        integer, nanoseconds = time(given)
    elif name == "bytes":
        data = bytes.fromhex(given)
    elif name == "uuid":
        data = UUID(given).bytes
    else:
        data = (one_form(given) if opened and name == "decimal" else given).encode()
    return [TYPES.index(name), integer, nanoseconds, *counted(struct.pack("d", real), data)]


def token(test: Test) -> list[object]:
    now = test.get("now", 1_800_000_000)
    limit = test.get("max_age", 2**64 - 1)
    return [now, limit, *fields(test, "key", "purpose", "ad", "token", "msg")]


def record_text(test: Test) -> list[object]:
    return [*fields(test, "text", "record")]


def typed(test: Test) -> list[object]:
    line: list[object] = [test["kind"], int(test.get("randomized", 0)), test.get("pad_to", 0)]
    line += fields(test, "key", "purpose", "type", "ad", "record", "index")
    if "value" in test:
        line += value(test["type"], test["value"])
    if "encoded" in test:
        line += value(test["type"], test["value"], opened=True)
    return line


# C's integers cannot hold the times or the values of these cases.
BEYOND_C = {
    "now + 60 passes 2^64",
    "a clock at the last second",
    "id: the greatest without a sign",
    "int: 2^63",
    "int: below the least",
    "list[int]: an element of 2^63",
}

for source, convert, kinds in [
    ("tokens", token, ["token"]),
    ("tokens", record_text, ["record text"]),
    ("typed-values", typed, ["typed", "opening", "unwritable", "setup", "id"]),
]:
    tests = json.loads(Path(sys.argv[1], f"{source}.json").read_text(encoding="utf-8"))["tests"]
    tests = [test for test in tests if test["kind"] in kinds and test["case"] not in BEYOND_C]
    with Path(sys.argv[2], f"{convert.__name__}.vectors").open("w") as out:
        print(len(tests), file=out)
        for test in tests:
            print(*fields(test, "case"), status(test), *convert(test), file=out)
