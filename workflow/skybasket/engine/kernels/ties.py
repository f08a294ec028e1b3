"""The kernel step that prunes a top-k search among patterns of equal utility."""

from skybasket.engine.kernels.relatives import are_related, choose_unrelated
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.native import kernel, step, wide
from skybasket.engine.records import LOWEST, NO_ITEM, Array, Branch, Constraints, Floor, Forest, Int32s, Keys


@kernel
def may_win_tie(
    branch: Branch, prefix: Int32s, keys: Keys, floor: Floor, constraints: Constraints, forest: Forest | None
) -> bool:
    """Whether a subtree whose bound equals the k-th pattern's utility may hold a pattern ranked before it."""
    source, column = branch.source, branch.columns[branch.extension]
    support, last = floor.last.support, floor.last_items
    if column.support != support:
        return column.support > support

    # To match that support and utility, a pattern must be in every row and take every gain it may.
    entry = source.entries[column.start]
    later = source.cells[entry.cell + 1 : source.rows[entry.row].stop]
    gains = _list_items(branch, later, wide(1), keys, forest)
    if forest is not None:
        gains = choose_unrelated(forest, keys, gains)
    length = max(min(len(prefix) + gains, constraints.limits.max_length), constraints.limits.min_length)
    if length != len(last):
        return length < len(last)

    # The lengths tie too: compare with the first ids that such a pattern could have.
    wanted, count = length - len(prefix), gains
    if gains != wanted:
        count = _list_items(branch, later, 1 if gains > wanted else LOWEST, keys, forest)
    if count < wanted:
        return False
    for index in range(count):
        keys[index].first = keys[index].second = 0
    sort_keys(keys, count)
    for index, item in enumerate(prefix):
        set_key(keys, wanted + index, item, 0, 0, 0)
    sort_keys(keys, length)
    for index in range(length):
        if keys[index].value != last[index]:
            return keys[index].value < last[index]
    return True


@step
def _list_items(branch: Branch, cells: Array, least: int, keys: Keys, forest: Forest | None) -> int:
    """Put in `keys` the items that may join the extension's and earn at least this much. Returns their number."""
    own, count = branch.columns[branch.extension].item, 0
    for cell in cells:
        item = branch.columns[cell.column].item
        if forest is not None and own != NO_ITEM and are_related(forest, own, item):
            continue
        if cell.utility >= least:
            set_key(keys, count, item, 0, 0, cell.utility)
            count += 1
    return count
