"""The work of `mine`: a plan in SQL, a search on any executor, and patterns spooled until they are stored."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from skybasket.common.errors import InputError
from skybasket.common.progress import Progress, Report
from skybasket.engine.goals import Threshold, TooManyItems, TooManyPatterns, most_items
from skybasket.engine.memory import Budget
from skybasket.engine.records import COUNTERS
from skybasket.mining import writeback
from skybasket.mining.executors.choice import Executor, executor_for
from skybasket.mining.plan import included, plan_items, plan_lists
from skybasket.mining.spool import Spool
from skybasket.spec.options import MineOptions
from skybasket.store import runs
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope
from skybasket.store.session import Session

# Items spooled before a run makes sure, by only counting, that its answer is within the limit.
UNCOUNTED_ITEMS = 300_000_000


class Mining:
    def __init__(self, options: MineOptions, executor: Executor, spool: Spool) -> None:
        self.options, self.algorithm, self.executor, self.spool = options, options.algorithm, executor, spool

    @classmethod
    @contextmanager
    def started(cls, options: MineOptions, folder: Path) -> Iterator[Mining]:
        spool = Spool(folder / "patterns.pickle", options.max_patterns, {"layer": np.int32})
        with closing(spool), executor_for(options, folder) as executor:
            yield cls(options, executor, spool)

    def accepts(self, earlier: RunRow) -> bool:
        return earlier["pattern_count"] <= self.options.max_patterns

    def check(self, session: Session, dataset: Dataset) -> None:
        self.scope = Scope.asked(session, dataset, self.options)
        self.include = included(session, self.scope, self.options)
        self.details = writeback.describe(session, self.scope)

    def plan(self, session: Session, budget: Budget) -> None:
        scope = self.scope.for_reuse(session)
        self.planned = plan_items(session, scope, self.options, self.include, self.spool, budget)
        self.executor.admit(self.planned, budget)
        self.executor.keep(session, *plan_lists(session, scope, self.options, self.planned, budget))

    def search(self, progress: Progress) -> tuple[int, int]:
        streaming = [group.goal for group in self.planned.groups if isinstance(group.goal, Threshold)]

        def search(count_only: bool, report: Report) -> Counter[str]:
            for goal in streaming:
                goal.count_only = count_only
            return self.executor.run(self.planned, report)

        try:
            self.counters = self.spool.fill(search, UNCOUNTED_ITEMS if streaming else None, progress, "patterns")
        except TooManyPatterns as error:
            size = f"{self.options.max_patterns:,} patterns"
            if isinstance(error, TooManyItems):
                size = f"{most_items(self.options.max_patterns):,} items in its patterns"
            fix = "Ask for the best ones with --top-k, or raise --min-utility"
            if self.options.mode != "threshold":
                fix = "Ask for fewer with --top-k, or merge tied patterns with --closed"
            raise InputError(
                f"The answer has more than {size}, so none were stored. {fix}. To allow more, raise --max-patterns."
            ) from None
        return self.spool.size, self.spool.items

    def store(self, session: Session, run_id: int) -> dict[str, Any]:
        plan = self.planned
        positions, batches = self.spool.read(len(plan.promising))
        runs.add_patterns(
            session, run_id, session.stream(self.spool.schema, batches), rank=self.spool.size <= runs.RANKED
        )
        runs.add_items(session, run_id, plan.items.named(session, plan.promising[positions]))
        writeback.write_groups(session, run_id, plan.totals, plan.dataset)
        return {
            "details": json.dumps(self.details), "pair_twu_source": plan.pair_source, "pair_join_rows": plan.join_rows,
            **{name: self.counters[name] for name in COUNTERS}, **self.executor.description(),
        }  # fmt: skip
