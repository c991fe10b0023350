"""A keyring as the key service that pyarrow calls back. docs/spec/parquet.md has the bytes.

A thread of Arrow's that calls or frees a Python object while the interpreter exits aborts the
process, and such threads outlive the call that started them. A `KmsClient` is also never freed, as
it and its C++ half hold each other. So services last for good, and each is lent to one call at a
time. Between calls it holds no keyring, and its caches no key.
"""

import contextlib
import datetime
import re
from collections.abc import Iterator
from typing import Any

from pyarrow.parquet import encryption

from ._errors import RejectedError, UnknownKeyError, UsageError
from ._native import Key, Keyring, Records, holds_key, record_to_text

_PURPOSE = "sealwright.parquet"

# pyarrow keeps its caches by access token. Those of the first end with the call. Those of the
# second hold only the service itself, which saves a scan from asking Python for it.
_CALL, _SCAN = "call", "scan"
_FOR_GOOD = datetime.timedelta(days=36500)

_idle: list["Service"] = []


class Service(encryption.KmsClient):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.factory = encryption.CryptoFactory(lambda _: self)
        self.records: Records | None = None
        self.name = ""
        self.unwrapped = 0

    def wrap_key(self, key_bytes: bytes, master_key_identifier: str) -> str:
        return record_to_text(self._records().encrypt(key_bytes, master_key_identifier))

    def unwrap_key(self, wrapped_key: str, master_key_identifier: str) -> bytes:
        records = self._records()
        if master_key_identifier != self.name:
            raise RejectedError(f"the Parquet file was not written under the name {self.name!r}")
        try:
            key: bytes = records.decrypt(wrapped_key, self.name)
        except UnknownKeyError as error:
            error.args = (
                f"the Parquet file names key {error.key_id}, which is not in the keyring",
            )
            raise
        self.unwrapped += 1
        return key

    def writing(self, columns: list[str] | None, plaintext_footer: bool) -> tuple[Any, Any]:
        """Return the two configurations from which the factory makes a file's keys."""
        return _connection(), encryption.EncryptionConfiguration(
            self.name,
            column_keys=None if columns is None else {self.name: columns},
            uniform_encryption=columns is None,
            plaintext_footer=plaintext_footer,
            encryption_algorithm="AES_GCM_V1",
            data_key_length_bits=256,
            internal_key_material=True,
            # A scan unwraps a column's own key again and again, on Arrow's threads. Under double
            # wrapping it does so without us, with the key that opened the footer. That one has
            # only 128 bits, so files with no keys for columns go without it.
            double_wrapping=columns is not None,
            cache_lifetime=_FOR_GOOD,
        )

    def reading(self) -> Any:
        """Return properties for one file. They open its footer only while this service is lent."""
        connection = _connection()
        configuration = encryption.DecryptionConfiguration(cache_lifetime=_FOR_GOOD)
        properties = self.factory.file_decryption_properties(connection, configuration)
        # The properties have taken their cache of keys, which from here on is theirs alone.
        self.factory.remove_cache_entries_for_token(_CALL)
        connection.refresh_key_access_token(_SCAN)
        return properties

    def _records(self) -> Records:
        if self.records is None:
            raise RejectedError("the Parquet file has a column that its footer's key does not open")
        return self.records


def _connection() -> Any:
    # Left empty, both would be filled in from the file.
    return encryption.KmsConnectionConfig(
        kms_instance_id="DEFAULT", kms_instance_url="DEFAULT", key_access_token=_CALL
    )


@contextlib.contextmanager
def lent(keyring: Keyring | Key, name: str) -> Iterator[Service]:
    """Give a service that answers for the master key `name` with `keyring`."""
    if not re.fullmatch(r"[A-Za-z0-9_./=-]{1,255}", name):
        raise UsageError("name must be 1 to 255 ASCII letters, digits or any of _ . / = -")
    if holds_key(name.encode()):
        raise UsageError("name is stored in the clear, and must not be a key")
    records = Records.randomized(keyring, _PURPOSE)
    try:
        service = _idle.pop()
    except IndexError:
        service = Service()
    try:
        service.records, service.name = records, name
        yield service
    finally:
        service.records = None
        service.factory.remove_cache_entries_for_token(_CALL)
        _idle.append(service)
