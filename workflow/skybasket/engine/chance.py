"""Weighs itemsets against what transactions of their sizes would hold by chance."""

import math
from collections.abc import Sequence

import numpy as np

from skybasket.engine.kernels.judging import VERDICT, Standard, weigh
from skybasket.engine.kernels.splits import LABOUR, SLOT, WORD, Bench, Occurrences
from skybasket.engine.records import PLACES, Array, Lines, Sample, blank

LEVEL = 0.05  # Of significance.
ENDLESS = 2**62


def search_standard(min_support: int, min_lift: float, items: int, longest: int) -> Standard:
    """The level is shared among all itemsets of that many items: half for the pairs, a quarter for the triples..."""
    lengths = np.arange(1, max(min(longest, items), 2) + 1)
    log_counts = np.cumsum(np.log(np.maximum(items - lengths + 1, 1) / lengths))
    return Standard(min_support, min_lift, np.append(0, math.log(LEVEL) - (lengths - 1) * math.log(2) - log_counts))


def single_standard(min_lift: float, longest: int) -> Standard:
    """For itemsets that were not picked from these transactions."""
    return Standard(1, min_lift, np.full(longest + 1, math.log(LEVEL)))


def flat(itemsets: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    """Their lengths, and their items one after another."""
    return np.array([len(one) for one in itemsets], np.int32), np.array(
        [*(i for one in itemsets for i in one)], np.int32
    )


def occurrences_of(sample: Sample, lines: Lines, items: int) -> Occurrences:
    """The lines' tids are places."""
    keys = lines.items.astype(np.int64)
    keys *= len(sample.band_of) * PLACES
    keys += lines.tids
    keys.sort()
    keys, bits = np.divmod(keys, PLACES)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    words = np.empty(len(firsts), WORD)
    owners, words["index"] = np.divmod(keys[firsts], max(len(sample.band_of), 1))
    words["bits"] = np.bitwise_or.reduceat(np.left_shift(1, bits, out=bits), firsts)
    counts = np.zeros((items, len(sample.bands)), np.int32)
    cells = owners * len(sample.bands) + sample.band_of[words["index"]]
    np.add.at(counts.reshape(-1), cells, np.bitwise_count(words["bits"]).astype(np.int32))
    weights = 1 / (sample.bands["transactions"] * sample.bands["room"])
    return Occurrences(sample, np.searchsorted(owners, np.arange(items + 1)), words, counts, weights)


class Scales:
    """For one thread. It gives up once `stopped` is set, and on any itemset that takes more than `most_effort`."""

    def __init__(
        self, found: Occurrences, standard: Standard, stopped: Array = None, most_effort: int = ENDLESS
    ) -> None:
        self.found, self.standard = found, standard
        longest = len(standard.log_limits) - 1
        self.bench = Bench(
            blank(LABOUR, most_effort=most_effort),
            np.zeros(longest, SLOT),
            np.empty((longest, int(np.diff(found.starts).max(initial=0))), WORD),
            np.empty((longest, len(found.weights)), np.int32),
            np.zeros(len(found.sample.customers), np.int64),
            np.zeros(1, np.int64) if stopped is None else stopped,
        )

    def weigh(self, lengths: Array, items: Array, enough: Array = None) -> Array:
        """A verdict for each itemset of two or more items. That of one expected more often than `enough` is blank."""
        verdicts = np.zeros(len(lengths), VERDICT)
        enough = np.full(len(lengths), np.inf) if enough is None else enough
        weigh(self.found, self.bench, self.standard, lengths, items, enough, verdicts)
        return verdicts

    def places(self, items: Sequence[int]) -> Array:
        """Those of the transactions that have all of the items."""
        starts = self.found.starts
        words, *others = (self.found.words[starts[item] : starts[item + 1]] for item in items)
        indexes, bits = words["index"], words["bits"]
        for other in others:
            indexes, here, there = np.intersect1d(indexes, other["index"], assume_unique=True, return_indices=True)
            bits = bits[here] & other["bits"][there]
        word, bit = np.nonzero(bits[:, None] >> np.arange(PLACES) & 1)
        return indexes[word] * PLACES + bit
