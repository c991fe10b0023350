"""Encrypted files as `io` objects."""

from __future__ import annotations

import contextlib
import io
import os
import stat
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._arguments import (
    Keys,
    PassphraseCost,
    Readable,
    Signing,
    Trusted,
    Wrappers,
    Writable,
    listed,
    path_or_object,
)
from ._errors import UsageError
from ._native import Identity, Key, Keyring, Signer
from ._prompts import Prompts
from ._ranges import Source
from ._stores import Remote, StorageOptions, Upload, locate
from ._undo import ObjectUndo, PathUndo
from ._writer import Writer

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrOrBytesPath


class _RawReader(io.RawIOBase):
    """The plaintext of a file. The `BufferedReader` around it does the locking."""

    mode = "rb"

    def __init__(self, reader: _native.Reader, source: Source) -> None:
        self._reader = reader
        self._source = source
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
            self._source.close()


class Reader(io.BufferedReader):
    """Gives the plaintext of a signed file. `sealwright.open` makes one if it gets `signers`."""

    __module__ = "sealwright"

    def __init__(self, raw: io.RawIOBase, signer: Signer) -> None:
        super().__init__(raw)
        self._signer = signer

    @property
    def signer(self) -> Signer:
        """Who signed the file."""
        return self._signer


@overload
def open(
    file: StrOrBytesPath | Readable,
    mode: Literal["rb"] = "rb",
    key: Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    identities: Identity | Iterable[Identity] | None = None,
    wrappers: Wrappers = None,
    prompts: Prompts | None = None,
    max_passphrase_memory: int | None = None,
    storage_options: StorageOptions = None,
    signers: Trusted,
) -> Reader: ...


@overload
def open(
    file: StrOrBytesPath | Readable,
    mode: Literal["rb"] = "rb",
    key: Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    identities: Identity | Iterable[Identity] | None = None,
    wrappers: Wrappers = None,
    prompts: Prompts | None = None,
    max_passphrase_memory: int | None = None,
    storage_options: StorageOptions = None,
    signers: None = None,
) -> io.BufferedReader: ...


@overload
def open(
    file: StrOrBytesPath | Writable,
    mode: Literal["wb", "xb"],
    key: Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    recipients: str | Iterable[str] | None = None,
    wrappers: Wrappers = None,
    prompts: Prompts | None = None,
    format: Literal["sealwright", "age"] = ...,
    scheme: Literal["och", "civ"] = ...,
    permutation: Literal["simpira", "sparkle"] = ...,
    chunk_size: int | None = None,
    pad: bool = ...,
    armor: bool = ...,
    passphrase_cost: PassphraseCost | None = None,
    explicit_finish: bool = ...,
    sign: Signing = None,
    storage_options: StorageOptions = None,
) -> Writer: ...


def open(
    file: Any,
    mode: str = "rb",
    key: Keys = None,
    *,
    passphrase: str | None = None,
    context: str | ReadableBuffer = b"",
    **options: Any,
) -> io.BufferedReader | Writer:
    """Open an encrypted file, given as a path, a URL or a binary file object, which stays open.

    A URL is a `str` such as "s3://bucket/name", which fsspec opens with `storage_options`.

    `mode` is "rb" to read, "wb" to write, or "xb" to write a path that must not exist.
    `key` is a `Key`, a `Keyring`, or several. `context`, such as the file's name, is not stored,
    and a reader must give the same. `wrappers` maps the names of outside keys, as in a KMS, to
    objects with Tink's `encrypt` and `decrypt`. `prompts` answers age plugins.

    Reading also takes `identities` and `max_passphrase_memory` (in bytes; 2 GiB), and opens age
    files too. It gives only authentic data, and can seek if `file` can and is not armored.

    Writing also takes `recipients` (age, SSH or plugin public keys), `format` ("sealwright" or
    "age"), `scheme` ("och" or "civ"), `permutation`, `chunk_size`, `pad`, `armor` and
    `passphrase_cost`. Each key, passphrase, recipient and wrapper opens the file alone. With
    `explicit_finish=True`, only `Writer.finish` completes the file; see `Writer` for what does
    otherwise.

    To sign a new file, give `sign`: a `SigningKey` or its path. To read only what trusted keys have
    signed, give `signers`: a `Signers`, its path, or several. `Reader.signer` then tells who did.
    """
    if mode not in ("rb", "wb", "xb"):
        raise UsageError("mode must be 'rb', 'wb' or 'xb'; for text, wrap it in io.TextIOWrapper")
    if mode == "rb":
        return reading(file, listed(key), context, passphrase=passphrase, **options)
    return _writing(file, mode == "wb", listed(key), context, passphrase=passphrase, **options)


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


def reading(
    file: Any,
    keys: list[Key | Keyring],
    context: str | ReadableBuffer,
    storage_options: StorageOptions = None,
    **access: object,
) -> io.BufferedReader:
    """Open a path, a URL or a file object for reading."""
    source = Source(file, storage_options)
    try:
        reader = _native.Reader(
            source.file, source.seekable, keys, context, access, source.announce
        )
    except BaseException:
        source.close()
        raise
    raw = _RawReader(reader, source)
    # Python reads lines a third more slowly from a subclass, so only those who need it get one.
    return Reader(raw, reader.signer) if reader.signer else io.BufferedReader(raw)


def take_layout(options: dict[str, Any]) -> tuple[str, str, str, int | None, bool, bool]:
    """Remove the keywords that say how a new file is made, and return their values."""
    return (
        options.pop("format", "sealwright"),
        options.pop("scheme", "och"),
        options.pop("permutation", "simpira"),
        options.pop("chunk_size", None),
        options.pop("pad", False),
        options.pop("armor", False),
    )


def target_of(file: Any, overwrite: bool, storage_options: StorageOptions) -> Any:
    """Return what the native code writes to: a path, an `Upload` or a file object."""
    file = locate(file, storage_options)
    return Upload(file, overwrite) if isinstance(file, Remote) else path_or_object(file, "write")


def _writing(
    file: Any,
    overwrite: bool,
    keys: list[Key | Keyring],
    context: str | ReadableBuffer,
    *,
    explicit_finish: bool = False,
    storage_options: StorageOptions = None,
    **options: object,
) -> Writer:
    file, layout = target_of(file, overwrite, storage_options), take_layout(options)
    with contextlib.ExitStack() as on_failure:
        if isinstance(file, Upload):
            on_failure.callback(file.forget)
        writer = _native.Writer(file, overwrite, keys, context, layout, options)
        on_failure.callback(writer.discard)
        undo = file if isinstance(file, Upload) else _undo_for(file)
        on_failure.pop_all()
    return Writer(writer, undo, explicit_finish=explicit_finish)


def _undo_for(file: Any) -> PathUndo | ObjectUndo:
    return PathUndo(os.path.realpath(file)) if isinstance(file, str) else ObjectUndo(file)
