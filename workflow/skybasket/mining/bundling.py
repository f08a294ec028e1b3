"""The work of `bundles`: bands and tid lists from SQL, a search for each group, and a test on later transactions."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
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
from skybasket.common.progress import Progress, searching
from skybasket.common.wording import counted
from skybasket.engine.memory import Budget
from skybasket.engine.records import COUNTERS, Array, Lines
from skybasket.mining import writeback
from skybasket.mining.frequent import Frequent, GroupLines, Share
from skybasket.mining.plan import included
from skybasket.spec.options import BundleOptions
from skybasket.store import holdout, levels, runs
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope
from skybasket.store.session import Session

if TYPE_CHECKING:
    from skybasket.engine.bundles import BundleSearch, Choice, Trial

BYTES_PER_LINE = 80  # As a tid list, a cell, an entry and a word, and again in a pass if it can reach the floor.
FEW_LATER = 5  # A bundle that would have fewer later orders at its old pace could hardly be seen to hold.
LEAST_LOG = math.log(1e-300)  # A smaller p-value is stored as 0, since not every database takes the smallest doubles.


class _Period(NamedTuple):
    """The earlier or the later transactions, with the lines of the items that the earlier ones have often enough."""

    bands: Banded
    lines: GroupLines

    def read(self, share: Share) -> Lines:
        return self.bands.placed(self.lines.read(share))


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
        self.details = writeback.describe(session, scope)
        if self.options.holdout:
            held = holdout.split(session, dataset, scope.chosen, self.options.holdout)
            self.scopes = [replace(scope, chosen=part) for part in (held.earlier, held.later)]
            self.details |= {
                "later_transactions": held.later_transactions,
                "later_from": held.later_from,
                "split": held.words,
            }
            held.announce()

    def plan(self, session: Session, budget: Budget) -> None:
        scopes = [scope.for_reuse(session) for scope in self.scopes]
        self.frequent, self.budget = Frequent(session, scopes[0], self.options.min_support), budget
        budget.require(BYTES_PER_LINE * self.frequent.most_lines(self.threads))
        self.earlier, *later = (
            _Period(
                banded(session, scope, with_customers=name == "earlier"),
                self.frequent.lines(session, scope, self.folder / name, by_item=True),
            )
            for name, scope in zip(("earlier", "later"), scopes, strict=False)
        )
        self.later = later[0] if later else None

    def _searches(self) -> Iterator[tuple[Share, BundleSearch]]:
        from skybasket.engine.bundles import BundleSearch, Wanted

        options, earlier, item_ids = self.options, self.earlier, self.frequent.items["item_id"]
        for share in self.frequent.shares(self.include):
            own = item_ids[share.rows]
            wanted = Wanted(
                options.top_k, share.min_support, float(options.min_lift.value), options.min_customers,
                options.max_length, share.required, own if self.families is None else self.families[own],
            )  # fmt: skip
            sample = earlier.bands.samples[share.group_id]
            yield share, BundleSearch(sample, partial(earlier.read, share), wanted, self.budget)

    def _test(self, share: Share, search: BundleSearch, counts: Counter[str]) -> Sequence[Trial | None]:
        """A group's bundles on its later transactions, if it has any."""
        from skybasket.engine.bundles import trials

        later, group_id = self.later, share.group_id
        if later is None or group_id not in later.bands.samples or not search.chosen:
            return [None] * len(search.chosen)
        tried = trials(later.bands.samples[group_id], later.read(share), search.wanted, search.chosen)
        pace = later.bands.transactions(group_id) / self.earlier.bands.transactions(group_id)
        for choice, trial in zip(search.chosen, tried, strict=True):
            counts.update(tested=1, held=trial.holds, too_rare=not trial.holds and choice.support * pace < FEW_LATER)
        return tried

    def search(self, progress: Progress) -> tuple[int, int]:
        from skybasket.engine.merging import MergingWorker
        from skybasket.engine.pool import Pool

        shares = list(self._searches())
        searches = [one for _, one in shares]

        def report(_: float, nodes: int) -> None:
            chosen = sum(len(one.chosen) for one in searches)
            done = sum(one.share_done for one in searches) / max(len(searches), 1)
            progress(searching("Searching", counted(chosen, "bundle") * bool(chosen), nodes), done)

        report(0, 0)
        self.counters = Pool(MergingWorker, self.threads, self.budget).run(searches, report)
        self.found: list[_Found] = []
        funnel = Counter(frequent_items=len(self.frequent.rows), searched_groups=len(searches))
        for share, one in shares:
            funnel.update(one.funnel)
            for rank, outcome in enumerate(zip(one.chosen, self._test(share, one, funnel), strict=True), 1):
                self.found.append(_Found(share.group_id, share.first, rank, *outcome))
        self.details |= funnel
        return len(self.found), sum(len(one.choice.items) for one in self.found)

    def store(self, session: Session, run_id: int) -> dict[str, Any]:
        dataset, found = self.scopes[0].dataset, self.found
        used = sorted({one.first + item for one in found for item in (*one.choice.items, *one.choice.add_ons)})
        runs.add_bundles(session, run_id, session.held(_rows(found, {at: code for code, at in enumerate(used, 1)})))
        runs.add_items(session, run_id, self.frequent.items.named(session, self.frequent.rows[used]))
        writeback.write_groups(session, run_id, self.frequent.totals, dataset)
        known = {
            "transactions": sum(group.transactions for group in self.frequent.totals),
            "has_times": dataset.last_time is not None,
            "has_customers": any(len(one.customers) for one in self.earlier.bands.samples.values()),
            "has_guests": self.earlier.bands.has_guests,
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
        raise InputError(f"--across {across!r} is narrower than --level, whose categories it cannot tell apart.")
    above = levels.above(session, scope.dataset, scope.level, level)
    if len({above[item] for item in include}) < len(include):
        raise InputError(f"--include names items of one category, which --across {across!r} rules out. Drop one.")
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
        top_customer_share=np.array([one.top_share for one in choices]),
        later_support=arrays.optional([one and one.support for one in trials], np.int32),
        later_expected_support=arrays.optional([one and one.expected for one in trials], np.float64),
        holds=arrays.optional([one and one.holds for one in trials], np.int8),
    )
