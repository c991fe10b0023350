"""Errors that SQLAlchemy lets pass. It wraps any other in one that quotes the parameters."""

import contextlib
from collections.abc import Iterator

from sqlalchemy.exc import DBAPIError, DontWrapMixin

from .._errors import UsageError


class Refused(UsageError, DontWrapMixin):
    """A statement that cannot work with an encrypted field."""


class WrongType(TypeError, DontWrapMixin):
    """A value that is not of its field's type."""


@contextlib.contextmanager
def unwrapped(purpose: str) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise WrongType(f"{purpose}: {error}") from None
    except (DBAPIError, Refused):
        raise
    except Exception as error:
        cause = " ".join([str(error), *getattr(error, "__notes__", ())])
        raise Refused(f"{purpose} cannot be searched: {cause}") from error
