"""An encrypted file that is made as it is read, for uploads and responses."""

from __future__ import annotations

import errno
import io
import operator
import os
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self, Unpack

from ._arguments import Keys, Readable, listed, path_of
from ._async_files import Sealing, refuse_pipe
from ._errors import UsageError
from ._files import take_layout
from ._loops import PIECE, Incoming, checkpoint, in_thread, view_of
from ._native import FileSealer, holds_key
from ._owner import Owner
from ._stores import is_url

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrPath

_FAILED = "an earlier read of this stream failed, so the file is incomplete"


def encrypt_stream(
    source: StrPath | Readable | Iterable[ReadableBuffer],
    key: Keys = None,
    **options: Unpack[Sealing],
) -> CiphertextStream:
    """Return the encrypted file of `source` as a stream, to read or to iterate over.

    `source` is a path, a binary file object, which stays open, or an iterable of bytes. The
    keywords are those of `open` for writing. If the source raises, so does the stream, from then
    on, and what it gave is no complete file.
    """
    sealer, plain = _sealer(key, {**options}), _Plain(source)
    try:
        return CiphertextStream(sealer.start(), _sealed(sealer, plain), plain)
    except BaseException:
        plain.close()
        raise


def aencrypt_stream(
    source: object, key: Keys = None, **options: Unpack[Sealing]
) -> AsyncCiphertextStream:
    """Like `encrypt_stream`, for `async for`. `source` may also be any that `aopen` reads."""
    sealer = _sealer(key, {**options})
    if Incoming.takes(source):
        return AsyncCiphertextStream(sealer, Incoming(source))
    refuse_pipe(source)
    return AsyncCiphertextStream(sealer, _Plain(source))


def _sealer(key: Keys, options: dict[str, Any]) -> FileSealer:
    context, layout = options.pop("context", b""), take_layout(options)
    return FileSealer(listed(key), context, layout, options)


class _Plain:
    """A blocking source of plaintext."""

    _owned: io.FileIO | None = None

    def __init__(self, source: Any) -> None:
        self._pieces: Iterator[Any]
        if isinstance(source, bytes | bytearray | memoryview):
            # Taken for a path, the data would be quoted in an error.
            raise TypeError("to encrypt bytes, give them in a list or an io.BytesIO")
        if is_url(source):
            raise UsageError("the source cannot be a URL; open it with fsspec, and give the file")
        if isinstance(source, str | os.PathLike):
            path = path_of(source)
            if holds_key(path) and not os.path.exists(path):
                raise FileNotFoundError(errno.ENOENT, "the source is a key, and not a path")
            self._owned = io.FileIO(path)
            self._pieces = _whole(self._owned, os.fstat(self._owned.fileno()).st_size)
        elif isinstance(source, io.TextIOBase) or Incoming.takes(source):
            kind = type(source).__name__
            raise TypeError(f"expected a binary source that is not async, not {kind}")
        else:
            self._pieces = _read(source) if hasattr(source, "read") else iter(source)

    def __iter__(self) -> Iterator[Any]:
        return self._pieces

    def close(self) -> None:
        if self._owned is not None:
            self._owned.close()

    __del__ = close


def _read(file: Any) -> Iterator[Any]:
    while (piece := file.read(PIECE)) is not None:
        if not len(piece):
            return
        yield piece
    raise BlockingIOError(errno.EAGAIN, "the file object is non-blocking and not ready")


def _whole(file: io.FileIO, size: int) -> Iterator[Any]:
    yield from _read(file)
    if os.fstat(file.fileno()).st_size < size:
        raise OSError("the source shrank while it was read")


def _sealed(sealer: FileSealer, plain: _Plain) -> Generator[bytes, None, None]:
    """Yield the file after its header, with an empty piece for input that completes no chunk."""
    try:
        for piece in plain:
            with view_of(piece) as view:
                for start in range(0, len(view), PIECE):
                    yield sealer.push(view[start : start + PIECE])
    finally:
        plain.close()
    yield from _end(sealer)


def _end(sealer: FileSealer) -> Iterator[bytes]:
    yield from iter(sealer.pad, None)
    yield sealer.finish()


class CiphertextStream(io.BufferedIOBase):
    """What `encrypt_stream` returns. It cannot seek, and iterates by large pieces, not lines."""

    __module__ = "sealwright"

    mode = "rb"

    def __init__(self, header: bytes, rest: Generator[bytes, None, None], plain: _Plain) -> None:
        self._held, self._used = header, 0
        self._rest, self._plain = rest, plain
        self._owner = Owner()
        self._failed = False

    def readable(self) -> bool:
        """Return True."""
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        """Return `size` bytes, fewer only at the end, or with no `size` all that are left."""
        return self._read(size, once=False)

    def read1(self, size: int | None = -1, /) -> bytes:
        """Return the next piece, or up to `size` bytes of it."""
        return self._read(size, once=True)

    def __next__(self) -> bytes:
        if piece := self.read1():
            return piece
        raise StopIteration

    def _read(self, size: int | None, *, once: bool) -> bytes:
        left = -1 if size is None else operator.index(size)
        # The sealer refuses a forked child too, but only once that has moved a shared position.
        self._owner.check()
        if self.closed:
            raise UsageError("the stream is closed")
        if self._failed:
            raise OSError(_FAILED)
        # Stays after any exception: the generator would then look as if it had ended.
        self._failed = True
        parts = []
        while left != 0:
            if self._used == len(self._held):
                self._held, self._used = next(filter(None, self._rest), b""), 0
                if not self._held:
                    break
            part = self._held[self._used : None if left < 0 else self._used + left]
            parts.append(part)
            self._used += len(part)
            left -= len(part)
            if once:
                break
        data = b"".join(parts)
        self._failed = False
        return data

    def close(self) -> None:
        """Let go of the source, and close it if it was given as a path."""
        super().close()
        self._rest.close()
        self._plain.close()

    def __reduce__(self) -> NoReturn:
        # A copy would share the source, and end it by being collected.
        raise TypeError("an open stream cannot be pickled or copied")


class AsyncCiphertextStream:
    """What `aencrypt_stream` returns: an async iterator over large pieces of the file."""

    __module__ = "sealwright"

    # No async generator, which would need closing: a server drops this when its client leaves.

    def __init__(self, sealer: FileSealer, source: Incoming | _Plain) -> None:
        self._sealer, self._source = sealer, source
        rest = _sealed(sealer, source) if isinstance(source, _Plain) else _end(sealer)
        self._rest = filter(None, rest)
        self._owner = Owner()
        self._started = self._failed = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        self._owner.check()
        if self._failed:
            raise OSError(_FAILED)
        self._failed = True
        piece = await self._next()
        self._failed = False
        if not piece:
            raise StopAsyncIteration
        return piece

    async def _next(self) -> bytes:
        if not self._started:
            self._started = True
            return await in_thread(self._sealer.start)
        if isinstance(self._source, _Plain):
            return await in_thread(next, self._rest, b"")
        while piece := await self._source.take():
            if sealed := self._sealer.push(piece):
                return sealed
        await checkpoint()
        return next(self._rest, b"")
