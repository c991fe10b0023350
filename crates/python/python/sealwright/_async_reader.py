"""The async reader of an encrypted file."""

from __future__ import annotations

import contextlib
import io
import operator
import os
from collections.abc import Callable, Iterator
from typing import Any, Self

from . import _native
from ._errors import RejectedError, UsageError
from ._loops import PIECE, Incoming, Pace, in_thread, to_the_end
from ._native import Signer

_CHUNK = 64 << 10
_SNIFFED = 4096
"""How many bytes tell an age file from ours."""
_AGE_HEADER = 6 << 20
"""More than the longest header that is accepted in an age file, with armor."""


class FromFile:
    """Reads a path, an object or a blocking file object, on the loop's threads."""

    def __init__(self, start: Callable[[], io.BufferedReader]) -> None:
        self._start = start
        self._file: io.BufferedReader | None = None
        self.signer: Signer | None = None
        self.seekable = False

    async def open(self) -> None:
        await in_thread(self._open)

    def _open(self) -> None:
        self._file = self._start()
        self.signer, self.seekable = getattr(self._file, "signer", None), self._file.seekable()

    async def take(self, wanted: int | None) -> bytes:
        assert self._file is not None
        if wanted is None or wanted > _CHUNK:
            return await in_thread(self._file.read, wanted)
        # One chunk, so that damage further on is not met early.
        return await in_thread(self._file.read1, _CHUNK)

    def seek(self, offset: int, whence: int) -> int:
        assert self._file is not None
        # This only sets a number.
        return self._file.seek(offset, whence)

    async def close(self) -> None:
        await to_the_end(self.drop)

    def drop(self) -> None:
        if self._file is not None:
            self._file.close()


class _Stock:
    """Bytes that have come, for the blocking reader of age files, which must never run out."""

    def __init__(self, stream: Incoming, start: bytes) -> None:
        self._stream, self._data, self._ended = stream, bytearray(start), False

    async def fill(self, count: int) -> None:
        while len(self._data) < count and not self._ended:
            piece = await self._stream.take()
            self._data += piece
            self._ended = not piece

    def read(self, size: int, /) -> bytes:
        if not self._data and not self._ended:
            raise RejectedError("the age file has more blanks than a stream may have")
        piece = bytes(self._data[:size])
        del self._data[:size]
        return piece


class FromStream:
    """Reads an async stream in order. Only the header needs a thread, and not while it waits."""

    seekable = False

    def __init__(
        self,
        stream: Incoming,
        make: Callable[[], _native.FileOpener],
        open_age: Callable[[Any], io.BufferedReader],
    ) -> None:
        self._stream, self._make, self._open_age = stream, make, open_age
        self._opener: _native.FileOpener | None = None
        self._age: tuple[_Stock, io.BufferedReader] | None = None
        self._first = b""
        self._pace = Pace()
        self.signer: Signer | None = None

    async def open(self) -> None:
        opener, start = await in_thread(self._make), b""
        try:
            while not opener.started:
                piece = await self._stream.take()
                if len(start) < _SNIFFED:
                    start += piece
                # With no header, `finish` raises.
                step = (opener.push, piece) if piece else (opener.finish,)
                self._first = await in_thread(*step)
        except RejectedError:
            if not opener.is_age:
                raise
        else:
            self._opener, self.signer = opener, opener.signer
            return
        stock = _Stock(self._stream, start)
        await stock.fill(_AGE_HEADER)
        self._age = (stock, await in_thread(self._open_age, stock))

    async def take(self, wanted: int | None) -> bytes:
        if self._age is not None:
            stock, file = self._age
            await self._pace.after(_CHUNK)
            await stock.fill(PIECE)
            return file.read1(_CHUNK)
        data, self._first = self._first, b""
        while not data and (opener := self._opener):
            # Raises the damage that came right after the last data, before any wait.
            opener.push(b"")
            if piece := await self._stream.take():
                data = opener.push(piece)
            else:
                data, self._opener = opener.finish(), None
        return data

    def seek(self, offset: int, whence: int) -> int:
        raise io.UnsupportedOperation("a stream is read in order only")

    async def close(self) -> None:
        self.drop()

    def drop(self) -> None:
        self._opener, self._age, self._first = None, None, b""


