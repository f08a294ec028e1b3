"""What follows the walk of an extension: a table of its subsets, or a new node, built as suits its width."""

from skybasket.engine.kernels.closure import emit_whole
from skybasket.engine.kernels.floor import has_room, level
from skybasket.engine.kernels.narrow import merge_by_bits
from skybasket.engine.kernels.one_row import open_subsets
from skybasket.engine.kernels.rows import (
    add_row,
    clear_rows,
    drop_hopeless,
    mark_hopeless,
    order_columns,
    recount,
    recount_levels,
    sort_rows,
)
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.kernels.stepping import look_ahead
from skybasket.engine.kernels.subsets import emit_by_table, table_pays
from skybasket.engine.kernels.utility_lists import fill_lists
from skybasket.engine.native import kernel, step
from skybasket.engine.records import NO_ITEM, TOP_K, Branch, Closure, Context, Forest, Node, UInt32s


@step
def has_misfits(context: Context, forest: Forest | None) -> bool:
    """Whether some items may not share a pattern, so that not every subset of a row is one."""
    return forest is not None or len(context.constraints.partner_starts) > 0


@step
def _plan_visits(context: Context, node: Node, first: int, deep: bool) -> None:
    """List the columns whose bounds reach the floor, in the order that lifts a rising floor soonest."""
    stack, keys, floor, count = context.stack, context.scratch.keys, context.floor, 0
    for rank in range(first, node.width):
        column = stack.columns[node.columns + rank]
        if column.support >= node.need and column.bound >= level(floor, column.support):
            set_key(keys, count, rank, 0, -column.bound if deep else -column.support, 0)
            count += 1
        elif column.support:
            context.output.state.pruned_by_bound += 1
    sort_keys(keys, count)
    node.next, node.stop = node.columns, node.columns + count
    for index in range(count):
        stack.todo[node.columns + index] = keys[index].value


@kernel
def _merge_by_hash(
    context: Context, branch: Branch, node: Node, kept: UInt32s, closure: Closure | None, forest: Forest | None
) -> int:
    """Write the node's columns and rows. Returns the first active column."""
    stack, scratch, state = context.stack, context.scratch, context.output.state
    source, parent, extension = branch.source, branch.columns, branch.columns[branch.extension]
    entries = source.entries[extension.start : extension.stop]
    buckets = scratch.buckets[: clear_rows(node, scratch, len(entries))]
    for index, entry in enumerate(entries):
        look_ahead(source, entries, index)
        row = source.rows[entry.row]
        cells = source.cells[(entry.cell + 1 if closure is None else row.start) : row.stop]
        prefix = row.prefix + source.cells[entry.cell].utility
        state.rows_merged += add_row(context, node, buckets, cells, prefix, row.weight, closure)

    # Dropping a column lowers the others' TWUs and lets more rows merge. Repeat while that pays.
    while node.rows_end > node.rows:
        rows = stack.rows[node.rows : node.rows_end]
        state.effort += 2 * (node.cells_end - node.cells)
        if forest is None:
            recount(stack, node, scratch, kept, closure)
        else:
            recount_levels(stack, node, parent, scratch, kept, forest)
        columns, cells_dropped = mark_hopeless(node, parent, scratch, kept, context.floor, context.constraints)
        if not columns or (len(rows) > 1 and 8 * cells_dropped < node.cells_end - node.cells):
            break
        state.pruned_by_twu += columns
        kept = kept[: drop_hopeless(scratch.fates, kept)]
        buckets = scratch.buckets[: clear_rows(node, scratch, len(rows))]
        for row in rows:
            cells = stack.cells[row.start : row.stop]
            state.rows_merged += add_row(context, node, buckets, cells, row.prefix, row.weight, closure)

    if (
        closure is not None
        and closure.maximal
        and node.rows_end > node.rows
        and emit_whole(context, parent, node, kept)
    ):
        node.rows_end = node.rows
    if node.rows_end == node.rows:
        return 0
    first = order_columns(stack, node, parent, scratch, kept)
    sort_rows(stack, node, scratch)
    return first


@kernel
def go_below(
    context: Context, branch: Branch, node: Node, kept: UInt32s, closure: Closure | None, forest: Forest | None
) -> bool:
    """Make the node from the rows of an extension's utility-list. False if that leaves nothing to search."""
    stack, scratch, output, limits = context.stack, context.scratch, context.output, context.constraints.limits
    extension, first = branch.columns[branch.extension], 0
    takes_any_subset = closure is None and not has_misfits(context, forest)
    if (
        takes_any_subset
        and table_pays(scratch.table, len(kept), extension.stop - extension.start)
        and has_room(output, 1 << len(kept), node.length + len(kept))
    ):
        emit_by_table(context, branch, node, kept)
        return False
    if closure is None and forest is None and len(kept) < len(scratch.by_bit):
        output.state.rows_merged += merge_by_bits(stack, node, branch, scratch, kept)
    else:
        first = _merge_by_hash(context, branch, node, kept, closure, forest)
    output.state.effort += 2 * (node.cells_end - node.cells)
    if node.rows_end == node.rows:
        return False
    if takes_any_subset and node.rows_end - node.rows == 1 and open_subsets(context, node):
        return True
    fewest = max(limits.min_length - node.length - 1, 1 if closure is None else 0)
    fill_lists(stack, node, scratch.largest, first, node.width, fewest, limits.max_length - node.length - 1, forest)
    _plan_visits(context, node, first, context.floor.state.kind == TOP_K and extension.item != NO_ITEM)
    return node.next < node.stop
