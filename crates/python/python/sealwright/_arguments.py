"""The types and conversions of the arguments that several calls on files share."""

import io
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from ._errors import UsageError
from ._native import Key, Keyring, Signers, SigningKey


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


class Wrapper(Protocol):
    """An outside key, as in a KMS or an HSM. Any AEAD of Tink is one.

    The associated data is always empty. The plaintext holds a file's key, so never log it.
    """

    def encrypt(self, plaintext: bytes, associated_data: bytes, /) -> bytes:
        """Encrypt about a hundred bytes under the outside key."""

    def decrypt(self, ciphertext: bytes, associated_data: bytes, /) -> bytes:
        """Return what `encrypt` was given, or raise."""


class PassphraseCost(NamedTuple):
    """The work that Argon2id makes each guess at a passphrase take."""

    memory_kib: int
    passes: int
    lanes: int


Keys: TypeAlias = Key | Keyring | Iterable[Key | Keyring] | None
Wrappers: TypeAlias = Mapping[str, Wrapper] | None
_Path: TypeAlias = str | os.PathLike[str]
Signing: TypeAlias = SigningKey | _Path | None
Trusted: TypeAlias = Signers | _Path | Iterable[Signers | _Path]


def listed(given: object) -> list[Any]:
    """Return the items of an argument that is nothing, one thing or several."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | bytearray):
        return list(given)
    return [given]


def path_of(path: Any) -> str:
    """Return any kind of path as a `str`."""
    text = os.fsdecode(path)
    if "\0" in text:
        raise UsageError("a path cannot hold a zero byte; wrap data in io.BytesIO")
    return text


def path_or_object(file: Any, method: str) -> Any:
    """Return a path as a `str`, and a binary file object that has `method` as it is."""
    if isinstance(file, str | bytes | os.PathLike):
        return path_of(file)
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")
    return file


def open_unless_regular(file: Any) -> io.FileIO | None:
    """Open the path of a pipe in Python, so that Ctrl-C interrupts it."""
    if isinstance(file, str) and os.path.exists(file) and not os.path.isfile(file):
        return io.FileIO(file)
    return None


def can_seek(file: Any) -> bool:
    """Tell whether a file object, or the path of a regular file, can seek."""
    if isinstance(file, str):
        return True
    # Streams refuse in many ways: a member of a streamed tar file raises `AttributeError`.
    try:
        if not file.seekable():
            return False
        file.seek(0, os.SEEK_CUR)
        file.tell()
    except Exception:
        return False
    return True
