"""Where a plan is searched: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from skybasket.engine.goals import Problem, Threshold
from skybasket.engine.layout import ITEM, LIMITS, Lines, PairMap, Rules, blank
from skybasket.engine.memory import Budget
from skybasket.errors import InputError
from skybasket.mining.request import Request

if TYPE_CHECKING:
    from skybasket.engine.worker import Worker
    from skybasket.mining.plan import Plan


class Executor(Protocol):
    def prepare(self) -> None:
        """Compile or load the kernels."""

    def run(self, plan: Plan, report: Callable[[float], None]) -> Counter[str]:
        """Solve the plan's problems, reporting the share done. Returns the search counters."""

    def description(self) -> dict[str, Any]:
        """Columns of `mining.runs`."""


class Threads:
    def __init__(self, request: Request) -> None:
        self.request = request

    def _kind(self) -> type[Worker]:
        if self.request.algorithm == "auto":
            from skybasket.engine.worker import MergingWorker

            return MergingWorker
        from skybasket.engine.joins import JoiningWorker

        return JoiningWorker

    def prepare(self) -> None:
        """Search a dataset of one line, which takes exactly the kernels that the request needs."""
        zero, one = np.zeros(1, np.int32), np.ones(1, np.int64)
        rules = Rules(blank(LIMITS, min_length=1, max_length=1), np.zeros(1, ITEM))
        problem = Problem(
            Threshold(2, lambda *_: None, lambda _: None), rules, zero[:0], self.request.closure, zero,
            lambda: Lines(zero, zero, one), PairMap(np.zeros(2, np.int64), zero, zero, one), one, one,
        )  # fmt: skip
        worker = self._kind()(np.zeros(1, np.int64), Budget(1 << 20))
        worker.attach(problem, worker.plant(problem))
        worker.advance()

    def run(self, plan: Plan, report: Callable[[float], None]) -> Counter[str]:
        from skybasket.engine.threads import Pool

        return Pool(self._kind(), self.request.threads, plan.budget).run(plan.problems(), report)

    def description(self) -> dict[str, Any]:
        return {"threads": self.request.threads}


@contextmanager
def executor_for(request: Request) -> Iterator[Executor]:
    if request.scheduler is None:
        yield Threads(request)
        return
    try:
        from skybasket.cluster.coordinator import Coordinator
        from skybasket.cluster.link import connected
    except ModuleNotFoundError as error:
        raise InputError(
            f"--scheduler needs Dask ({error}). Install skybasket with its extra: skybasket[dask]."
        ) from None
    with connected(request.scheduler) as client:
        yield Coordinator(client)
