"""Kernel steps for closed and maximal patterns.

An item in every row of a node is in the closure of every pattern below it. If the search has passed
that item, none of those patterns is closed; otherwise the item joins the prefix at once. The same holds
for maximal patterns whenever adding the item is safe: it loses no money and breaks no constraint.

A column dropped for its TWU or support needs no test. Were it in every transaction of a pattern, that
pattern would miss the floor too.
"""

from skybasket.engine.kernels.floor import emit, level
from skybasket.engine.native import step
from skybasket.engine.records import ABSORBED, ACTIVE, Branch, Closure, Columns, Context, Node, UInt32s


@step
def close_prefix(
    context: Context, branch: Branch, node: Node, utility: int, touched: UInt32s, closure: Closure
) -> bool:
    """Absorb the items of every row, and emit the prefix. False if no pattern from here on can count."""
    output, floor, constraints = context.output, context.floor, context.constraints
    parent, extension = branch.columns, branch.extension
    tallies, limits, support = context.scratch.tallies, constraints.limits, parent[extension].support
    fates, gained = context.scratch.fates, 0
    for column in touched:
        tally, item = tallies[column], parent[column].item
        need = constraints.items[item].need
        if tally.support < support or (closure.maximal and (closure.unsafe[column] or need > node.need)):
            continue
        if column < extension:
            return False
        fates[column].role = ABSORBED
        output.path[node.length] = item
        node.length += 1
        node.need = max(node.need, need)
        gained += tally.own
    if support < node.need or node.length > limits.max_length:
        return False
    if node.length < limits.min_length or utility + gained < level(floor, support):
        return True
    if closure.maximal and node.length < limits.max_length:
        for column in touched:
            # The absorbed items lose nothing, so this tally is at most the longer pattern's utility.
            tally = tallies[column]
            need = max(node.need, constraints.items[parent[column].item].need)
            if fates[column].role != ABSORBED and tally.support >= need and tally.prefix + tally.own >= floor.levels[0]:
                return True
    emit(output, floor, node.length, utility + gained, support)
    return True


@step
def emit_whole(context: Context, parent: Columns, node: Node, kept: UInt32s) -> bool:
    """Emit the prefix with all its extensions, if that qualifies: then nothing else here is maximal."""
    stack, scratch, output = context.stack, context.scratch, context.output
    floor, constraints = context.floor, context.constraints
    fates = scratch.fates
    length, need = node.length, node.need
    for column in kept:
        if fates[column].role == ACTIVE:
            output.path[length] = parent[column].item
            length += 1
            need = max(need, constraints.items[parent[column].item].need)
    if not constraints.limits.min_length <= length <= constraints.limits.max_length:
        return False
    support = utility = 0
    for row in stack.rows[node.rows : node.rows_end]:
        held, total = node.length, row.prefix
        for cell in stack.cells[row.start : row.stop]:
            if fates[cell.column].role == ACTIVE:
                held += 1
                total += cell.utility
        if held == length:
            support += row.weight
            utility += total
    if support < need or utility < floor.levels[0]:
        return False
    emit(output, floor, length, utility, support)
    return True
