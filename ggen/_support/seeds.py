"""One seed, split into an independent stream for each stage."""

import zlib

import numpy as np

from ggen.errors import GgenError


def require_valid(seed: int) -> None:
    """Refuse a negative seed."""
    if seed < 0:
        raise GgenError(f"The seed must be 0 or more, not {seed}.")


def stream(seed: int, stage: str, *counters: int) -> np.random.Generator:
    """The same arguments always give the same stream, whatever was drawn before."""
    require_valid(seed)
    key = (zlib.crc32(stage.encode()), *counters)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
