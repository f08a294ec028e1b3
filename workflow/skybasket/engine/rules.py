"""The Python side of the search for rules."""

from collections.abc import Callable

import numpy as np

from skybasket.engine import roots
from skybasket.engine.goals import Goal, TooManyPatterns
from skybasket.engine.kernels.antecedents import RULE_TALLY, RuleContext, Shelf, search_rules
from skybasket.engine.kernels.filling import fill_rows
from skybasket.engine.kernels.utility_lists import fill_lists
from skybasket.engine.native import prepare
from skybasket.engine.patterns import Patterns
from skybasket.engine.problem import Problem
from skybasket.engine.records import (
    ITEM,
    LIMITS,
    RULE,
    SORT_KEY,
    Array,
    Constraints,
    Lines,
    Record,
    blank,
)
from skybasket.engine.stacks import StackWorker
from skybasket.engine.tasks import Task

WHOLE = 16 * 720_720  # A transaction weighs this over its size. Sizes up to 16 divide it.


class RuleSearch(Problem):
    """One group's, for items that have the minimum support. Every antecedent has the `required` ones.

    The goal only counts, if it is set to. Rules go to the `sink`.
    """

    def __init__(
        self, goal: Goal, lines: Callable[[], Lines], sizes: Array, supports: Array, utilities: Array, required: Array,
        limits: Record, sink: Callable[[Patterns, Array], None],
    ) -> None:  # fmt: skip
        constraints = Constraints(blank(LIMITS), np.zeros(len(supports), ITEM))
        # The rarest come first, which keeps nodes small.
        order = np.lexsort((supports, ~np.isin(np.arange(len(supports)), required)))
        super().__init__(goal, constraints, required, None, order, lines)
        self.sizes, self.sink = sizes, sink  # Sizes are by tid.
        self.shelf = Shelf(limits, np.argsort(order), utilities / supports)


class RuleWorker(StackWorker):
    problem: RuleSearch
    rules = np.empty(0, RULE)

    def plant(self, problem: Problem, threads: int = 1) -> Task:
        assert isinstance(problem, RuleSearch)
        lines, prefix, firsts = problem.read(), problem.required[:-1], problem.order
        if len(problem.required):  # Only their transactions matter, and the last of them is the one extension.
            firsts, having = problem.required[-1:], lines.tids[np.isin(lines.items, problem.required)]
            tids, counts = np.unique(having, return_counts=True)
            keep = np.isin(lines.tids, tids[counts == len(problem.required)]) & ~np.isin(lines.items, prefix)
            lines = lines.at(keep)
        own = roots.packed(lines)
        root = roots.plain(own, len(problem.order))
        root.rows["weight"][own.tids] = WHOLE // problem.sizes[lines.tids]
        root.todo[: len(firsts)] = firsts
        root.nodes[0]["length"], root.nodes[0]["stop"] = len(prefix), len(firsts)
        return Task(root, prefix)

    def _widen(self, width: int) -> None:
        super()._widen(width)
        self.space = np.zeros(width, RULE_TALLY), np.empty(width, np.uint32), np.empty(width, SORT_KEY)

    def _call(self) -> int:
        if len(self.rules) < len(self.output.found):
            self.rules = np.empty(len(self.output.found), RULE)
        context = RuleContext(self.stack, *self.space, self.output, self.rules, self.problem.shelf)
        status = search_rules(context, self.task.nodes, self.task.cursor)
        if self.problem.shelf.limits["too_many"]:
            raise TooManyPatterns
        return status

    def _deliver(self, patterns: Patterns) -> None:
        self.problem.sink(patterns, self.rules[: patterns.size])


def load_kernels() -> None:
    prepare(fill_rows, fill_lists, search_rules)
