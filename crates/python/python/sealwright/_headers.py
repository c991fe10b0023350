"""Reading who can open a file, and changing that."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from . import _native
from ._arguments import (
    Keys,
    PassphraseCost,
    Readable,
    Signing,
    Trusted,
    Wrappers,
    listed,
    path_of,
)
from ._errors import UsageError
from ._native import Identity
from ._prompts import Prompts
from ._ranges import Ranges, Source
from ._stores import StorageOptions, is_url

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrOrBytesPath


class _Access(TypedDict, total=False):
    passphrase: str | None
    identities: Identity | Iterable[Identity] | None
    wrappers: Wrappers
    prompts: Prompts | None
    max_passphrase_memory: int | None
    signers: Trusted | None
    to_passphrase: str | None
    to_passphrase_cost: PassphraseCost | None
    to_recipients: str | Iterable[str] | None
    to_wrappers: Wrappers


class _Rekey(_Access, total=False):
    sign: Signing
    drop_signature: bool


def inspect(
    file: StrOrBytesPath | Readable, *, storage_options: StorageOptions = None
) -> dict[str, Any]:
    """Describe a Sealwright or age file as `sealwright inspect --json` does. It needs no key.

    Nothing in the result is authenticated. A file object that can seek is left where it was.
    """
    source = Source(file, storage_options)
    try:
        summary: dict[str, Any] = json.loads(_native.summarize(source.file, source.seekable))
    finally:
        if isinstance(source.file, Ranges):
            source.file.restore()
        source.close()
    return summary


def rewrap(
    path: StrOrBytesPath,
    key: Keys = None,
    *,
    to_key: Keys = None,
    context: str | ReadableBuffer = b"",
    **access: Unpack[_Access],
) -> list[dict[str, Any]]:
    """Replace ALL of a file's readers, atomically, without encrypting its data again.

    `key`, `passphrase`, `identities`, `wrappers`, `prompts`, `max_passphrase_memory`, `signers` and
    `context` open it, as in `sealwright.open`. `to_key`, `to_passphrase` (with
    `to_passphrase_cost`), `to_recipients` and `to_wrappers` are the new readers. A signature stays.

    Returns the old slots, as `inspect` gives them, whose readers may be gone. A header does not
    say whose a passphrase's or a recipient's slot is, so those count even if you named them again.

    A former reader can still open the file, and forge others for its new keys. To shut someone
    out, use `rekey`.
    """
    return _rewrite(path, False, key, to_key, context, access)


def rekey(
    path: StrOrBytesPath,
    key: Keys = None,
    *,
    to_key: Keys = None,
    context: str | ReadableBuffer = b"",
    **access: Unpack[_Rekey],
) -> list[dict[str, Any]]:
    """Like `rewrap`, but encrypt the data again too. An age file becomes a Sealwright file.

    To shut someone out, rekey to keys that never had a slot in a file that they could open.

    `sign` signs the new file. An old signature cannot stay, so a signed file needs either both
    `signers` and `sign`, or `drop_signature=True`.
    """
    return _rewrite(path, True, key, to_key, context, access)


def _rewrite(
    path: StrOrBytesPath,
    rekey: bool,
    key: Keys,
    to_key: Keys,
    context: str | ReadableBuffer,
    access: _Access,
) -> list[dict[str, Any]]:
    if is_url(path):
        raise UsageError(
            "rewrap and rekey take a local path, since a store has no lock against other writers; "
            "to encrypt an object again, copy it from open(url, 'rb') to open(url, 'wb')"
        )
    slots = _native.rewrite(path_of(path), rekey, listed(key), listed(to_key), context, {**access})
    return [json.loads(slot) for slot in slots]
