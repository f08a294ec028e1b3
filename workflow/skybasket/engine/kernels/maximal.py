"""Removes the candidates that lie inside another. The search has already ruled out most of them."""

import numpy as np

from skybasket.engine.native import kernel
from skybasket.engine.patterns import Patterns
from skybasket.engine.records import Array, Flags, Int32s, Int64s


@kernel
def _test(
    items: Int32s, offsets: Int64s, holders: Int32s, starts: Int64s, marks: Int64s, keep: Flags, first: int
) -> int:
    """Test patterns from `first` on, for one time slice. Returns the first that is not tested."""
    effort = 0
    for pattern in range(first, len(keep)):
        if effort > 20_000_000:
            return pattern
        own = items[offsets[pattern] : offsets[pattern + 1]]
        rarest = own[0]
        for item in own:
            marks[item] = pattern
            if starts[item + 1] - starts[item] < starts[rarest + 1] - starts[rarest]:
                rarest = item
        for other in holders[starts[rarest] : starts[rarest + 1]]:
            spare = offsets[other + 1] - offsets[other] - len(own)
            if spare <= 0:
                break
            for item in items[offsets[other] : offsets[other + 1]]:
                effort += 1
                spare -= marks[item] != pattern
                if spare < 0:
                    break
            if spare == 0:
                keep[pattern] = False
                break
    return len(keep)


def outermost(patterns: Patterns, stopped: Array) -> Patterns:
    """The patterns that no other one contains. Gives up, with a wrong answer, once `stopped[0]` is set."""
    if patterns.size < 2:
        return patterns
    owners = np.repeat(np.arange(patterns.size, dtype=np.int32), patterns.lengths)
    holders = owners[np.lexsort((-patterns.lengths[owners], patterns.items))]  # By item, longest first.
    starts = np.concatenate(([0], np.cumsum(np.bincount(patterns.items))))
    marks, keep, offsets = np.full(len(starts), -1), np.ones(patterns.size, np.bool_), patterns.offsets()
    done = 0
    while done < patterns.size and not stopped[0]:
        done = _test(patterns.items, offsets, holders, starts, marks, keep, done)
    return patterns.where(keep)
