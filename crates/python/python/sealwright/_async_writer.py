"""The async writer of an encrypted file."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import UsageError
from ._loops import PIECE, Outgoing, Pace, checkpoint, in_thread, to_the_end, view_of
from ._stores import Upload

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_BATCH = 4 << 20
"""The most that a thread is given at once, and so what a cancellation may wait for."""


class ToFile:
    """Writes to a path, an upload or a blocking file object, on the loop's threads."""

    def __init__(self, target: Callable[[], Any], start: Callable[[Any], _native.Writer]) -> None:
        self._target, self._start = target, start
        self._writer: _native.Writer | None = None
        self._upload: Upload | None = None
        self._held = bytearray()

    @property
    def finished(self) -> bool:
        return self._writer is not None and self._writer.finished

    async def open(self) -> None:
        await in_thread(self._open)

    def _open(self) -> None:
        target = self._target()
        self._upload = target if isinstance(target, Upload) else None
        self._writer = self._start(target)

    async def write(self, data: memoryview) -> None:
        if len(self._held) + len(data) < PIECE:
            self._held += data
            return
        for start in range(0, len(data), _BATCH):
            await in_thread(self._write, data[start : start + _BATCH])

    def _write(self, data: memoryview) -> None:
        assert self._writer is not None
        held, self._held = self._held, bytearray()
        # The pool holds this view for a moment longer, when the caller may resize its buffer.
        with data:
            self._writer.write(held)
            self._writer.write(data)

    async def finish(self) -> None:
        await in_thread(self._prepare)
        await in_thread(self._commit)

    def _prepare(self) -> None:
        assert self._writer is not None
        with self._writer.lock:
            self._write(memoryview(b""))
            self._writer.prepare()

    def _commit(self) -> None:
        assert self._writer is not None
        with self._writer.lock:
            self._writer.finish(self._upload.commit if self._upload else None)
            self.drop()

    async def discard(self) -> None:
        await to_the_end(self.drop)

    def drop(self) -> None:
        self._held = bytearray()
        if self._writer is not None:
            with self._writer.lock:
                self._writer.discard()
        if self._upload is not None:
            self._upload.forget()


class ToStream:
    """Writes to an async stream. Only the header needs a thread."""

    def __init__(self, stream: Outgoing, make: Callable[[], _native.FileSealer]) -> None:
        self._stream, self._make = stream, make
        self._sealer: _native.FileSealer | None = None
        self.finished = False

    def _live(self) -> _native.FileSealer:
        if self._sealer is None:
            raise UsageError("the file is closed")
        return self._sealer

    async def open(self) -> None:
        self._sealer = await in_thread(self._make)
        header = await in_thread(self._sealer.start)
        await checkpoint()
        await self._stream.put(header)

    async def write(self, data: memoryview) -> None:
        for start in range(0, len(data), PIECE):
            if start:
                await checkpoint()
            await self._stream.put(self._live().push(data[start : start + PIECE]))

    async def finish(self) -> None:
        await checkpoint()
        while (chunk := self._live().pad()) is not None:
            await self._stream.put(chunk)
            await checkpoint()
        await self._stream.put(self._live().finish())
        await self._stream.flush()
        self.finished = True

    async def discard(self) -> None:
        self.drop()

    def drop(self) -> None:
        self._sealer = None


class AsyncWriter:
    """Encrypts what is written to it. `sealwright.aopen` makes one.

    The file is complete once `finish` has returned or the block has ended without an exception.
    After a write that failed or was cancelled, it can no longer be completed.
    """

    __module__ = "sealwright"

    def __init__(self, sink: ToFile | ToStream, *, explicit_finish: bool) -> None:
        self._sink, self._explicit_finish = sink, explicit_finish
        self._pace = Pace()
        self._position = 0
        self._busy = self._failed = self._ended = self._aborted = False

    @property
    def finished(self) -> bool:
        """Whether the file was completed, which a cancellation in the last step does not undo."""
        return self._sink.finished

    def tell(self) -> int:
        """Return the number of bytes written."""
        return self._position

    async def write(self, data: ReadableBuffer, /) -> int:
        """Encrypt all of `data`, and return its length in bytes."""
        if self._ended:
            raise UsageError("the file is closed")
        view = view_of(data)
        with self._step():
            await self._pace.after(len(view))
            await self._sink.write(view)
        self._position += len(view)
        return len(view)

    async def finish(self) -> None:
        """Complete the file for good. A stream underneath stays open."""
        if self.finished:
            return
        if self._ended:
            raise UsageError("the file was discarded or has failed, and cannot be finished")
        self._ended = True
        try:
            with self._step():
                await self._sink.finish()
        except BaseException as error:
            await self._discard(error)
            raise

    async def abort(self) -> None:
        """Discard the file, unless it is finished. A path or an object keeps what it held."""
        self._aborted = True
        await self._discard(None)

    @contextlib.contextmanager
    def _step(self) -> Iterator[None]:
        if self._failed:
            raise OSError("an earlier write to this file failed")
        if self._busy:
            # The refused bytes would be missing from the file.
            self._failed = True
            raise RuntimeError("the file is in use by another task")
        self._busy = True
        try:
            yield
        except BaseException:
            self._failed = True
            raise
        finally:
            self._busy = False

    async def _discard(self, error: BaseException | None) -> None:
        self._ended = True
        if isinstance(error, GeneratorExit):
            # A coroutine that is being destroyed cannot wait.
            self._sink.drop()
        elif not self.finished:
            await self._sink.discard()

    async def _open(self) -> None:
        await self._sink.open()

    async def _leave(self, error: BaseException | None) -> None:
        if error is not None or self._aborted:
            await self._discard(error)
        elif self._explicit_finish and not self._ended:
            await self._discard(None)
            raise UsageError("the block ended without finish(), so the file was discarded")
        else:
            await self.finish()
