"""Kernel steps that build a node: merge its rows, order its columns and write its utility-lists."""

from __future__ import annotations

from skybasket.engine.kernels.floor import level
from skybasket.engine.kernels.relatives import add_gain, clear_gains, shut_out
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.native.jit import kernel, step, wide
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
    Int64s,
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
def set_role(tally: Record, column: int, role: int) -> None:
    tally.role = role
    tally.hash = hash_of(column) if role in (ACTIVE, PASSED) else 0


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
    stack, tallies, start = context.stack, context.scratch.tallies, node.cells_end
    copy = stack.cells[start:]
    size = digest = active = 0
    for cell in cells:
        column, utility = cell.column, cell.utility
        share = tallies[column].hash
        copy[size].column, copy[size].utility = column, utility
        size += share & 1
        digest += share
        if closure is not None:
            active += tallies[column].role == ACTIVE
            prefix += utility if tallies[column].role == ABSORBED else 0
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
def recount(stack: Nodes, node: Node, scratch: Scratch, kept: UInt32s, closure: Closure | None) -> None:
    """Tally the node's own rows. Dropped columns no longer add to a TWU, so it is tighter than the walk's."""
    tallies = scratch.tallies
    for column in kept:
        tallies[column].support = tallies[column].cells = tallies[column].twu = tallies[column].hopeless = 0
    for row in stack.rows[node.rows : node.rows_end]:
        cells, total, weight = stack.cells[row.start : row.stop], row.prefix, row.weight
        for cell in cells:
            if closure is None or tallies[cell.column].role == ACTIVE:
                total += max(cell.utility, 0)
        for cell in cells:
            tally = tallies[cell.column]
            tally.support += weight
            tally.cells += 1
            # A pattern with this item bears its loss. A closure test is about patterns without it.
            tally.twu += max(total + min(cell.utility, 0) if closure is None else total, 0)


@step
def recount_levels(stack: Nodes, node: Node, parent: Columns, tallies: Array, kept: UInt32s, forest: Forest) -> None:
    """The same for a cross-level search, where an item's TWU leaves out its relatives."""
    for column in kept:
        tallies[column].support = tallies[column].cells = tallies[column].twu = tallies[column].hopeless = 0
    for row in stack.rows[node.rows : node.rows_end]:
        cells, total = stack.cells[row.start : row.stop], row.prefix
        for cell in cells:
            total += add_gain(forest, parent[cell.column].item, max(cell.utility, 0))
        for cell in cells:
            tally = tallies[cell.column]
            tally.support += row.weight
            tally.cells += 1
            tally.twu += max(total - shut_out(forest, parent[cell.column].item) + cell.utility, 0)
        clear_gains(forest, parent, cells)


@step
def mark_hopeless(
    node: Node, parent: Columns, tallies: Array, kept: UInt32s, floor: Floor, constraints: Constraints
) -> tuple[int, int]:
    """Mark the columns that the recount rules out. Returns their number and their cells."""
    columns = cells = 0
    for column in kept:
        tally = tallies[column]
        need = max(node.need, constraints.items[parent[column].item].need) if tally.role == ACTIVE else node.need
        if tally.support < need or tally.twu < level(floor, tally.support):
            columns += 1
            cells += tally.cells
            tally.hopeless = 1
    return columns, cells


@step
def drop_hopeless(tallies: Array, kept: UInt32s) -> int:
    """Move the columns that stay to the front, and return their number."""
    count = 0
    for index in range(len(kept)):
        column = kept[index]
        if tallies[column].hopeless:
            tallies[column].role, tallies[column].hash = DROPPED, 0
        else:
            kept[index], kept[count] = kept[count], column
            count += 1
    return count


