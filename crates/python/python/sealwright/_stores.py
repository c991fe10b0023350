"""Objects that fsspec reaches by URL: finding them, and replacing them in one step."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from ._errors import UsageError
from ._native import holds_key

StorageOptions: TypeAlias = Mapping[str, Any] | None

_URL = re.compile(r"([a-zA-Z][\w+.-]+(?:::[\w+.-]+)*)://", re.ASCII)

_DIRECT = {"s3"}
"""Stores in which an upload shows only once it is complete, and can insist on a new name."""
_COPIED = {"gcs", "memory"}
"""Stores in which a copy shows in one step, so that an upload goes to a hidden name first."""

_T = TypeVar("_T")


def is_url(file: object, options: StorageOptions = None) -> bool:
    """Tell a URL from a path. `s3://b/x` is also the path `s3:/b/x`, if that folder exists."""
    if not isinstance(file, str) or not _URL.match(file):
        return False
    return options is not None or not os.path.isdir(os.path.dirname(file))


def locate(file: Any, options: StorageOptions) -> Any:
    """Return a `Remote` for a URL, a path for a `file://` one, and anything else as it is."""
    if not is_url(file, options):
        if options:
            raise UsageError("storage_options go with a URL, which is a str such as 's3://b/name'")
        return file
    remote = Remote(file, options or {})
    return remote.path if "file" in remote.protocols else remote


class Remote:
    """An object's file system and its path there."""

    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        scheme = url.partition("://")[0]
        self._secret = "@" in url or "?" in url or holds_key(url)
        self.name = f"{scheme}://..." if self._secret else url
        """What a message may show. A user, a password or a query can hold credentials."""
        try:
            import fsspec
        except ImportError as error:
            raise ImportError("a URL needs fsspec: install sealwright[fsspec]") from error
        for protocol in scheme.split("::"):
            try:
                fsspec.get_filesystem_class(protocol)
            except ValueError:
                raise UsageError(f"fsspec knows no protocol {protocol!r}") from None
        self.fs, self.path = self.call(fsspec.core.url_to_fs, url, **options)
        # The class's, since a cache in front of a store passes for that store.
        names = type(self.fs).protocol
        self.protocols = {names} if isinstance(names, str) else set(names)
        # These would ignore the rest of the chain, and take the object `a` for `a::b`.
        if "::" in url and self.protocols & {"file", *_DIRECT, *_COPIED}:
            raise UsageError(f"{self.name}: fsspec cannot reach a name that holds '::'")

    def call(self, function: Callable[..., _T], /, *arguments: Any, **keywords: Any) -> _T:
        """Call the store. Its failures become `OSError`, and never quote a URL's credentials."""
        try:
            return function(*arguments, **keywords)
        except MemoryError:
            raise
        except Exception as error:
            if self._secret:
                failure = self._without_text(error)
            elif isinstance(error, OSError | TypeError | ImportError):
                raise
            else:
                raise OSError(f"{self.name}: {type(error).__name__}: {error}") from error
        # Outside the handler, so that the store's exception is not kept as the context.
        raise failure

    def _without_text(self, error: Exception) -> OSError:
        kinds = [it for it in type(error).__mro__ if it.__module__ == "builtins"]
        kind = kinds[0] if issubclass(kinds[0], OSError) else OSError
        status = getattr(error, "status", None)
        detail = f" with status {status}" if isinstance(status, int) else ""
        return kind(f"{self.name}: the store raised {type(error).__name__}{detail}")

    def open(self) -> Any:
        """Open the object for reading, with no cache of fsspec's."""
        # A listing that fsspec remembers may have the size of an older object.
        self.call(self.fs.invalidate_cache, self.path)
        file = self.call(self.fs.open, self.path, "rb", cache_type="none")
        # All who open a file in memory get the same object, and so share its position.
        return io.BytesIO(file.getvalue()) if "memory" in self.protocols else file

    def refuse_if_present(self) -> None:
        """Raise `FileExistsError` if there is such an object."""
        self.call(self.fs.invalidate_cache, self.path)
        if self.call(self.fs.isfile, self.path):
            raise FileExistsError(errno.EEXIST, "File exists", self.name)


class Upload:
    """The new contents of an object, which only `commit` shows. It is also its writer's undo."""

    def __init__(self, remote: Remote, overwrite: bool) -> None:
        if not remote.protocols & (_DIRECT | _COPIED):
            raise UsageError(
                f"{remote.name}: a failed write could destroy the old file in this file system; "
                "only s3, gs, memory and file URLs can be written"
            )
        if not overwrite:
            if "gcs" in remote.protocols:
                raise UsageError(f"{remote.name}: this store is written with 'wb' only")
            remote.refuse_if_present()
        self._remote, self._overwrite = remote, overwrite
        self._hidden = None
        if remote.protocols & _COPIED:
            folder = remote.path.rpartition("/")[0]
            self._hidden = f"{folder}/.sealwright-{os.urandom(8).hex()}.tmp"
        mode = "wb" if overwrite or self._hidden else "xb"
        # fsspec's destructor calls `close`, which would store a fragment, in a forked child too.
        # So the file may commit only once that is disarmed. The public `open` would put such a
        # file in a transaction, whose end commits whatever is there.
        path = self._hidden or remote.path
        self._file = remote.call(remote.fs._open, path, mode=mode, autocommit=False)
        self._file.close = lambda: None
        self._file.autocommit = True
        self._drop = weakref.finalize(self, _drop, remote, self._file, self._hidden, os.getpid())

    def write(self, data: bytes, /) -> int:
        """Add to the upload."""
        self._check()
        self._remote.call(self._file.write, data)
        return len(data)

    def commit(self, _start: bytes) -> None:
        """Replace the object."""
        self._check()
        remote = self._remote
        try:
            remote.call(type(self._file).close, self._file)
        except OSError:
            # Stores differ in how they say that the name was taken meanwhile.
            if not self._overwrite:
                remote.refuse_if_present()
            raise
        if self._hidden is None:
            self._drop.detach()
            return
        if not self._overwrite:
            remote.refuse_if_present()
        remote.call(remote.fs.cp_file, self._hidden, remote.path)
        remote.fs.invalidate_cache(remote.path)

    def forget(self) -> None:
        """Remove what is left of the upload."""
        self._drop()

    def _check(self) -> None:
        if not self._drop.alive:
            raise UsageError("the upload was discarded")


def _drop(remote: Remote, file: Any, hidden: str | None, process: int) -> None:
    if process != os.getpid():
        return
    if threading.current_thread().name == "fsspecIO":
        # The garbage collector runs on any thread, and this one cannot wait for its own requests.
        threading.Thread(target=_drop, args=(remote, file, hidden, process), daemon=False).start()
        return
    try:
        if hidden is None or not file.closed:
            remote.call(file.discard)
        if hidden is not None:
            with contextlib.suppress(FileNotFoundError):
                remote.call(remote.fs.rm_file, hidden)
    except FileNotFoundError:
        return
    except OSError as error:
        message = f"parts of an upload to {remote.name} may be left in the store: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
