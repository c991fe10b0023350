"""Authenticated encryption that picks the scheme and the nonces for you.

A `Keyring` encrypts files (`open`), short values and Arrow columns (`Records`), tokens (`Tokens`)
and connections (`sealwright.channel`). The modules `sqlalchemy`, `django`, `spark` and `parquet`
serve those libraries, and `sealwright.schemes` has the schemes themselves.
"""

# The native half calls these three.
from . import _columns as _columns
from . import _legacy_columns as _legacy_columns
from . import _values as _values
from ._arguments import PassphraseCost, Wrapper
from ._async_files import aopen
from ._async_reader import AsyncReader
from ._async_writer import AsyncWriter
from ._backfill import Progress
from ._ciphertext import AsyncCiphertextStream, CiphertextStream, aencrypt_stream, encrypt_stream
from ._errors import Error, ExpiredError, RejectedError, UnknownKeyError, UsageError
from ._field_keys import Keys
from ._files import Reader, open
from ._headers import inspect, rekey, rewrap
from ._native import VERSION as _VERSION
from ._native import (
    Identity,
    Index,
    Key,
    Keyring,
    Records,
    Signer,
    Signers,
    SigningKey,
    Tokens,
    record_from_text,
    record_to_text,
)
from ._prompts import Prompts
from ._writer import Writer

__version__ = _VERSION

__all__ = [
    "AsyncCiphertextStream",
    "AsyncReader",
    "AsyncWriter",
    "CiphertextStream",
    "Error",
    "ExpiredError",
    "Identity",
    "Index",
    "Key",
    "Keyring",
    "Keys",
    "PassphraseCost",
    "Progress",
    "Prompts",
    "Reader",
    "Records",
    "RejectedError",
    "Signer",
    "Signers",
    "SigningKey",
    "Tokens",
    "UnknownKeyError",
    "UsageError",
    "Wrapper",
    "Writer",
    "aencrypt_stream",
    "aopen",
    "encrypt_stream",
    "inspect",
    "open",
    "record_from_text",
    "record_to_text",
    "rekey",
    "rewrap",
]
