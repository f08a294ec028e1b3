"""The categories above a search's items, as an array of `TWIG`s beside those items."""

import numpy as np

from skybasket.engine.records import NO_ITEM, TWIG, Array


def grown(numbers: Array, parents: Array) -> Array:
    """From any distinct numbers for the items and categories, and the number of each one's parent."""
    places = {number: place for place, number in enumerate(numbers.tolist())}
    forest = np.zeros(len(numbers), TWIG)
    forest["parent"] = above = [places.get(parent, NO_ITEM) for parent in parents.tolist()]
    children: list[list[int]] = [[] for _ in range(len(above) + 1)]  # The last has the roots.
    for item, parent in enumerate(above):
        children[parent].append(item)
    order, waiting = [], children[NO_ITEM]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    sizes = [1] * (len(above) + 1)
    for item in reversed(order):
        sizes[above[item]] += sizes[item]
    forest["start"][order] = np.arange(len(order))
    forest["stop"] = forest["start"] + sizes[:-1]
    return forest


def relatives(forest: Array, items: Array) -> Array:
    """Which items are above or below one of these."""
    found = np.zeros(len(forest), np.bool_)
    for own in forest[items]:
        found |= (forest["start"] < own["stop"]) & (own["start"] < forest["stop"])
    found[items] = False
    return found


def thinned(forest: Array, kept: Array) -> Array:
    """Only some items, each below the nearest of its categories that stays."""
    parents = forest["parent"].copy()
    while (gone := (parents != NO_ITEM) & ~kept[parents]).any():
        parents[gone] = parents[parents[gone]]
    thin = forest[kept]
    thin["parent"] = np.where(parents == NO_ITEM, NO_ITEM, (np.cumsum(kept) - 1)[parents])[kept]
    return thin
