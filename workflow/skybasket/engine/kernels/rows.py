"""Kernel steps that build a node of any width: merge its rows, and order its columns."""

from skybasket.engine.kernels.floor import level
from skybasket.engine.kernels.relatives import add_gain, clear_gains, shut_out
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.native import add_to_fields, kernel, step, wide
from skybasket.engine.records import (
    ABSORBED,
    ACTIVE,
    DROPPED,
    LOWEST,
    PASSED,
    Array,
    Closure,
    Columns,
    Constraints,
    Context,
    Floor,
    Forest,
    Node,
    Nodes,
    Record,
    Scratch,
    UInt32s,
)

BLOCK_CELLS = 1 << 15


@step
def hash_of(column: int) -> int:
    """An odd, well-mixed number of 32 bits. A row's hash is the sum of its columns'."""
    mixed = (wide(column) + 1) * 0x9E3779B1 & 0xFFFFFFFF
    mixed = (mixed ^ (mixed >> 15)) * 0x2C1B3C6D & 0xFFFFFFFF
    return (mixed ^ (mixed >> 13)) | 1


@step
def set_role(fate: Record, column: int, role: int) -> None:
    fate.role = role
    fate.code = 0 if role == DROPPED else hash_of(column)


@step
def clear_rows(node: Node, scratch: Scratch, expected: int) -> int:
    """Empty the node and a hash table for that many rows. Returns the table's size."""
    node.rows_end, node.cells_end = node.rows, node.cells
    size = 4
    while size < 2 * expected:
        size *= 2
    for index in range(size):
        scratch.buckets[index] = -1
    return size


@step
def add_row(
    context: Context, node: Node, buckets: Array, cells: Array, prefix: int, weight: int, closure: Closure | None
) -> bool:
    """Copy the cells that stay into the node. True if they were merged into a row with the same items.

    Merged transactions hold or lack every later pattern together, so their utilities and weights add up.
    """
    stack, fates, start = context.stack, context.scratch.fates, node.cells_end
    copy = stack.cells[start:]
    size = digest = active = 0
    for cell in cells:
        column, utility = cell.column, cell.utility
        share = fates[column].code
        copy[size].column, copy[size].utility = column, utility
        size += share & 1
        digest += share
        if closure is not None:
            active += fates[column].role == ACTIVE
            prefix += utility if fates[column].role == ABSORBED else 0
    # Without closure tests, the walk that led here has already emitted the patterns of one more item.
    if (size < 2) if closure is None else (active == 0):
        return False

    bucket = (digest >> 1) & (len(buckets) - 1)
    while buckets[bucket] >= 0:
        row = stack.rows[buckets[bucket]]
        if row.stop - row.start == size:
            twin = stack.cells[row.start :]
            same = 0
            while same < size and twin[same].column == copy[same].column:
                same += 1
            if same == size:
                for index in range(size):
                    twin[index].utility += copy[index].utility
                row.prefix += prefix
                row.weight += weight
                return True
        bucket = (bucket + 1) & (len(buckets) - 1)
    buckets[bucket] = node.rows_end
    row = stack.rows[node.rows_end]
    row.start, row.stop, row.prefix, row.weight = start, start + size, prefix, weight
    node.rows_end += 1
    node.cells_end += size
    return False


@step
def _clear_tallies(scratch: Scratch, kept: UInt32s) -> None:
    for column in kept:
        tally = scratch.tallies[column]
        tally.support = tally.own = tally.twu = scratch.fates[column].cells = 0


@step
def _tally(scratch: Scratch, cell: Record, weight: int, reach: int) -> None:
    add_to_fields(scratch.tallies[cell.column], weight, cell.utility, max(reach, 0), 0)
    scratch.fates[cell.column].cells += 1


@step
def recount(stack: Nodes, node: Node, scratch: Scratch, kept: UInt32s, closure: Closure | None) -> None:
    """Tally the node's own rows. Dropped columns no longer add to a TWU, so it is tighter than the walk's."""
    _clear_tallies(scratch, kept)
    for row in stack.rows[node.rows : node.rows_end]:
        cells, total, weight = stack.cells[row.start : row.stop], row.prefix, row.weight
        for cell in cells:
            if closure is None or scratch.fates[cell.column].role == ACTIVE:
                total += max(cell.utility, 0)
        for cell in cells:
            # A pattern with this item bears its loss. A closure test is about patterns without it.
            _tally(scratch, cell, weight, total + min(cell.utility, 0) if closure is None else total)


