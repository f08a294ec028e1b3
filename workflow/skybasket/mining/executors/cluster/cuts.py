"""Cuts a plan's snapshot into first pieces of work, each with only the rows that it needs."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np

from skybasket.common import arrays
from skybasket.common.sqltext import literal, statement
from skybasket.engine.records import Lines
from skybasket.mining.executors.cluster.pieces import Cut
from skybasket.mining.groups import Group
from skybasket.mining.plan import Plan
from skybasket.mining.tidlists import LINE_TYPES

CUTS_PER_SLOT = 4
LARGEST_CUT = 4_000_000  # In cells, unless one item alone has more.
SMALL_GROUPS = 50_000  # Groups go whole, and several to a task, up to this many lines.
MEMORY_LIMIT = "1GB"


class Cutter:
    def __init__(self, plan: Plan, snapshot: Path, slots: int) -> None:
        self.plan, self.slots = plan, slots
        config = {"temp_directory": str(snapshot.parent / "spill"), "memory_limit": MEMORY_LIMIT, "threads": "2"}
        self.connection = duckdb.connect(config=dict(config))
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.execute(
            f"CREATE VIEW snapshot AS FROM read_parquet({literal(glob.escape(str(snapshot)))}, "
            "hive_partitioning = false)"
        )
        self.costs = arrays.to_numpy(self.connection.sql(statement("plan/cut_costs")).to_arrow_table()["cost"])

    def close(self) -> None:
        self.connection.close()

    def is_cut(self, group: Group) -> bool:
        """Whether the group is searched below its single items, which the pieces then do not emit."""
        return not len(group.required) and (len(self.plan.groups) == 1 or group.line_count > SMALL_GROUPS)

    def _lines(self, first: int, stop: int, chosen: str, enough: int = 1) -> Lines:
        query = statement("plan/cut", first=first, stop=stop, chosen=chosen, enough=enough)
        table = self.connection.sql(query).to_arrow_table()
        return Lines(*(arrays.to_numpy(table[name]).copy() for name in LINE_TYPES))

    def pieces(self, indexes: Sequence[int]) -> Iterator[tuple[list[tuple[int, Cut]], int]]:
        """Each task's pieces, as the index of their group and its rows, with the task's estimated cost."""
        batch: list[int] = []
        size = 0
        for index in indexes:
            group = self.plan.groups[index]
            if batch and (self.is_cut(group) or size >= self._batch_size() or index != batch[-1] + 1):
                yield self._whole(batch)
                batch, size = [], 0
            if self.is_cut(group):
                yield from self._cuts(index)
            else:
                batch.append(index)
                size += group.line_count
        if batch:
            yield self._whole(batch)

    def _batch_size(self) -> int:
        return min(SMALL_GROUPS, int(self.plan.line_starts[-1]) // (CUTS_PER_SLOT * self.slots))

    def _whole(self, indexes: Sequence[int]) -> tuple[list[tuple[int, Cut]], int]:
        groups = [self.plan.groups[index] for index in indexes]
        first, stop = groups[0].first, groups[-1].first + len(groups[-1].limits)
        chosen = f"rank >= {first} AND rank < {stop}"
        if len(groups[0].required):
            chosen = (
                f"position IN ({', '.join(str(group.first + item) for group in groups for item in group.required)})"
            )
        lines = self._lines(first, stop, chosen, max(len(groups[0].required), 1))
        edges = [
            *np.searchsorted(self.plan.ranks[lines.items], [group.first for group in groups]),
            len(lines.items),
        ]
        pieces = [
            (
                index,
                Cut(
                    Lines(
                        lines.items[start:end] - group.first,
                        lines.tids[start:end],
                        lines.utilities[start:end],
                    )
                ),
            )
            for index, group, start, end in zip(indexes, groups, edges, edges[1:], strict=False)
        ]
        return pieces, int(self.costs[first:stop].sum())

    def _cuts(self, index: int) -> Iterator[tuple[list[tuple[int, Cut]], int]]:
        """Ranges of items of about equal cost, from the highest TWU down, since those raise a floor soonest."""
        group = self.plan.groups[index]
        first, order = group.first, group.order
        sums = np.concatenate(([0], np.cumsum(self.costs[first : first + len(order)])))
        target = min(int(self.costs.sum()) // (CUTS_PER_SLOT * self.slots), LARGEST_CUT)
        high = len(order)
        while high:
            low = min(int(np.searchsorted(sums, sums[high] - target)), high - 1)
            # Closure tests also need the items that the search has passed.
            start = 0 if group.options.closure else low
            lines = self._lines(first + start, first + len(order), f"rank >= {first + low} AND rank < {first + high}")
            lines.items[:] -= first
            yield (
                [(index, Cut(lines, order[start:], range(low - start, high - start)))],
                int(sums[high] - sums[low]),
            )
            high = low
