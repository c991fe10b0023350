"""Column functions for PySpark. They need the extra: `pip install 'sealwright[spark]'`.

Only the name of a file or a variable travels to the workers, and each loads the keyring itself. No
key enters a query plan, a log or a pickle, and the driver needs none.
"""

import dataclasses
import os
from typing import Any, Literal

try:
    import pyarrow
    from pyspark.sql import Column
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]
except ImportError as error:
    raise ImportError("sealwright.spark needs: pip install 'sealwright[spark]'") from error

from ._errors import UsageError
from ._native import Keyring, Records

__all__ = ["SparkRecords"]


@dataclasses.dataclass(frozen=True)
class SparkRecords:
    """`sealwright.Records` for the string and binary columns of a DataFrame.

    Name exactly one place where every worker finds the keyring: the file `keyring_path`, or the
    environment variable `keyring_env`, which holds such a file's contents. The kind "compact"
    needs a `stretch`, and a keyring of one key.
    """

    purpose: str
    kind: Literal["randomized", "deterministic", "compact"] = "randomized"
    _: dataclasses.KW_ONLY
    keyring_path: str | os.PathLike[str] | None = None
    keyring_env: str | None = None
    stretch: int | None = None

    def __post_init__(self) -> None:
        places = [place for place in (self.keyring_path, self.keyring_env) if place is not None]
        if len(places) != 1:
            raise UsageError("give exactly one of keyring_path and keyring_env")
        if "SEALWRIGHT-KEY-1" in os.fsdecode(places[0]).upper():
            raise UsageError("give the name of a file or a variable, not the key itself")
        # Refuses bad settings here, and not in every task.
        self._records(Keyring.generate())

    def load(self) -> Records:
        """Load the keyring in this process, as for `lookup_values` on the driver."""
        if self.keyring_path is not None:
            return self._records(Keyring.load(self.keyring_path))
        contents = os.environ.get(self.keyring_env or "")
        if contents is None:
            raise UsageError(f"the variable {self.keyring_env} is not set in this process")
        return self._records(Keyring.parse(contents))

    def encrypt(self, column: Column | str, associated_data: Column | str | None = None) -> Column:
        """Return the records of a column. Nulls stay null."""
        return self._apply("encrypt", column, associated_data)

    def decrypt(
        self,
        column: Column | str,
        associated_data: Column | str | None = None,
        *,
        text: bool = False,
        errors: Literal["raise", "null"] = "raise",
    ) -> Column:
        """Return the values of a column of records, as strings if `text` is true.

        A bad record fails the job, or becomes null with `errors="null"`. Spark also runs this on
        rows that a `when` around it or a join leaves out, so put the condition on the input:
        `decrypt(when(condition, column))`.
        """
        if errors not in ("raise", "null"):
            raise UsageError("errors must be 'raise' or 'null'")
        return self._apply("decrypt", column, associated_data, text=text, errors=errors)

    def reencrypt(
        self, column: Column | str, associated_data: Column | str | None = None
    ) -> Column:
        """Return a column of records encrypted again, under the primary key."""
        return self._apply("reencrypt", column, associated_data)

    def _records(self, keyring: Keyring) -> Records:
        match self.kind, self.stretch:
            case "randomized", None:
                return Records.randomized(keyring, self.purpose)
            case "deterministic", None:
                return Records.deterministic(keyring, self.purpose)
            case "compact", int(stretch):
                # After a rotation, old records would be tried under the new key and might open.
                if len(keyring.keys) != 1:
                    raise UsageError("compact records name no key, so their keyring must have one")
                return Records.compact(keyring.primary, self.purpose, stretch)
        raise UsageError("kind must be 'randomized', 'deterministic', or 'compact' with a stretch")

    def _apply(
        self, step: str, column: Column | str, associated_data: Column | str | None, **options: Any
    ) -> Column:
        def batch(*arrays: pyarrow.Array) -> pyarrow.Array:
            # Workers outlive jobs, so a cached keyring would miss a rotation. Loading takes
            # microseconds, and a batch has thousands of rows.
            return getattr(self.load(), f"{step}_column")(*arrays, **options)

        batch.__name__ = f"sealwright_{step}"
        function = arrow_udf(batch, "string" if options.get("text") else "binary")
        if self.kind == "randomized" and step != "decrypt":
            # Otherwise the optimizer may merge or repeat calls.
            function = function.asNondeterministic()
        inputs = [column] if associated_data is None else [column, associated_data]
        result: Column = function(*inputs)
        return result
