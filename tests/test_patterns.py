"""The regular expressions in the source mean the same on every supported Python."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def possessive_groups(line):
    """Where each group begins that is repeated possessively."""
    opened = []
    for mark in re.finditer(r"\\.|\(|\)([*+?]\+)?", line):
        if mark[0] == "(":
            opened.append(mark.start())
        elif mark[0][0] == ")":
            start = opened.pop() if opened else 0
            yield from [start] if mark[1] else []


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before 3.11.5, as on Debian 12, any other group keeps the text of a failed attempt."""
    groups = [
        line[start:]
        for folder in ("ggen", "plugins")
        for path in (ROOT / folder).rglob("*.py")
        for line in path.read_text("utf-8").splitlines()
        for start in possessive_groups(line)
    ]
    assert groups and [group for group in groups if not group.startswith("(?>")] == []
