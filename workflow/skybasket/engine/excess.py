"""The goal of one pass of a bundle search: the candidates with the most excess utility."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from skybasket.engine.chance import Scales
from skybasket.engine.goals import Goal, fixed_floor
from skybasket.engine.patterns import Patterns, first_k
from skybasket.engine.records import Array

CHUNK = 1024  # Itemsets weighed between two rises of the floor.
SLACK = 1e-9  # A bound gives way by this share, so that rounding never prunes a candidate.


def excess_of(utilities: Array, supports: Array, expected: Array) -> Array:
    return utilities * ((supports - expected) / supports)


class MostExcess(Goal):
    """An itemset's excess is below its utility. So the search's floor is the `size`-th best excess so far, and what
    reaches that is weighed. The held patterns have their excess in place of their utility."""

    def __init__(self, size: int, scales: Callable[[], Scales], min_customers: int, shortest: int) -> None:
        super().__init__(fixed_floor(1), lambda *_: None)
        self.size, self.min_customers, self.shortest = size, min_customers, shortest
        self.held, self.least = Patterns.join([]), 0.0
        self._new_scales, self._own = scales, threading.local()

    @property
    def is_full(self) -> bool:
        """Whether there may be more candidates than those held."""
        return self.held.size >= self.size

    def take(self, patterns: Patterns) -> None:
        if not hasattr(self._own, "scales"):
            self._own.scales = self._new_scales()
        rest = patterns.where((patterns.utilities >= self.floor.levels[0]) & (patterns.lengths >= self.shortest))
        while rest.size:
            chunk, rest = rest.split(CHUNK)
            self._weigh(chunk, self._own.scales)

    def _weigh(self, chunk: Patterns, scales: Scales) -> None:
        share = np.minimum(1 - self.least / chunk.utilities, 1 / scales.standard.min_lift)
        verdicts = scales.weigh(chunk.lengths, chunk.items, chunk.supports * (share + SLACK))
        excess = excess_of(chunk.utilities, chunk.supports, verdicts["expected"])
        keep = (verdicts["passes"] > 0) & (verdicts["customers"] >= self.min_customers) & (excess >= self.least)
        if not keep.any():
            return
        with self.lock:
            self.held = Patterns.join([self.held, chunk._replace(utilities=excess).where(keep)])
            if self.is_full:
                self.held = first_k(self.held, self.size)[0]
                self.least = float(self.held.utilities.min())
                self.floor.levels[0] = max(int(self.least * (1 - SLACK)), 1)

    def ranked(self) -> list[Sequence[int]]:
        """The items of each, best first."""
        held = self.held
        itemsets = (sorted(items.tolist()) for items in np.split(held.items, held.offsets()[1:-1]))
        keys = zip((-held.utilities).tolist(), (-held.supports).tolist(), held.lengths.tolist(), itemsets, strict=False)
        return [items for *_, items in sorted(keys)]
