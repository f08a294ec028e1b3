"""A run's life: commit a `running` row and plan, let the database go, search, then commit the answer."""

from __future__ import annotations

import json
import logging
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.machine import available_memory, peak_memory
from skybasket.common.progress import Progress
from skybasket.common.version import __version__
from skybasket.engine.goals import Threshold, TooManyPatterns
from skybasket.engine.memory import Budget
from skybasket.engine.records import COUNTERS
from skybasket.mining.executors.choice import Executor, executor_for
from skybasket.mining.plan import Plan, plan_items, plan_lists
from skybasket.mining.spool import Spool, SpoolFull
from skybasket.mining.writeback import write_back
from skybasket.spec.options import MineOptions
from skybasket.store import datasets, runs
from skybasket.store.database import Database, reported
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope
from skybasket.store.session import Session
from skybasket.store.workspace import token

log = logging.getLogger(__name__)

# Items spooled before a run makes sure, by only counting, that its answer is within the limit.
UNCOUNTED_ITEMS = 300_000_000
WRITE_BACK_PATIENCE = 10  # A finished search waits this many lock timeouts for the file.
WRITE_BACK_THREAD_BYTES = 160_000_000


def mine(
    database: Database, name: str, options: MineOptions, progress: Progress, reuse: bool = False
) -> tuple[RunRow, bool]:
    """The run's row, and whether it is an earlier run, which `reuse` allows if nothing has changed since."""
    with reported(), database.workspace() as folder, executor_for(options, folder) as executor:
        run = _Attempt(database, options, executor, folder, progress)
        try:
            with reported(), closing(run.spool):
                with database.write(create=False) as session:
                    dataset = datasets.require(session, name)
                    if reuse and (earlier := _earlier_run(session, dataset, options)):
                        return earlier, True
                    plan = run.plan(session, dataset)
                return run.commit(plan, run.search(plan)), False
        except BaseException as error:
            run.abandon(error)
            raise


def _earlier_run(session: Session, dataset: Dataset, options: MineOptions) -> RunRow | None:
    same = "status = 'succeeded' AND dataset_id = $key AND dataset_version = $version AND algorithm = $algorithm"
    found = runs.select(session, same, key=dataset.dataset_id, version=dataset.version, algorithm=options.algorithm)
    return next(
        (
            run
            for run in found
            if run["parameters"] == options.parameters() and run["pattern_count"] <= options.max_patterns
        ),
        None,
    )


def _included(session: Session, scope: Scope, options: MineOptions) -> list[int]:
    include = scope.itemset(session, options.include)
    if options.max_length and len(include) > options.max_length:
        raise InputError(f"--include names {len(include)} items, more than --max-length {options.max_length} allows.")
    return include


