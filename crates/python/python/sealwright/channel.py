"""Whole messages over a socket or asyncio streams, between two sides that share a key.

The wire shows no message boundaries, and a replayed or cut stream is refused.

Start with the Noise channel: give an `Initiator` to `connect`, and a `Responder` to `accept`. It
has forward secrecy, names the service, and tells which key of a keyring the peer has.

`Channel(...)` and `AsyncChannel.start` make a plain channel, which has none of that. There a peer
with another key or other options is noticed by the first `recv`, not by the handshake. Anyone in
the other role with the same key is a valid peer, even this host itself, so give each service its
own key or `context`.
"""

from ._async_channel import AsyncChannel
from ._channel import Channel
from ._handshake import Options, Role
from ._native import Initiator, Responder

__all__ = ["AsyncChannel", "Channel", "Initiator", "Options", "Responder", "Role"]
