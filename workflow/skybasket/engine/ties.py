"""The kernel step that prunes a top-k search among patterns of equal utility."""

from __future__ import annotations

from skybasket.engine.jit import rare_step
from skybasket.engine.layout import Array, Floor, Nodes, Record, Rules
from skybasket.engine.sorting import set_key, sort_keys


@rare_step
def may_win_tie(
    source: Nodes, node: Record, column: Record, prefix: Array, keys: Array, floor: Floor, rules: Rules
) -> bool:
    """Whether a subtree whose bound equals the k-th pattern's utility may hold a pattern ranked before it."""
    support, last = floor.last[1], floor.last[2:]
    if column.support != support:
        return column.support > support

    # To match that support and utility, a pattern must be in every row and take every gain it may.
    entry = source.entries[column.start]
    later = source.cells[entry.cell + 1 : source.rows[entry.row].stop]
    gains = 0
    for cell in later:
        gains += cell.utility > 0
    length = max(min(len(prefix) + gains, rules.limits.max_length), rules.limits.min_length)
    if length != len(last):
        return length < len(last)

    # The lengths tie too: compare with the first ids that such a pattern could have.
    wanted, count = length - len(prefix), 0
    for cell in later:
        if cell.utility > 0 or gains < wanted:
            set_key(keys, count, source.columns[node.columns + cell.column].item, 0, 0, 0)
            count += 1
    sort_keys(keys, count)
    for index, item in enumerate(prefix):
        set_key(keys, wanted + index, item, 0, 0, 0)
    sort_keys(keys, length)
    for index in range(length):
        if keys[index].value != last[index]:
            return keys[index].value < last[index]
    return True
