"""What a search is given."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from skybasket.engine.goals import Goal
from skybasket.engine.patterns import Patterns
from skybasket.engine.records import Array, Constraints, Lines, PairMap

FEW_LINES = 3000


@dataclass
class Problem:
    """One dataset or group, with what to look for in it."""

    goal: Goal
    constraints: Constraints
    required: Array  # Items that every pattern has.
    closure: Literal["closed", "maximal"] | None
    order: Array = None  # The items by rising TWU.
    lines: Callable[[], Lines] | None = None  # Reads them, so that they take no memory once they are rows.
    pairs: PairMap | None = None
    utilities: Array = None  # Each item's utility and support, as SQL counted them.
    supports: Array = None
    forest: Array = None  # In a cross-level search, which has no closure.
    may_be_narrowed: bool = False  # By ruling out rare patterns.
    stopped: Array = None
    slices: Iterator[int] = field(default_factory=itertools.count)  # Counts the time slices of this pass.

    @cached_property
    def is_small(self) -> bool:
        return self.supports is not None and self.supports.sum() < FEW_LINES

    def read(self) -> Lines:
        assert self.lines is not None
        return self.lines()

    def begin(self, stopped: Array, threads: int) -> None:
        """Get ready for a pass over the data. That may take so many threads, and ends early once `stopped` is set."""
        self.stopped, self.slices = stopped, itertools.count()
        self.constraints.limits["rare"] = 0

    def finish(self, stopped: Array) -> bool:
        """True if it needs another pass."""
        return self.goal.finish(stopped)

    def offer_singles(self) -> None:
        """For a search that starts below the single items, and so emits none unless it tests closure."""
        if self.closure or self.constraints.limits["min_length"] > 1:
            return
        items = np.flatnonzero(self.utilities >= self.goal.levels(self.supports)).astype(np.int32)
        if self.goal.count_only:
            self.goal.count(len(items), len(items))
        else:
            self.goal.take(Patterns(self.utilities[items], self.supports[items], np.ones(len(items), np.int32), items))
