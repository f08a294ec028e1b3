"""The work of `bundles`: bands and tid lists from SQL, a search for each group, and a test on later transactions."""

from __future__ import annotations

import json
import logging
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skybasket.analysis.bands import Banded, banded
from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.machine import available_cores
from skybasket.common.progress import Progress
from skybasket.common.wording import counted
from skybasket.engine.memory import Budget
from skybasket.engine.records import COUNTERS, Array, Lines
from skybasket.mining import pairs, writeback
from skybasket.mining.plan import included, item_table, reorganize
from skybasket.mining.tidlists import LineFiles
from skybasket.spec.options import BundleOptions
from skybasket.store import holdout, levels, runs
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.scope import GroupTotals, Scope
from skybasket.store.session import Session

if TYPE_CHECKING:
    from skybasket.engine.bundles import BundleSearch, Choice, Trial

log = logging.getLogger(__name__)

BYTES_PER_LINE = 80  # As a tid list, a cell, an entry and a word, and again in a pass if it can reach the floor.
LEAST_LOG = math.log(1e-300)  # A smaller p-value is stored as 0, since not every database takes the smallest doubles.


def load_bundle_search() -> None:
    """Compile or load the kernels."""
    from skybasket.engine import bundles, merging

    merging.MergingWorker.load_kernels(None, False)
    bundles.load_kernels()


class _Part(NamedTuple):
    """The earlier or the later transactions, with the lines of the items that the earlier ones have often enough."""

    bands: Banded
    files: LineFiles
    edges: Array  # By group, in their order: its first item's position,
    starts: Array  # and its first line. Both end with the totals.

    def read(self, index: int) -> Lines:
        start, stop = self.starts[index : index + 2]
        return self.bands.placed(self.files.read(start, stop - start, self.edges[index]))


class _Found(NamedTuple):
    group_id: int
    first: int  # The position of its group's first item.
    rank: int
    choice: Choice
    trial: Trial | None


class Bundling:
    algorithm = "auto"

    def __init__(self, options: BundleOptions, folder: Path) -> None:
        self.options, self.folder, self.threads = options, folder, options.threads or available_cores()
        self.details: dict[str, Any] = {}

    @classmethod
    @contextmanager
    def started(cls, options: BundleOptions, folder: Path) -> Iterator[Bundling]:
        yield cls(options, folder)

    def accepts(self, earlier: RunRow) -> bool:
        return True

    def check(self, session: Session, dataset: Dataset) -> None:
        scope = Scope.asked(session, dataset, self.options)
        self.include, self.scopes = included(session, scope, self.options), [scope]
        self.families = _families(session, scope, self.options.across, self.include)
        if self.options.holdout:
            held = holdout.split(session, dataset, scope.chosen, self.options.holdout)
            self.scopes = [replace(scope, chosen=part) for part in (held.earlier, held.later)]
            self.details = {"later_transactions": held.later_transactions, "later_from": held.later_from}
            if held.untimed:
                log.info("Left out: %s without a time.", counted(held.untimed, "transaction"))

    def _min_support(self, group: GroupTotals) -> int:
        return self.options.min_support.at_least(group.transactions)

    def plan(self, session: Session, budget: Budget) -> None:
        scopes = [scope.for_reuse(session) for scope in self.scopes]
        self.totals, self.budget = scopes[0].totals(session), budget
        self.items, width = item_table(session, scopes[0])
        keys, groups, supports = (arrays.to_numpy(self.items[name]) for name in ("key", "group_id", "support"))
        least = np.zeros(len(scopes[0].groups), np.int64)
        least[[group.group_id for group in self.totals]] = list(map(self._min_support, self.totals))
        self.frequent = np.flatnonzero(supports >= least[groups])  # By position: the row of `items`.
        edges = np.searchsorted(groups[self.frequent], [*(group.group_id for group in self.totals), len(least)])
        sizes = np.diff(np.concatenate(([0], np.cumsum(supports[self.frequent])))[edges])
        budget.require(BYTES_PER_LINE * int(np.sort(sizes)[-self.threads :].sum()))

        positions = np.arange(len(self.frequent), dtype=np.int32)
        promising = session.held(arrays.batch(item=keys[self.frequent], position=positions))
        self.parts = []
        for name, scope in zip(("earlier", "later"), scopes, strict=False):
            tid_lists = pairs.over(session, reorganize(session, scope, width, promising), "stages/tid_lists")
            files = LineFiles(session, f"{tid_lists} ORDER BY position", self.folder / name)
            self.parts.append(_Part(banded(session, scope, name == "earlier"), files, edges, files.starts(edges)))

    def prepare(self) -> None:
        load_bundle_search()

    def _searches(self) -> Iterator[tuple[int, BundleSearch]]:
        """With the index of each group that has enough items."""
        from skybasket.engine.bundles import BundleSearch, Wanted

        options, part = self.options, self.parts[0]
        item_ids = arrays.to_numpy(self.items["item_id"])[self.frequent]
        for index, group in enumerate(self.totals):
            own = item_ids[part.edges[index] : part.edges[index + 1]]
            required = np.flatnonzero(np.isin(own, self.include)).astype(np.int32)
            if len(own) > 1 and len(required) == len(self.include):
                wanted = Wanted(
                    options.top_k, self._min_support(group), float(options.min_lift.value), options.min_customers,
                    options.max_length, required, own if self.families is None else self.families[own],
                )  # fmt: skip
                sample = part.bands.samples[group.group_id]
                yield index, BundleSearch(sample, partial(part.read, index), wanted, self.budget)

    def search(self, progress: Progress) -> tuple[int, int]:
        from skybasket.engine.bundles import trials
        from skybasket.engine.merging import MergingWorker
        from skybasket.engine.pool import Pool

        searches = dict(self._searches())

        def report(_: float) -> None:
            chosen = sum(len(one.chosen) for one in searches.values())
            done = sum(one.share_done for one in searches.values()) / max(len(searches), 1)
            progress(f"Searching: {counted(chosen, 'bundle')}" if chosen else "Searching", done)

        report(0)
        self.counters = Pool(MergingWorker, self.threads, self.budget).run(list(searches.values()), report)
        self.found: list[_Found] = []
        funnel = Counter(frequent_items=len(self.frequent), searched_groups=len(searches))
        for index, one in searches.items():
            group_id, later = self.totals[index].group_id, self.parts[-1]
            tried: list[Any] = [None] * len(one.chosen)
            if self.options.holdout and one.chosen and group_id in later.bands.samples:
                tried = trials(later.bands.samples[group_id], later.read(index), one.wanted, one.chosen)
            for rank, outcome in enumerate(zip(one.chosen, tried, strict=True), 1):
                self.found.append(_Found(group_id, int(later.edges[index]), rank, *outcome))
            funnel.update(one.funnel)
        self.details |= funnel
        if self.options.holdout:
            self.details["held"] = sum(bool(one.trial and one.trial.holds) for one in self.found)
        return len(self.found), sum(len(one.choice.items) for one in self.found)

    def store(self, session: Session, run_id: int) -> dict[str, Any]:
        dataset, found = self.scopes[0].dataset, self.found
        used = sorted({one.first + item for one in found for item in (*one.choice.items, *one.choice.add_ons)})
        runs.add_bundles(session, run_id, session.held(_rows(found, {at: code for code, at in enumerate(used, 1)})))
        writeback.write_names(session, run_id, self.items, self.frequent[used])
        writeback.write_groups(session, run_id, self.totals, dataset)
        known = {
            "transactions": sum(group.transactions for group in self.totals),
            "utility_meaning": dataset.utility_meaning,
            "has_times": dataset.last_time is not None,
            "has_customers": any(len(one.customers) for one in self.parts[0].bands.samples.values()),
            "levels": dataset.levels,
        }
        return {
            "details": json.dumps(known | self.details), "pair_twu_source": "engine", "threads": self.threads,
            **{name: self.counters[name] for name in COUNTERS},
        }  # fmt: skip


