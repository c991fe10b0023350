"""Takes back a file that a wrapper closed, if the `with` block around it then fails.

Such a close cannot wait for the end of the block, which may go on to read the file. Nor can it be
judged: a wrapper that closes as it is destroyed, or on another thread, shows no exception.
"""

import contextlib
import dis
import os
import shutil
import stat
import warnings
from types import FrameType
from typing import Any, TypeAlias

_Identity: TypeAlias = tuple[int, int, int] | None


def calls_close(frame: FrameType, writer: object) -> bool:
    """Tell whether `frame` is running `name.close()`, where the name stands for `writer`."""
    steps = [
        step
        for step in dis.get_instructions(frame.f_code)
        if step.offset <= frame.f_lasti and step.opname not in ("PRECALL", "EXTENDED_ARG")
    ]
    if len(steps) < 3:
        return False
    load, method, call = steps[-3:]
    if (call.opname, method.argval) != ("CALL", "close") or load.opname == "LOAD_ATTR":
        return False
    # From 3.13 on, one instruction may name two variables.
    name = load.argval[-1] if isinstance(load.argval, tuple) and load.argval else load.argval
    return isinstance(name, str) and frame.f_locals.get(name, frame.f_globals.get(name)) is writer


def _identity(path: str) -> _Identity:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class PathUndo:
    """Keeps what a path holds under a second name, from before it is replaced."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._before: _Identity = None
        self._after: _Identity = None
        self._kept: str | None = None

    def prepare(self) -> None:
        """Call this before the file is finished."""
        self._before = _identity(self._path)
        if not os.path.isfile(self._path):
            return
        name = f".sealwright-{os.urandom(8).hex()}.old"
        self._kept = os.path.join(os.path.dirname(self._path), name)
        try:
            try:
                os.link(self._path, self._kept)
            except OSError:
                self._copy(self._kept)
        except OSError:
            self.forget()

    def finished(self) -> None:
        """Call this after the file is finished."""
        self._after = _identity(self._path)

    def undo(self) -> None:
        """Put the old file back, unless someone else has changed the path since."""
        now = _identity(self._path)
        # An interrupt may have come before `finished`.
        if now is None or self._after not in (now, None):
            return
        # A device, a pipe or an open descriptor was written in place.
        if self._before is not None and self._before[0] == now[0]:
            return
        kept, self._kept = self._kept, None
        try:
            if self._before is None:
                os.unlink(self._path)
            elif kept is None:
                raise OSError("the old file could not be kept")
            else:
                os.replace(kept, self._path)
        except OSError as error:
            message = f"{self._path} was closed before an exception, and may be incomplete: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
            return
        with contextlib.suppress(OSError):
            folder = os.open(os.path.dirname(self._path), os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def forget(self) -> None:
        """Let go of the old file."""
        if self._kept is not None:
            with contextlib.suppress(OSError):
                os.unlink(self._kept)
            self._kept = None

    def _copy(self, kept: str) -> None:
        with (
            open(self._path, "rb") as old,
            open(kept, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy,
        ):
            shutil.copyfileobj(old, copy)
            copy.flush()
            with contextlib.suppress(OSError):
                os.chmod(kept, stat.S_IMODE(os.fstat(old.fileno()).st_mode))
            os.fsync(copy.fileno())


class ObjectUndo:
    """Spoils a file in a file object with one more byte, so that readers refuse it."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._end: object = None

    def prepare(self) -> None:
        """Do nothing: a file object has no old file to keep."""

    def finished(self) -> None:
        """Call this after the file is finished."""
        self._end = self._position()

    def undo(self) -> None:
        """Add the byte, unless the object has been moved or closed since."""
        with contextlib.suppress(Exception):
            if self._position() == self._end:
                self._file.write(b"!")
                self._file.flush()

    def forget(self) -> None:
        """Do nothing."""

    def _position(self) -> object:
        with contextlib.suppress(Exception):
            return self._file.tell()
        return None
