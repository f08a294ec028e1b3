"""The search for rules: depth first over their antecedents, with an explicit stack.

One walk of an antecedent's rows tallies every consequent, so only its best rules are ever written. Its node keeps the
items that have the minimum support with it, since no other can be in a rule with more. Rows are not merged: each has
its own discount for a `weight`.
"""

from typing import Annotated, NamedTuple

from skybasket.engine.kernels.floor import has_room
from skybasket.engine.kernels.sorting import set_key, sort_keys
from skybasket.engine.kernels.stepping import has_time, place_node, take_extension
from skybasket.engine.native import kernel, step, wide
from skybasket.engine.records import (
    RULE,
    RULE_LIMITS,
    Array,
    Floats,
    Int64s,
    Keys,
    Node,
    Nodes,
    Output,
    Record,
    Status,
    UInt32s,
    record_type,
)

# `discounted` is the support with each row counting as its weight, and `worth` the utility in the same way.
RULE_TALLY = record_type(support="i8", utility="i8", discounted="i8", worth="f8", cursor="i8")
PRIOR_ORDERS = 20  # What an item earns in a rule's orders is averaged with so many of its usual ones.


class Shelf(NamedTuple):
    """What is known of each item, and what is asked."""

    limits: Annotated[Record, RULE_LIMITS]
    ranks: Int64s  # An antecedent takes its items in this order.
    means: Floats  # The utility in one of its transactions.


class RuleContext(NamedTuple):
    """What every step of one thread's search works with. `rules` runs beside `output.found`."""

    stack: Nodes
    tallies: Annotated[Array, RULE_TALLY]
    touched: UInt32s
    keys: Keys
    output: Output
    rules: Annotated[Array, RULE]
    shelf: Shelf


@step
def _tally(context: RuleContext, source: Nodes, column: Record) -> int:
    """Returns the number of items touched."""
    tallies, touched, count = context.tallies, context.touched, 0
    for entry in source.entries[column.start : column.stop]:
        row = source.rows[entry.row]
        context.output.state.effort += row.stop - row.start
        for cell in source.cells[row.start : row.stop]:
            tally = tallies[cell.column]
            touched[count] = cell.column
            count += tally.support == 0
            tally.support += 1
            tally.utility += cell.utility
            tally.discounted += row.weight
            tally.worth += row.weight * float(cell.utility)
    return count


@step
def _need(limits: Record, support: int) -> int:
    """The least support of a rule whose antecedent has this one."""
    confident = (limits.numerator * support + limits.strict + limits.denominator - 1) // limits.denominator
    return max(confident, limits.min_support)


@step
def _count(context: RuleContext, source: Nodes, column: Record) -> None:
    """Only count an antecedent's rules. That can stop at the row that gives it as many as it may keep."""
    tallies, touched, limits, state = context.tallies, context.touched, context.shelf.limits, context.output.state
    need, count, reached = _need(limits, column.stop - column.start), 0, 0
    for entry in source.entries[column.start : column.stop]:
        row = source.rows[entry.row]
        state.effort += row.stop - row.start
        for cell in source.cells[row.start : row.stop]:
            tally = tallies[cell.column]
            touched[count] = cell.column
            count += tally.support == 0
            tally.support += 1
            reached += tally.support == need
        if reached > limits.keep:
            break
    for item in touched[:count]:
        tallies[item].support = 0
    state.patterns += min(max(reached - 1, 0), limits.keep)  # Its own last item is among them.


@step
def _best(context: RuleContext, frequent: Array, support: int) -> int:
    """Put the consequents to keep in `keys`, and return their number. It sorts only when twice that many are held."""
    keys, limits = context.keys, context.shelf.limits
    need, count, is_full = _need(limits, support), 0, False
    for item in frequent:
        tally = context.tallies[item]
        first = -tally.support if limits.by_confidence else -tally.utility
        if tally.support < need or (is_full and first > keys[limits.keep - 1].first):
            continue
        set_key(keys, count, item, 0, first, -tally.support)
        count += 1
        if count == 2 * limits.keep:
            sort_keys(keys, count)
            count, is_full = limits.keep, True
    if count > limits.keep:
        sort_keys(keys, count)
    return min(count, limits.keep)


@step
def _emit_rules(context: RuleContext, length: int, own: Record, count: int) -> None:
    output, shelf, state = context.output, context.shelf, context.output.state
    if state.count_only:
        state.patterns += count
        return
    for key in context.keys[:count]:
        tally, found, rule = context.tallies[key.value], output.found[state.patterns], context.rules[state.patterns]
        found.utility, found.support, found.length = tally.utility, tally.support, length
        earns = tally.support * tally.worth / tally.discounted + PRIOR_ORDERS * shelf.means[key.value]
        earns /= tally.support + PRIOR_ORDERS
        rule.consequent, rule.antecedent_support = key.value, own.support
        # What the item usually earns is no reason to suggest it where it has earned nothing.
        score = tally.discounted / own.discounted * earns if tally.utility > 0 else tally.utility / own.support
        rule.score = score * shelf.limits.unit
        for index in range(length):
            output.items[state.written + index] = output.path[index]
        state.written += length
        state.patterns += 1


