"""The exceptions. Failures of the system are `OSError`, and wrong types `TypeError`."""


class Error(Exception):
    """The base of Sealwright's exceptions. No message holds a key, a passphrase or plaintext."""

    __module__ = "sealwright"

    row: int | None = None
    """The row at fault, counted from 0, if the input was a column."""


class RejectedError(Error):
    """The input is not authentic or was cut short, no key fits it, or no trusted key signed it."""

    __module__ = "sealwright"


class UnknownKeyError(RejectedError):
    """A record, a token or a file names a key that was not given."""

    __module__ = "sealwright"

    key_id: str
    """The id that it names, as in `Key.id`; of a file's keys, the first. It is not authentic."""


class ExpiredError(RejectedError):
    """A token is authentic, but has expired or is older than the reader allows."""

    __module__ = "sealwright"


class UsageError(Error, ValueError):
    """The call asks for something that cannot be done, or a key is unusable."""

    __module__ = "sealwright"
