"""What the fields of SQLAlchemy and Django store, so that either reads the other's table.

A field stores the text form of a record, in a binary column too. Its prefix is what tells a record
of ours from old data, even when the record is damaged or its key is missing.
"""

import contextlib
import importlib
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from . import legacy as _legacy
from ._errors import RejectedError, UsageError
from ._field_keys import Keys
from ._native import Index, Keyring, Records, record_to_text

PREFIX = _legacy._PREFIX.decode()
SUFFIX = "_index"
"""What the name of an index's column adds to its field's."""
EXACT_COLLATIONS = (None, "C", "POSIX", "BINARY")
"""Those under which an id of text has one spelling."""

Search: TypeAlias = Literal["records", "index"] | None


def fold(text: str) -> str:
    """Return the one spelling that an index keeps of texts which differ in case or composition.

    This is Unicode's canonical caseless match, composed again. Stored indexes depend on it.
    """
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def require(name: str, lowest: str, below: str) -> None:
    """Refuse a framework that the fields do not know.

    They rely on its private parts to see each write, and one that they missed could be plaintext.
    """
    try:
        version = importlib.import_module(name).__version__
    except ModuleNotFoundError as error:
        raise ImportError(f"sealwright.{name} needs: pip install 'sealwright[{name}]'") from error

    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)]

    if not numbers(lowest) <= numbers(version) < numbers(below):
        raise ImportError(f"sealwright.{name} needs {name}>={lowest},<{below}, not {version}")


def check_length(row: Any, limit: int | None, column: object) -> None:
    """Refuse an id whose last spaces PostgreSQL would cut off without a word."""
    if isinstance(row, str) and limit and row[limit:].isspace():
        raise UsageError(f"this id of {column} is longer than its column")