@step
def _surely_many(limits: Record, certain: int, spare: int) -> bool:
    """So many items are in every row. Any of them, up to `spare`, make an antecedent with a rule for each other one."""
    taken, antecedents = min(spare, certain // 2), 1.0
    for index in range(taken):
        antecedents *= (certain - index) / (index + 1)
    return antecedents * min(certain - taken, limits.keep) > 1.001 * limits.most_rules


@step
def _project(context: RuleContext, source: Nodes, column: Record, node: Node, frequent: Array) -> None:
    """Make the node of an antecedent from its rows. Its columns are the frequent items that come after its last."""
    stack, tallies, ranks = context.stack, context.tallies, context.shelf.ranks
    node.width, start = 0, node.cells
    for item in frequent:
        tally = tallies[item]
        tally.cursor = -1
        if ranks[item] > ranks[column.item]:
            later = stack.columns[node.columns + node.width]
            later.item, later.start, later.stop = item, start, start + tally.support
            stack.todo[node.columns + node.width] = node.width
            tally.cursor, start = start + 1, start + tally.support
            node.width += 1
    node.next, node.stop, node.rows_end, node.cells_end = node.columns, node.columns + node.width, node.rows, node.cells
    if not node.width:
        return
    for entry in source.entries[column.start : column.stop]:
        before, row = source.rows[entry.row], stack.rows[node.rows_end]
        row.start, row.weight = node.cells_end, before.weight
        for cell in source.cells[before.start : before.stop]:
            tally = tallies[cell.column]
            if tally.cursor:  # It is one past its list's end so far, -1 without a list, and 0 for any other item.
                copy = stack.cells[node.cells_end]
                copy.column, copy.utility = cell.column, cell.utility
                node.cells_end += 1
                if tally.cursor > 0:
                    stack.entries[tally.cursor - 1].row = node.rows_end
                    tally.cursor += 1
        row.stop = node.cells_end
        node.rows_end += 1


@step
def _extend(context: RuleContext, source: Nodes, above: Node, column: Record) -> bool:
    """Write the rules of an antecedent with one more item, and push its node. False if room is short."""
    stack, tallies, touched = context.stack, context.tallies, context.touched
    output, shelf = context.output, context.shelf
    state, limits, node = output.state, shelf.limits, stack.nodes[output.state.depth]
    output.path[above.length], node.length, node.one_row = column.item, above.length + 1, 0
    if state.count_only and node.length == limits.longest:
        _count(context, source, column)
        return True
    count, own = _tally(context, source, column), tallies[column.item]
    kept = cells = certain = 0
    for index in range(count):
        item = touched[index]
        if tallies[item].support >= limits.min_support and item != column.item:
            touched[index], touched[kept] = touched[kept], item
            kept += 1
            cells += tallies[item].support
            certain += tallies[item].support == own.support
    state.effort += 4 * kept + 20
    if _surely_many(limits, certain, limits.longest - node.length):
        limits.too_many = 1

    goes_on = node.length < limits.longest and kept > 1
    fits = place_node(stack, state, above, node, kept * goes_on, own.support * goes_on, cells * goes_on)
    fits = fits and has_room(output, min(kept, limits.keep), node.length)
    if fits:
        state.nodes += 1
        _emit_rules(context, node.length, own, _best(context, touched[:kept], own.support))
        if goes_on:
            _project(context, source, column, node, touched[:kept])
            state.depth += 1
    for item in touched[:count]:
        tally = tallies[item]
        tally.support, tally.utility, tally.discounted, tally.worth, tally.cursor = 0, 0, 0, 0.0, 0
    return fits


@kernel
def search_rules(context: RuleContext, task: Nodes, cursor: Int64s) -> int:
    """Work on a task for one time slice. Threads that share the task take its columns through `cursor`."""
    stack, output, state = context.stack, context.output, context.output.state
    state.effort = 0
    while has_time(output):
        source = stack if state.depth else task
        node = source.nodes[max(state.depth - 1, 0)]
        take_extension(state, node, cursor)
        if state.in_hand < node.stop:
            if not _extend(context, source, node, source.columns[node.columns + wide(source.todo[state.in_hand])]):
                return Status.CRAMPED.value
        elif state.depth:
            state.depth -= 1
        else:
            state.in_hand = -1
            return Status.DONE.value
        state.in_hand = -1
    return Status.PAUSED.value
