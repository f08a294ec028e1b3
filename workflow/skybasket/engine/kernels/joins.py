"""The papers' search, U-Vertical and P-Miner: utility-lists joined in pairs.

The two differ only in their floor, a fixed minimum or `umax`. Both prune by utility plus remaining
utility (strategy 1) and by the pair co-existence map (strategy 2). Items keep one order, by rising TWU,
and are known here by their rank in it.
"""

from typing import Annotated, NamedTuple

from skybasket.engine.kernels.floor import emit, has_room, level
from skybasket.engine.kernels.sorting import first_at_least
from skybasket.engine.kernels.stepping import take_extension
from skybasket.engine.native import kernel, step
from skybasket.engine.records import (
    Array,
    Constraints,
    Floor,
    Int32s,
    Int64s,
    Lines,
    Output,
    PairMap,
    Record,
    Status,
    UInt32s,
    record_type,
)

# `own` is the last item's share of `iutil`. Adding it spares the papers' lookup in the prefix's list.
ELEMENT = record_type(iutil="i8", rutil="i8", own="i8")
LIST = record_type(rank="i8", start="i8", stop="i8", utility="i8", bound="i8")
# A prefix. Its extensions are `width` lists from `lists` on, of which `next` have been searched.
JOIN_NODE = record_type(length="i8", need="i8", lists="i8", width="i8", next="i8", elements_end="i8")
SEARCH_RATIO = 16  # A binary search costs about as much as reading this many tids.


class Lists(NamedTuple):
    """A stack of nodes, each with the utility-lists of a prefix's extensions.

    `tids` runs beside `elements`: most of a join reads nothing else.
    """

    nodes: Annotated[Array, JOIN_NODE]
    lists: Annotated[Array, LIST]
    tids: UInt32s
    elements: Annotated[Array, ELEMENT]


class JoinContext(NamedTuple):
    """What every step of one thread's search works with."""

    stack: Lists
    places: Int32s  # By tid.
    order: Int32s  # The items, by rank.
    pairs: PairMap
    output: Output
    floor: Floor
    constraints: Constraints


@kernel
def fill_singles(lines: Lines, root: Lists, later: Int64s) -> None:
    for rank in range(len(root.lists) - 1, -1, -1):
        single = root.lists[rank]
        for index in range(single.start, single.stop):
            element, tid, utility = root.elements[index], lines.tids[index], lines.utilities[index]
            element.iutil, element.own, element.rutil = utility, utility, later[tid]
            single.utility += utility
            single.bound += max(utility + later[tid], 0)
            later[tid] += max(utility, 0)


@step
def _join(source: Lists, x: Record, y: Record, places: Array, stack: Lists, result: Record) -> int:
    """Join the lists of Px and Py into that of Pxy, from `result.start` on, and return its length.

    `places` gives each tid's place in x, plus one. A y that is far longer than x is searched, not read.
    """
    left, right = source.tids[x.start : x.stop], source.tids[y.start : y.stop]
    tids, size = stack.tids[result.start :], 0  # At first, the places in y of the tids that both have.
    if len(right) > SEARCH_RATIO * len(left):
        for tid in left:
            place = min(first_at_least(right, 0, len(right), tid), len(right) - 1)
            tids[size] = place
            size += right[place] == tid
    else:
        for place, tid in enumerate(right):
            tids[size] = place
            size += places[tid] > 0
    utility = bound = 0
    for index, element in enumerate(stack.elements[result.start : result.start + size]):
        last, tids[index] = source.elements[y.start + tids[index]], right[tids[index]]
        element.own, element.rutil = last.own, last.rutil
        element.iutil = source.elements[x.start + places[tids[index]] - 1].iutil + last.own
        utility += element.iutil
        bound += max(element.iutil + element.rutil, 0)  # A longer pattern may shed a losing transaction.
    result.rank, result.stop, result.utility, result.bound = y.rank, result.start + size, utility, bound
    return size


@step
def _extend(context: JoinContext, source: Lists, above: Record, index: int) -> bool:
    """Judge one list, and push the node of its joins with the later lists. False if room is short."""
    stack, places, order, pairs = context.stack, context.places, context.order, context.pairs
    output, floor, constraints = context.output, context.floor, context.constraints
    state, siblings = output.state, source.lists[above.lists : above.lists + above.width]
    x, node = siblings[index], stack.nodes[state.depth]
    support, length = x.stop - x.start, above.length + 1
    need = max(above.need, constraints.items[order[x.rank]].need)
    state.effort += 20
    if support < need:
        return True
    node.lists = node.elements_end = 0
    if state.depth:
        node.lists, node.elements_end = above.lists + above.width, above.elements_end
    state.wanted_columns, state.wanted_cells = node.lists + len(siblings), node.elements_end + 1
    promising = x.bound >= level(floor, support)
    if promising:
        for y in siblings[index + 1 :]:
            state.wanted_cells += min(support, y.stop - y.start)
    if (
        state.wanted_columns > len(stack.lists)
        or state.wanted_cells > len(stack.elements)
        or not has_room(output, 1, length)
    ):
        return False

    state.nodes += 1
    output.path[above.length] = order[x.rank]
    if length >= constraints.limits.min_length and x.utility >= level(floor, support):
        emit(output, floor, length, x.utility, support)
    if not promising:
        state.pruned_by_bound += 1
    if not promising or length == constraints.limits.max_length:
        return True

    tids = source.tids[x.start : x.stop]
    for place, tid in enumerate(tids):
        places[tid] = place + 1
    node.length, node.need, node.width, node.next = length, need, 0, 0
    pair, last = pairs.starts[x.rank], pairs.starts[x.rank + 1]
    for y in siblings[index + 1 :]:
        if pair < last and pairs.partners[pair] < y.rank:
            pair = first_at_least(pairs.partners, pair, last, y.rank)
        if pair == last or pairs.partners[pair] != y.rank or pairs.twus[pair] < level(floor, pairs.supports[pair]):
            state.pruned_by_pairs += 1
            continue
        state.joins += 1
        state.effort += support + min(y.stop - y.start, SEARCH_RATIO * support)
        result = stack.lists[node.lists + node.width]
        result.start = node.elements_end
        size = _join(source, x, y, places, stack, result)
        node.elements_end += size
        node.width += size > 0
        pair += 1
    for tid in tids:
        places[tid] = 0
    state.effort += len(siblings) - index
    state.depth += 1
    return True


@kernel
def search_by_joins(context: JoinContext, root: Lists, cursor: Int64s) -> int:
    """Work for one time slice. Lists are taken from the highest TWU down, so that `umax` rises early."""
    stack, state = context.stack, context.output.state
    state.effort = 0
    while state.effort < state.time_slice:
        source = stack if state.depth else root
        node = source.nodes[max(state.depth - 1, 0)]
        take_extension(state, node, cursor)
        if state.in_hand < node.width:
            index = node.width - 1 - state.in_hand
            if not _extend(context, source, node, index):
                return Status.CRAMPED.value
        elif state.depth:
            state.depth -= 1
        else:
            return Status.DONE.value
        state.in_hand = -1
    return Status.PAUSED.value
