"""Kernel steps for a node with a single row, whose patterns are simply the subsets of its cells.

The best subset takes every gain and no loss. Any other differs from it by some flips, and each flip
costs the cell's absolute utility. With cells ordered by cost, flips are counted through like a binary
number, so patterns come nearly best first and none below the floor is visited.

The node holds the whole state: `todo[columns:next]` is the stack of flips, the row's `prefix` is the
current subset's utility, a column's `support` is 1 while the subset has it, and `taken` counts those.
"""

from __future__ import annotations

from skybasket.engine.floor import emit, has_room, level
from skybasket.engine.jit import step, wide
from skybasket.engine.layout import FIXED, Array, Floor, Nodes, Output, Record, Rules, Scratch, Status
from skybasket.engine.sorting import set_key, sort_keys


@step
def open_subsets(stack: Nodes, node: Record, parent: Array, scratch: Scratch, floor: Floor, rules: Rules) -> bool:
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
    node.one_row, node.width, node.next, node.taken = 1, len(cells), node.columns, 0
    for index, column in enumerate(stack.columns[node.columns : node.columns + node.width]):
        column.item, column.bound, column.support = (
            keys[index].value,
            keys[index].first,
            keys[index].second > 0,
        )
        node.taken += column.support
        row.prefix += max(keys[index].second, 0)
    return True


@step
def _flip(node: Record, column: Record) -> None:
    node.taken += 1 - 2 * column.support
    column.support ^= 1


@step
def list_subsets(stack: Nodes, node: Record, output: Output, floor: Floor) -> int:
    row, flips = stack.rows[node.rows], stack.todo
    columns = stack.columns[node.columns : node.columns + node.width]
    for _ in range(output.state.time_slice // 1024 + 1):
        if not has_room(output, 1, node.length + node.width):
            return Status.CRAMPED.value
        output.state.effort += 1
        if node.taken >= 2 and row.prefix >= level(floor, row.weight):
            length = node.length
            for column in columns[: 0 if output.state.count_only else node.width]:
                output.path[length] = column.item
                length += column.support
            output.state.effort += length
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
            _flip(node, columns[limit])
            flip = limit + 1
        flips[node.next] = flip
        node.next += 1
        row.prefix -= columns[flip].bound
        _flip(node, columns[flip])
    return Status.PAUSED.value
