"""The search for bundles: links first, then passes of the usual search, each for the best of the unused items.

A pass gives the best few candidates exactly and in order. Going down that list and skipping those whose items are used
up is the definition's choice for as long as the list lasts, so most passes give several bundles.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from skybasket.engine import links, roots
from skybasket.engine.chance import Scales, flat, occurrences_of, search_standard, single_standard
from skybasket.engine.excess import CHUNK, MostExcess, excess_of
from skybasket.engine.goals import Goal, fixed_floor
from skybasket.engine.kernels.filling import fill_rows
from skybasket.engine.kernels.judging import link, weigh
from skybasket.engine.kernels.search import search
from skybasket.engine.memory import Budget
from skybasket.engine.native import prepare
from skybasket.engine.patterns import Patterns
from skybasket.engine.problem import Problem
from skybasket.engine.records import ITEM, LIMITS, LOWEST, Array, Constraints, Lines, Sample, blank
from skybasket.engine.tasks import indexes_in

CANDIDATES_A_BUNDLE = 8  # A pass holds this many for each bundle still wanted,
MOST_CANDIDATES = 2048  # up to this many. A longer list saves passes, and lowers the floor of each.


class Wanted(NamedTuple):
    """Which bundles. Items are those with the minimum support, numbered in the order of their ids."""

    top_k: int
    min_support: int
    min_lift: float
    min_customers: int
    max_length: int
    required: Array  # Items that every bundle has.
    families: Array  # By item. No bundle has two of one family.


class Trial(NamedTuple):
    """A bundle in the transactions that were held out."""

    support: int
    expected: float
    holds: bool


class Choice(NamedTuple):
    items: Sequence[int]
    amounts: list[int]  # What each of them earns in the bundle's transactions.
    add_ons: list[int]
    support: int
    expected: float
    excess: float
    log_p: float
    customers: int | None
    top_share: float  # Of its gains, those from its best customer, or its best transaction if none is known.


class _Ground:
    """All that the passes share: the lines, as tid lists, rows and words, and the links that a bundle may have."""

    def __init__(
        self, sample: Sample, lines: Lines, wanted: Wanted, budget: Budget, stopped: Array, threads: int
    ) -> None:
        width = len(wanted.families)
        self.lines, self.stopped = lines, stopped
        self.line_starts = np.searchsorted(lines.items, np.arange(width + 1, dtype=np.int32))
        self.longest = min(wanted.max_length, int(sample.bands["longest"].max()))
        self.min_customers = wanted.min_customers if len(sample.customers) else 0
        self.found = occurrences_of(sample, lines, width)
        self.standard = search_standard(wanted.min_support, wanted.min_lift, width, self.longest)
        self.scales = self.new_scales()
        root = roots.plain(lines, width)
        self.rows, self.cells = root.rows, root.cells
        found, self.funnel = links.find_links(root, self.found, self.standard, budget, stopped, threads)

        found = found[wanted.families[found["a"]] != wanted.families[found["b"]]]
        self.funnel["links_across"] = len(found)
        for item in wanted.required:
            near = np.zeros(width, np.bool_)
            near[item] = near[found["b"][found["a"] == item]] = near[found["a"][found["b"] == item]] = True
            found = found[near[found["a"]] & near[found["b"]] & near[wanted.required].all()]
        self.funnel["links_included"] = len(found)
        self.links, self.ceilings = found, links.ceilings(found, width, self.longest)

        # The pairs that are candidates if enough customers bought them, best first.
        has_required = np.isin(found["a"], wanted.required).astype(int) + np.isin(found["b"], wanted.required)
        pairs = np.flatnonzero((found["utility"] > 0) & (has_required == len(wanted.required)))
        excess = excess_of(found["utility"], found["support"], found["expected"])[pairs]
        order = np.argsort(-excess)
        self.pairs, self.pair_excess = pairs[order], excess[order]
        self.funnel["gaining_pairs"] = len(pairs)

    def new_scales(self) -> Scales:
        return Scales(self.found, self.standard, self.stopped)

    def offer_pairs(self, goal: MostExcess, unused: Array) -> None:
        for start in range(0, len(self.pairs), CHUNK):
            if self.pair_excess[start] < goal.least or self.stopped[0]:
                return
            chunk = self.links[self.pairs[start : start + CHUNK]]
            chunk = chunk[unused[chunk["a"]] & unused[chunk["b"]]]
            goal.take(Patterns(chunk["utility"], chunk["support"].astype(np.int32), *_flat_pairs(chunk)))

    def links_for(self, floor: int, unused: Array) -> Array:
        """Those that a set of three or more unused items can have, if it is to reach the floor."""
        alive = unused & (self.ceilings >= floor)
        own = self.links[alive[self.links["a"]] & alive[self.links["b"]]]
        alive = links.degrees(own, len(alive)) > 1
        own = own[alive[own["a"]] & alive[own["b"]]]
        if self.min_customers > 1:  # One household's habits link many items, and all sets of them would be weighed.
            own = own[self.scales.weigh(*_flat_pairs(own))["customers"] >= self.min_customers]
        return own

    def lines_of(self, items: Array) -> Lines:
        return self.lines.at(np.repeat(items, np.diff(self.line_starts)))

    def choice(self, items: Sequence[int], unused: Array) -> Choice:
        [verdict] = self.scales.weigh(*flat([items]))
        support, expected = int(verdict["support"]), float(verdict["expected"])
        places, customers = self.scales.places(items), self.found.sample.customers
        indexes, starts, _ = indexes_in(self.rows[places])
        cells = self.cells[indexes]
        earned = np.add.reduceat(cells["utility"] * np.isin(cells["column"], items), starts)
        by_buyer = np.zeros(support, np.int64)
        np.add.at(by_buyer, np.unique(customers[places] if len(customers) else places, return_inverse=True)[1], earned)
        amounts = [int(cells["utility"][cells["column"] == item].sum()) for item in items]
        others, counts = np.unique(cells["column"], return_counts=True)
        often = (2 * counts >= support) & unused[others] & ~np.isin(others, items)
        others = others[often][np.argsort(-counts[often], kind="stable")]
        passes = self.scales.weigh(*flat([(other, item) for other in others.tolist() for item in items]))["passes"]
        return Choice(
            items, amounts, others[passes.reshape(-1, len(items)).all(axis=1)].tolist(), support, expected,
            excess_of(sum(amounts), support, expected), float(verdict["log_p"]), int(verdict["customers"]) or None,
            float(by_buyer.max() / by_buyer[by_buyer > 0].sum()),
        )  # fmt: skip


def _flat_pairs(pairs: Array) -> tuple[Array, Array]:
    return np.full(len(pairs), 2, np.int32), np.column_stack((pairs["a"], pairs["b"])).ravel()


class BundleSearch(Problem):
    """One group's. `read` gives its lines item by item, with places for tids. The answer is in `chosen`."""

    def __init__(self, sample: Sample, read: Callable[[], Lines], wanted: Wanted, budget: Budget) -> None:
        width = len(wanted.families)
        limits = np.zeros(width, ITEM)
        limits["need"], limits["ceiling"] = wanted.min_support, -LOWEST
        constraints = Constraints(blank(LIMITS, min_length=3, max_length=wanted.max_length), limits)
        super().__init__(Goal(fixed_floor(1), lambda *_: None), constraints, wanted.required, None)
        self.sample, self.all_lines, self.wanted, self.budget = sample, read, wanted, budget
        self.unused = np.ones(width, np.bool_)
        self.chosen: list[Choice] = []
        self.funnel = Counter[str]()
        self.ground: _Ground | None = None
        self.share_done = 0.0

    def begin(self, stopped: Array, threads: int) -> None:
        super().begin(stopped, threads)
        wanted, width = self.wanted, len(self.unused)
        if (ground := self.ground) is None:
            ground = self.ground = _Ground(self.sample, self.all_lines(), wanted, self.budget, stopped, threads)
            self.funnel = ground.funnel
            self.order = np.argsort(np.diff(ground.line_starts), kind="stable").astype(np.int32)
        # The required items are never used up, so by themselves they may be chosen only once.
        shortest = len(wanted.required) + any(len(one.items) == len(wanted.required) for one in self.chosen)
        size = min(CANDIDATES_A_BUNDLE * (wanted.top_k - len(self.chosen)), MOST_CANDIDATES)
        self.goal = self.best = MostExcess(size, ground.new_scales, ground.min_customers, shortest)
        ground.offer_pairs(self.best, self.unused)
        own = ground.links_for(int(self.goal.floor.levels[0]), self.unused) if ground.longest > 2 else ground.links[:0]
        self.constraints = Constraints(*self.constraints[:2], *links.partner_lists(own, width))
        degrees = links.degrees(own, width)
        self.lines = lambda: ground.lines_of(degrees > 0)

    def finish(self, stopped: Array) -> bool:
        assert self.ground is not None
        for items in self.best.ranked():
            if len(self.chosen) < self.wanted.top_k and self.unused[items].all() and not stopped[0]:
                self.chosen.append(choice := self.ground.choice(items, self.unused))
                self.unused[[*items, *choice.add_ons]] = False
                self.unused[self.required] = True
        if self.best.is_full and len(self.chosen) < self.wanted.top_k:
            self.share_done = len(self.chosen) / self.wanted.top_k
            return True
        self.share_done = 1
        self.ground = self.lines = None
        self.goal = Goal(fixed_floor(1), lambda *_: None)
        del self.best
        return False


def trials(sample: Sample, lines: Lines, wanted: Wanted, chosen: Sequence[Choice]) -> list[Trial]:
    """Measure bundles on other transactions."""
    lengths, items = flat([one.items for one in chosen])
    found = occurrences_of(sample, lines.at(np.isin(lines.items, items)), len(wanted.families))
    verdicts = Scales(found, single_standard(wanted.min_lift, int(lengths.max(initial=0)))).weigh(lengths, items)
    return [Trial(int(one["support"]), float(one["expected"]), bool(one["passes"])) for one in verdicts]


def load_kernels() -> None:
    prepare(fill_rows, link, weigh, search)