class _Attempt:
    def __init__(
        self, database: Database, options: MineOptions, executor: Executor, folder: Path, progress: Progress
    ) -> None:
        self.database, self.options, self.executor = database, options, executor
        self.folder, self.progress = folder, progress
        self.spool = Spool(folder / "patterns.pickle", options.max_patterns)
        self.run_id: int | None = None
        self.seconds: dict[str, float] = {}
        self._lap_started = time.perf_counter()

    def _lap(self, phase: str) -> None:
        now = time.perf_counter()
        self.seconds[f"{phase}_seconds"], self._lap_started = now - self._lap_started, now

    def plan(self, session: Session, dataset: Dataset) -> Plan:
        options = self.options
        scope = Scope.asked(session, dataset, options)
        include = _included(session, scope, options)
        self.run_id = session.next_value("run_ids")  # Known before the row exists, so that Ctrl-C cannot orphan it.
        runs.start(
            session, self.run_id, dataset=dataset.dataset, dataset_version=dataset.version, mode=options.mode,
            parameters=json.dumps(options.parameters()), algorithm=options.algorithm, software_version=__version__,
            dataset_id=dataset.dataset_id, dataset_transactions=dataset.transactions, workspace=token(self.folder),
        )  # fmt: skip
        log.debug("Run %d of %s has started.", self.run_id, dataset.dataset)
        self.progress("Computing TWUs in SQL", None)
        budget = Budget(options.search_memory or available_memory())
        with session.transaction():  # All stages see one version of the dataset, even on a shared connection.
            if datasets.require(session, dataset.dataset).version != dataset.version:
                raise SkybasketError(f"{dataset.dataset!r} changed just as the run began. Run it again.")
            scope = scope.for_reuse(session)
            plan = plan_items(session, scope, options, include, self.spool, budget)
            self.executor.admit(plan, budget)
            self.executor.keep(session, *plan_lists(session, scope, options, plan, budget))
        self._lap("sql")
        return plan

    def search(self, plan: Plan) -> Counter[str]:
        self.progress("Preparing the search", None)
        self.executor.prepare()
        self._lap("compile")
        streaming = [group.goal for group in plan.groups if isinstance(group.goal, Threshold)]
        self.spool.max_items = UNCOUNTED_ITEMS if streaming else None
        try:
            try:
                counters = self._pass(plan, "Searching")
            except SpoolFull:
                self.spool.max_items = None
                for activity in ("Counting", "Searching"):
                    self.spool.clear()
                    for goal in streaming:
                        goal.count_only = activity == "Counting"
                    counters = self._pass(plan, activity)
        except TooManyPatterns:
            fix = "Ask for the best ones with --top-k, or raise --min-utility"
            if self.options.mode != "threshold":
                fix = "Ask for fewer with --top-k, or merge tied patterns with --closed"
            raise InputError(
                f"The answer has more than {self.options.max_patterns:,} patterns, so none were stored. "
                f"{fix}. To allow more, raise --max-patterns."
            ) from None
        self._lap("search")
        return counters

    def _pass(self, plan: Plan, activity: str) -> Counter[str]:
        def report(done: float) -> None:
            self.progress(f"{activity}: {self.spool.size:,} patterns" if self.spool.size else activity, done)

        report(0)
        return self.executor.run(plan, report)

    def commit(self, plan: Plan, counters: Counter[str]) -> RunRow:
        assert self.run_id is not None
        self.progress(f"Storing {self.spool.size:,} patterns", None)
        # DuckDB holds a row group a thread, and long patterns make large ones.
        thread_bytes = WRITE_BACK_THREAD_BYTES + 122_880 * 8 * self.spool.items // max(self.spool.size, 1)
        with self.database.write(WRITE_BACK_PATIENCE, thread_bytes) as session, session.transaction():
            if not runs.select(session, f"run_id = {self.run_id}"):
                raise SkybasketError(f"Run {self.run_id} is no longer in the database. Was the file replaced?")
            write_back(session, self.run_id, plan, self.spool)
            self._lap("write")
            runs.finish(
                session, self.run_id, "succeeded", error=None, pattern_count=self.spool.size,
                pair_twu_source=plan.pair_source, pair_join_rows=plan.join_rows, peak_memory_bytes=peak_memory(),
                **self.seconds, **{name: counters[name] for name in COUNTERS}, **self.executor.description(),
            )  # fmt: skip
            record = runs.require(session, self.run_id)
        log.debug("Run %d found %d patterns.", self.run_id, self.spool.size)
        return record

    def abandon(self, error: BaseException) -> None:
        """Record how the run ended, if the file can be had soon. Otherwise the next writer finds it dead."""
        if self.run_id is None:
            return
        status = "failed" if isinstance(error, Exception) else "interrupted"
        patience = min(1, 3 / max(self.database.lock_timeout, 1))
        with suppress(Exception), self.database.write(patience) as session:
            if runs.select(session, f"run_id = {self.run_id} AND status = 'running'"):
                message = str(error) or type(error).__name__ if status == "failed" else "It was stopped by a signal."
                runs.finish(session, self.run_id, status, error=message, **self.seconds)
