"""Stores a Parquet file that is complete.

pyarrow's writer empties its target before it has checked its options. After a failure it still
adds a footer, and the rows that it got to then pass for an authentic file.
"""

import contextlib
import os
import shutil
from typing import Any

import pyarrow as pa
from pyarrow import fs

from ._undo import sync_folder


def store(data: Any, where: Any, filesystem: Any) -> None:
    """Write an Arrow buffer to any target of `pyarrow.parquet.write_table`."""
    filesystem, where = fs._resolve_filesystem_and_path(where, filesystem)
    if filesystem is None:
        shutil.copyfileobj(pa.BufferReader(data), where)
    elif isinstance(filesystem, fs.LocalFileSystem) and not _is_special(where):
        _replace(os.path.realpath(where), data)
    else:
        with filesystem.open_output_stream(where, compression=None) as stream:
            stream.write(data)


def _is_special(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _replace(path: str, data: Any) -> None:
    # Not the library's output, whose mode 0600 would shut out those who read the clear columns.
    folder = os.path.dirname(path)
    hidden = os.path.join(folder, f".sealwright-{os.urandom(8).hex()}.tmp")
    try:
        with open(hidden, "xb") as file:
            # There may be no old file, or no modes.
            with contextlib.suppress(OSError):
                shutil.copymode(path, hidden)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(hidden, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(hidden)
        raise
    sync_folder(folder)
