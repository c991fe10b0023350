"""The writer of an encrypted file, and when that file is complete."""

from __future__ import annotations

import io
import sys
import threading
import warnings
from operator import attrgetter
from types import CodeType, FrameType
from typing import TYPE_CHECKING, NoReturn, Self, TypeAlias

from . import _native
from ._errors import UsageError
from ._owner import Owner
from ._stores import Upload
from ._undo import ObjectUndo, PathUndo, calls_close, closes_on_purpose

if TYPE_CHECKING:
    from collections.abc import Callable

    from _typeshed import ReadableBuffer

_Undo: TypeAlias = PathUndo | ObjectUndo | Upload


def _is_clean_exit(error: BaseException | None) -> bool:
    return isinstance(error, GeneratorExit) or (
        isinstance(error, SystemExit) and error.code in (0, None)
    )


class Writer(io.BufferedIOBase):
    """Encrypts what is written to it. `sealwright.open` makes one.

    The file becomes valid, and a path gets its new contents, only in `finish`. `close` calls it,
    as does a `with` block that ends without an exception; with `explicit_finish=True`, neither
    does. A writer that is garbage-collected is discarded.
    """

    __module__ = "sealwright"

    mode = "wb"

    def __init__(self, writer: _native.Writer, undo: _Undo, *, explicit_finish: bool) -> None:
        self._writer = writer
        self._owner = Owner()
        self._lock = writer.lock
        self._explicit_finish = explicit_finish
        self._ended = self._aborted = self._wrapper_is_dying = False
        self._looks_whole = False
        """Whether a block's thread closed it on purpose, and so may have acted on that."""
        self._put_off = False
        """Whether it was closed in a block, and waits: an upload could not be taken back."""
        self._blocks: list[tuple[CodeType, int]] = []
        """The code and the thread of each `with` block that is under way."""
        self._undo: _Undo | None = undo
        """`None` once the file's fate is settled."""
        # With no Python code in between, an interrupt cannot make a wrapper lose or repeat bytes.
        vars(self)["write"] = writer.write

    # Not a Python function, whose interrupt a `BufferedWriter` would report as a closed file.
    closed = property(attrgetter("_writer.stopped"), doc="Whether the writer takes no more data.")

    def writable(self) -> bool:
        """Return True."""
        return True

    def write(self, data: ReadableBuffer, /) -> int:
        """Encrypt all of `data`, and return its length in bytes."""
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
        """Complete the file for good and close the writer. A file object underneath stays open."""
        self._owner.check()
        with self._lock:
            try:
                self._seal(self._undo.commit if isinstance(self._undo, Upload) else None)
            finally:
                self._settle()

    def abort(self) -> None:
        """Discard the file, unless it is finished. A path keeps what it held."""
        self._discard(on_purpose=True)

    def close(self) -> None:
        """Finish the file, unless this thread is handling an exception: then warn and discard it.

        A close from another thread or from a wrapper's destructor sees no exception. The writer's
        own `with` block takes it back if that block fails; elsewhere, use `explicit_finish=True`.
        """
        if self._wrapper_is_dying:
            self._wrapper_is_dying = False
        elif self.closed:
            waits = self._put_off and not self._ended and not self._owner.is_unwinding()
            if waits and self._blocks and self._is_the_blocks_own_close(sys._getframe().f_back):
                self.finish()
        elif self._owner.is_unwinding():
            self._discard(on_purpose=False)
            message = "an encrypted file was closed during an exception, and is discarded"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        elif self._explicit_finish:
            self._writer.stop()
        elif self._blocks and not self._is_the_blocks_own_close(sys._getframe().f_back):
            self._finish_for_now(sys._getframe().f_back)
        else:
            self.finish()

    def _is_the_blocks_own_close(self, caller: FrameType | None) -> bool:
        if caller is None or (caller.f_code, threading.get_ident()) != self._blocks[0]:
            return False
        return calls_close(caller, self)

    def _seal(self, before_naming: Callable[[bytes], None] | None = None) -> None:
        if self._ended and (self._aborted or not self._writer.finished):
            raise UsageError("the file was discarded or has failed, and cannot be finished")
        if not self._ended:
            self._ended = True
            self._writer.finish(before_naming)

    def _finish_for_now(self, caller: FrameType | None) -> None:
        self._owner.check()
        with self._lock:
            if self._ended or self._undo is None:
                return
            if isinstance(self._undo, Upload):
                self._writer.stop()
                self._put_off = True
            else:
                try:
                    self._seal(self._undo.prepare)
                finally:
                    if self._writer.finished:
                        self._undo.finished()
                    else:
                        self._discard(on_purpose=False)
        threads = [thread for _, thread in self._blocks]
        self._looks_whole = threading.get_ident() in threads and closes_on_purpose(caller)

    def _settle(self) -> None:
        if self._undo is not None:
            self._undo.forget()
            self._undo = None

    def _discard(self, *, on_purpose: bool) -> None:
        if self._owner.is_here():
            with self._lock:
                if not self._ended:
                    self._ended, self._aborted = True, on_purpose
                if not self._writer.finished:
                    self._writer.discard()
                    self._settle()

    def _take_back(self, error: BaseException | None) -> None:
        if self._owner.is_here():
            with self._lock:
                stays = self._looks_whole and _is_clean_exit(error)
                if stays and self._put_off and not self._ended:
                    self.finish()
                self.abort()
                undoes = self._writer.finished and not stays
                if undoes and isinstance(self._undo, PathUndo | ObjectUndo):
                    self._aborted = True
                    self._undo.undo(error if self._looks_whole else None)
                self._settle()

    def _dealloc_warn(self, _wrapper: object) -> None:
        # `io.TextIOWrapper` and `io.BufferedWriter` call this when they are garbage-collected,
        # right before a `close` that nobody asked for.
        self._wrapper_is_dying = True

    def __enter__(self) -> Self:
        super().__enter__()
        self._blocks.append((sys._getframe(1).f_code, threading.get_ident()))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None = None, *_: object
    ) -> None:
        del self._blocks[-1:]
        if kind is not None:
            self._take_back(error)
        elif self._aborted:
            return
        elif self._blocks:
            # A block inside the first, as in a library that was handed the writer.
            if self._explicit_finish:
                self._writer.stop()
            else:
                self._finish_for_now(sys._getframe().f_back)
        elif self._explicit_finish and not self._ended:
            self._owner.check()
            self._discard(on_purpose=False)
            raise UsageError("the block ended without finish(), so the file was discarded")
        else:
            self.finish()

    def __del__(self) -> None:
        # Replaces the inherited method, which closes. Dropping the native writer discards.
        if self._owner.is_here():
            self._settle()
            if not self._ended:
                verb = "finished" if self._explicit_finish else "closed"
                message = f"an encrypted file was never {verb}, and is discarded"
                warnings.warn(message, RuntimeWarning, stacklevel=2, source=self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open file cannot be pickled")