class AsyncReader:
    """Gives the plaintext of a file, and only what is authentic. `sealwright.aopen` makes one.

    After a read that failed or was cancelled, every read raises until a `seek`.
    """

    __module__ = "sealwright"

    def __init__(self, source: FromFile | FromStream) -> None:
        self._source = source
        self._pace = Pace()
        self._held, self._used = b"", 0
        self._position = 0
        self._busy = self._closed = False
        self._failure: tuple[type[Exception], str] | None = None

    @property
    def signer(self) -> Signer:
        """Who signed the file. Only a reader that was given `signers` has this attribute."""
        if self._source.signer is None:
            raise AttributeError("the file was opened without signers")
        return self._source.signer

    async def read(self, size: int | None = -1, /) -> bytes:
        """Return `size` bytes, fewer only at the end, or with no `size` all that are left."""
        return await self._read(size)

    async def read1(self, size: int | None = -1, /) -> bytes:
        """Return the next bytes as soon as there are some, up to `size`; at the end, none."""
        return await self._read(size, once=True)

    async def readline(self, size: int | None = -1, /) -> bytes:
        """Return the next line with its end, or its first `size` bytes."""
        return await self._read(size, line=True)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if line := await self.readline():
            return line
        raise StopAsyncIteration

    def seekable(self) -> bool:
        """Tell whether `seek` works: not on an async stream, nor in an armored file."""
        return self._source.seekable

    def tell(self) -> int:
        """Return the position in the plaintext."""
        return self._position

    async def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """Move to a position in the plaintext, and return it."""
        with self._turn():
            if whence == os.SEEK_CUR:
                offset, whence = self._position + offset, os.SEEK_SET
            self._position = self._source.seek(offset, whence)
            self._held, self._used, self._failure = b"", 0, None
            return self._position

    async def _read(self, size: int | None, *, once: bool = False, line: bool = False) -> bytes:
        left = None if size is None or operator.index(size) < 0 else operator.index(size)
        with self._turn():
            if self._failure is not None:
                kind, message = self._failure
                raise kind(message)
            try:
                data = await self._gather(left, once, line)
            except RejectedError as error:
                self._failure = (RejectedError, str(error))
                raise
            except BaseException:
                self._failure = (OSError, "an earlier read of this file failed or was cancelled")
                raise
            self._position += len(data)
            return data

    async def _gather(self, left: int | None, once: bool, line: bool) -> bytes:
        await self._pace.after(0)
        parts = []
        while left != 0:
            if self._used == len(self._held):
                self._held, self._used = await self._source.take(1 if once or line else left), 0
                # The block may have ended meanwhile, and that must not pass for the file's end.
                self._check_open()
                if not self._held:
                    break
            start = self._used
            end = len(self._held) if left is None else min(len(self._held), start + left)
            line_end = self._held.find(b"\n", start, end) + 1 if line else 0
            self._used = line_end or end
            parts.append(self._held[start : self._used])
            if left is not None:
                left -= self._used - start
            if once or line_end:
                break
        if self._used == len(self._held):
            self._held, self._used = b"", 0
        return b"".join(parts)

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError("the file is closed")

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        self._check_open()
        if self._busy:
            raise RuntimeError("the file is in use by another task")
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    async def _open(self) -> None:
        await self._source.open()

    async def _leave(self, error: BaseException | None) -> None:
        self._closed, self._held, self._used = True, b"", 0
        if isinstance(error, GeneratorExit):
            # A coroutine that is being destroyed cannot wait.
            self._source.drop()
        else:
            await self._source.close()
