"""How far long work has come: a bar in a terminal or a notebook, and in a log a few lines."""

import html
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Protocol, TypeAlias

from ggen._support.notes import logger, note
from ggen._support.text import printable

_SECONDS_UNSHOWN, _SECONDS_BETWEEN_MOVES, _SECONDS_BETWEEN_LINES = 1.0, 0.2, 10.0
_Move: TypeAlias = Callable[[float, str], None]
_shown = threading.Lock()
"""Work within work has no bar of its own."""


class Show(Protocol):
    """Is told the share that is done."""

    def __call__(self, share: float, status: str = "", /) -> None: ...


@contextmanager
def progress_bar(title: str, lasting: bool = False) -> Iterator[Show]:
    """Gives a function that is told the share that is done, and perhaps a few words.

    Quick work shows nothing. A `lasting` bar appears at once, and stays in a notebook.
    """
    bar = _notebook_bar if _is_notebook() else _terminal_bar if _is_terminal() else None
    is_wanted = logger.isEnabledFor(logging.INFO) or (bar and not logger.level)
    if not (is_wanted and _shown.acquire(blocking=False)):
        yield lambda share, status="": None
        return
    move: _Move | None = None
    due = monotonic() + (_SECONDS_UNSHOWN * (not lasting) if bar else _SECONDS_BETWEEN_LINES)

    def show(share: float, status: str = "") -> None:
        nonlocal due, move
        if monotonic() < due and not (move and share >= 1):
            return
        text = printable(f"{title}: {status}" if status else title)
        if bar:
            move = move or stack.enter_context(bar(lasting))
            move(min(share, 1), text)
        else:
            note(f"  {share:4.0%} {text}")
        due = monotonic() + (_SECONDS_BETWEEN_MOVES if bar else _SECONDS_BETWEEN_LINES)

    with ExitStack() as stack:
        stack.callback(_shown.release)
        if bar and lasting:
            show(0)
        yield show


def _is_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def _terminal_bar(lasting: bool) -> Iterator[_Move]:
    from rich import progress as bars
    from rich.console import Console

    text = bars.TextColumn("{task.description}", markup=False)
    columns = (bars.BarColumn(20), bars.TaskProgressColumn(), bars.TimeElapsedColumn(), text)
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=text)


@contextmanager
def _notebook_bar(lasting: bool) -> Iterator[_Move]:
    """Plain HTML that is updated in place, since rich would need widgets to be installed."""
    display = sys.modules["IPython"].display.display
    handle = display({"text/plain": ""}, raw=True, display_id=True)

    def move(share: float, text: str) -> None:
        line = f"{share:.0%} {text}"
        bar = f'<progress value="{share:.3f}"></progress> {html.escape(line)}'
        handle.update({"text/plain": line, "text/html": bar}, raw=True)

    try:
        yield move
    finally:
        if not lasting:
            handle.update({"text/plain": "", "text/html": ""}, raw=True)
