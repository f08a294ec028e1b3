"""What a run asks of an executor, and which one its options mean."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from skybasket.common.errors import InputError
from skybasket.common.progress import Report
from skybasket.engine.memory import Budget
from skybasket.mining.executors.threads import Threads
from skybasket.mining.plan import Plan
from skybasket.spec.options import MineOptions
from skybasket.store.session import Session


class Executor(Protocol):
    def admit(self, plan: Plan, budget: Budget) -> None:
        """Refuse a plan that cannot fit, before more is spent on it."""

    def keep(self, session: Session, tid_lists: str, ranked: str) -> None:
        """Copy one of two queries of the tid lists to files, so that the database can be let go."""

    def run(self, plan: Plan, report: Report) -> Counter[str]:
        """Solve the plan's problems, reporting the share done. Returns the search counters."""

    def description(self) -> dict[str, Any]:
        """Columns of `mining.runs`."""


@contextmanager
def executor_for(options: MineOptions, folder: Path) -> Iterator[Executor]:
    if options.scheduler is None:
        yield Threads(options, folder)
        return
    try:
        from skybasket.mining.executors.cluster.coordinator import Coordinator
        from skybasket.mining.executors.cluster.link import connected
    except ModuleNotFoundError as error:
        raise InputError(
            f"--scheduler needs Dask ({error}). Install skybasket with its extra: skybasket[dask]."
        ) from None
    with connected(options.scheduler) as client:
        yield Coordinator(client, folder)
