"""Takes back a file that a wrapper closed, if the `with` block around it then fails.

Such a close cannot wait for the end of the block, which may go on to read the file. Nor can it be
judged: a wrapper that closes as it is destroyed, or on another thread, shows no exception.
"""

import contextlib
import dis
import os
import shutil
import traceback
import warnings
from types import FrameType
from typing import Any, TypeAlias

_Identity: TypeAlias = tuple[int, int, int] | None


def _steps(frame: FrameType) -> list[dis.Instruction]:
    """Return the instructions before the call that `frame` is in, or none if it is in no call."""
    steps = [it for it in dis.get_instructions(frame.f_code) if it.offset <= frame.f_lasti]
    # Once 3.11 has specialised a call of a C method, `PRECALL` makes it.
    if not steps or steps[-1].opname not in ("CALL", "PRECALL"):
        return []
    return [it for it in steps[:-1] if it.opname not in ("PRECALL", "EXTENDED_ARG")]


def calls_close(frame: FrameType, writer: object) -> bool:
    """Tell whether `frame` is running `name.close()`, where the name stands for `writer`."""
    steps = _steps(frame)
    if len(steps) < 2 or steps[-1].argval != "close" or steps[-2].opname == "LOAD_ATTR":
        return False
    # From 3.13 on, one instruction may name two variables.
    names = steps[-2].argval
    name = names[-1] if isinstance(names, tuple) and names else names
    return isinstance(name, str) and frame.f_locals.get(name, frame.f_globals.get(name)) is writer


def closes_on_purpose(frame: FrameType | None) -> bool:
    """Tell whether `frame` calls some `close()` or leaves a `with` block, and is no destructor."""
    if frame is None or "__del__" in [it.f_code.co_name for it, _ in traceback.walk_stack(frame)]:
        return False
    # An `ExitStack` ends its blocks by ordinary calls.
    if frame.f_globals.get("__name__") == "contextlib":
        return True
    last = [(it.opname, it.argval) for it in _steps(frame)[-3:]]
    return last == [("LOAD_CONST", None)] * 3 or (bool(last) and last[-1][1] == "close")


def _identity(path: str) -> _Identity:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _link_or_copy(path: str, name: str) -> None:
    with contextlib.suppress(OSError):
        os.link(path, name)
        return
    with (
        open(path, "rb") as original,
        open(name, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy,
    ):
        shutil.copyfileobj(original, copy)
        copy.flush()
        status = os.fstat(original.fileno())
        with contextlib.suppress(OSError):
            # The group's permissions are for that group only. Failing that, the copy stays private.
            if os.fstat(copy.fileno()).st_gid != status.st_gid:
                os.fchown(copy.fileno(), -1, status.st_gid)
            os.chmod(name, status.st_mode & 0o777)
        os.fsync(copy.fileno())


def sync_folder(path: str) -> None:
    """Make a rename last, where the file system can."""
    with contextlib.suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class PathUndo:
    """Keeps what a path holds under a second name, from before it is replaced."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._start: bytes | None = None
        """The new file's first bytes. A device, a pipe or an open descriptor never has any."""
        self._existed = False
        self._after: _Identity = None
        self._kept: str | None = None

    def prepare(self, start: bytes) -> None:
        """Call this right before the new file takes the name."""
        self._start = start
        self._existed = os.path.lexists(self._path)
        if not os.path.isfile(self._path):
            return
        self._kept = self._beside("old")
        try:
            _link_or_copy(self._path, self._kept)
        except OSError:
            self.forget()

    def finished(self) -> None:
        """Call this after the file is finished."""
        self._after = _identity(self._path)

    def undo(self, cause: BaseException | None) -> None:
        """Put the old file back, unless someone else has changed the path since.

        With a `cause`, the new file is set aside, and a note on that exception says where.
        """
        # An interrupt may have come before `finished`.
        if not self._is_ours() or self._after not in (_identity(self._path), None):
            return
        kept, self._kept = self._kept, None
        try:
            if self._existed and kept is None:
                raise OSError("the old file could not be kept")
            if cause is not None:
                aside = self._beside("new")
                _link_or_copy(self._path, aside)
                cause.add_note(f"{self._path} was taken back; what was written is in {aside}")
            if kept is None:
                os.unlink(self._path)
            else:
                os.replace(kept, self._path)
        except OSError as error:
            message = f"{self._path} was closed before an exception, and may be incomplete: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
            return
        sync_folder(os.path.dirname(self._path))

    def forget(self) -> None:
        """Let go of the old file."""
        if self._kept is not None:
            with contextlib.suppress(OSError):
                os.unlink(self._kept)
            self._kept = None

    def _beside(self, suffix: str) -> str:
        name = f".sealwright-{os.urandom(8).hex()}.{suffix}"
        return os.path.join(os.path.dirname(self._path), name)

    def _is_ours(self) -> bool:
        if self._start is None or not os.path.isfile(self._path):
            return False
        try:
            with open(self._path, "rb") as file:
                return file.read(len(self._start)) == self._start
        except OSError:
            return False


class ObjectUndo:
    """Spoils a file in a file object with one more byte, so that readers refuse it."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._end: object = None

    def prepare(self, start: bytes) -> None:
        """Do nothing: a file object has no old file to keep."""

    def finished(self) -> None:
        """Call this after the file is finished."""
        self._end = self._position()

    def undo(self, cause: BaseException | None) -> None:
        """Add the byte, unless the object has been moved or closed since."""
        with contextlib.suppress(Exception):
            if self._position() == self._end:
                self._file.write(b"!")
                self._file.flush()
                if cause is not None:
                    cause.add_note("an encrypted file was taken back by one added byte")

    def forget(self) -> None:
        """Do nothing."""

    def _position(self) -> object:
        with contextlib.suppress(Exception):
            return self._file.tell()
        return None