class Codec:
    """Turns the values of one field into what is stored, and back. A null never comes here.

    | `search`    | record                     | found by                  |
    |-------------|----------------------------|---------------------------|
    | `None`      | randomized, bound to a row | nothing                   |
    | `"records"` | deterministic, not bound   | its record under each key |
    | `"index"`   | randomized, bound to a row | a blind index beside it   |
    """

    def __init__(
        self,
        keys: Callable[[], Keys],
        purpose: str,
        type: str = "text",
        *,
        search: Search = None,
        unique: bool = False,
        ignore_case: bool = False,
        pad_to: int | None = None,
        legacy: Sequence[_legacy.Reader] = (),
        binary: bool = False,
    ) -> None:
        if unique and search == "records":
            raise UsageError("unique needs search='index', since records differ from key to key")
        if unique and search is None:
            search = "index"
        if search not in (None, "records", "index"):
            raise UsageError("search must be None, 'records' or 'index'")
        if ignore_case and (search, type) != ("index", "text"):
            raise UsageError("ignore_case is for text with search='index'")
        self.purpose, self.type, self.search = purpose, type, search
        self.ignore_case, self.pad_to, self.legacy = ignore_case, pad_to, tuple(legacy)
        self.unique, self.binary, self.bound = unique, binary, search != "records"
        self._keys = keys
        self._records: tuple[Keyring, Records] | None = None
        self._index: tuple[Keyring, Keyring, Index] | None = None
        # Refuses bad settings where the field is declared, with no key of the user's.
        trial = Keyring.generate()
        self._records_of(trial, pad_to)
        if search == "index":
            Index(trial.primary, purpose, type)
        _legacy._check(self.legacy, type)

    def seal(self, value: Any, row: Any) -> str | bytes:
        """Return what to store for `value` in the row with the id `row`."""
        return self._for_column(self.records().encrypt(value, self._associated_data(row)))

    def open(self, stored: Any, row: Any) -> Any:
        """Return the value of what the database gave, or raise `RejectedError`."""
        data = _as_bytes(stored)
        records = self.records()
        if _legacy._is_record_text(data):
            return self._decrypt(records, data.decode("latin-1"), row)
        if data.startswith(_legacy._cast(PREFIX.encode())):
            raise RejectedError(
                "the record was cast from binary to text; convert its column with convert_from"
            )
        # A program's own code may have stored records as they are.
        binary = isinstance(stored, bytes | bytearray | memoryview)
        if (
            binary
            and len(data) >= records.overhead
            and (not self.legacy or self._names_a_key(data))
        ):
            return self._decrypt(records, data, row)
        if not self.legacy:
            raise RejectedError("the stored value is no record; old data needs a legacy reader")
        value = _legacy._read(self.legacy, self.type, data, row)
        # So that a row has the same value before and after it is moved.
        with contextlib.suppress(TypeError, ValueError):
            return records.decrypt(records.encrypt(value))
        hint = ", which adds or drops the zone" if "timestamp" in self.type else ""
        raise UsageError(f"the old value is no {self.type}; give the reader a parse{hint}")

    def terms(self, value: Any) -> list[str | bytes]:
        """Return what a row with `value` is found by: its index, or its record under each key."""
        if self.search == "index":
            return [self.index(value)]
        records = self.records().lookup_values(value)
        # `open` takes them as they are too.
        return [*map(self._for_column, records), *(records if self.binary else ())]

    def index(self, value: Any) -> bytes:
        """Return the 16 bytes of the blind index of `value`, for `search="index"`."""
        folded = fold(value) if self.ignore_case and isinstance(value, str) else value
        return self._current_index().of(folded)

    def renew(self, stored: Any, row: Any) -> tuple[str | bytes | None, bytes | None]:
        """Open `stored`, and return what to store in its place and the index that it should have.

        The first is `None` if `stored` is as `seal` would make it now, and the second if there is
        no index.
        """
        value = self.open(stored, row)
        fresh = self.seal(value, row)
        old, new = (_as_bytes(one).decode("latin-1") for one in (stored, fresh))
        records = self.records()
        current = (
            old.startswith(PREFIX)
            and records.key_id(old) == records.key_id(new)
            # Another length means other padding.
            and len(old) == len(new)
        )
        return None if current else fresh, self.index(value) if self.search == "index" else None

    def records(self) -> Records:
        """Return the field's records under the keyring as it is now."""
        keyring, cached = self._keys()._keyring.get(), self._records
        if cached is None or cached[0] is not keyring:
            cached = self._records = keyring, self._records_of(keyring, self.pad_to)
        return cached[1]

    def keyring(self) -> Keyring:
        """Return the keyring as it is now, or raise if any key of the field cannot be used."""
        if self.search == "index":
            self._current_index()
        return self._keys()._keyring.get()

    def __deepcopy__(self, memo: object) -> "Codec":
        return self

    def _for_column(self, record: bytes) -> str | bytes:
        text = record_to_text(record)
        return text.encode() if self.binary else text

    def _decrypt(self, records: Records, record: str | bytes, row: Any) -> Any:
        associated_data = self._associated_data(row)
        try:
            return records.decrypt(record, associated_data)
        except RejectedError:
            # Whether a record is padded is authenticated, and the field may have changed in that.
            other = self._records_of(self._keys()._keyring.get(), None if self.pad_to else 1)
            with contextlib.suppress(RejectedError):
                return other.decrypt(record, associated_data)
            raise

    def _records_of(self, keyring: Keyring, pad_to: int | None) -> Records:
        make = Records.randomized if self.bound else Records.deterministic
        return make(keyring, self.purpose, self.type, pad_to)

    def _current_index(self) -> Index:
        keys = self._keys()
        if keys._index_key is None:
            raise UsageError(f"{self.purpose} has a blind index, so its Keys need an index_key")
        own, rotating, cached = keys._index_key.get(), keys._keyring.get(), self._index
        if cached is None or cached[0] is not own or cached[1] is not rotating:
            if len(own.keys) != 1:
                raise UsageError(
                    "the keyring of index_key must hold one key: under a rotated one, no stored "
                    "index would match, and duplicates would pass"
                )
            if own.primary in rotating.keys:
                raise UsageError("index_key must not be in the keyring that rotates")
            cached = self._index = own, rotating, Index(own.primary, self.purpose, self.type)
        return cached[2]

    def _associated_data(self, row: Any) -> Any:
        if self.bound and row is None:
            raise UsageError(f"{self.purpose} is bound to its row, whose id is not known here")
        return row if self.bound else None

    def _names_a_key(self, record: bytes) -> bool:
        named = self.records().key_id(record)
        return any(key.id == named for key in self._keys()._keyring.get().keys)


def _as_bytes(stored: Any) -> bytes:
    # SQLite gives a number for an old value that is one, whatever the column's type is now.
    if isinstance(stored, bytes | bytearray | memoryview):
        return bytes(stored)
    return str(stored).encode()
