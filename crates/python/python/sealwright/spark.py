"""Column functions for PySpark. They need the extra: `pip install 'sealwright[spark]'`.

Only the name of a file or a variable, or a function, travels to the workers, and each loads the
keyring itself. No key enters a query plan, a log or a pickle, and the driver needs none.
"""

import dataclasses
import hashlib
import os
import pickle
from collections.abc import Callable
from typing import Any, Literal

try:
    import pyarrow
    from pyspark import cloudpickle
    from pyspark.sql import Column
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]
    from pyspark.sql.pandas.types import to_arrow_type
    from pyspark.sql.types import BinaryType, DataType, StringType
except ImportError as error:
    raise ImportError("sealwright.spark needs: pip install 'sealwright[spark]'") from error

from . import _spark_types
from ._errors import UsageError
from ._native import Keyring, Records, holds_key

__all__ = ["SparkRecords"]

_fetched: dict[bytes, Keyring] = {}
"""In a worker, what each function has given, by the hash of its pickle."""


class _Once:
    """A function as it is now, which each process calls once, however many copies it gets.

    Spark Connect pickles a column only when it runs, by when a variable that the function reads may
    have changed. So the bytes that name a keyring in the cache are also the ones that fetch it.
    """

    def __init__(self, function: Callable[[], Keyring]) -> None:
        self.pickled: bytes = cloudpickle.dumps(function)  # type: ignore[no-untyped-call]
        if holds_key(self.pickled):
            raise UsageError(
                "keyring_function carries a secret key; it must fetch that on the worker"
            )
        self.name = hashlib.sha256(self.pickled).digest()

    def __call__(self) -> Keyring:
        if self.name not in _fetched:
            _fetched[self.name] = _fetch(pickle.loads(self.pickled))
        return _fetched[self.name]


def _fetch(function: Callable[[], Keyring]) -> Keyring:
    keyring = function()
    if not isinstance(keyring, Keyring):
        raise TypeError(f"keyring_function must return a Keyring, not {type(keyring).__name__}")
    return keyring


