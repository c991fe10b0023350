"""What a file writer and a channel remember of where they were opened."""

import os
import sys

from ._errors import UsageError


class Owner:
    """The process that opened a stream, and the exception that it was handling, if any."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._handling = sys.exception()

    def is_here(self) -> bool:
        """Tell whether this is that process, and not a forked child."""
        return self._process == os.getpid()

    def check(self) -> None:
        """Refuse a forked child, which would repeat nonces and may have inherited a held lock."""
        if not self.is_here():
            raise UsageError("an open stream cannot be used in a forked process")

    def is_unwinding(self) -> bool:
        """Tell whether a newer exception is being handled, as in `finally` or `__exit__`."""
        handling = sys.exception()
        return handling is not None and handling is not self._handling
