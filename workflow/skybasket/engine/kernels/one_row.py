"""Kernel steps for a node with a single row, whose patterns are simply the subsets of its cells.

The best subset takes every gain and no loss. Any other differs from it by some flips, and each flip
costs the cell's absolute utility. With cells ordered by cost, flips are counted through like a binary
number, so patterns come nearly best first and none below the floor is visited.

The node holds the whole state, so that it can be paused or sent away. Its `todo` lists the flips to be undone.
"""

from skybasket.engine.kernels.floor import emit, has_room, level
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.native import kernel, step, wide
from skybasket.engine.records import (
    FIXED,
    TOP_K,
    Context,
    Floor,
    Node,
    Nodes,
    Output,
    Record,
    Status,
)


@kernel
def open_subsets(context: Context, node: Node) -> bool:
    """Set the node up for `list_subsets`, unless limits or ties call for the general search's pruning."""
    stack, floor, constraints = context.stack, context.floor, context.constraints
    row, keys, columns = stack.rows[node.rows], context.scratch.keys, stack.columns[node.columns :]
    cells = stack.cells[row.start : row.stop]
    if constraints.limits.min_length > node.length + 2 or constraints.limits.max_length < node.length + len(cells):
        return False
    for index, cell in enumerate(cells):
        need = max(node.need, constraints.items[columns[cell.column].item].need)
        if row.weight < need or (cell.utility == 0 and floor.state.kind != FIXED):
            return False
        # Of equal cells, the flip that leaves the first ids comes first.
        item, is_gain = wide(columns[cell.column].item), cell.utility > 0
        set_key(keys, index, item, 0, abs(cell.utility), -1 - item if is_gain else item)
    sort_keys(keys, len(cells))
    node.one_row, node.width, node.flips, node.subset_size, node.subset_utility = 1, len(cells), 0, 0, row.prefix
    equals = 0
    for index, column in enumerate(columns[: node.width]):
        utility = keys[index].first if keys[index].second < 0 else -keys[index].first
        cells[index].column, cells[index].utility = index, utility
        column.item, column.in_subset = keys[index].value, utility > 0
        equals = equals + 1 if index and cells[index - 1].utility == utility else 0
        # Flipping any equal cell before this one instead gives a pattern that ranks higher. So a pattern of the top k
        # flips all but k - 1 of those too. `support` is the least number of flips that this one means.
        column.support = 1 + (max(equals - len(floor.heap) + 1, 0) if floor.state.kind == TOP_K else 0)
        node.subset_size += column.in_subset
        node.subset_utility += max(utility, 0)
    return True


@step
def _flip(node: Node, column: Record, cell: Record) -> None:
    change = 1 - 2 * column.in_subset
    column.in_subset += change
    node.subset_size += change
    node.subset_utility += change * cell.utility


@kernel
def list_subsets(stack: Nodes, node: Node, output: Output, floor: Floor) -> int:
    row, flipped = stack.rows[node.rows], stack.todo[node.columns :]
    columns, cells = stack.columns[node.columns : node.columns + node.width], stack.cells[row.start : row.stop]
    stop = output.state.effort + output.state.time_slice // 16
    while output.state.effort <= stop:
        if not has_room(output, 1, node.length + node.width):
            return Status.CRAMPED.value
        output.state.effort += 1
        if node.subset_size >= 2 and node.subset_utility >= level(floor, row.weight):
            length = node.length
            for column in columns[: 0 if output.state.count_only else node.width]:
                output.path[length] = column.item
                length += column.in_subset
            output.state.effort += length
            emit(output, floor, node.length + node.subset_size, node.subset_utility, row.weight)

        flip = 0
        while True:
            limit = wide(flipped[node.flips - 1]) if node.flips else node.width
            spare = node.subset_utility - level(floor, row.weight)
            while flip < limit and spare // columns[flip].support < abs(cells[flip].utility) <= spare:
                flip += 1
            if flip < limit and abs(cells[flip].utility) <= spare:
                break
            if not node.flips:
                return Status.DONE.value
            node.flips -= 1
            _flip(node, columns[limit], cells[limit])
            flip = limit + 1
        flipped[node.flips] = flip
        node.flips += 1
        _flip(node, columns[flip], cells[flip])
    return Status.PAUSED.value
