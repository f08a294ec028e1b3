"""Rules out the rare patterns, where all lines earn about the same, as they do when items are counted.

There a few large baskets share hundreds of items, and their subsets keep a search busy. But a pattern in s
transactions needs floor / (s x the largest utility) items, and whether any s transactions share that many is quickly
settled from the other side: by a search in which transactions are the items.
"""

from collections.abc import Callable

import numpy as np

from skybasket.engine.goals import Goal, fixed_floor
from skybasket.engine.problem import Problem
from skybasket.engine.records import ITEM, LIMITS, LOWEST, Array, Constraints, Lines, blank

MOST_LINES = 20_000_000  # They are read again, beside the search's own memory.
# Takes a problem, and gives whether its search ended. It may give up, and does once the goal is abandoned.
Probe = Callable[[Problem], bool]


class _Any(Goal):
    count_only = True

    def count(self, patterns: int, items: int) -> None:
        self.abandoned = True


def _may_share(lines: Lines, lengths: Array, support: int, length: int, probe: Probe) -> bool:
    """False if no `support` transactions have `length` items in common."""
    is_long = lengths >= length
    if (count := int(np.count_nonzero(is_long))) < support or support == 1:
        return count >= support
    own = lines.at(is_long[lines.tids])
    turned = Lines((np.cumsum(is_long, dtype=np.int32) - 1)[own.tids], own.items, np.ones(len(own.tids), np.int64))
    items = np.zeros(count, ITEM)
    items["need"], items["ceiling"] = length, -LOWEST
    constraints = Constraints(blank(LIMITS, min_length=support, max_length=support), items)
    goal = _Any(fixed_floor(support * length), lambda *_: None)
    problem = Problem(goal, constraints, np.empty(0, np.int32), None, np.arange(count, dtype=np.int32), lambda: turned)
    return not probe(problem) or goal.abandoned


def seems_rare(problem: Problem, support: int) -> bool:
    """Whether patterns of this support would need more items than that. It reads no lines."""
    largest = max(float((problem.utilities / problem.supports).max()), 1)
    return bool(problem.goal.levels(support) >= support**2 * largest and problem.supports.sum() <= MOST_LINES)


def rule_out_rare(problem: Problem, probe: Probe) -> None:
    """Find a range of supports at which no pattern reaches the floor, and put it in the limits, for all threads."""
    lines, limits = problem.read(), problem.constraints.limits
    lengths, largest = np.bincount(lines.tids), max(int(lines.utilities.max()), 1)
    rarest, support = 0, 1
    while (length := -(-int(problem.goal.levels(support)) // (support * largest))) >= support:
        if _may_share(lines, lengths, support, length, probe):
            if support > 2 * rarest + 4:
                break
            rarest = support
        support += 1
    if support > rarest + 1 and support >= limits["rare"] >> 32:
        limits["rare"] = support << 32 | rarest
