"""A user's vectors in this process, in 8 bits. Adding some does not copy the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np
import simsimd
from numpy.typing import NDArray

Array = NDArray[Any]
_SMALL_BLOCK = 4096
_CLIPPED_AT = 6  # times a component's usual size


@dataclass(frozen=True)
class Meanings:
    blocks: tuple[Array, ...] = ()
    # Sorted, with the row of each. The first 8 bytes of a digest are enough to tell one user's texts apart.
    digests: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int32))

    def __len__(self) -> int:
        return len(self.rows)

    def with_added(self, parts: Sequence[tuple[Array, Array]]) -> Self:
        """Each part is digests, and their vectors from `quantised`."""
        blocks = list(self.blocks)
        for _, block in parts:
            blocks.append(np.concatenate([blocks.pop(), block]) if blocks and len(blocks[-1]) < _SMALL_BLOCK else block)
        added = np.concatenate([digests for digests, _ in parts])
        order = np.argsort(added)
        places = np.searchsorted(self.digests, added[order])
        digests, rows = np.insert(self.digests, places, added[order]), np.insert(self.rows, places, len(self) + order)
        return type(self)(tuple(blocks), digests, rows)

    def rows_of(self, digests: Array) -> Array:
        """-1 where there is no vector."""
        if not len(self):
            return np.full(len(digests), -1)
        places = np.searchsorted(self.digests, digests).clip(max=len(self) - 1)
        return np.where(self.digests[places] == digests, self.rows[places], -1)

    def cosines(self, vector: Array) -> Array:
        query = _table(len(vector))[vector.astype(">f2").view(np.uint16)][None]
        distances = [np.asarray(simsimd.cdist(query, block, "cosine", out_dtype="float32"))[0] for block in self.blocks]
        return 1 - np.concatenate(distances)  # type: ignore[no-any-return]

    def unit_vectors(self, rows: Array) -> Array:
        found, first = np.zeros((len(rows), self.blocks[0].shape[1]), np.float32), 0
        for block in self.blocks:
            inside = (first <= rows) & (rows < first + len(block))
            found[inside] = block[rows[inside] - first]
            first += len(block)
        return found / np.linalg.norm(found, axis=1, keepdims=True).clip(1)  # type: ignore[no-any-return]


def quantised(packed: bytes, count: int) -> Array:
    """From pgvector's binary form, in which each vector follows a header of four bytes."""
    halves = np.frombuffer(packed, np.uint16).reshape(count, -1)[:, 2:]
    return _table(halves.shape[1]).take(halves)


@cache
def _table(dimensions: int) -> Array:
    """For each big-endian 16-bit float."""
    values = np.nan_to_num(np.arange(1 << 16, dtype=np.uint16).view(">f2").astype(np.float32)).clip(-1, 1)
    return (values * 127 * dimensions**0.5 / _CLIPPED_AT).round().clip(-127, 127).astype(np.int8)  # type: ignore[no-any-return]