@dataclasses.dataclass(frozen=True)
class SparkRecords:
    """`sealwright.Records` for the columns of a DataFrame.

    Give exactly one way for every worker to find the keyring: the file `keyring_path`, the
    environment variable `keyring_env`, which holds such a file's contents, or `keyring_function`,
    which takes no argument and returns a `Keyring`. A worker process calls that once, however many
    columns, tasks and jobs use it. The kind "compact" needs a `stretch`, and a keyring of one key.

    `type` and `pad_to` are those of `Records`. With either, a column of a wrong type is refused
    when the query is planned.
    """

    purpose: str
    kind: Literal["randomized", "deterministic", "compact"] = "randomized"
    _: dataclasses.KW_ONLY
    keyring_path: str | os.PathLike[str] | None = None
    keyring_env: str | None = None
    keyring_function: Callable[[], Keyring] | None = dataclasses.field(default=None, repr=False)
    stretch: int | None = None
    type: str | None = None
    pad_to: int | None = None

    def __post_init__(self) -> None:
        places = [place for place in (self.keyring_path, self.keyring_env) if place is not None]
        if len(places) + (self.keyring_function is not None) != 1:
            raise UsageError("give exactly one of keyring_path, keyring_env and keyring_function")
        if any(holds_key(os.fsencode(place)) for place in places):
            raise UsageError("give the name of a file or a variable, not the key itself")
        if self.keyring_function is not None:
            if not callable(self.keyring_function):
                raise TypeError(f"expected a function, not {type(self.keyring_function).__name__}")
            _Once(self.keyring_function)
        # Refuses bad settings here, and not in every task.
        self._records(Keyring.generate())

    def load(self) -> Records:
        """Load the keyring anew in this process, as for `lookup_values` on the driver."""
        return self._records(self._keyring())

    def encrypt(self, column: Column | str, associated_data: Column | str | None = None) -> Column:
        """Return the records of a column. Nulls stay null."""
        return self._apply("encrypt", column, associated_data, BinaryType())

    def decrypt(
        self,
        column: Column | str,
        associated_data: Column | str | None = None,
        *,
        text: bool = False,
        errors: Literal["raise", "null"] = "raise",
        missing_keys: Literal["raise", "null"] | None = None,
        spark_type: DataType | str | None = None,
    ) -> Column:
        """Return the values of a column of records, as `spark_type` or else the usual type.

        `text`, `errors` and `missing_keys` are those of `Records.decrypt_column`. Spark also runs
        this on rows that a `when` around it or a join leaves out, so put the condition on the
        input: `decrypt(when(condition, column))`.
        """
        if isinstance(spark_type, str):
            spark_type = DataType.fromDDL(spark_type)
        usual = StringType() if text else _spark_types.usual(self.type or "bytes")
        result = usual if spark_type is None else spark_type
        options: dict[str, Any] = {"text": text, "errors": errors, "missing_keys": missing_keys}
        if result not in (BinaryType(), StringType()) or spark_type or self.type == "uuid":
            options["arrow_type"] = to_arrow_type(result, timezone="UTC")
        # Refuses bad settings here, and not in every task.
        self._records(Keyring.generate()).decrypt_column(pyarrow.nulls(0), **options)
        return self._apply("decrypt", column, associated_data, result, **options)

    def reencrypt(
        self, column: Column | str, associated_data: Column | str | None = None
    ) -> Column:
        """Return a column of records encrypted again, under the primary key."""
        return self._apply("reencrypt", column, associated_data, BinaryType())

    def _keyring(self) -> Keyring:
        if self.keyring_function is not None:
            return _fetch(self.keyring_function)
        if self.keyring_path is not None:
            return Keyring.load(self.keyring_path)
        contents = os.environ.get(self.keyring_env or "")
        if contents is None:
            raise UsageError(f"the variable {self.keyring_env} is not set in this process")
        return Keyring.parse(contents)

    def _for_workers(self) -> "SparkRecords":
        # A plain keyring loads in microseconds, so each batch reads it and sees a rotation.
        if self.keyring_function is None:
            return self
        return dataclasses.replace(self, keyring_function=_Once(self.keyring_function))

    def _records(self, keyring: Keyring) -> Records:
        match self.kind, self.stretch:
            case "randomized", None:
                return Records.randomized(keyring, self.purpose, self.type, self.pad_to)
            case "deterministic", None:
                return Records.deterministic(keyring, self.purpose, self.type, self.pad_to)
            case "compact", int(stretch):
                if self._is_typed():
                    raise UsageError("compact records have no type and no padding")
                # After a rotation, old records would be tried under the new key and might open.
                if len(keyring.keys) != 1:
                    raise UsageError("compact records name no key, so their keyring must have one")
                return Records.compact(keyring.primary, self.purpose, stretch)
        raise UsageError("kind must be 'randomized', 'deterministic', or 'compact' with a stretch")

    def _is_typed(self) -> bool:
        return self.type is not None or self.pad_to is not None

    def _apply(
        self,
        step: str,
        column: Column | str,
        associated_data: Column | str | None,
        result_type: DataType,
        **options: Any,
    ) -> Column:
        records = self._for_workers()

        def batch(*arrays: pyarrow.Array) -> pyarrow.Array:
            return getattr(records.load(), f"{step}_column")(*arrays, **options)

        batch.__name__ = f"sealwright_{step}"
        function = arrow_udf(batch, result_type)
        if self.kind == "randomized" and step != "decrypt":
            # Otherwise the optimizer may merge or repeat calls.
            function = function.asNondeterministic()
        inputs = [column] if associated_data is None else [column, associated_data]
        if not self._is_typed():
            result: Column = function(*inputs)
            return result
        check = {
            "encrypt": lambda column: _spark_types.values(column, self.type or "bytes"),
            "decrypt": _spark_types.records,
            "reencrypt": _spark_types.binary_records,
        }[step]
        result = function(check(column), *map(_spark_types.ids, inputs[1:]))
        # Spark would name the column after the whole check.
        return result.alias(batch.__name__ + (f"({column})" if isinstance(column, str) else ""))
