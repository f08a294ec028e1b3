"""What chance expects of any itemset, in baskets of the sizes that a scope has."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skybasket.analysis.bands import banded
from skybasket.common import arrays
from skybasket.engine.records import Lines
from skybasket.store.scope import Scope
from skybasket.store.session import Session

MOST_EFFORT = 1_000_000_000  # Some seconds, for all groups together. Dozens of common items have too many splits.


class Expectation(NamedTuple):
    expected_support: float | None = None
    adjusted_lift: float | None = None
    p_value: float | None = None


def expectations(session: Session, scope: Scope, item_ids: Sequence[int]) -> dict[int, Expectation]:
    """By group. `item_ids` are in order. A single item has none, since it cannot be split."""
    if len(item_ids) < 2:
        return {}
    from skybasket.engine.chance import Scales, flat, occurrences_of, single_standard
    from skybasket.engine.kernels.splits import UNKNOWN

    bands, found = banded(session, scope), {}
    table = session.arrow(f"FROM ({scope.lines(session, item_ids)}) ORDER BY group_id")
    groups, items, tids, amounts = (arrays.to_numpy(table[name]) for name in ("group_id", "item_id", "tid", "amount"))
    lines = bands.placed(Lines(np.searchsorted(item_ids, items), tids, amounts))
    for group, sample in bands.samples.items():
        own = slice(*np.searchsorted(groups, [group, group + 1]))
        occurrences = occurrences_of(sample, lines.at(own), len(item_ids))
        effort = MOST_EFFORT // len(bands.samples)
        scales = Scales(occurrences, single_standard(1.0, len(item_ids)), most_effort=effort)
        # With the commonest item last, the first split tried is mostly the best, and prunes the others.
        [verdict] = scales.weigh(*flat([np.argsort(occurrences.counts.sum(axis=1), kind="stable").tolist()]))
        support, expected = int(verdict["support"]), float(verdict["expected"])
        if expected != UNKNOWN:
            lift = support / expected if expected else math.inf if support else None
            found[group] = Expectation(expected, lift, math.exp(verdict["log_p"]))
    return found
