"""Long texts in blocks of whole lines, which keeps a parser's work in the cache."""

from collections.abc import Iterator


def blocks(text: str, start: int = 0, size: int = 2**20) -> Iterator[tuple[int, slice]]:
    """The number of each block's first line, and its place in the text."""
    line = line_at(text, start)
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        yield line, slice(start, stop)
        line, start = line + text.count("\n", start, stop), stop


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
