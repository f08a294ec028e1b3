"""Searches on this machine's threads."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skybasket.common import arrays
from skybasket.common.machine import available_cores
from skybasket.engine.memory import BYTES_PER_LINE, Budget
from skybasket.engine.records import Lines
from skybasket.mining.groups import Group
from skybasket.mining.plan import LINE_TYPES, Plan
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


def prepare_meanwhile(options: MineOptions) -> None:
    """Importing numba and loading kernels takes half a second, and Python is idle while DuckDB works."""

    def prepare() -> None:
        with suppress(Exception):  # The run itself will report it.
            _worker_kind(options).load_kernels(options.closure, options.is_mixed)

    if options.scheduler is None:
        threading.Thread(target=prepare).start()


class Threads:
    def __init__(self, options: MineOptions, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.count = options.threads or available_cores()

    def admit(self, plan: Plan, budget: Budget) -> None:
        sizes = sorted(group.line_count for group in plan.groups)
        budget.require(BYTES_PER_LINE * sum(sizes[-self.count :]))
        self.budget = budget

    def keep(self, session: Session, tid_lists: str, ranked: str) -> None:
        """A file for each column, so that the lists and DuckDB's buffers are never in memory together."""
        query = f"{tid_lists} ORDER BY position" if self.options.is_grouped else tid_lists
        if self.options.algorithm != "auto":
            query = f"SELECT position, tid, amount {ranked} ORDER BY rank, tid"
        with ExitStack() as stack:
            files = {name: stack.enter_context((self.folder / name).open("wb")) for name in LINE_TYPES}
            for batch in session.connection.sql(query).to_arrow_reader(1 << 18):
                for name, file in files.items():
                    file.write(arrays.to_numpy(batch[name]).data)

    def _lines(self, plan: Plan, group: Group) -> Lines:
        start = plan.line_starts[group.first]
        lines = Lines(*(
            np.fromfile(self.folder / name, kind, group.line_count, offset=start * np.dtype(kind).itemsize)
            for name, kind in LINE_TYPES.items()
        ))  # fmt: skip
        lines.items[:] -= group.first
        return lines

    def prepare(self) -> None:
        _worker_kind(self.options).load_kernels(self.options.closure, self.options.is_mixed)

    def run(self, plan: Plan, report: Callable[[float], None]) -> Counter[str]:
        from skybasket.engine.pool import Pool

        problems = [group.problem(partial(self._lines, plan, group), plan.pair_map) for group in plan.groups]
        return Pool(_worker_kind(self.options), self.count, self.budget).run(problems, report)

    def description(self) -> dict[str, Any]:
        return {"threads": self.count}
