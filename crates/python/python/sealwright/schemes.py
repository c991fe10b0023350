"""The schemes themselves, for protocols of your own. You choose the nonces.

Most programs want `sealwright.open`, `sealwright.Records` or `sealwright.channel` instead.
"""

from ._native import Copa, Flex, MeeCbc, MeeCbcTls12, Riv

__all__ = ["Copa", "Flex", "MeeCbc", "MeeCbcTls12", "Riv"]
