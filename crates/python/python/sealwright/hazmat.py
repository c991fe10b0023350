"""Schemes that authenticate nothing, take no nonce or are known to be weak. For research."""

from ._native import CopaPaper, CopaV1, Cope, NoncelessRiv

__all__ = ["CopaPaper", "CopaV1", "Cope", "NoncelessRiv"]
