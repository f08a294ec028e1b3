"""The links of a bundle search: the pairs that pass. Every two items of a bundle are one."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skybasket.engine import worker
from skybasket.engine.kernels.judging import FUNNEL, LINK, PAIR_TALLY, Linking, Standard, link
from skybasket.engine.kernels.splits import Occurrences
from skybasket.engine.memory import Budget
from skybasket.engine.records import Array, Nodes, blank


def find_links(
    root: Nodes, found: Occurrences, standard: Standard, budget: Budget, stopped: Array, threads: int
) -> tuple[Array, Counter[str]]:
    """The links in no order, and how many pairs got how far."""
    cursor, width = np.zeros(1, np.int64), len(root.columns)
    batches, funnel = [np.empty(0, np.uint8)], Counter[str]()

    def work(_: int) -> Counter[str]:
        space = Linking(
            blank(FUNNEL), np.zeros(width, PAIR_TALLY), np.empty(width, np.uint32), np.empty(width + worker.BATCH, LINK)
        )
        while cursor[0] < width and not stopped[0]:
            written = link(root, cursor, found, standard, space, worker.TIME_SLICE)
            batches.append(space.links[:written].view(np.uint8).copy())
            budget.claim(2 * batches[-1].nbytes)
        return Counter({name: int(space.funnel[name]) for name in FUNNEL.names or ()})

    with ThreadPoolExecutor(threads) as pool:
        for own in pool.map(work, range(threads)):
            funnel.update(own)
    links = np.concatenate(batches).view(LINK)
    budget.release(2 * links.nbytes)
    return links, funnel


def degrees(links: Array, width: int) -> Array:
    return np.bincount(links["a"], minlength=width) + np.bincount(links["b"], minlength=width)


def ceilings(links: Array, width: int, longest: int) -> Array:
    """By item, the most that a set of linked items with it can earn: no more than its pairs there gain in all."""
    best, total = np.zeros((2, width))
    gains = links["gains"].astype(float)
    for side in (links["a"], links["b"]):
        np.maximum.at(best, side, gains)
        total += np.bincount(side, gains, width)
    return np.minimum(total, (longest - 1) * best) * (1 + 1e-9)


def partner_lists(links: Array, width: int) -> tuple[Array, Array]:
    """As `Constraints` holds them."""
    a, b = links["a"].astype(np.int64), links["b"].astype(np.int64)
    owners, partners = np.divmod(np.sort(np.concatenate((a * width + b, b * width + a))), width)
    return np.searchsorted(owners, np.arange(width + 1)), partners.astype(np.int32)
