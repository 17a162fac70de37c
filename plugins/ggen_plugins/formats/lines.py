"""Long texts in blocks of whole lines, which keeps a parser's work in the cache."""

from collections.abc import Iterator


def blocks(text: str, start: int = 0, size: int = 2**21) -> Iterator[tuple[int, str]]:
    """The number of each block's first line, and the block."""
    line = text.count("\n", 0, start) + 1
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        block = text[start:stop]
        yield line, block
        line, start = line + block.count("\n"), stop


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
