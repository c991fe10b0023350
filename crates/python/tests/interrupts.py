"""Raises an exception at each point where a signal handler could."""

import contextlib
import gc
import itertools
import os
import sys

import sealwright


class Interrupt(BaseException):
    pass


@contextlib.contextmanager
def interrupt_at(count):
    """Raises inside the package where a signal handler could: at the `count`th start of a function
    or return from a built-in one. The list that it gives is filled if there were that many."""
    steps, fired = itertools.count(), []
    package = os.path.dirname(sealwright.__file__)

    def step(frame, event, _):
        inside = frame.f_code.co_filename.startswith(package)
        if inside and event in ("call", "c_return") and next(steps) == count:
            fired.append(True)
            raise Interrupt

    # A collection would run the `__del__` of an earlier test's writer, where nothing can raise.
    gc.disable()
    sys.setprofile(step)
    try:
        yield fired
    finally:
        sys.setprofile(None)
        gc.enable()


def at_every_step(attempt):
    for count in itertools.count():
        if not attempt(count):
            return count
