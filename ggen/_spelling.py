"""Messages name flags on the command line, and keywords in Python.

Every message, a plugin's too, is written once, with flags. It is respelt where it is shown.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_FIXED = {
    "directed": "directed=True",
    "undirected": "directed=False",
    "dry-run": "dry_run=True",
    "force": "force=True",
    "lossy": "lossy=True",
    "quick": "quick=True",
    "resume": "resume=True",
    "plugin": "ggen.registry.plugins().add_file",
}
_OF_NAMES = "codec|device|encoding|format|metric|model|orderer|protocol|require"
_OF_VALUES = (
    "batch-size|class|count|data|extend|jobs|minutes|most-graphs|nodes|orders|out|permutations|"
    "scheduler|seed|steps|temperature|train|where"
)
_RENAMED = {"class": "graph_class", "metric": "metrics"}

_FLAG = re.compile(r"--\w|-o \w|`ggen ")
_END = r"(?=[.,;:)]*(?:\s|$))"
_OPTION = rf"-o (\w[\w-]*\.[\w-]+)(?:=(\S*?(?:,\.\.\.)?))?{_END}"
# A word after a flag is its value only where the sentence cannot go on with it.
_JOINING = "and|for|if|instead|is|or|to|too|would"
_NAME = rf"(?!(?:{_JOINING})\b)\+?\w[\w:+-]*?(?=[.,;:)]+(?:\s|$)|$| -| (?:{_JOINING})\b)"
_VALUE = rf"[A-Z]{{2,}}{_END}|[^\s'\"]*[\d=][^\s'\"]*?{_END}"
_PARTS = re.compile(
    rf"""(?P<quoted>(?<!\w)(?:'.*?'|".*?")(?=[.,;:)\]}}?]*(?:\s|$)))"""
    r"|`ggen (?P<command>bench|draw|evaluate|fit|inspect|run|sample|score)(?: (?P<of>[^`]+))?`"
    r"|(?<![^\s(])(?:"
    rf"(?P<options>{_OPTION}(?: {_OPTION})*)"
    rf"|--(?P<fixed>{'|'.join(_FIXED)}){_END}"
    rf"|--(?P<of_name>{_OF_NAMES}){_END}(?: (?P<name>{_NAME}))?"
    rf"|--(?P<of_value>{_OF_VALUES}){_END}(?: (?P<value>{_VALUE}))?"
    r")"
)

_commands: list[None] = []


@contextmanager
def on_command_line() -> Iterator[None]:
    """Flags stay flags, in every thread."""
    _commands.append(None)
    try:
        yield
    finally:
        _commands.pop()


def is_command_line() -> bool:
    """Whether a command is running in this process."""
    return bool(_commands)


def spelt_for_caller(message: str) -> str:
    """In Python, with keywords for flags. What is in quotes or was passed to ggen is kept."""
    if _commands or not _FLAG.search(message):
        return message
    spans = [
        found.span()
        for text in _users_texts()
        if text != message
        for found in re.finditer(re.escape(text), message)
    ]

    def respelt(part: re.Match[str]) -> str:
        is_users = any(start <= part.start() < end for start, end in spans)
        return part[0] if is_users or part["quoted"] else _in_python(part)

    return _PARTS.sub(respelt, message)


def own_frames() -> Iterator[FrameType]:
    """From the caller's outwards, for as long as they are in ggen or its built-in plugins."""
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_own(frame):
        yield frame
        frame = frame.f_back


def _is_own(frame: FrameType) -> bool:
    return bool(re.match(r"ggen(_plugins)?(\.|$)", frame.f_globals.get("__name__", "")))


def _users_texts() -> set[str]:
    """Paths stand in messages without quotes: those at work, and the texts that the user passed."""
    paths: list[object] = []
    passed: list[object] = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if _is_own(frame):
            values = frame.f_locals
            paths += [value for value in values.values() if isinstance(value, os.PathLike)]
            code = frame.f_code
            names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            passed = [values.get(name) for name in names if name != "message"]
        frame = frame.f_back
    texts = [*map(str, paths), *(value for value in passed if isinstance(value, str))]
    parts = (part for text in texts for part in (text, *re.split(r"[/\\]", text)))
    return set(filter(_FLAG.search, parts))


def _in_python(part: re.Match[str]) -> str:
    if command := part["command"]:
        if command not in ("sample", "score"):
            return f"`ggen.{command}`"
        model = f"ggen.load({_literal(part['of'])})" if part["of"] else "model"
        return f"`{model}.{command}`"
    if part["options"]:
        pairs = (_option(*pair) for pair in re.findall(_OPTION, part["options"]))
        return f"options={{{', '.join(pairs)}}}"
    if part["fixed"]:
        return _FIXED[part["fixed"]]
    flag, value = part["of_name"] or part["of_value"], part["name"] or part["value"]
    text = _literal(value) if value else ""
    keyword = _RENAMED.get(flag, flag.replace("-", "_"))
    return f"{keyword}=[{text}]" if text and flag == "metric" else f"{keyword}={text}"


def _option(key: str, value: str) -> str:
    # In reading, a number may be the name of a column, which is a text.
    is_name = key.startswith("data.") and value.isdecimal()
    return f'"{key}": ' + (f'"{value}"' if is_name else _literal(value) if value else "...")


def _literal(text: str) -> str:
    if text in ("true", "false"):
        return text.title()
    is_number = re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?(e-?\d+)?", text)
    return text if is_number else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
