"""The groups of a run, each with its goal and its items. A run without --per-group has a single one."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skybasket.engine import forests
from skybasket.engine.goals import Goal, Maximal, Skyline, Threshold, TopK
from skybasket.engine.memory import Budget
from skybasket.engine.patterns import Patterns
from skybasket.engine.problem import Problem
from skybasket.engine.records import ITEM, LIMITS, LOWEST, UNLIMITED, Array, Constraints, Lines, PairMap, blank
from skybasket.mining.spool import Spool
from skybasket.spec.options import MineOptions
from skybasket.store.datasets import Dataset
from skybasket.store.scope import GroupTotals


class Items(NamedTuple):
    """What SQL knows of some items, in the order of their ids."""

    item_id: Array
    parent_id: Array  # Of its category, in a cross-level run. -1 if it has none.
    support: Array
    amount: Array
    twu: Array

    def at(self, index: Array) -> Items:
        return Items(*(column[index] for column in self))


class Pairs(NamedTuple):
    """The pair co-existence map. Items are known by their position among all groups' promising items."""

    position_a: Array
    position_b: Array
    support: Array
    amount: Array
    twu: Array


class Group:
    """Narrows a group's items down to the promising ones, and raises its floor from what SQL has counted."""

    first = 0  # The position of its first promising item.

    def __init__(
        self,
        totals: GroupTotals,
        items: Items,
        required: list[int],
        baskets: list[list[int]],
        dataset: Dataset,
        options: MineOptions,
        spool: Spool,
        budget: Budget,
    ) -> None:
        self.totals, self.options = totals, options
        self.min_support = options.min_support.at_least(totals.transactions) if options.min_support else 1
        self.goal = self._goal(dataset, int(items.support.max(initial=1)), spool, budget)
        self._seed(1, items.amount, items.support, items.support >= self.min_support)
        if isinstance(self.goal, TopK):
            for basket in baskets:
                self.goal.seed_from_basket(np.array(basket, np.int64), options.min_length or 1)
        self.promising = (items.support >= self.min_support) & (items.twu >= self.goal.levels(items.support))
        tree = forests.grown(items.item_id, items.parent_id) if options.is_mixed else None
        if tree is not None:
            self.promising &= ~forests.relatives(tree, np.flatnonzero(np.isin(items.item_id, required)))
        self.required = np.empty(0, np.int32)
        if required:
            self.required = np.flatnonzero(np.isin(items.item_id[self.promising], required)).astype(np.int32)
            self.promising &= len(self.required) == len(required)
        self.items = items.at(self.promising)
        self.forest = None if tree is None else forests.thinned(tree, self.promising)
        self.limits = np.empty(len(self.items.support), ITEM)
        self.limits["need"], self.limits["ceiling"] = self._needs(), -LOWEST

    def _goal(self, dataset: Dataset, top_support: int, spool: Spool, budget: Budget) -> Goal:
        options = self.options

        def sink(patterns: Patterns, layers: Array | None) -> None:
            spool.add(self.totals.group_id, self.first, patterns, {} if layers is None else {"layer": layers})

        if options.min_utility:
            minimum = options.min_utility.at_least(self.totals.positive_amount, dataset.unit)
            if options.maximal:
                return Maximal(minimum, options.max_length or UNLIMITED, options.max_patterns, sink, budget)
            return Threshold(minimum, sink, spool.count)
        if options.top_k and options.top_k > options.max_patterns:
            return Threshold(LOWEST, sink, spool.count)  # Either all patterns fit, or the run fails.
        if options.top_k:
            return TopK(options.top_k, sink, budget)
        return Skyline(
            options.layers or 1,
            top_support,
            options.max_patterns,
            sink,
            budget,
            options.algorithm == "p-miner",
        )

    def _needs(self) -> Array:
        """All-confidence asks of a pattern a share of each of its items' supports."""
        if not (confidence := self.options.min_all_confidence):
            return min(self.min_support, UNLIMITED)
        share = confidence.share
        supports, index = np.unique(self.items.support, return_inverse=True)
        return np.array([max(math.ceil(share * s), self.min_support) for s in supports.tolist()], np.int64)[index]

    def _seed(self, length: int, amounts: Array, supports: Array, allowed: Array) -> None:
        options = self.options
        fits = (options.min_length or 1) <= length <= (options.max_length or UNLIMITED)
        if fits and options.algorithm == "auto" and not (options.include or options.closure or options.min_utility):
            self.goal.seed(amounts[allowed], supports[allowed])

    def use_pairs(self, pairs: Pairs) -> None:
        """Seed the floor with the pairs, and cap each item by the best TWU of its pairs that still reach it."""
        a, b, need = pairs.position_a - self.first, pairs.position_b - self.first, self.limits["need"]
        allowed = pairs.support >= np.maximum(need[a], need[b])
        self._seed(2, pairs.amount, pairs.support, allowed & (pairs.amount >= self.goal.levels(pairs.support)))
        alive = pairs.twu >= self.goal.levels(pairs.support)
        # Other searches emit the single items before they consult the ceilings.
        ceilings = self.items.amount.copy() if self.options.closure else np.full(len(need), LOWEST)
        for side in (a, b):
            np.maximum.at(ceilings, side[alive], pairs.twu[alive])
        self.limits["ceiling"] = ceilings

    @property
    def order(self) -> Array:
        return np.argsort(self.items.twu, kind="stable").astype(np.int32)

    @property
    def line_count(self) -> int:
        return int(self.items.support.sum())

    def problem(self, lines: Callable[[], Lines] | None = None, pairs: PairMap | None = None) -> Problem:
        options = self.options
        limits = blank(LIMITS, min_length=options.min_length or 1, max_length=options.max_length or UNLIMITED)
        return Problem(
            self.goal,
            Constraints(limits, self.limits),
            self.required,
            options.closure,
            self.order,
            lines,
            pairs,
            utilities=self.items.amount,
            supports=self.items.support,
            forest=self.forest,
            may_be_narrowed=True,
        )
