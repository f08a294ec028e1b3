"""Tells whether a pattern's share of the transactions rises or fades over some periods, beyond chance."""

from statistics import NormalDist

import numpy as np

FALSE_MARKS = 0.01  # The chance that any pattern of a run is marked, if none has a trend.
LEAST_SUPPORT = 10  # Below it, the normal curve is a poor guide.
LEAST_CHANGE = 0.2  # From the first period to the last along the fitted line, as a share of the mean.
ABOVE_SWINGS = 2  # In standard errors, as the periods' scatter around that line gives them.


def trends(supports: np.ndarray, transactions: np.ndarray, tested: int) -> list[str | None]:
    """For each row of `supports`, by Cochran and Armitage's test, at a level shared among the `tested` patterns.
    The columns are consecutive periods.

    With many transactions that test alone marks any drift, and one odd period near an end. So the slope must also
    matter, and stand out from the swings between periods.
    """
    times = np.flatnonzero(transactions)
    if len(times) < 2 or not len(supports):
        return [None] * len(supports)
    supports, sizes = supports[:, times].astype(float), transactions[times].astype(float)
    totals, offsets = supports.sum(axis=1), times - np.average(times, weights=sizes)
    is_common = np.minimum(totals, sizes.sum() - totals) >= LEAST_SUPPORT
    share, spread = totals / sizes.sum(), sizes @ offsets**2
    slope, variance = supports @ offsets / spread, np.where(is_common, share * (1 - share), 1)
    score = abs(slope) * np.sqrt(spread / variance)
    misses = supports / sizes - share[:, None] - np.outer(slope, offsets)
    swings = misses**2 @ sizes / variance / max(len(times) - 2, 1)
    is_marked = (
        is_common
        & (score >= -NormalDist().inv_cdf(FALSE_MARKS / 2 / tested))
        & (score >= ABOVE_SWINGS * np.sqrt(swings))
        & (abs(slope) * (times[-1] - times[0]) >= LEAST_CHANGE * share)
    )
    return [("rising" if up else "fading") if marked else None for marked, up in zip(is_marked, slope > 0, strict=True)]
