"""A run's life: commit a `running` row and plan, let the database go, search, then commit the answer."""

import json
import logging
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from skybasket.common.arrays import ROW_GROUP
from skybasket.common.background import meanwhile
from skybasket.common.errors import SkybasketError
from skybasket.common.machine import available_memory, peak_memory
from skybasket.common.progress import Progress
from skybasket.common.version import __version__
from skybasket.engine.memory import Budget
from skybasket.mining.kinds import Work, load_kernels, work_for
from skybasket.mining.watch import Watch
from skybasket.spec.options import MineOptions, RunOptions
from skybasket.store import datasets, runs
from skybasket.store.database import Database, reported
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.session import Session
from skybasket.store.workspace import token

log = logging.getLogger(__name__)

BRIEF_SECONDS = 0.25  # A file that lingers is kept through a search of this length.
WRITE_BACK_PATIENCE = 10  # A finished search waits this many lock timeouts for the file.
WRITE_BACK_THREAD_BYTES = 160_000_000


def budget_for(options: RunOptions) -> Budget:
    limit = options.search_memory or available_memory()
    if isinstance(options, MineOptions):
        return Budget(limit)
    return Budget(limit, "Keep fewer items with a higher --min-support, or narrow the scope.")


def run(
    database: Database, name: str, options: RunOptions, progress: Progress, reuse: bool, run_name: str | None
) -> tuple[RunRow, bool]:
    """The run's row, and whether it is an earlier run, which `reuse` allows if nothing has changed since."""
    with reported(), database.workspace() as folder, work_for(options)(options, folder) as work:
        attempt = _Attempt(database, work, progress)
        try:
            with reported():
                with database.write(create=False) as session:
                    dataset = datasets.require(session, name)
                    if reuse and (earlier := _earlier_run(session, dataset, work, run_name)):
                        return runs.give_name(session, earlier, run_name) if run_name else earlier, True
                    attempt.plan(session, dataset, folder, run_name)
                return attempt.commit(*attempt.search(dataset)), False
        except BaseException as error:
            attempt.abandon(error)
            raise


def _earlier_run(session: Session, dataset: Dataset, work: Work, name: str | None) -> RunRow | None:
    """A run has one name, so one that has another cannot be given this."""
    found = runs.select(
        session,
        "status = 'succeeded' AND dataset_id = $key AND dataset_version = $version AND mode = $mode "
        "AND algorithm = $algorithm AND coalesce(name = $name, true)",
        key=dataset.dataset_id, version=dataset.version, mode=work.options.mode, algorithm=work.algorithm, name=name,
    )  # fmt: skip
    return next((one for one in found if one["parameters"] == work.options.parameters() and work.accepts(one)), None)


class _Attempt:
    def __init__(self, database: Database, work: Work, progress: Progress) -> None:
        self.database, self.work, self.progress = database, work, progress
        self.run_id: int | None = None
        self.seconds: dict[str, float] = {}
        self._lap_started = time.perf_counter()

    def _lap(self, phase: str) -> None:
        now = time.perf_counter()
        self.seconds[f"{phase}_seconds"], self._lap_started = now - self._lap_started, now

    def plan(self, session: Session, dataset: Dataset, folder: Path, name: str | None) -> None:
        work, options = self.work, self.work.options
        self.watch = Watch(options, self.progress)
        work.check(session, dataset)
        self.run_id = session.next_value("run_ids")  # Known before the row exists, so that Ctrl-C cannot orphan it.
        runs.start(
            session, self.run_id, dataset=dataset.dataset, dataset_version=dataset.version, mode=options.mode,
            parameters=json.dumps(options.parameters()), algorithm=work.algorithm, software_version=__version__,
            dataset_id=dataset.dataset_id, dataset_transactions=dataset.transactions, workspace=token(folder),
            dataset_next_tid=dataset.next_tid, name=name,
        )  # fmt: skip
        log.debug("Run %d of %s has started.", self.run_id, dataset.dataset)
        self.database.done_writing()
        self.progress("Computing TWUs in SQL", None)
        with session.transaction():  # All stages see one version of the dataset, even on a shared connection.
            if datasets.require(session, dataset.dataset).version != dataset.version:
                raise SkybasketError(f"{dataset.dataset!r} changed just as the run began. Run it again.")
            with self.watch.over(session):
                work.plan(session, budget_for(options))
        self._lap("sql")

    def search(self, dataset: Dataset) -> tuple[int, int]:
        self.progress("Preparing the search", None)
        prepare = partial(load_kernels, self.work.options, dataset.lines)
        with self.watch.paused():
            (loading := meanwhile(prepare)).join(BRIEF_SECONDS)
            if loading.is_alive():
                self.database.let_go()
            prepare()
        self._lap("compile")

        def progress(activity: str, done: float | None) -> None:
            if time.perf_counter() - self._lap_started > BRIEF_SECONDS:
                self.database.let_go()
            self.watch(activity, done)

        size = self.work.search(progress)
        self._lap("search")
        return size

    def commit(self, patterns: int, items: int) -> RunRow:
        assert self.run_id is not None
        self.progress(f"Storing {patterns:,} patterns", None)
        # DuckDB holds a row group a thread, and long patterns make large ones. A single one needs no limit.
        thread_bytes = WRITE_BACK_THREAD_BYTES + ROW_GROUP * 8 * items // patterns if patterns > ROW_GROUP else 0
        with self.database.write(WRITE_BACK_PATIENCE, thread_bytes) as session, session.transaction():
            if not runs.select(session, f"run_id = {self.run_id}"):
                raise SkybasketError(f"Run {self.run_id} is no longer in the database. Was the file replaced?")
            columns = self.work.store(session, self.run_id)
            self._lap("write")
            runs.finish(
                session, self.run_id, "succeeded", error=None, pattern_count=patterns,
                peak_memory_bytes=peak_memory(), **self.seconds, **columns,
            )  # fmt: skip
            record = runs.require(session, self.run_id)
        log.debug("Run %d found %d patterns.", self.run_id, patterns)
        return record

    def abandon(self, error: BaseException) -> None:
        """Record how the run ended, if the file can be had soon. Otherwise the next writer finds it dead."""
        if self.run_id is None:
            return
        status = "failed" if isinstance(error, Exception) else "interrupted"
        patience = min(1, 3 / max(self.database.lock_timeout, 1))
        with suppress(Exception), self.database.write(patience) as session:
            if runs.select(session, f"run_id = {self.run_id} AND status = 'running'"):
                cause = error.message if isinstance(error, SkybasketError) else str(error) or type(error).__name__
                message = cause if status == "failed" else "It was stopped by a signal."
                runs.finish(session, self.run_id, status, error=message, **self.seconds)