def _families(session: Session, scope: Scope, across: str | None, include: list[int]) -> Array:
    """By item number, its category at the level that bundles must reach across."""
    if across is None:
        return None
    level = levels.level_number(scope.dataset, across, "--across")
    if scope.level != levels.ITEMS and level > scope.level:
        raise InputError(f"--across {across} is narrower than --level, whose categories it cannot tell apart.")
    above = levels.above(session, scope.dataset, scope.level, level)
    if len({above[item] for item in include}) < len(include):
        raise InputError(f"--include names items of one category, which --across {across} rules out. Drop one of them.")
    families = np.zeros(max(above) + 1, np.int32)
    families[list(above)] = list(above.values())
    return families


def _rows(found: list[_Found], codes: dict[int, int]) -> Any:
    """`codes` is by position."""
    choices, trials = [one.choice for one in found], [one.trial for one in found]
    return arrays.batch(
        pattern_id=np.arange(1, len(found) + 1),
        group_id=np.array([one.group_id for one in found], np.int32),
        rank=np.array([one.rank for one in found], np.int32),
        codes=arrays.lists([[codes[one.first + item] for item in one.choice.items] for one in found], np.int32),
        add_ons=arrays.lists([[codes[one.first + item] for item in one.choice.add_ons] for one in found], np.int32),
        length=np.array([len(one.items) for one in choices], np.int32),
        amounts=arrays.lists([one.amounts for one in choices], np.int64),
        amount=np.array([sum(one.amounts) for one in choices], np.int64),
        support=np.array([one.support for one in choices], np.int32),
        expected_support=np.array([one.expected for one in choices]),
        excess_amount=np.array([one.excess for one in choices]),
        p_value=np.array([math.exp(one.log_p) if one.log_p > LEAST_LOG else 0.0 for one in choices]),
        customers=arrays.optional([one.customers for one in choices], np.int32),
        later_support=arrays.optional([one and one.support for one in trials], np.int32),
        later_expected_support=arrays.optional([one and one.expected for one in trials], np.float64),
        holds=arrays.optional([one and one.holds for one in trials], np.int8),
    )
