import datetime as dt
import math
import os
import pickle
import time
from http.cookies import SimpleCookie
from urllib.parse import quote

import pytest

from sealwright import ExpiredError, Keyring, RejectedError, Tokens, UnknownKeyError, UsageError

KEYRING = Keyring.generate()
TOKENS = Tokens(KEYRING, "reset")


def test_a_token_needs_no_quoting_and_opens_as_text_or_bytes():
    token = TOKENS.issue(bytes(range(256)), dt.timedelta(hours=1), associated_data=7)
    assert quote(token, safe="") == token
    assert SimpleCookie({"t": token})["t"].coded_value == token
    assert TOKENS.open(token, "7") == TOKENS.open(token.encode(), 7, 3600) == bytes(range(256))
    assert token != TOKENS.issue(bytes(range(256)), 3600, 7)


def test_only_an_authentic_token_is_said_to_have_expired():
    short, long = TOKENS.issue(b"", 0.001), TOKENS.issue(b"", 3600)
    time.sleep(1.01 - time.time() % 1)
    for token, max_age in (short, None), (long, dt.timedelta(0)):
        with pytest.raises(ExpiredError):
            TOKENS.open(token, max_age=max_age)
        with pytest.raises(RejectedError) as caught:
            TOKENS.open(token, "another", max_age)
        assert type(caught.value) is RejectedError


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_nonce_repeats_in_a_fork():
    def issue():
        return [TOKENS.issue(b"", 3600) for _ in range(200)]

    before, (reading, writing) = issue(), os.pipe()
    if (child := os.fork()) == 0:
        os.write(writing, " ".join(issue()).encode())
        os._exit(0)
    after = issue()
    os.close(writing)
    with open(reading) as pipe:
        theirs = pipe.read().split()
    os.waitpid(child, 0)
    assert len({*before, *after, *theirs}) == 600


def test_a_rotation():
    rotated = KEYRING.rotated()
    assert Tokens(rotated, "reset").open(TOKENS.issue(b"a", 3600)) == b"a"
    with pytest.raises(UnknownKeyError) as caught:
        TOKENS.open(Tokens(rotated, "reset").issue(b"a", 3600))
    assert caught.value.key_id == rotated.primary.id


@pytest.mark.parametrize(
    "token", ["", "swt1.\ud800", "swt1.é", b"\xff", "swt1." + "A" * 2**20], ids=len
)
def test_whatever_a_stranger_sends_is_rejected(token):
    with pytest.raises(RejectedError):
        TOKENS.open(token)


def test_a_wrong_time_is_refused():
    for ttl in 0, -1, math.nan, math.inf, 2**64, 10**400, dt.timedelta(seconds=-1):
        with pytest.raises(UsageError):
            TOKENS.issue(b"", ttl)
    for ttl in None, True, "60", dt.datetime.now():
        with pytest.raises(TypeError):
            TOKENS.issue(b"", ttl)


def test_tokens_cannot_be_pickled():
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(TOKENS)
