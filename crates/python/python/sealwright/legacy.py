"""Readers of data that was stored before Sealwright, for the `legacy=` of a field or a column.

They only read. The field's backfill moves what they can read into records, and then they go.
`Fernet` and `AesGcm` need the extra: `pip install 'sealwright[legacy]'`.
"""

import base64
import binascii
import datetime
import decimal
import json
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import RejectedError, UsageError

__all__ = ["AesGcm", "Fernet", "Plaintext", "Reader"]

_Parse = Callable[[bytes], Any]

# A version byte and the top of a 64-bit time.
_FERNET = b"gAAAAA"
_CAST = re.compile(rb"\\x(?:[0-9a-f]{2})*")

_PREFIX = b"swr1."

_BOOLS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}

_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "text": str,
    "bool": lambda text: _BOOLS[text.lower()],
    "int": int,
    "float": float,
    "date": datetime.date.fromisoformat,
    "timestamp": datetime.datetime.fromisoformat,
    "local_timestamp": datetime.datetime.fromisoformat,
    "decimal": decimal.Decimal,
    "uuid": uuid.UUID,
    "json": json.loads,
}


class Reader:
    """The base of the readers. For a format of your own, override `read`.

    `parse` turns an old value's bytes into the field's value. Without it they are taken as the
    usual text of the type: digits, ISO 8601, JSON and so on. A list needs a `parse`.
    """

    def __init__(self, *, parse: _Parse | None = None) -> None:
        self.parse = parse

    def read(self, stored: bytes, row: Any) -> bytes | None:
        """Return the old value in the row with the id `row`, or `None` if it is another's."""
        raise NotImplementedError


class Plaintext(Reader):
    """Values that were never encrypted. With it, whoever can write a row can set its value."""

    def read(self, stored: bytes, row: Any) -> bytes:
        return stored


class Fernet(Reader):
    """Fernet tokens of any age, under any of `keys`."""

    def __init__(self, *keys: str | bytes, parse: _Parse | None = None) -> None:
        from cryptography import fernet

        super().__init__(parse=parse)
        self._fernet = fernet.MultiFernet([fernet.Fernet(key) for key in keys])
        self._invalid = fernet.InvalidToken

    def read(self, stored: bytes, row: Any) -> bytes | None:
        try:
            return self._fernet.decrypt(_from_hex(stored) if _CAST.fullmatch(stored) else stored)
        except self._invalid:
            return None


class AesGcm(Reader):
    """AES-GCM stored as nonce, ciphertext and a tag of 16 bytes, under any of `keys`.

    That may be binary, hex or Base64. `associated_data` is bytes, or a function from the row's id.
    """

    def __init__(
        self,
        *keys: bytes,
        nonce_length: int = 12,
        associated_data: bytes | Callable[[Any], bytes] = b"",
        parse: _Parse | None = None,
    ) -> None:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        super().__init__(parse=parse)
        if not keys or not 8 <= nonce_length <= 128:
            raise UsageError("AesGcm needs a key, and a nonce_length of 8 to 128")
        self._ciphers = [AESGCM(key) for key in keys]
        self._invalid = InvalidTag
        self._nonce_length = nonce_length
        self._associated_data = associated_data

    def read(self, stored: bytes, row: Any) -> bytes | None:
        given, split = self._associated_data, self._nonce_length
        associated_data = given(row) if callable(given) else given
        # The tag tells which spelling is right.
        for decode in bytes, _from_base64, _from_hex:
            try:
                sealed = decode(stored)
            except binascii.Error:
                continue
            for cipher in self._ciphers if len(sealed) > split else ():
                try:
                    return cipher.decrypt(sealed[:split], sealed[split:], associated_data)
                except self._invalid:
                    continue
        return None


def _from_base64(text: bytes) -> bytes:
    return base64.urlsafe_b64decode(text + b"==")


def _cast(data: bytes) -> bytes:
    """Return what PostgreSQL makes of `data` when a binary column becomes one of text."""
    return b"\\x" + binascii.hexlify(data)


def _from_hex(text: bytes) -> bytes:
    return binascii.unhexlify(text.removeprefix(b"\\x"))


def _is_record_text(stored: bytes) -> bool:
    """Tell the text form of a record, even a damaged one."""
    return stored.lstrip()[: len(_PREFIX)].lower() == _PREFIX


def _check(readers: Sequence[Reader], type: str) -> None:
    """Refuse readers that could take a ciphertext for its own value, or cannot make a value."""
    if not all(isinstance(reader, Reader) for reader in readers):
        raise TypeError("legacy takes a list of sealwright.legacy readers")
    if any(isinstance(reader, Plaintext) for reader in readers[:-1]):
        raise UsageError("Plaintext takes every value, so it must be the last reader")
    if {AesGcm, Plaintext} <= {base for reader in readers for base in reader.__class__.__mro__}:
        raise UsageError(
            "AES-GCM under a wrong key looks like plaintext; "
            "move those rows first, without Plaintext"
        )
    if type.startswith("list[") and any(reader.parse is None for reader in readers):
        raise UsageError("old lists have no usual text; give each reader a parse function")


def _read(readers: Sequence[Reader], type: str, stored: bytes, row: Any) -> Any:
    """Return the value of what is no record of ours."""
    for reader in readers:
        if isinstance(reader, Plaintext):
            # The backfill would wrap these for good, as if they were the value.
            if stored.startswith((_FERNET, _cast(_FERNET))):
                raise RejectedError("the old value looks like a Fernet token, and no key opens it")
            if reader.parse is None and _CAST.fullmatch(stored):
                raise UsageError(
                    "the old value looks like binary data that was cast to text; keep the column "
                    "binary with binary=True, or give the reader a parse"
                )
        data = reader.read(stored, row)
        if data is None:
            continue
        if reader.parse is not None:
            try:
                return reader.parse(data)
            except Exception as error:
                problem = f"the reader's parse raised {error.__class__.__name__}"
                break
        if type == "bytes":
            return data
        try:
            return _FROM_TEXT[type](data.decode())
        except (ValueError, KeyError, ArithmeticError, RecursionError):
            problem = f"the old value is not the usual text of {type}; give the reader a parse"
            break
    else:
        raise RejectedError("the stored value is no record, and no reader of old data opens it")
    # Raised out here so that it has no context: Python's own errors quote the value.
    raise UsageError(problem)
