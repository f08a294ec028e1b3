"""The SQL stage: TUs, TWUs, the reorganized transactions, pair TWUs and the tid lists, in that order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket import arrays
from skybasket.engine.goals import Problem
from skybasket.engine.layout import Array, Lines, PairMap
from skybasket.engine.memory import BYTES_PER_LINE, Budget
from skybasket.mining.groups import Group, GroupTotals, Items, Pairs
from skybasket.mining.request import Request
from skybasket.mining.spool import Spool
from skybasket.sqltext import literal
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

LARGE_K = 50  # For a smaller k, the single items seed the floor well enough.
BYTES_PER_PAIR = 80
SLICE_PAIRS = 2_500_000
LINE_FILES = {"position": np.int32, "tid": np.int32, "amount": np.int64}


class Plan:
    """Everything that a search and its write-back need from the database, which can then be let go."""

    def __init__(
        self, session: Session, dataset: Dataset, request: Request, include: Sequence[int], exclude: Sequence[int],
        folder: Path, spool: Spool, budget: Budget,
    ) -> None:  # fmt: skip
        self.session, self.dataset, self.request, self.folder, self.budget = (
            session,
            dataset,
            request,
            folder,
            budget,
        )
        self.lines = self._lines_sql(exclude)
        self.totals = self._totals()
        # One row for each item of each group. The names stay here, since the dataset may be replaced meanwhile.
        self.items = self._table(
            session.sql("plan/items", lines=self.lines, item_count=dataset.items, dataset_id=dataset.dataset_id)
        )
        items = Items(*(arrays.to_numpy(self.items[name]) for name in Items._fields))
        edges = np.searchsorted(arrays.to_numpy(self.items["group_id"]), np.arange(len(self.totals) + 1))
        baskets = self._largest_baskets()
        self.groups = [
            Group(totals, items.at(slice(start, stop)), list(include), baskets, dataset, request, spool, budget)
            for totals, start, stop in zip(self.totals, edges, edges[1:], strict=False)
        ]
        self.promising = np.flatnonzero(np.concatenate([group.promising for group in self.groups]))
        self.groups = [group for group in self.groups if len(group.limits)]
        self.ranks = np.empty(len(self.promising), np.int32)  # By position: the place in its group's TWU order.
        first = 0
        for group in self.groups:
            group.first, first = first, first + len(group.limits)
            self.ranks[group.first + group.order] = np.arange(group.first, first)
        self.line_starts = np.concatenate(([0], np.cumsum(items.support[self.promising])))
        self.pair_source = "engine"
        self.join_rows: int | None = None
        self.pair_map: PairMap | None = None
        self._reorganize()

    def _table(self, sql: str) -> Any:
        return self.session.connection.sql(sql).to_arrow_table()

    def _lines_sql(self, exclude: Sequence[int]) -> str:
        """The dataset's lines. With groups, an item counts as another item in each."""
        mining, item, join = self.session.mining, "item_id", ""
        if self.request.per_group:
            item = f"group_id::BIGINT * {self.dataset.items} + item_id"
            join = f"JOIN {mining}.stored_transactions USING (dataset_id, tid)"
        without = f"AND item_id NOT IN ({', '.join(map(str, exclude))})" if exclude else ""
        return (
            f"SELECT tid, {item} AS item, amount FROM {mining}.stored_lines {join} "
            f"WHERE dataset_id = {self.dataset.dataset_id} {without}"
        )

    def _totals(self) -> list[GroupTotals]:
        dataset = self.dataset
        if not self.request.per_group:
            return [GroupTotals(0, None, dataset.transactions, int(dataset.positive_utility / dataset.unit))]
        return [
            GroupTotals(*row)
            for row in self.session.rows(self.session.sql("plan/groups", dataset_id=dataset.dataset_id))
        ]

    def _largest_baskets(self) -> list[list[int]]:
        """Transactions whose subsets may seed a large top-k: all must be patterns, and earn no less elsewhere."""
        request, dataset = self.request, self.dataset
        if not request.top_k or request.top_k < LARGE_K or dataset.total_utility < dataset.positive_utility:
            return []
        if not request.parameters().keys() <= {"top_k", "min_length", "exclude"}:
            return []
        query = self.session.sql(
            "plan/largest_baskets", lines=self.lines, enough=request.top_k.bit_length() + (request.min_length or 0)
        )
        return [basket for (basket,) in self.session.rows(query)]

    def _reorganize(self) -> None:
        session, request, lines = self.session, self.request, int(self.line_starts[-1])
        if request.scheduler is None:
            sizes = sorted(int(group.items.support.sum()) for group in self.groups)
            self.budget.require(BYTES_PER_LINE * sum(sizes[-request.threads :]))
        keys = arrays.to_numpy(self.items["key"])[self.promising]
        rows = arrays.batch(item=keys, position=np.arange(len(keys), dtype=np.int32), rank=self.ranks)
        promising = session.temporary(f"FROM {session.stream(rows.schema, [rows])}")
        reorganized = (
            f"WITH lines AS ({self.lines}), promising AS (FROM {promising}) {session.sql('stages/reorganized')}"
        )

        # The self-join is smallest if all transactions are equally long, and often too large even then.
        least_rows = lines * (lines - self.dataset.transactions) // (2 * self.dataset.transactions)
        if request.algorithm != "auto" or (request.pair_budget and least_rows <= request.pair_budget):
            reorganized = f"FROM {session.temporary(reorganized)}"
            self.join_rows = rows_joined = session.value(self._over(reorganized, "plan/join_rows"))
            if request.algorithm != "auto" or rows_joined <= request.pair_budget:
                self._pair_twus(reorganized, rows_joined)

        tid_lists = self._over(reorganized, "stages/tid_lists")
        ranked = f"FROM ({tid_lists}) JOIN {promising} USING (position)"
        if request.scheduler is not None:
            session.execute(
                f"COPY (SELECT position, rank, tid, amount {ranked}) TO {literal(str(self.snapshot))} (FORMAT parquet)"
            )
        elif request.algorithm != "auto":
            self._pull(f"SELECT position, tid, amount {ranked} ORDER BY rank, tid")
        else:
            self._pull(f"{tid_lists} ORDER BY position" if request.per_group else tid_lists)

    def _over(self, reorganized: str, name: str, **parts: object) -> str:
        return f"WITH reorganized AS NOT MATERIALIZED ({reorganized}) FROM ({self.session.sql(name, **parts)})"

    def _pairs(self, reorganized: str, most: int, names: Sequence[str]) -> list[Array]:
        """Columns of the pairs that reach the lowest floor. A slice at a time keeps DuckDB's hash table small."""
        lowest = min(int(group.goal.floor.levels[-1]) for group in self.groups)
        count = math.ceil(most / max(SLICE_PAIRS, int(self.line_starts[-1]))) or 1  # Each slice reads all lines.
        slices = []
        for index in range(count):
            query = self._over(reorganized, "stages/pair_twu", firsts=f"a.position % {count} = {index}")
            slices.append(self._table(f"SELECT {', '.join(names)} FROM ({query}) WHERE twu >= {lowest}"))
        table = pa.concat_tables(slices)
        return [arrays.to_numpy(table[name]) for name in names]

    def _pair_twus(self, reorganized: str, rows_joined: int) -> None:
        self.pair_source = "sql"
        if not self.groups:
            return
        most = min(rows_joined, len(self.ranks) ** 2 // 2)
        if self.request.algorithm != "auto":
            self.budget.require(BYTES_PER_PAIR * most)
            a, b, supports, twus = self._pairs(reorganized, most, ("position_a", "position_b", "support", "twu"))
            a, b = self.ranks[a], self.ranks[b]
            a, b = np.minimum(a, b), np.maximum(a, b)
            order = np.argsort(a.astype(np.int64) * len(self.ranks) + b)
            starts = np.searchsorted(a[order], np.arange(len(self.ranks) + 1, dtype=np.int32))
            self.pair_map = PairMap(starts, b[order], supports[order], twus[order])
            return
        pairs = Pairs(*self._pairs(reorganized, most, Pairs._fields))
        if len(self.groups) > 1:
            order = np.argsort(pairs.position_a)
            pairs = Pairs(*(column[order] for column in pairs))
        edges = [0, *np.searchsorted(pairs.position_a, [group.first for group in self.groups[1:]]), len(pairs.twu)]
        for group, start, stop in zip(self.groups, edges, edges[1:], strict=False):
            group.use_pairs(Pairs(*(column[start:stop] for column in pairs)))

    @property
    def snapshot(self) -> Path:
        return self.folder / "snapshot.parquet"

    def _pull(self, query: str) -> None:
        """Stream the tid lists to files, so that they and DuckDB's buffers are never in memory together."""
        with ExitStack() as stack:
            files = {name: stack.enter_context((self.folder / name).open("wb")) for name in LINE_FILES}
            for batch in self.session.connection.sql(query).to_arrow_reader(1 << 18):
                for name, file in files.items():
                    file.write(arrays.to_numpy(batch[name]).data)

    def _read_lines(self, group: Group) -> Lines:
        start, stop = self.line_starts[group.first], self.line_starts[group.first + len(group.limits)]
        lines = Lines(*(
            np.fromfile(self.folder / name, kind, stop - start, offset=start * np.dtype(kind).itemsize)
            for name, kind in LINE_FILES.items()
        ))  # fmt: skip
        lines.items[:] -= group.first
        return lines

    def problems(self) -> list[Problem]:
        problems = [group.problem(self._read_lines) for group in self.groups]
        for problem in problems:
            problem.pairs = self.pair_map
        return problems
