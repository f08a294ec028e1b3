"""A batch of patterns as flat arrays, and the ways to rank one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skybasket.engine.records import LOWEST, POINT, Array, Record, blank


class Patterns(NamedTuple):
    utilities: Array  # int64
    supports: Array  # int32
    lengths: Array  # int32
    items: Array  # int32: the patterns' items one after another, in no order within a pattern.

    @classmethod
    def of(cls, found: Array, items: Array) -> Patterns:
        return cls(found["utility"].copy(), found["support"].copy(), found["length"].copy(), items.copy())

    @classmethod
    def join(cls, batches: Sequence[Patterns]) -> Patterns:
        if not batches:
            return cls(np.empty(0, np.int64), *(np.empty(0, np.int32),) * 3)
        return batches[0] if len(batches) == 1 else cls(*map(np.concatenate, zip(*batches, strict=True)))

    @property
    def size(self) -> int:
        return len(self.utilities)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    def offsets(self) -> Array:
        """Pattern i has `items[offsets[i]:offsets[i + 1]]`."""
        offsets = np.zeros(self.size + 1, np.int64)
        np.cumsum(self.lengths, out=offsets[1:])
        return offsets

    def split(self, count: int) -> tuple[Patterns, Patterns]:
        """The first `count` patterns, and the rest."""
        edges = (count, count, count, int(self.lengths[:count].sum()))
        pairs = list(zip(self, edges, strict=True))
        return Patterns(*(array[:edge] for array, edge in pairs)), Patterns(*(array[edge:] for array, edge in pairs))

    def where(self, keep: Array) -> Patterns:
        if keep.all():
            return self
        items = self.items[np.repeat(keep, self.lengths)]
        return Patterns(self.utilities[keep], self.supports[keep], self.lengths[keep], items)


def first_k(patterns: Patterns, k: int) -> tuple[Patterns, Record, Array]:
    """The first k of at least k patterns, in no order, and the k-th one's point and sorted items."""
    keep, tied = np.zeros(patterns.size, np.bool_), np.arange(patterns.size)
    for key in (-patterns.utilities, -patterns.supports, patterns.lengths):
        values = key[tied]
        edge = np.partition(values, k - 1)[k - 1]
        keep[tied[values < edge]] = True
        k -= int(np.count_nonzero(values < edge))
        tied = tied[values == edge]
        if len(tied) == 1:
            break
    items = np.sort(patterns.items[patterns.offsets()[tied, None] + np.arange(patterns.lengths[tied[0]])], axis=1)
    order = np.lexsort(items.T[::-1])[:k] if len(tied) > 1 else [0]
    keep[tied[order]] = True
    last = blank(POINT, utility=patterns.utilities[tied[0]], support=patterns.supports[tied[0]])
    return patterns.where(keep), last, items[order[-1]].astype(np.int32)


def skyline_layers(utilities: Array, supports: Array, layers: int) -> Array:
    """The dominance filter: each point's layer, from 1, or 0 if it lies in none of the first `layers`."""
    result = np.zeros(len(utilities), np.int32)
    left = np.lexsort((-utilities, -supports))
    for layer in range(1, layers + 1):
        if not len(left):
            break
        utility, support = utilities[left], supports[left]
        # In this order a point is undominated if it beats every earlier one, or repeats one that does.
        beats = utility > np.concatenate(([LOWEST], np.maximum.accumulate(utility)[:-1]))
        new = np.concatenate(([True], (utility[1:] != utility[:-1]) | (support[1:] != support[:-1])))
        inside = beats[new][np.cumsum(new) - 1]
        result[left[inside]] = layer
        left = left[~inside]
    return result
