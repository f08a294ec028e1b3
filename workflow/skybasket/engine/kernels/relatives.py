"""Kernel steps for cross-level patterns, which hold no category together with anything below it.

A row has a cell for each of its items and for each category above them, so the sum of its gains counts a line
several times. The bound is instead the most that unrelated cells gain. For a category that is the larger of its own
gain and the sum of the same for its children, which is kept up to date as cells are added.
"""

from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.native import step, wide
from skybasket.engine.records import NO_ITEM, Array, Forest, Keys


@step
def are_related(forest: Forest, one: int, other: int) -> bool:
    return forest[one].start < forest[other].stop and forest[other].start < forest[one].stop


@step
def add_gain(forest: Forest, item: int, gain: int) -> int:
    """Add a cell of the row, and return by how much that raises the row's bound."""
    twig = forest[item]
    twig.own = gain
    rise = max(gain - twig.below, 0)
    while rise and twig.parent != NO_ITEM:
        twig = forest[twig.parent]
        before = max(twig.own, twig.below)
        twig.below += rise
        rise = max(twig.own, twig.below) - before
    return rise


@step
def shut_out(forest: Forest, item: int) -> int:
    """How much of the row's bound is lost without this item and its relatives."""
    twig = forest[item]
    lost = max(twig.own, twig.below)
    while twig.parent != NO_ITEM:
        twig = forest[twig.parent]
        lost += max(twig.own - twig.below, 0)
    return lost


@step
def clear_gains(forest: Forest, columns: Array, cells: Array) -> None:
    for cell in cells:
        item = wide(columns[cell.column].item)
        while item != NO_ITEM and forest[item].own | forest[item].below:
            forest[item].own = forest[item].below = 0
            item = wide(forest[item].parent)


@step
def choose_unrelated(forest: Forest, keys: Keys, count: int) -> int:
    """Of the items in `keys`, with their gains as `second`, keep the unrelated ones that gain most: of equal choices
    the shortest, and then the one with the first ids. Returns their number."""
    for index in range(count):
        keys[index].first = -forest[keys[index].value].start
    sort_keys(keys, count)
    chosen = 0
    for index in range(count):  # What is below an item comes just before it.
        item, gain = wide(keys[index].value), keys[index].second
        first, below = chosen, 0
        while first and are_related(forest, item, wide(keys[first - 1].value)):
            first -= 1
            below += keys[first].second
        if gain > below or (gain == below and (chosen - first > 1 or item < keys[first].value)):
            set_key(keys, first, item, 0, 0, gain)
            chosen = first + 1
    return chosen
