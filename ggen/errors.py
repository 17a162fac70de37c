"""The one exception that stands for a user's mistake, and the one warning."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from ggen._spelling import is_command_line, spelt_for_caller


class GgenError(Exception):
    """A problem that the user can mend. The message gives the cause and the remedy.

    Write it with flags. In Python it names the keywords instead, such as `force=True`.

    Example:
        >>> ggen.fit("grid-small", model="er").sample(nodes=0)
        Traceback (most recent call last):
        ggen.errors.GgenError: nodes= takes N or MIN:MAX, from 1 to 10,000,000, ...
    """

    _in_python = ""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self._in_python = spelt_for_caller(self.with_flags)

    @property
    def with_flags(self) -> str:
        """The message as the command line shows it."""
        return super().__str__()

    def __str__(self) -> str:
        return self.with_flags if is_command_line() else self._in_python or self.with_flags


class GgenWarning(UserWarning):
    """Something was lost or assumed in reading or writing graphs."""


def unknown(what: str, name: str, known: Iterable[str]) -> GgenError:
    """The error for a name that does not exist, suggesting the nearest one that does."""
    choices = sorted(set(known))
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    # Without quotes, a user's label could be taken for a flag.
    shown = ", ".join(f"'{each}'" if re.search(r"(^|[\s(])-", each) else each for each in choices)
    return GgenError(f"Unknown {what} '{name}'.{hint} Choices: {shown or 'none'}.")
