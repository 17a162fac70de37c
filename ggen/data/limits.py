"""The most that is read. Each limit lies far above real use, and input past it is refused."""

MAX_NODES = 50_000_000
MAX_EDGES = 200_000_000
MAX_IMPLIED_EDGES = 5_000_000
"""Those that a file stands for without listing them, as `{a b} -> {c d}` does in DOT."""
MAX_VALUES = 500_000_000
"""In the columns of one level, missing ones included."""
MAX_NESTING = 100
MAX_BYTES = 2**31 - 2**20
"""Of one file, after decompression."""
MAX_MEMBERS = 200_000
"""The files in one archive. Their size in all has the limits of one compressed file."""
MAX_EXPANSION = 200
"""How many times its own size a compressed file may become, once past `FREE_EXPANSION` bytes."""
FREE_EXPANSION = 2**28


def most_expanded(compressed_bytes: int) -> int:
    """The bytes that a compressed file of this size may become."""
    return min(MAX_BYTES, max(FREE_EXPANSION, MAX_EXPANSION * compressed_bytes))
