"""Encrypted files as `io` objects."""

from __future__ import annotations

import io
import os
import stat
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, overload

from . import _native
from ._errors import UsageError
from ._native import Identity, Key, Keyring
from ._undo import ObjectUndo, PathUndo
from ._writer import Writer

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrOrBytesPath

_Keys: TypeAlias = Key | Keyring | Iterable[Key | Keyring] | None


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


class PassphraseCost(NamedTuple):
    """The work that Argon2id makes each guess at a passphrase take."""

    memory_kib: int
    passes: int
    lanes: int


class _RawReader(io.RawIOBase):
    """The plaintext of a file. The `BufferedReader` around it does the locking."""

    mode = "rb"

    def __init__(self, reader: _native.Reader, owned: io.FileIO | None) -> None:
        self._reader = reader
        self._owned = owned
        # With no Python code in between, an interrupt cannot drop bytes or a change of position.
        vars(self).update(
            readinto=reader.readinto, readall=reader.readall, seek=reader.seek, tell=reader.tell
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._reader.length is not None

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._reader.close()
            if self._owned:
                self._owned.close()


@overload
def open(
    file: StrOrBytesPath | _Readable,
    mode: Literal["rb"] = "rb",
    key: _Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    identities: Identity | Iterable[Identity] | None = None,
    max_passphrase_memory: int | None = None,
) -> io.BufferedReader: ...


@overload
def open(
    file: StrOrBytesPath | _Writable,
    mode: Literal["wb", "xb"],
    key: _Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    recipients: str | Iterable[str] | None = None,
    scheme: Literal["och", "civ"] = ...,
    permutation: Literal["simpira", "sparkle"] = ...,
    chunk_size: int = ...,
    pad: bool = ...,
    armor: bool = ...,
    passphrase_cost: PassphraseCost | None = None,
    explicit_finish: bool = ...,
) -> Writer: ...


def open(
    file: Any,
    mode: str = "rb",
    key: _Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    **options: Any,
) -> io.BufferedReader | Writer:
    """Open an encrypted file, given as a path or a binary file object, which stays open.

    `mode` is "rb" to read, "wb" to write, or "xb" to write a path that must not exist.
    `key` is a `Key`, a `Keyring`, or several. `context`, such as the file's name, is not stored,
    and a reader must give the same.

    Reading also takes `identities` and `max_passphrase_memory` (in bytes; 2 GiB). It gives only
    authentic data, and can seek if `file` can and is not armored.

    Writing also takes `recipients` (age or SSH public keys), `scheme` ("och" or "civ"),
    `permutation`, `chunk_size`, `pad`, `armor` and `passphrase_cost`. Each key, passphrase and
    recipient opens the file alone. With `explicit_finish=True`, only `Writer.finish` completes the
    file; see `Writer` for what does otherwise.
    """
    if mode not in ("rb", "wb", "xb"):
        raise UsageError("mode must be 'rb', 'wb' or 'xb'; for text, wrap it in io.TextIOWrapper")
    if isinstance(file, str | bytes | os.PathLike):
        file = os.fsdecode(file)
        if "\0" in file:
            raise UsageError("a path cannot hold a zero byte; wrap data in io.BytesIO")
    elif isinstance(file, io.TextIOBase) or not hasattr(file, "read" if mode == "rb" else "write"):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")
    if mode == "rb":
        return _reading(file, _listed(key), passphrase, context, **options)
    return _writing(file, mode == "wb", _listed(key), passphrase, context, **options)


def _listed(given: object) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | bytearray):
        return list(given)
    return [given]


def _can_seek(file: Any) -> bool:
    # Streams refuse in many ways: a member of a streamed tar file raises `AttributeError`.
    try:
        if not file.seekable():
            return False
        file.seek(0, os.SEEK_CUR)
        file.tell()
    except Exception:
        return False
    return True


def _await_reader(path: str) -> io.FileIO | None:
    """Open a named pipe, since Ctrl-C cannot end the native writer's own wait for a reader."""
    try:
        pipe = os.lstat(path)
        if not stat.S_ISFIFO(pipe.st_mode):
            return None
        # The native writer may refuse another user's pipe in a shared directory.
        shared = os.stat(os.path.dirname(path) or ".").st_mode & stat.S_ISVTX
        if shared and pipe.st_uid != os.geteuid():
            return None
    except OSError:
        return None
    return io.FileIO(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "w")


def _reading(
    file: Any,
    keys: list[Key | Keyring],
    passphrase: str | None,
    context: str | ReadableBuffer,
    *,
    identities: Identity | Iterable[Identity] | None = None,
    max_passphrase_memory: int | None = None,
) -> io.BufferedReader:
    owned = None
    if isinstance(file, str) and not os.path.isfile(file):
        # Python reads a pipe so that Ctrl-C interrupts it, and raises for a missing file.
        file = owned = io.FileIO(file)
    try:
        seekable = isinstance(file, str) or _can_seek(file)
        reader = _native.Reader(
            file, seekable, keys, passphrase, _listed(identities), context, max_passphrase_memory
        )
    except BaseException:
        if owned:
            owned.close()
        raise
    return io.BufferedReader(_RawReader(reader, owned))


def _writing(
    file: Any,
    overwrite: bool,
    keys: list[Key | Keyring],
    passphrase: str | None,
    context: str | ReadableBuffer,
    *,
    recipients: str | Iterable[str] | None = None,
    scheme: str = "och",
    permutation: str = "simpira",
    chunk_size: int = 1 << 16,
    pad: bool = False,
    armor: bool = False,
    passphrase_cost: PassphraseCost | None = None,
    explicit_finish: bool = False,
) -> Writer:
    layout = (scheme, permutation, chunk_size, pad, armor, passphrase_cost)
    writer = _native.Writer(file, overwrite, keys, passphrase, _listed(recipients), context, layout)
    try:
        if writer.mixes_post_quantum:
            message = "the file is not post-quantum: a classical recipient opens it too"
            warnings.warn(message, UserWarning, stacklevel=3)
        undo = PathUndo(os.path.realpath(file)) if isinstance(file, str) else ObjectUndo(file)
    except BaseException:
        writer.discard()
        raise
    return Writer(writer, undo, explicit_finish=explicit_finish)
