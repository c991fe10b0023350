"""The loop of a backfill. Each framework brings the moving of one batch, with its own locks."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ._errors import UsageError
from ._fields import Codec


@dataclasses.dataclass(frozen=True)
class Progress:
    """What a backfill has done so far."""

    __module__ = "sealwright"

    seen: int = 0
    """The rows that it has looked at."""
    moved: int = 0
    """The rows that it has written again."""
    failed: tuple[tuple[Any, Exception], ...] = ()
    """The id of each row that it had to leave as it was, with the cause."""
    last: Any = None
    """The id of the last row whose batch is committed. Give it as `after` to go on from there."""


def run_backfill(
    codecs: Sequence[Codec],
    move: Callable[[Any], Progress | None],
    *,
    to: str | Collection[str] | None,
    batch_size: int,
    after: Any,
    on_progress: Callable[[Progress], object] | None,
) -> Progress:
    """Add up batches. `move` commits the one after an id, or returns `None` if no row is left."""
    if batch_size < 1:
        raise UsageError("batch_size must be at least 1")
    # Keys that cannot be loaded are no fault of a row.
    primaries = [_target(codec, to) for codec in codecs]
    progress = Progress(last=after)
    while True:
        batch = move(progress.last)
        if primaries != [codec.keyring().primary.id for codec in codecs]:
            raise UsageError("the primary key changed during the backfill; run it from the start")
        if batch is None:
            return progress
        progress = Progress(
            seen=progress.seen + batch.seen,
            moved=progress.moved + batch.moved,
            failed=progress.failed + batch.failed,
            last=batch.last,
        )
        if on_progress is not None:
            on_progress(progress)


def _target(codec: Codec, to: str | Collection[str] | None) -> str:
    """Return the id of the key that a backfill moves the field to, if the caller means that key.

    A keyring does not show which of its keys is the newer. With a copy from before a promotion, a
    backfill would move every row to the key that is about to be retired, and report success.
    """
    keyring = codec.keyring()
    if to is None and len(keyring.keys) > 1:
        raise UsageError(
            f"the keyring of {codec.purpose} has several keys, so the backfill needs `to`: the id "
            "of the key that rows must move to"
        )
    if to is not None and keyring.primary.id not in ([to] if isinstance(to, str) else to):
        raise UsageError(
            f"the primary key of {codec.purpose} here is {keyring.primary.id}, which `to` does not "
            "name; promote the new key, and deliver or reload the keyring"
        )
    return keyring.primary.id
