"""The `auto` search: depth first over merged utility-lists, with an explicit stack.

Searching an extension walks its utility-list once. That gives every later item's support, exact utility
and local TWU, so the patterns with one more item are emitted at once and no two lists are ever joined.
The items that may still reach the floor form the next node.

`closure` is None unless patterns must be closed or maximal, and `forest` unless they may cross levels. numba compiles
the three cases apart.
"""

from skybasket.engine.kernels.building import go_below, has_misfits
from skybasket.engine.kernels.closure import close_prefix
from skybasket.engine.kernels.floor import emit, has_room, level
from skybasket.engine.kernels.one_row import list_subsets
from skybasket.engine.kernels.relatives import are_related
from skybasket.engine.kernels.rows import set_role
from skybasket.engine.kernels.sorting import first_at_least
from skybasket.engine.kernels.stepping import has_time, look_ahead, place_node, take_extension
from skybasket.engine.kernels.ties import may_win_tie
from skybasket.engine.native import add_to_fields, kernel, step, wide
from skybasket.engine.records import (
    ABSORBED,
    ACTIVE,
    DROPPED,
    NO_ITEM,
    PASSED,
    Array,
    Branch,
    Closure,
    Context,
    Floor,
    Forest,
    Int64s,
    Node,
    Nodes,
    Record,
    Scratch,
    State,
    Status,
    UInt32s,
)


@kernel
def _walk(branch: Branch, scratch: Scratch, state: State, spare: int, closure: Closure | None) -> int:
    """Tally the other items in an extension's rows, and put their figures in the state. Returns the number of
    columns touched. `spare` is how many more items a pattern may take."""
    source, extension, tallies, touched = branch.source, branch.extension, scratch.tallies, scratch.touched
    entries = source.entries[branch.columns[extension].start : branch.columns[extension].stop]
    others = range(extension + 1 if closure is None else 0, len(branch.columns))
    is_narrow = len(others) <= 4 * len(entries)  # Then looking at all columns costs less than noting the touched ones.
    utility = count = read = 0
    for index, entry in enumerate(entries):
        look_ahead(source, entries, index)
        row = source.rows[entry.row]
        base, weight = row.prefix + source.cells[entry.cell].utility, row.weight
        cells = source.cells[(entry.cell + 1 if closure is None else row.start) : row.stop]
        # Without closure tests, a TWU only has to bound the patterns of two more items.
        reach = max(base + entry.remaining, 0) if closure is not None or len(cells) > 1 else 0
        utility += base
        read += len(cells)
        if not is_narrow:
            for cell in cells:
                touched[count] = cell.column
                count += (tallies[cell.column].support == 0) & (cell.column != extension)
        for cell in cells:
            if closure is not None:
                closure.unsafe[cell.column] |= cell.utility < 0 or len(cells) - 1 > spare
            add_to_fields(tallies[cell.column], weight, cell.utility, reach, base)
    if is_narrow:
        for other in others:
            touched[count] = other
            count += (tallies[other].support > 0) & (other != extension)
    state.list_utility, state.list_cells = utility, read
    state.effort += read + 20
    return count


@step
def _forget(scratch: Scratch, column: int, closure: Closure | None) -> None:
    tally = scratch.tallies[column]
    tally.support = tally.own = tally.twu = tally.prefix = 0
    set_role(scratch.fates[column], column, DROPPED)
    scratch.fates[column].hopeless = 0
    if closure is not None:
        closure.unsafe[column] = False


@step
def _drop_misfits(context: Context, columns: Array, item: int, touched: UInt32s, forest: Forest | None) -> int:
    """Forget the touched columns that may not share a pattern with an item, so that no node from here on has them.
    They are its relatives, or else those that are not its partners. Returns the rest's number."""
    starts, partners = context.constraints.partner_starts, context.constraints.partners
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
            _forget(context.scratch, wide(column), None)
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
        tally, fate = tallies[column], context.scratch.fates[column]
        item = context.constraints.items[branch.columns[column].item]
        if closure is not None and fate.role == ABSORBED:
            continue
        least = level(floor, tally.support)
        if tally.support < node.need or tally.twu < least:
            state.pruned_by_twu += 1
        elif item.ceiling < least:
            state.pruned_by_pairs += 1
        else:
            usable = column > branch.extension and tally.support >= item.need
            if usable or closure is not None:
                set_role(fate, wide(column), ACTIVE if usable else PASSED)
                touched[index], touched[kept] = touched[kept], column
                kept += 1
                active += usable
    return kept, active


@step
def _is_too_rare(source: Nodes, column: Record, rare: int, floor: Floor) -> bool:
    """Whether only the very rarest patterns below the column could reach the floor, and no row is rich enough."""
    common, rarest = rare >> 32, rare & 0xFFFFFFFF
    if column.support < common and rarest:
        share = -(-level(floor, rarest) // rarest)
        for entry in source.entries[column.start : column.stop]:
            if source.rows[entry.row].prefix + source.cells[entry.cell].utility + entry.remaining >= share:
                return False
    return column.support < common


@step
def _extend(
    context: Context, source: Nodes, above: Node, extension: int, closure: Closure | None, forest: Forest | None
) -> bool:
    """Search one extension of a node, and push the node that it leads to. False if room is short."""
    stack, scratch, output = context.stack, context.scratch, context.output
    floor, constraints = context.floor, context.constraints
    state, limits = output.state, constraints.limits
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
        or _is_too_rare(source, column, limits.rare, floor)
        or (
            column.bound == floor.last.utility
            and not may_win_tie(branch, output.path[: node.length], scratch.keys, floor, constraints, forest)
        )
    ):
        state.pruned_by_bound += 1
        return True

    count = _walk(branch, scratch, state, limits.max_length - node.length, closure)
    utility, read = state.list_utility, state.list_cells
    _forget(scratch, extension, closure)
    if has_misfits(context, forest) and column.item != NO_ITEM:
        count = _drop_misfits(context, branch.columns, column.item, scratch.touched[:count], forest)
    touched = scratch.touched[:count]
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
                state.depth += go_below(context, branch, node, touched[:kept], closure, forest)
    for index in touched:
        _forget(scratch, wide(index), closure)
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
            earned, support = tally.prefix + tally.own, tally.support
            if earned >= level(floor, support) and support >= max(node.need, constraints.items[item].need):
                output.path[node.length] = item
                emit(output, floor, node.length + 1, earned, support)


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
