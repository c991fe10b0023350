"""Authenticated encryption that picks the scheme and the nonces for you.

A `Keyring` encrypts files (`open`), short values and Arrow columns (`Records`), and connections
(`sealwright.channel`). `sealwright.spark` has column functions for PySpark, and
`sealwright.schemes` has the schemes themselves.
"""

from . import _columns as _columns  # The native half calls it.
from ._arguments import PassphraseCost, Wrapper
from ._errors import Error, RejectedError, UnknownKeyError, UsageError
from ._files import Reader, open
from ._headers import inspect, rekey, rewrap
from ._native import VERSION as _VERSION
from ._native import Identity, Key, Keyring, Records, Signer, Signers, SigningKey
from ._prompts import Prompts
from ._writer import Writer

__version__ = _VERSION

__all__ = [
    "Error",
    "Identity",
    "Key",
    "Keyring",
    "PassphraseCost",
    "Prompts",
    "Reader",
    "Records",
    "RejectedError",
    "Signer",
    "Signers",
    "SigningKey",
    "UnknownKeyError",
    "UsageError",
    "Wrapper",
    "Writer",
    "inspect",
    "open",
    "rekey",
    "rewrap",
]