@step
def recount_levels(stack: Nodes, node: Node, parent: Columns, scratch: Scratch, kept: UInt32s, forest: Forest) -> None:
    """The same for a cross-level search, where an item's TWU leaves out its relatives."""
    _clear_tallies(scratch, kept)
    for row in stack.rows[node.rows : node.rows_end]:
        cells, total = stack.cells[row.start : row.stop], row.prefix
        for cell in cells:
            total += add_gain(forest, parent[cell.column].item, max(cell.utility, 0))
        for cell in cells:
            _tally(scratch, cell, row.weight, total - shut_out(forest, parent[cell.column].item) + cell.utility)
        clear_gains(forest, parent, cells)


@step
def mark_hopeless(
    node: Node, parent: Columns, scratch: Scratch, kept: UInt32s, floor: Floor, constraints: Constraints
) -> tuple[int, int]:
    """Mark the columns that the recount rules out. Returns their number and their cells."""
    columns = cells = 0
    for column in kept:
        tally, fate = scratch.tallies[column], scratch.fates[column]
        need = max(node.need, constraints.items[parent[column].item].need) if fate.role == ACTIVE else node.need
        fate.hopeless = tally.support < need or tally.twu < level(floor, tally.support)
        columns += fate.hopeless
        cells += fate.hopeless * fate.cells
    return columns, cells


@step
def drop_hopeless(fates: Array, kept: UInt32s) -> int:
    """Move the columns that stay to the front, and return their number."""
    count = 0
    for index in range(len(kept)):
        column = kept[index]
        if fates[column].hopeless:
            fates[column].role, fates[column].code = DROPPED, 0
        else:
            kept[index], kept[count] = kept[count], column
            count += 1
    return count


@kernel
def order_columns(stack: Nodes, node: Node, parent: Columns, scratch: Scratch, kept: UInt32s) -> int:
    """Give the node its columns, by rising TWU. `keys` tells which each was before. Returns the first active one."""
    passed = 0
    for place, column in enumerate(kept):
        tally, fate = scratch.tallies[column], scratch.fates[column]
        passed += fate.role == PASSED
        # Items that earn nothing come last, so that the search branches on them only when it must.
        tier = 0 if fate.role == PASSED else 1 if tally.own > 0 else 2
        set_key(scratch.keys, place, column, tier, LOWEST if fate.hopeless else tally.twu, -tally.own)
    sort_keys(scratch.keys, len(kept))
    node.width = len(kept)
    for rank, column in enumerate(stack.columns[node.columns : node.columns + node.width]):
        column.item = parent[scratch.keys[rank].value].item
    return passed


@kernel
def sort_rows(stack: Nodes, node: Node, scratch: Scratch) -> None:
    """Renumber the cells as `order_columns` has the columns, and sort each row that way.

    That takes no comparisons: cells are dealt to their columns' lists, and then read back column by column. A large
    node is taken a block of rows at a time, which stays in the processor's cache.
    """
    fates, keys, dealt, rows, cells = scratch.fates, scratch.keys, scratch.dealt, stack.rows, stack.cells
    columns, start = stack.columns[node.columns : node.columns + node.width], node.cells
    for rank, column in enumerate(columns):
        fate, column.start, column.stop = fates[keys[rank].value], start, start
        fate.cells, start = start, start + fate.cells
    index, end, block = node.rows, node.rows_end, max(BLOCK_CELLS, 8 * node.width)
    while index < end:
        limit = rows[index].start + block
        while index < end and rows[index].start < limit:
            row = rows[index]
            for cell in cells[row.start : row.stop]:
                fate, utility = fates[cell.column], cell.utility
                card = dealt[fate.cells]
                fate.cells += 1
                card.row, card.utility = index, utility
            row.stop = row.start
            index += 1
        for rank, column in enumerate(columns):
            cursor = fates[keys[rank].value].cells
            for card in dealt[column.stop : cursor]:
                row, utility = rows[card.row], card.utility
                cell = cells[row.stop]
                row.stop += 1
                cell.column, cell.utility = rank, utility
            column.stop = cursor
