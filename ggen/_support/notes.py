"""What ggen tells the user beside its results, through the logger `ggen`."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ggen._spelling import own_frames, spelt_for_caller
from ggen.errors import GgenWarning

logger = logging.getLogger("ggen")


def note(message: str) -> None:
    """Report a choice or an assumption. `--quiet` hides it."""
    if logger.isEnabledFor(logging.INFO):
        logger.info(spelt_for_caller(message))


def warn(message: str) -> None:
    """Report something that changes the meaning of a result. It is always shown."""
    logger.warning(spelt_for_caller(message))


def caution(message: str, *, loss: bool = False) -> None:
    """Report an assumption about the user's data, or a loss of some, as a Python warning.

    A program that gives the logger a handler, as the command line does, gets it there instead.
    """
    if logger.handlers or logger.level > logging.WARNING:
        (warn if loss else note)(message)
        return
    note(message)
    warnings.warn(spelt_for_caller(message), GgenWarning, stacklevel=1 + len(list(own_frames())))


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back the notes of side work, which would be taken for the main work's."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
