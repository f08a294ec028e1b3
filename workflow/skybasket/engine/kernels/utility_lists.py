"""The kernel that writes a node's utility-lists, and its columns' bounds."""

from skybasket.engine.kernels.relatives import add_gain, clear_gains, shut_out
from skybasket.engine.native import kernel, step
from skybasket.engine.records import LOWEST, Columns, Forest, Int64s, Node, Nodes


@step
def _fill_plain_row(stack: Nodes, columns: Columns, index: int, fewest: int) -> None:
    """What `fill_lists` does for a row that no limit touches, as most are."""
    row, cells, entries = stack.rows[index], stack.cells, stack.entries
    prefix, weight, last = row.prefix, row.weight, row.stop - 1
    gains = max(cells[last].utility, 0) if fewest else 0
    for position in range(last - fewest, row.start - 1, -1):
        column, utility = columns[cells[position].column], cells[position].utility
        entry, reach = entries[column.stop], prefix + utility + gains
        column.stop += 1
        column.support += weight
        column.bound = max(column.bound + max(reach, 0), reach)
        entry.row, entry.cell, entry.remaining = index, position, gains
        gains += max(utility, 0)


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
        if forest is None and not limited and fewest <= 1 and stop - first == len(columns) and end > row.start:
            _fill_plain_row(stack, columns, index, fewest)
            continue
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
