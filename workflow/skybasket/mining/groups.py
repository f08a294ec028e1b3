"""The groups of a run, each with its goal and its items. A run without --per-group has a single one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from skybasket.engine.goals import Goal, Maximal, Problem, Skyline, Threshold, TopK
from skybasket.engine.layout import ITEM, LIMITS, LOWEST, UNLIMITED, Array, Lines, Rules, blank
from skybasket.engine.memory import Budget
from skybasket.engine.patterns import Patterns
from skybasket.mining.request import Request
from skybasket.mining.spool import Spool
from skybasket.store.datasets import Dataset, group_key


class Items(NamedTuple):
    """What SQL knows of some items, in the order of their ids."""

    item_id: Array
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


@dataclass
class GroupTotals:
    group_id: int
    values: str | None  # A JSON object.
    transactions: int
    positive_amount: int

    @property
    def key(self) -> str | None:
        return self.values and group_key(self.values)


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
        request: Request,
        spool: Spool,
        budget: Budget,
    ) -> None:
        self.totals, self.request = totals, request
        self.min_support = request.min_support.at_least(totals.transactions) if request.min_support else 1
        self.goal = self._goal(dataset, int(items.support.max(initial=1)), spool, budget)
        self._seed(1, items.amount, items.support, items.support >= self.min_support)
        if isinstance(self.goal, TopK):
            for basket in baskets:
                self.goal.seed_from_basket(np.array(basket, np.int64), request.min_length or 1)
        self.promising = (items.support >= self.min_support) & (items.twu >= self.goal.levels(items.support))
        self.required = np.empty(0, np.int32)
        if required:
            self.required = np.flatnonzero(np.isin(items.item_id[self.promising], required)).astype(np.int32)
            self.promising &= len(self.required) == len(required)
        self.items = items.at(self.promising)
        self.limits = np.empty(len(self.items.support), ITEM)
        self.limits["need"], self.limits["ceiling"] = self._needs(), -LOWEST

    def _goal(self, dataset: Dataset, top_support: int, spool: Spool, budget: Budget) -> Goal:
        request = self.request

        def sink(patterns: Patterns, layers: Array | None) -> None:
            spool.add(self.totals.group_id, self.first, patterns, layers)

        if request.min_utility:
            minimum = request.min_utility.at_least(self.totals.positive_amount, dataset.unit)
            if request.maximal:
                return Maximal(minimum, request.max_length or UNLIMITED, request.max_patterns, sink, budget)
            return Threshold(minimum, sink, spool.count)
        if request.top_k and request.top_k > request.max_patterns:
            return Threshold(LOWEST, sink, spool.count)  # Either all patterns fit, or the run fails.
        if request.top_k:
            return TopK(request.top_k, sink, budget)
        return Skyline(
            request.layers or 1,
            top_support,
            request.max_patterns,
            sink,
            budget,
            request.algorithm == "p-miner",
        )

    def _needs(self) -> Array:
        """All-confidence asks of a pattern a share of each of its items' supports."""
        if not (confidence := self.request.min_all_confidence):
            return min(self.min_support, UNLIMITED)
        share = Fraction(confidence.value) / (100 if confidence.percent else 1)
        supports, index = np.unique(self.items.support, return_inverse=True)
        return np.array([max(math.ceil(share * s), self.min_support) for s in supports.tolist()], np.int64)[index]

    def _seed(self, length: int, amounts: Array, supports: Array, allowed: Array) -> None:
        request = self.request
        fits = (request.min_length or 1) <= length <= (request.max_length or UNLIMITED)
        if fits and request.algorithm == "auto" and not (request.include or request.closure or request.min_utility):
            self.goal.seed(amounts[allowed], supports[allowed])

    def use_pairs(self, pairs: Pairs) -> None:
        """Seed the floor with the pairs, and cap each item by the best TWU of its pairs that still reach it."""
        a, b, need = pairs.position_a - self.first, pairs.position_b - self.first, self.limits["need"]
        allowed = pairs.support >= np.maximum(need[a], need[b])
        self._seed(2, pairs.amount, pairs.support, allowed & (pairs.amount >= self.goal.levels(pairs.support)))
        alive = pairs.twu >= self.goal.levels(pairs.support)
        # Other searches emit the single items before they consult the ceilings.
        ceilings = self.items.amount.copy() if self.request.closure else np.full(len(need), LOWEST)
        for side in (a, b):
            np.maximum.at(ceilings, side[alive], pairs.twu[alive])
        self.limits["ceiling"] = ceilings

    @property
    def order(self) -> Array:
        return np.argsort(self.items.twu, kind="stable").astype(np.int32)

    def problem(self, lines: Callable[[Group], Lines]) -> Problem:
        request = self.request
        limits = blank(LIMITS, min_length=request.min_length or 1, max_length=request.max_length or UNLIMITED)
        return Problem(
            self.goal,
            Rules(limits, self.limits),
            self.required,
            request.closure,
            self.order,
            partial(lines, self),
            amounts=self.items.amount,
            supports=self.items.support,
        )
