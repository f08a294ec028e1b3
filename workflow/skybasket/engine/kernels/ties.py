"""The kernel step that prunes a top-k search among patterns of equal utility."""

from __future__ import annotations

from skybasket.engine.kernels.jit import rare_step
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.records import Array, Branch, Constraints, Floor


@rare_step
def may_win_tie(branch: Branch, prefix: Array, keys: Array, floor: Floor, constraints: Constraints) -> bool:
    """Whether a subtree whose bound equals the k-th pattern's utility may hold a pattern ranked before it."""
    source, column = branch.source, branch.columns[branch.extension]
    support, last = floor.last.support, floor.last_items
    if column.support != support:
        return column.support > support

    # To match that support and utility, a pattern must be in every row and take every gain it may.
    entry = source.entries[column.start]
    later = source.cells[entry.cell + 1 : source.rows[entry.row].stop]
    gains = 0
    for cell in later:
        gains += cell.utility > 0
    length = max(min(len(prefix) + gains, constraints.limits.max_length), constraints.limits.min_length)
    if length != len(last):
        return length < len(last)

    # The lengths tie too: compare with the first ids that such a pattern could have.
    wanted, count = length - len(prefix), 0
    for cell in later:
        if cell.utility > 0 or gains < wanted:
            set_key(keys, count, branch.columns[cell.column].item, 0, 0, 0)
            count += 1
    sort_keys(keys, count)
    for index, item in enumerate(prefix):
        set_key(keys, wanted + index, item, 0, 0, 0)
    sort_keys(keys, length)
    for index in range(length):
        if keys[index].value != last[index]:
            return keys[index].value < last[index]
    return True