@kernel
def rank_columns(stack: Nodes, node: Node, parent: Columns, scratch: Scratch, kept: UInt32s) -> int:
    """Number the columns by rising TWU, and sort each row that way. Returns the first active column.

    Rows are sorted without comparisons: cells are dealt to their columns' lists, and then read back
    column by column. A large node is taken a block of rows at a time, which stays in the processor's cache.
    """
    tallies, placings, keys, dealt = scratch.tallies, scratch.placings, scratch.keys, scratch.dealt
    for column in kept:
        placings[column].gains = 0
    for cell in stack.cells[node.cells : node.cells_end]:
        placings[cell.column].gains += max(cell.utility, 0)
    passed = 0
    for place, column in enumerate(kept):
        tally, gains = tallies[column], placings[column].gains
        passed += tally.role == PASSED
        # Items that earn nothing come last, so that the search branches on them only when it must.
        tier = 0 if tally.role == PASSED else 1 if gains else 2
        set_key(keys, place, column, tier, LOWEST if tally.hopeless else tally.twu, -gains)
    sort_keys(keys, len(kept))

    node.width = len(kept)
    columns = stack.columns[node.columns : node.columns + node.width]
    start = node.cells
    for rank, column in enumerate(columns):
        before = keys[rank].value
        column.item, column.start, column.stop = parent[before].item, start, start
        placings[before].cursor = start
        start += tallies[before].cells
    index, block = node.rows, max(BLOCK_CELLS, 8 * node.width)
    while index < node.rows_end:
        limit = stack.rows[index].start + block
        while index < node.rows_end and stack.rows[index].start < limit:
            row = stack.rows[index]
            for cell in stack.cells[row.start : row.stop]:
                placing = placings[cell.column]
                dealt[placing.cursor].row, dealt[placing.cursor].utility = index, cell.utility
                placing.cursor += 1
            row.stop = row.start
            index += 1
        for rank, column in enumerate(columns):
            cursor = placings[keys[rank].value].cursor
            for card in dealt[column.stop : cursor]:
                row = stack.rows[card.row]
                cell = stack.cells[row.stop]
                cell.column, cell.utility = rank, card.utility
                row.stop += 1
            column.stop = cursor
    return passed


@kernel
def fill_lists(
    stack: Nodes, node: Node, largest: Int64s, first: int, stop: int, fewest: int, most: int, forest: Forest | None
) -> None:
    """Write the utility-lists and bounds of columns `first` to `stop`, from each column's `start` on.

    A pattern below a column takes between `fewest` and `most` of the cells after it. So a row with fewer
    is left out, and the remaining utility is the sum of the `most` largest gains among them, less the
    least that the pattern must lose if there are too few cells without a loss. With a `forest`,
    it is also at most what the unrelated ones among them gain.
    """
    columns = stack.columns[node.columns : node.columns + node.width]
    for column in columns[first:stop]:
        column.stop, column.support, column.bound = column.start, 0, LOWEST
    for index in range(node.rows, node.rows_end):
        row = stack.rows[index]
        prefix, weight, end = row.prefix, row.weight, row.stop
        limited = end - row.start > most + 1
        gains = held = harmless = unrelated = 0
        mildest = LOWEST
        for position in range(end - 1, row.start - 1, -1):
            cell = stack.cells[position]
            utility = cell.utility
            if cell.column < first:
                break
            remaining = gains
            if forest is not None:
                item = columns[cell.column].item
                remaining = min(gains, unrelated - shut_out(forest, item))
                unrelated += add_gain(forest, item, max(utility, 0))
            if cell.column < stop and end - position > fewest:
                remaining += (fewest - harmless) * mildest if fewest > max(harmless, 1) else 0
                column = columns[cell.column]
                entry = stack.entries[column.stop]
                entry.row, entry.cell, entry.remaining = index, position, remaining
                column.stop += 1
                column.support += weight
                # A longer pattern may shed the losing rows, but keeps at least one row.
                reach = prefix + utility + remaining
                column.bound = max(column.bound + max(reach, 0), reach)
            if fewest > 1:
                harmless += utility >= 0
                mildest = max(mildest, utility) if utility < 0 else mildest
            if not limited:
                gains += max(utility, 0)
            elif utility > 0 and most:
                if held == most:
                    if utility <= largest[held - 1]:
                        continue
                    held -= 1
                    gains -= largest[held]
                hole = held
                while hole and largest[hole - 1] < utility:
                    largest[hole] = largest[hole - 1]
                    hole -= 1
                largest[hole] = utility
                held += 1
                gains += utility
        if forest is not None:
            clear_gains(forest, columns, stack.cells[row.start : end])
