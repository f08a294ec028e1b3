"""Tells whether a pattern's share of the transactions rises or fades over some periods, beyond chance."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

FALSE_MARKS = 0.01  # The chance that any pattern of a run is marked, if none has a trend.
LEAST_SUPPORT = 10  # Below it, the normal curve is a poor guide.
LEAST_CHANGE = 0.2  # From the first period to the last along the fitted line, as a share of the mean.
ABOVE_SWINGS = 2  # In standard errors, as the periods' scatter around that line gives them.


def trend(supports: np.ndarray, transactions: np.ndarray, tested: int) -> str | None:
    """By Cochran and Armitage's test, at a level shared among the `tested` patterns. The periods are consecutive.

    With many transactions that test alone marks any drift, and one odd period near an end. So the slope must also
    matter, and stand out from the swings between periods.
    """
    times = np.flatnonzero(transactions)
    supports, sizes = supports[times].astype(float), transactions[times].astype(float)
    if len(times) < 2 or min(supports.sum(), (sizes - supports).sum()) < LEAST_SUPPORT:
        return None
    share, offsets = supports.sum() / sizes.sum(), times - np.average(times, weights=sizes)
    spread, variance = sizes @ offsets**2, share * (1 - share)
    slope = supports @ offsets / spread
    score = abs(slope) * np.sqrt(spread / variance)
    swings = sizes @ (supports / sizes - share - slope * offsets) ** 2 / variance / max(len(times) - 2, 1)
    if (
        score < -NormalDist().inv_cdf(FALSE_MARKS / 2 / tested)
        or score < ABOVE_SWINGS * np.sqrt(swings)
        or abs(slope) * (times[-1] - times[0]) < LEAST_CHANGE * share
    ):
        return None
    return "rising" if slope > 0 else "fading"
