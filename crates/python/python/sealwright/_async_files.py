"""`aopen`: encrypted files for asyncio, anyio and trio."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from . import _native
from ._arguments import Keys, PassphraseCost, Signing, Trusted, Wrappers, listed
from ._async_reader import AsyncReader, FromFile, FromStream
from ._async_writer import AsyncWriter, ToFile, ToStream
from ._errors import UsageError
from ._files import reading, take_layout, target_of
from ._loops import Incoming, Outgoing, checkpoint
from ._native import Identity, Key, Keyring
from ._prompts import Prompts
from ._stores import StorageOptions, locate

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Shared(TypedDict, total=False):
    passphrase: str | None
    context: str | ReadableBuffer
    wrappers: Wrappers
    prompts: Prompts | None


class Sealing(_Shared, total=False):
    """The keywords that say how a new file is made."""

    recipients: str | Iterable[str] | None
    format: Literal["sealwright", "age"]
    scheme: Literal["och", "civ"]
    permutation: Literal["simpira", "sparkle"]
    chunk_size: int | None
    pad: bool
    armor: bool
    passphrase_cost: PassphraseCost | None
    sign: Signing


class _Writing(Sealing, total=False):
    explicit_finish: bool
    storage_options: StorageOptions


class _Reading(_Shared, total=False):
    identities: Identity | Iterable[Identity] | None
    max_passphrase_memory: int | None
    signers: Trusted | None
    storage_options: StorageOptions


@overload
def aopen(
    file: object, mode: Literal["rb"] = "rb", key: Keys = None, **options: Unpack[_Reading]
) -> AbstractAsyncContextManager[AsyncReader, None]: ...


@overload
def aopen(
    file: object, mode: Literal["wb", "xb"], key: Keys = None, **options: Unpack[_Writing]
) -> AbstractAsyncContextManager[AsyncWriter, None]: ...


def aopen(
    file: object, mode: str = "rb", key: Keys = None, **options: Any
) -> AbstractAsyncContextManager[Any, None]:
    """Open an encrypted file for `async with`, under asyncio, anyio or trio.

    It takes what `open` takes, and async streams, which stay open. To read, that is an object
    with an async `read`, or an async iterable of bytes. To write, it is an object with an async
    `write`, `send` or `send_all`, or an `asyncio.StreamWriter`.

    An exception or a cancellation in the block discards a new file.
    """
    if mode not in ("rb", "wb", "xb"):
        raise UsageError("mode must be 'rb', 'wb' or 'xb'")
    keys, context = listed(key), options.pop("context", b"")
    if mode == "rb":
        return _Block(_reader(file, keys, context, options))
    return _Block(_writer(file, mode == "wb", keys, context, options))


class _Block(AbstractAsyncContextManager[Any, None]):
    def __init__(self, file: AsyncReader | AsyncWriter) -> None:
        self._file, self._entered = file, False

    async def __aenter__(self) -> AsyncReader | AsyncWriter:
        if self._entered:
            raise UsageError("what aopen returns serves one block")
        self._entered = True
        try:
            await self._file._open()
            await checkpoint()
        except BaseException as error:
            await self._file._leave(error)
            raise
        return self._file

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self._file._leave(error)


def refuse_pipe(file: object) -> None:
    """Refuse a path that could keep a thread waiting for good."""
    if not isinstance(file, str | bytes | os.PathLike) or not os.path.exists(file):
        return
    if not os.path.isfile(file) and not os.path.isdir(file):
        raise UsageError("a wait for a pipe or a device cannot be cancelled; give an async stream")


def _reader(
    file: Any, keys: list[Key | Keyring], context: str | ReadableBuffer, options: dict[str, Any]
) -> AsyncReader:
    def start(source: Any = file) -> Any:
        source = locate(source, options.pop("storage_options", None))
        refuse_pipe(source)
        return reading(source, keys, context, **options)

    if isinstance(file, os.PathLike) or not Incoming.takes(file):
        return AsyncReader(FromFile(start))
    locate(file, options.pop("storage_options", None))
    # An age file has them read a second time.
    for name in ("identities", "signers"):
        if isinstance(options.get(name), Iterable) and not isinstance(options[name], str):
            options[name] = listed(options[name])
    return AsyncReader(
        FromStream(Incoming(file), lambda: _native.FileOpener(keys, context, options), start)
    )


def _writer(
    file: Any,
    overwrite: bool,
    keys: list[Key | Keyring],
    context: str | ReadableBuffer,
    options: dict[str, Any],
) -> AsyncWriter:
    explicit_finish = options.pop("explicit_finish", False)
    storage_options, layout = options.pop("storage_options", None), take_layout(options)

    def target() -> Any:
        place = locate(file, storage_options)
        refuse_pipe(place)
        return target_of(place, overwrite, None)

    sink: ToFile | ToStream
    if stream := Outgoing.of(file):
        locate(file, storage_options)
        sink = ToStream(stream, lambda: _native.FileSealer(keys, context, layout, options))
    else:
        sink = ToFile(
            target, lambda it: _native.Writer(it, overwrite, keys, context, layout, options)
        )
    return AsyncWriter(sink, explicit_finish=explicit_finish)
