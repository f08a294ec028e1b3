"""The work and the kernels that each kind of options means. Each is imported when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from skybasket.common.progress import Progress
from skybasket.spec.options import BundleOptions, RuleOptions, RunOptions
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

if TYPE_CHECKING:
    from skybasket.engine.memory import Budget


class Work(Protocol):
    """What one kind of run does in each phase."""

    @property
    def options(self) -> RunOptions: ...

    @property
    def algorithm(self) -> str: ...

    def accepts(self, earlier: RunRow) -> bool:
        """Whether a run of the same data and parameters may stand for this one."""

    def check(self, session: Session, dataset: Dataset) -> None:
        """Find what the options name, and refuse mistakes before there is a run."""

    def plan(self, session: Session, budget: Budget) -> None:
        """Take all that is needed from the database."""

    def search(self, progress: Progress) -> tuple[int, int]:
        """Returns the number of patterns, and of the items in them."""

    def store(self, session: Session, run_id: int) -> dict[str, Any]:
        """Write the answer. Returns columns of `mining.runs`."""


def work_for(options: RunOptions) -> Callable[[Any, Path], AbstractContextManager[Work]]:
    """It takes the options, and a folder for temporary files."""
    if isinstance(options, BundleOptions):
        from skybasket.mining.bundling import Bundling

        return Bundling.started
    if isinstance(options, RuleOptions):
        from skybasket.mining.ruling import Ruling

        return Ruling.started
    from skybasket.mining.itemsets import Mining

    return Mining.started


def load_kernels(options: RunOptions, lines: int = 0) -> None:
    """Load or compile those that nearly every such search of so many lines needs. Any other is loaded by its first
    call, and a cluster's workers load their own."""
    if isinstance(options, BundleOptions):
        from skybasket.engine import bundles

        bundles.load_kernels()
    elif isinstance(options, RuleOptions):
        from skybasket.engine import rules

        rules.load_kernels()
    elif options.algorithm != "auto":
        from skybasket.engine import papers

        papers.load_kernels()
    elif options.scheduler is None:
        from skybasket.engine import merging

        merging.load_kernels(bool(options.closure), options.is_mixed, lines)
