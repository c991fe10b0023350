"""What the vectors do not cover: bad settings and arbitrary lengths."""

import random

import pytest

from sealwright import RejectedError, UsageError, hazmat
from sealwright.schemes import Copa, Flex, MeeCbc, MeeCbcTls12, Riv

SHORT, LONG = bytes(range(16)), bytes(range(32))


@pytest.mark.parametrize(
    "call",
    [
        lambda: Flex.och(SHORT[:15]),
        lambda: Flex.och(LONG, permutation="aes"),
        lambda: Flex.civ(LONG, hidden_nonce=33),
        lambda: Flex.robust(LONG, stretch=0),
        lambda: Flex.och_with_short_tag(LONG, tag_length=15),
        lambda: Flex.civ_with_short_tag(LONG, tag_length=33),
        lambda: Flex.civ(LONG, hidden_nonce=16).encrypt(b"short", b""),
        lambda: Flex.civ(LONG, hidden_nonce=16).decrypt(SHORT, bytes(48)),
        lambda: Riv(LONG),
        lambda: Riv(SHORT, passes=1),
        lambda: Riv(SHORT, block_size=512),
        lambda: Riv(SHORT).encrypt(b"", b""),
        lambda: Copa(SHORT).decrypt(SHORT[:12], bytes(33)),
        lambda: hazmat.Cope(SHORT).decrypt(bytes(17)),
        lambda: MeeCbc(LONG, SHORT),
        lambda: MeeCbcTls12(SHORT, LONG).encrypt(0, SHORT, bytes(2**14 + 1)),
        lambda: MeeCbcTls12(SHORT, LONG).encrypt(0, SHORT, b"", padding=0),
    ],
)
def test_bad_settings_are_usage_errors(call):
    with pytest.raises(UsageError):
        call()


def test_flex_takes_a_key_or_its_bytes(keyring):
    key = keyring.primary
    ciphertext = Flex.och(key, b"setup").encrypt(b"nonce", b"data")
    assert Flex.och(key.expose_bytes(), b"setup").decrypt(b"nonce", ciphertext) == b"data"


@pytest.mark.parametrize(
    ("cipher", "sealing", "opening"),
    [
        (Flex.och(LONG), [SHORT], [SHORT]),
        (Flex.civ(LONG, hidden_nonce=16), [SHORT], [b""]),
        (Flex.robust(LONG, stretch=16), [SHORT], [SHORT]),
        (Flex.och_with_short_tag(LONG, tag_length=16), [SHORT], [SHORT]),
        (Flex.civ_with_short_tag(LONG, tag_length=21, hidden_nonce=16), [SHORT], [b""]),
        (Riv(SHORT), [SHORT], [SHORT]),
        (hazmat.NoncelessRiv(SHORT, passes=2), [], []),
        (Copa(SHORT), [SHORT], [SHORT]),
        (hazmat.CopaPaper(SHORT), [], []),
        (MeeCbc(SHORT, LONG), [SHORT], []),
    ],
)
def test_every_length_round_trips_and_noise_is_rejected(cipher, sealing, opening):
    for size in [*range(100), 100_001]:
        data = random.Random(size).randbytes(size)
        assert cipher.decrypt(*opening, bytearray(cipher.encrypt(*sealing, data))) == data
        with pytest.raises(RejectedError):
            cipher.decrypt(*opening, data)


def test_a_tls_record_has_the_shortest_padding_by_default():
    tls = MeeCbcTls12(SHORT, LONG)
    record = tls.encrypt(5, SHORT, b"hello")
    assert (len(record), tls.decrypt(5, record)) == (69, (23, b"hello"))
