"""Where the fields of SQLAlchemy and Django find their keys."""

import os
from collections.abc import Callable
from typing import TypeAlias

from ._errors import UsageError
from ._native import Key, Keyring, holds_key

_Path: TypeAlias = str | os.PathLike[str]
_Source: TypeAlias = _Path | Keyring | Key | Callable[[], Keyring | Key]


class _Watched:
    """A keyring that is loaded at its first use, and again when its file has changed."""

    def __init__(self, source: _Source) -> None:
        if isinstance(source, str | os.PathLike):
            if holds_key(os.fsencode(source)):
                raise UsageError("give a keyring's path; for its text, give Keyring.parse(text)")
            source = os.path.abspath(source)
        elif not (isinstance(source, Keyring | Key) or callable(source)):
            raise TypeError(
                f"expected a path, a keyring or a function, not {type(source).__name__}"
            )
        self._source = source
        self._reloads = 0
        self._loaded: tuple[object, Keyring] | None = None

    def get(self) -> Keyring:
        # Taken before loading, so that a change meanwhile is seen by the next call.
        version: tuple[int, ...] = (self._reloads,)
        if isinstance(self._source, str):
            status = os.stat(self._source)
            version += (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        loaded = self._loaded
        if loaded is None or loaded[0] != version:
            loaded = self._loaded = version, self._load()
        return loaded[1]

    def reload(self) -> None:
        self._reloads += 1

    def _load(self) -> Keyring:
        if isinstance(self._source, str):
            return Keyring.load(self._source)
        keys = self._source() if callable(self._source) else self._source
        if not isinstance(keys, Keyring | Key):
            raise TypeError(f"the function must return a Keyring, not {type(keys).__name__}")
        return keys if isinstance(keys, Keyring) else Keyring([keys])


class Keys:
    """Where encrypted fields find their keys. Nothing is loaded until a value needs it.

    Each argument is the path of a keyring, a `Keyring` or a `Key`, or a function that returns one.
    A file is read again whenever it has changed, and a function is called again after `reload`.
    `index_key` is for blind indexes: one key that is never rotated, and is not in `keyring`.
    """

    def __init__(self, keyring: _Source, index_key: _Source | None = None) -> None:
        self._keyring = _Watched(keyring)
        self._index_key = None if index_key is None else _Watched(index_key)

    def reload(self) -> None:
        """Fetch the keyring again at its next use."""
        self._keyring.reload()

    def __deepcopy__(self, memo: object) -> "Keys":
        # Both frameworks copy fields, and `reload` must reach every copy.
        return self
