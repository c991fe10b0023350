"""What asyncio, anyio and trio do differently: threads, checkpoints and the shapes of streams.

asyncio is imported where it is used, since it takes as long to load as all of this package.
"""

from __future__ import annotations

import contextlib
import contextvars
import sys
from collections.abc import AsyncIterable, Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Any, TypeVar

PIECE = 256 << 10
"""The most bytes that are encrypted or decrypted on the loop in one go."""

_T = TypeVar("_T")


def _trio() -> Any:
    """Return the module `trio` if that runs this task."""
    import asyncio

    with contextlib.suppress(RuntimeError):
        if asyncio.current_task() is not None:
            return None
    if "trio" not in sys.modules:
        raise RuntimeError("this needs a task of asyncio or trio")
    return sys.modules["trio"]


async def checkpoint() -> None:
    """Let other tasks run, and raise a cancellation that is due."""
    import asyncio

    if trio := _trio():
        await trio.lowlevel.checkpoint()
    elif "anyio" in sys.modules:
        from anyio import lowlevel

        # A scope's cancellation can take more than one turn of the loop to arrive.
        await lowlevel.checkpoint_if_cancelled()
        await asyncio.sleep(0)
        await lowlevel.checkpoint_if_cancelled()
    else:
        await asyncio.sleep(0)


async def in_thread(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Call `function` on a thread, unless the task is cancelled already."""
    await checkpoint()
    return await to_the_end(function, *arguments)


async def to_the_end(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Call `function` on a thread and wait for it, whatever cancels the task.

    `Task.cancel` is raised afterwards. A scope's cancellation waits for the next checkpoint.
    """
    import asyncio

    if trio := _trio():
        with trio.CancelScope(shield=True):
            result: _T = await trio.to_thread.run_sync(function, *arguments)
        return result
    context = contextvars.copy_context()
    future = asyncio.get_running_loop().run_in_executor(None, context.run, function, *arguments)
    cancelled = None
    anyio = sys.modules.get("anyio")
    with anyio.CancelScope(shield=True) if anyio else contextlib.nullcontext():
        while not future.done():
            try:
                await asyncio.wait([future])
            except asyncio.CancelledError as error:
                cancelled = error
    if cancelled is not None:
        # Taking the exception keeps asyncio from logging it.
        cancelled.__context__ = future.exception()
        raise cancelled
    return future.result()


class Pace:
    """Gives other tasks a turn during calls that never have to wait."""

    def __init__(self) -> None:
        self._work = 0

    async def after(self, count: int) -> None:
        """Count a call that handles `count` bytes."""
        self._work += count + 1024
        if self._work >= PIECE:
            self._work = 0
            await checkpoint()


def view_of(data: Any) -> memoryview:
    """Return the bytes of a buffer."""
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"expected a bytes-like object, not {type(data).__name__}") from None
    if "O" in view.format:
        raise TypeError("expected bytes, not an array of Python objects")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def _is_async(stream: object, method: str) -> bool:
    return iscoroutinefunction(getattr(stream, method, None))


class Incoming:
    """An async source of bytes."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        # `read` comes first, since files and asyncio's streams iterate by lines.
        self._pieces = None if _is_async(stream, "read") else aiter(stream)
        self._rest = memoryview(b"")
        self._ended = False
        self._pace = Pace()

    @staticmethod
    def takes(stream: object) -> bool:
        """Tell whether `stream` is one."""
        return _is_async(stream, "read") or isinstance(stream, AsyncIterable)

    async def take(self) -> bytes:
        """Return up to `PIECE` bytes, and none only at the end."""
        while not self._rest and not self._ended:
            await self._pace.after(0)
            if self._pieces is None:
                self._rest = view_of(await self._stream.read(PIECE))
                self._ended = not self._rest
            else:
                try:
                    self._rest = view_of(await anext(self._pieces))
                except StopAsyncIteration:
                    self._ended = True
        await self._pace.after(min(len(self._rest), PIECE))
        piece = bytes(self._rest[:PIECE])
        # An empty slice would still keep the source from resizing its buffer.
        self._rest = self._rest[PIECE:] or memoryview(b"")
        return piece


class Outgoing:
    """An async place for bytes."""

    def __init__(self, stream: Any, send: Callable[[bytes], Awaitable[object]]) -> None:
        self._stream, self._send = stream, send

    @classmethod
    def of(cls, stream: Any) -> Outgoing | None:
        """Return `None` if `stream` is not one."""
        for method in ("write", "send_all", "send"):
            if _is_async(stream, method):
                return cls(stream, getattr(stream, method))
        if not _is_async(stream, "drain"):
            return None

        async def send(data: bytes) -> None:
            stream.write(data)
            await stream.drain()

        return cls(stream, send)

    async def put(self, data: bytes) -> None:
        """Send all of `data`."""
        while data:
            count = await self._send(data)
            # An unbuffered file may take only a part. Most streams do not count.
            if type(count) is not int:
                return
            if not 0 < count <= len(data):
                raise OSError(f"the stream says that it took {count} of {len(data)} bytes")
            data = data[count:]

    async def flush(self) -> None:
        """Flush the stream, if it has such a thing."""
        if _is_async(self._stream, "flush"):
            await self._stream.flush()
