"""Searches on this machine's threads."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skybasket.common.machine import available_cores
from skybasket.common.progress import Report
from skybasket.engine.memory import BYTES_PER_LINE, Budget
from skybasket.engine.records import Lines
from skybasket.mining.groups import Group
from skybasket.mining.plan import Plan
from skybasket.mining.tidlists import LineFiles
from skybasket.spec.options import MineOptions
from skybasket.store.session import Session

if TYPE_CHECKING:
    from skybasket.engine.worker import Worker


def _worker_kind(options: MineOptions) -> type[Worker]:
    if options.algorithm == "auto":
        from skybasket.engine.merging import MergingWorker

        return MergingWorker
    from skybasket.engine.papers import JoiningWorker

    return JoiningWorker


class Threads:
    def __init__(self, options: MineOptions, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.count = options.threads or available_cores()

    def admit(self, plan: Plan, budget: Budget) -> None:
        sizes = sorted(group.line_count for group in plan.groups)
        budget.require(BYTES_PER_LINE * sum(sizes[-self.count :]))
        self.budget = budget

    def keep(self, session: Session, tid_lists: str, ranked: str) -> None:
        query = f"{tid_lists} ORDER BY position" if self.options.is_grouped else tid_lists
        if self.options.algorithm != "auto":
            query = f"SELECT position, tid, amount {ranked} ORDER BY rank, tid"
        self.files = LineFiles(session, query, self.folder / "lines")

    def _lines(self, plan: Plan, group: Group) -> Lines:
        return self.files.read(plan.line_starts[group.first], group.line_count, group.first)

    def run(self, plan: Plan, report: Report) -> Counter[str]:
        from skybasket.engine.pool import Pool

        problems = [group.problem(partial(self._lines, plan, group), plan.pair_map) for group in plan.groups]
        return Pool(_worker_kind(self.options), self.count, self.budget).run(problems, report)

    def description(self) -> dict[str, Any]:
        return {"threads": self.count}
