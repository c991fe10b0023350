"""Reads a remote file in few requests."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from ._arguments import can_seek, open_unless_regular, path_or_object
from ._stores import Remote, StorageOptions, locate

_HEAD = 256 << 10
"""What the first request fetches: the header, and all of a small file."""
_AGE_CHUNK = (64 << 10) + 16
"""What an age file's reader needs at a time, although it may ask for less."""
_LEAST_AHEAD, _MOST_AHEAD = 1 << 20, 16 << 20


def _directly(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


class Ranges:
    """A view of a file for which each read is a request.

    It fetches at once all that the caller's read will need. While reads follow each other, it also
    fetches ahead, twice as much each time.
    """

    def __init__(self, file: Any, size: int, call: Callable[..., Any]) -> None:
        self._file, self._size, self._call = file, size, call
        self._start: int = file.tell()
        self._position: int = self._start
        self._head: tuple[int, bytes] | None = None
        self._window = (0, b"")
        self._wanted = self._ahead = 0

    def announce(self, count: int) -> None:
        """Note that `count` bytes of plaintext are being read."""
        # A `BufferedReader` fills its buffer afterwards, and chunks add less than a 32nd.
        count += io.DEFAULT_BUFFER_SIZE
        self._wanted = count + count // 32

    def read(self, size: int, /) -> bytes:
        """Return `size` bytes, or fewer at the end."""
        end = min(self._position + size, self._size)
        if end <= self._position:
            return b""
        for start, data in (self._window, self._head or self._window):
            if start <= self._position and end <= start + len(data):
                break
        else:
            start, data = self._fetch(size)
        part = data[self._position - start : end - start]
        if end - start > _MOST_AHEAD and start + len(data) - end < len(data) // 16:
            # A large read is nearly over, and its ciphertext need not stay.
            self._window = (self._position, data[self._position - start :])
        self._position += len(part)
        return part

    def _fetch(self, size: int) -> tuple[int, bytes]:
        start = self._position
        if self._head is None:
            self._head = (start, self._request(start, max(size, _HEAD)))
            return self._head
        follows = any(at <= start <= at + len(data) for at, data in (self._window, self._head))
        self._ahead = min(max(2 * self._ahead, _LEAST_AHEAD), _MOST_AHEAD) if follows else 0
        # `size` is that of a chunk, and the range may begin and end in the middle of one.
        length = max(self._wanted + 2 * max(size, _AGE_CHUNK), self._ahead)
        self._window = (0, b"")
        self._window = (start, self._request(start, length))
        return self._window

    def _request(self, start: int, length: int) -> bytes:
        self._call(self._file.seek, start)
        parts, left = [], min(length, self._size - start)
        while left > 0 and (part := self._call(self._file.read, left)):
            parts.append(part)
            left -= len(part)
        return b"".join(parts)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """Move, with no request."""
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def restore(self) -> None:
        """Put the file underneath back where it was."""
        self._call(self._file.seek, self._start)

    def tell(self) -> int:
        """Return the position."""
        return self._position


class _InOrder:
    """A remote file of unknown size."""

    def __init__(self, file: Any, remote: Remote) -> None:
        self.read = lambda size: remote.call(file.read, size)


class Source:
    """What the native code reads for a path, a URL or a file object."""

    def __init__(self, file: Any, options: StorageOptions) -> None:
        file = locate(file, options)
        self._owned: Any
        if isinstance(file, Remote):
            self._owned = file.open()
            self.file = _view(self._owned, file)
        else:
            file = path_or_object(file, "read")
            self._owned = open_unless_regular(file)
            self.file = self._owned or file
            if _is_buffered_by_fsspec(file) and isinstance(file.size, int) and can_seek(file):
                self.file = Ranges(file, file.size, _directly)
        self.announce = self.file.announce if isinstance(self.file, Ranges) else None
        self.seekable = self.announce is not None or can_seek(self.file)

    def close(self) -> None:
        """Close what was opened here."""
        owned, self._owned, self.file, self.announce = self._owned, None, None, None
        if owned is not None:
            owned.close()


def _is_buffered_by_fsspec(file: object) -> bool:
    kind = getattr(sys.modules.get("fsspec.spec"), "AbstractBufferedFile", ())
    return isinstance(file, kind) and getattr(file, "mode", None) == "rb" and hasattr(file, "size")


def _view(file: Any, remote: Remote) -> Any:
    size = file.size if _is_buffered_by_fsspec(file) else None
    if not _is_buffered_by_fsspec(file) and can_seek(file):
        with contextlib.suppress(ValueError, NotImplementedError):
            file.seek(0, os.SEEK_END)
            size = file.tell()
        remote.call(file.seek, 0)
    return _InOrder(file, remote) if size is None else Ranges(file, size, remote.call)
