"""Encrypted files as `io` objects."""

from __future__ import annotations

import errno
import io
import operator
import os
import threading
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Protocol, TypeAlias, overload

from . import _native
from ._errors import UsageError
from ._native import Identity, Key, Keyring
from ._owner import Owner

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrOrBytesPath, WriteableBuffer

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
        self._length = reader.length
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._length is not None

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        count = self._opened().read_into(buffer, self._position)
        self._position += count
        return count

    def readall(self) -> bytes:
        data = self._opened().read_all(self._position)
        self._position += len(data)
        return data

    def tell(self) -> int:
        self._opened()
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if self._length is None:
            raise io.UnsupportedOperation("an armored file or a pipe is read in order only")
        bases = {os.SEEK_SET: 0, os.SEEK_CUR: self.tell(), os.SEEK_END: self._length}
        if whence not in bases:
            raise ValueError(f"whence value {whence} unsupported")
        position = bases[whence] + operator.index(offset)
        if not 0 <= position < 2**63:
            # As from a plain file: zipfile relies on it to recognise a short one.
            raise OSError(errno.EINVAL, "the position is out of range")
        self._position = position
        return position

    def close(self) -> None:
        if not self.closed:
            super().close()
            del self._reader
            if self._owned:
                self._owned.close()

    def _opened(self) -> _native.Reader:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._reader


class Writer(io.BufferedIOBase):
    """Encrypts what is written to it. `sealwright.open` makes one.

    The file becomes valid, and a path gets its new contents, only in `finish`. A `with` block
    that ends without an exception calls it. A writer that is garbage-collected is discarded.
    """

    __module__ = "sealwright"

    mode = "wb"

    def __init__(self, writer: _native.Writer) -> None:
        self._writer = writer
        self._owner = Owner()
        self._lock = threading.RLock()
        self._state: Literal["open", "finished", "aborted", "lost"] = "open"
        self._wrapper_is_dying = False

    @property
    def closed(self) -> bool:
        """Whether the file has been finished or discarded."""
        return self._state != "open"

    def writable(self) -> bool:
        """Return True."""
        return True

    def write(self, data: ReadableBuffer, /) -> int:
        """Encrypt all of `data`, and return its length in bytes."""
        self._owner.check()
        with self._lock:
            return self._writer.write(data)

    def tell(self) -> int:
        """Return the number of bytes written."""
        self._owner.check()
        with self._lock:
            return self._writer.position

    def flush(self) -> None:
        """Flush the whole chunks written so far. The rest waits for `finish`."""
        self._owner.check()
        with self._lock:
            self._writer.flush()

    def finish(self) -> None:
        """Complete the file and close the writer. A file object underneath stays open."""
        self._owner.check()
        with self._lock:
            if self._state == "finished":
                return
            if self.closed:
                raise UsageError("the file was discarded, and cannot be finished")
            self._state = "lost"
            self._writer.finish()
            self._state = "finished"

    def abort(self) -> None:
        """Discard the file, unless it is finished. A path keeps what it held."""
        self._discard("aborted")

    def close(self) -> None:
        """Finish the file, unless an exception is being handled: then warn and discard it.

        So neither `finally: file.close()` nor a wrapper's `with` block seals half a file.
        """
        if self._wrapper_is_dying:
            self._wrapper_is_dying = False
        elif self.closed:
            return
        elif self._owner.is_unwinding():
            self._discard("lost")
            message = "an encrypted file was closed during an exception, and is discarded"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            self.finish()

    def _discard(self, state: Literal["aborted", "lost"]) -> None:
        if self._owner.is_here():
            with self._lock:
                if not self.closed:
                    self._state = state
                    self._writer.discard()

    def _dealloc_warn(self, _wrapper: object) -> None:
        # `io.TextIOWrapper` and `io.BufferedWriter` call this when they are garbage-collected,
        # right before a `close` that nobody asked for.
        self._wrapper_is_dying = True

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self.abort()
        elif self._state != "aborted":
            self.finish()

    def __del__(self) -> None:
        # Replaces the inherited method, which closes. Dropping the native writer discards.
        if not self.closed and self._owner.is_here():
            message = "an encrypted file was never closed, and is discarded"
            warnings.warn(message, RuntimeWarning, stacklevel=2, source=self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open file cannot be pickled")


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
    recipient opens the file alone. See `Writer` for when the file is complete.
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
        seekable = isinstance(file, str) or (hasattr(file, "seekable") and file.seekable())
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
) -> Writer:
    layout = (scheme, permutation, chunk_size, pad, armor, passphrase_cost)
    return Writer(
        _native.Writer(file, overwrite, keys, passphrase, _listed(recipients), context, layout)
    )
