"""The `auto` search: depth first over merged utility-lists, with an explicit stack.

Searching an extension walks its utility-list once. That gives every later item's support, exact utility
and local TWU, so the patterns with one more item are emitted at once and no two lists are ever joined.
The items that may still reach the floor form the next node.

`closure` is None unless patterns must be closed or maximal, and `forest` unless they may cross levels. numba compiles
the three cases apart.
"""

from __future__ import annotations

from skybasket.engine.kernels.closure import close_prefix, emit_whole
from skybasket.engine.kernels.floor import emit, has_room, level
from skybasket.engine.kernels.one_row import list_subsets, open_subsets
from skybasket.engine.kernels.relatives import are_related
from skybasket.engine.kernels.rows import (
    add_row,
    clear_rows,
    drop_hopeless,
    fill_lists,
    mark_hopeless,
    rank_columns,
    recount,
    recount_levels,
    set_role,
)
from skybasket.engine.kernels.sorting import first_at_least, set_key, sort_keys
from skybasket.engine.kernels.stepping import has_time, place_node, take_extension
from skybasket.engine.kernels.ties import may_win_tie
from skybasket.engine.native.jit import kernel, step, wide
from skybasket.engine.records import (
    ABSORBED,
    ACTIVE,
    DROPPED,
    NO_ITEM,
    PASSED,
    TOP_K,
    Array,
    Branch,
    Closure,
    Context,
    Forest,
    Int64s,
    Node,
    Nodes,
    Record,
    Scratch,
    Status,
    UInt32s,
)


@step
def _walk(source: Nodes, column: Record, scratch: Scratch, spare: int, closure: Closure | None) -> tuple[int, int, int]:
    """Tally the other items in a utility-list's rows. Returns the list's utility, the number of columns
    touched and the number of cells read. `spare` is how many more items a pattern may take."""
    tallies, touched = scratch.tallies, scratch.touched
    utility = count = read = 0
    for entry in source.entries[column.start : column.stop]:
        row = source.rows[entry.row]
        base, weight = row.prefix + source.cells[entry.cell].utility, row.weight
        reach = max(base + entry.remaining, 0)
        utility += base
        cells = source.cells[(entry.cell + 1 if closure is None else row.start) : row.stop]
        read += len(cells)
        own = source.cells[entry.cell].column
        for cell in cells:
            if closure is not None:
                if cell.column == own:
                    continue
                closure.unsafe[cell.column] |= cell.utility < 0 or len(cells) - 1 > spare
            tally = tallies[cell.column]
            touched[count] = cell.column
            count += tally.support == 0
            tally.support += weight
            tally.utility += base + cell.utility
            tally.twu += reach
    return utility, count, read


@step
def _has_misfits(context: Context, forest: Forest | None) -> bool:
    """Whether some items may not share a pattern, so that not every subset of a row is one."""
    return forest is not None or len(context.constraints.partner_starts) > 0


@step
def _drop_misfits(context: Context, columns: Array, item: int, touched: UInt32s, forest: Forest | None) -> int:
    """Forget the touched columns that may not share a pattern with an item, so that no node from here on has them.
    They are its relatives, or else those that are not its partners. Returns the rest's number."""
    tallies, starts, partners = (
        context.scratch.tallies,
        context.constraints.partner_starts,
        context.constraints.partners,
    )
    count = 0
    for column in touched:
        other = columns[column].item
        if forest is None:
            place = first_at_least(partners, starts[item], starts[item + 1], other)
            fits = place < starts[item + 1] and partners[place] == other
        else:
            fits = not are_related(forest, item, other)
        if fits:
            touched[count] = column
            count += 1
        else:
            tallies[column].support = tallies[column].utility = tallies[column].twu = 0
    return count


@step
def _choose_columns(
    context: Context, branch: Branch, node: Node, touched: UInt32s, closure: Closure | None
) -> tuple[int, int]:
    """Move the columns that stay to the front of `touched`. Returns how many stay, and how many are active."""
    state, tallies, floor = context.output.state, context.scratch.tallies, context.floor
    kept = active = 0
    for index in range(len(touched)):
        column = touched[index]
        tally, item = tallies[column], context.constraints.items[branch.columns[column].item]
        if closure is not None and tally.role == ABSORBED:
            continue
        least = level(floor, tally.support)
        if tally.support < node.need or tally.twu < least:
            state.pruned_by_twu += 1
        elif item.ceiling < least:
            state.pruned_by_pairs += 1
        else:
            usable = column > branch.extension and tally.support >= item.need
            if usable or closure is not None:
                set_role(tally, column, ACTIVE if usable else PASSED)
                touched[index], touched[kept] = touched[kept], column
                kept += 1
                active += usable
    return kept, active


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
def _build(
    context: Context, branch: Branch, node: Node, kept: UInt32s, closure: Closure | None, forest: Forest | None
) -> bool:
    """Make the node from the rows of an extension's utility-list. False if it has nothing to search."""
    stack, scratch, output = context.stack, context.scratch, context.output
    floor, constraints = context.floor, context.constraints
    source, parent, extension = branch.source, branch.columns, branch.extension
    state, tallies, limits = output.state, scratch.tallies, constraints.limits
    entries = source.entries[parent[extension].start : parent[extension].stop]
    buckets = scratch.buckets[: clear_rows(node, scratch, len(entries))]
    for entry in entries:
        row = source.rows[entry.row]
        cells = source.cells[(entry.cell + 1 if closure is None else row.start) : row.stop]
        prefix = row.prefix + source.cells[entry.cell].utility
        state.rows_merged += add_row(context, node, buckets, cells, prefix, row.weight, closure)

    # Dropping a column lowers the others' TWUs and lets more rows merge. Repeat while that pays.
    while True:
        rows = stack.rows[node.rows : node.rows_end]
        if not len(rows):
            return False
        state.effort += 4 * (node.cells_end - node.cells)
        if forest is None:
            recount(stack, node, scratch, kept, closure)
        else:
            recount_levels(stack, node, parent, tallies, kept, forest)
        columns, cells_dropped = mark_hopeless(node, parent, tallies, kept, floor, constraints)
        if not columns or (len(rows) > 1 and 8 * cells_dropped < node.cells_end - node.cells):
            break
        state.pruned_by_twu += columns
        kept = kept[: drop_hopeless(tallies, kept)]
        buckets = scratch.buckets[: clear_rows(node, scratch, len(rows))]
        for row in rows:
            cells = stack.cells[row.start : row.stop]
            state.rows_merged += add_row(context, node, buckets, cells, row.prefix, row.weight, closure)

    if closure is None:
        if (
            len(rows) == 1
            and not _has_misfits(context, forest)
            and open_subsets(stack, node, parent, scratch, floor, constraints)
        ):
            return True
    elif closure.maximal and emit_whole(context, parent, node, kept):
        return False
    first = rank_columns(stack, node, parent, scratch, kept)
    fewest = max(limits.min_length - node.length - 1, 1 if closure is None else 0)
    fill_lists(stack, node, scratch.largest, first, node.width, fewest, limits.max_length - node.length - 1, forest)
    deep = floor.state.kind == TOP_K and parent[extension].item != NO_ITEM
    _plan_visits(context, node, first, deep)
    return node.next < node.stop


