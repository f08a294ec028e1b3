"""Kernel steps for a node with a single row, whose patterns are simply the subsets of its cells.

The best subset takes every gain and no loss. Any other differs from it by some flips, and each flip
costs the cell's absolute utility. With cells ordered by cost, flips are counted through like a binary
number, so patterns come nearly best first and none below the floor is visited.

The node holds the whole state: `todo[columns:next]` is the stack of flips, the row's `prefix` is the
current subset's utility, and a column's `support` is 1 while the subset has it.
"""

from __future__ import annotations

from skybasket.engine.floor import emit, has_room, level
from skybasket.engine.jit import step, wide
from skybasket.engine.layout import FIXED, Array, Floor, Nodes, Output, Record, Rules, Scratch, Status
from skybasket.engine.sorting import set_key, sort_keys


@step
def open_subsets(
    stack: Nodes, node: Record, parent: Array, scratch: Scratch, floor: Floor, rules: Rules
) -> bool:
    """Set the node up for `list_subsets`, unless limits or ties call for the general search's pruning."""
    row, keys = stack.rows[node.rows], scratch.keys
    cells = stack.cells[row.start : row.stop]
    if rules.limits.min_length > node.length + 2 or rules.limits.max_length < node.length + len(cells):
        return False
    for index, cell in enumerate(cells):
        if cell.utility == 0 and floor.state.kind != FIXED:
            return False
        set_key(keys, index, parent[cell.column].item, 0, abs(cell.utility), cell.utility)
    sort_keys(keys, len(cells))
    node.one_row, node.width, node.next = 1, len(cells), node.columns
    for index, column in enumerate(stack.columns[node.columns : node.columns + node.width]):
        column.item, column.bound, column.support = (
            keys[index].value,
            keys[index].first,
            keys[index].second > 0,
        )
        row.prefix += max(keys[index].second, 0)
    return True


@step
def list_subsets(stack: Nodes, node: Record, output: Output, floor: Floor) -> int:
    row, flips = stack.rows[node.rows], stack.todo
    columns = stack.columns[node.columns : node.columns + node.width]
    for _ in range(output.state.time_slice // 1024 + 1):
        if not has_room(output, 1, node.length + node.width):
            return Status.CRAMPED.value
        length = node.length
        for column in columns:
            output.path[length] = column.item
            length += column.support
        output.state.effort += node.width
        if length >= node.length + 2 and row.prefix >= level(floor, row.weight):
            emit(output, floor, length, row.prefix, row.weight)

        flip = 0
        while True:
            limit = wide(flips[node.next - 1]) if node.next > node.columns else node.width
            if flip < limit and row.prefix - columns[flip].bound >= level(floor, row.weight):
                break
            if node.next == node.columns:
                return Status.DONE.value
            node.next -= 1
            row.prefix += columns[limit].bound
            columns[limit].support ^= 1
            flip = limit + 1
        flips[node.next] = flip
        node.next += 1
        row.prefix -= columns[flip].bound
        columns[flip].support ^= 1
    return Status.PAUSED.value
