"""Opaque text labels, stored as codes into a vocabulary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ggen.arrays import Array, Ints

MISSING = ""
"""The label of an item that has none, among others that do."""


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Ints
    vocabulary: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[object]) -> Labels:
        texts = [MISSING if value is None else str(value) for value in values]
        vocabulary = tuple(sorted(set(texts)))
        code = {text: index for index, text in enumerate(vocabulary)}
        return cls(np.fromiter(map(code.__getitem__, texts), np.int32, len(texts)), vocabulary)

    @classmethod
    def concatenate(cls, parts: Sequence[Labels | None], lengths: Sequence[int]) -> Labels | None:
        """Join under one sorted vocabulary. A part without labels becomes `MISSING`."""
        if all(part is None for part in parts):
            return None
        filled = [
            cls(np.zeros(length, np.int32), (MISSING,) if length else ()) if part is None else part
            for part, length in zip(parts, lengths, strict=True)
        ]
        vocabulary = tuple(sorted({text for part in filled for text in part.vocabulary}))
        return cls(np.concatenate([part.codes_in(vocabulary) for part in filled]), vocabulary)

    def __getitem__(self, selection: Array | slice) -> Labels:
        return Labels(self.codes[selection], self.vocabulary)

    def texts(self) -> list[str]:
        return list(map(self.vocabulary.__getitem__, self.codes.tolist()))

    def codes_in(self, vocabulary: tuple[str, ...]) -> Ints:
        """The codes under another vocabulary, with -1 for a label that it lacks."""
        if vocabulary == self.vocabulary:
            return self.codes
        code = {text: index for index, text in enumerate(vocabulary)}
        return np.array([code.get(text, -1) for text in self.vocabulary], np.int32)[self.codes]
