"""Pair TWUs, from a self-join of the reorganized transactions."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.engine.memory import Budget
from skybasket.engine.records import Array, PairMap
from skybasket.mining.groups import Group, Pairs
from skybasket.store.session import Session

BYTES_PER_PAIR = 80
SLICE_PAIRS = 2_500_000


def over(session: Session, reorganized: str, name: str, **parts: object) -> str:
    """A file of sql/ that reads the reorganized transactions."""
    return f"WITH reorganized AS NOT MATERIALIZED ({reorganized}) FROM ({session.sql(name, **parts)})"


class SelfJoin:
    """At first only its `rows` are counted, so that the caller can decide whether to run it."""

    def __init__(self, session: Session, reorganized: str, groups: Sequence[Group], lines: int) -> None:
        self.session, self.reorganized, self.groups, self.lines = session, reorganized, groups, lines
        self.rows: int = session.value(over(session, reorganized, "plan/join_rows"))
        self.most_pairs = min(self.rows, sum(len(group.limits) for group in groups) ** 2 // 2)

    def _columns(self, names: Sequence[str]) -> list[Array]:
        """Of the pairs that reach the lowest floor. A slice at a time keeps DuckDB's hash table small."""
        lowest = min(int(group.goal.floor.levels[-1]) for group in self.groups)
        count = math.ceil(self.most_pairs / max(SLICE_PAIRS, self.lines)) or 1  # Each slice reads all lines.
        slices = []
        for index in range(count):
            query = over(self.session, self.reorganized, "stages/pair_twu", firsts=f"a.position % {count} = {index}")
            slices.append(self.session.arrow(f"SELECT {', '.join(names)} FROM ({query}) WHERE twu >= {lowest}"))
        table = pa.concat_tables(slices)
        return [arrays.to_numpy(table[name]) for name in names]

    def co_existence_map(self, ranks: Array, budget: Budget) -> PairMap | None:
        """For the papers' algorithms, which look every pair up."""
        if not self.groups:
            return None
        budget.require(BYTES_PER_PAIR * self.most_pairs)
        a, b, supports, twus = self._columns(("position_a", "position_b", "support", "twu"))
        a, b = ranks[a], ranks[b]
        a, b = np.minimum(a, b), np.maximum(a, b)
        order = np.argsort(a.astype(np.int64) * len(ranks) + b)
        starts = np.searchsorted(a[order], np.arange(len(ranks) + 1, dtype=np.int32))
        return PairMap(starts, b[order], supports[order], twus[order])

    def tighten_groups(self) -> None:
        """For `auto`, which keeps only what the pairs say of each floor and each item."""
        if not self.groups:
            return
        pairs = Pairs(*self._columns(Pairs._fields))
        if len(self.groups) > 1:
            order = np.argsort(pairs.position_a)
            pairs = Pairs(*(column[order] for column in pairs))
        edges = [0, *np.searchsorted(pairs.position_a, [group.first for group in self.groups[1:]]), len(pairs.twu)]
        for group, start, stop in zip(self.groups, edges, edges[1:], strict=False):
            group.use_pairs(Pairs(*(column[start:stop] for column in pairs)))
