"""Parameters whose values are worked out anew each time that their statement is executed."""

import contextvars
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

_Compute = Callable[[sa.Connection | None], list[Any]]

# SQLAlchemy reads a parameter between a statement's two events, and does not say for whom.
_executing: contextvars.ContextVar[tuple[sa.Connection, dict[_Compute, list[Any]]] | None] = (
    contextvars.ContextVar("executing", default=None)
)


def begin(connection: sa.Connection) -> None:
    _executing.set((connection, {}))


def end() -> None:
    _executing.set(None)


def parameter(compute: _Compute, type_: Any) -> sa.BindParameter[Any]:
    """Return the list of an IN. `compute` gets the connection, or `None` outside an execution."""
    # Not `callable_`: the loaders of a cached statement copy a parameter's value and drop that.
    return sa.bindparam(None, _Values(compute), type_=type_, expanding=True)


class _Values(Sequence[Any]):
    def __init__(self, compute: _Compute) -> None:
        self._compute = compute

    def _now(self) -> list[Any]:
        execution = _executing.get()
        if execution is None:
            return self._compute(None)
        connection, known = execution
        if self._compute not in known:
            try:
                known[self._compute] = self._compute(connection)
            except BaseException:
                end()
                raise
            # It may have executed a statement of its own.
            _executing.set(execution)
        return known[self._compute]

    def __len__(self) -> int:
        return len(self._now())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._now())

    def __getitem__(self, position: Any) -> Any:
        return self._now()[position]

    def __repr__(self) -> str:
        # Caches of results tell statements apart by this.
        return repr(self._now())