@step
def _extend(
    context: Context, source: Nodes, above: Node, extension: int, closure: Closure | None, forest: Forest | None
) -> bool:
    """Search one extension of a node, and push the node that it leads to. False if room is short."""
    stack, scratch, output = context.stack, context.scratch, context.output
    floor, constraints = context.floor, context.constraints
    state, tallies, limits = output.state, scratch.tallies, constraints.limits
    branch = Branch(source, source.columns[above.columns : above.columns + above.width], extension)
    column, node = branch.columns[extension], stack.nodes[state.depth]
    node.length, node.need, node.one_row = above.length, above.need, 0
    if column.item != NO_ITEM:
        output.path[node.length] = column.item
        node.length += 1
        node.need = max(node.need, constraints.items[column.item].need)
    if (
        column.support < node.need
        or column.bound < level(floor, column.support)
        or (
            column.bound == floor.last.utility
            and not may_win_tie(branch, output.path[: node.length], scratch.keys, floor, constraints, forest)
        )
    ):
        state.pruned_by_bound += 1
        return True

    utility, count, read = _walk(source, column, scratch, limits.max_length - node.length, closure)
    if _has_misfits(context, forest) and column.item != NO_ITEM:
        count = _drop_misfits(context, branch.columns, column.item, scratch.touched[:count], forest)
    touched = scratch.touched[:count]
    state.effort += read + 20
    fits = place_node(stack, state, above, node, count, column.stop - column.start, read + 1)
    fits = fits and has_room(output, count + 2, node.length + 2)
    if fits:
        state.nodes += 1
        if closure is None:
            _emit_extensions(context, branch, node, utility, touched)
            go_on = node.length + 2 <= limits.max_length
        else:
            go_on = close_prefix(context, branch, node, utility, touched, closure) and node.length < limits.max_length
        if go_on:
            kept, active = _choose_columns(context, branch, node, touched, closure)
            if active >= max(limits.min_length - node.length, 2 if closure is None else 1):
                state.depth += _build(context, branch, node, touched[:kept], closure, forest)
    for index in touched:
        tally = tallies[index]
        tally.support, tally.role, tally.utility, tally.twu, tally.hash = 0, DROPPED, 0, 0, 0
        if closure is not None:
            closure.unsafe[index] = False
    return fits


@step
def _emit_extensions(context: Context, branch: Branch, node: Node, utility: int, touched: UInt32s) -> None:
    """Emit the prefix with each one more item. The required items alone are emitted nowhere else."""
    output, floor, constraints = context.output, context.floor, context.constraints
    column, limits = branch.columns[branch.extension], constraints.limits
    if column.item == NO_ITEM and node.length >= limits.min_length and utility >= level(floor, column.support):
        emit(output, floor, node.length, utility, column.support)
    if limits.min_length <= node.length + 1 <= limits.max_length:
        for index in touched:
            tally, item = context.scratch.tallies[index], branch.columns[index].item
            if tally.utility >= level(floor, tally.support) and tally.support >= max(
                node.need, constraints.items[item].need
            ):
                output.path[node.length] = item
                emit(output, floor, node.length + 1, tally.utility, tally.support)


@kernel
def search(context: Context, task: Nodes, cursor: Int64s, closure: Closure | None, forest: Forest | None) -> int:
    """Work on a task for one time slice. Threads that share the task take its columns through `cursor`."""
    stack, output, floor, state = context.stack, context.output, context.floor, context.output.state
    state.effort = 0
    while has_time(output):
        source = stack if state.depth else task
        node = source.nodes[max(state.depth - 1, 0)]
        if node.one_row:
            status = list_subsets(source, node, output, floor)
            if status == Status.CRAMPED.value:
                return status
            finished = status == Status.DONE.value
        else:
            take_extension(state, node, cursor)
            finished = state.in_hand >= node.stop
            if not finished and not _extend(context, source, node, wide(source.todo[state.in_hand]), closure, forest):
                return Status.CRAMPED.value
            state.in_hand = -1
        if finished:
            if not state.depth:
                return Status.DONE.value
            state.depth -= 1
    return Status.PAUSED.value
