"""The papers' search, U-Vertical and P-Miner: utility-lists joined in pairs.

The two differ only in their floor, a fixed minimum or `umax`. Both prune by utility plus remaining
utility (strategy 1) and by the pair co-existence map (strategy 2). Items keep one order, by rising TWU,
and are known here by their rank in it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skybasket.engine.floor import emit, has_room, level
from skybasket.engine.goals import Problem
from skybasket.engine.jit import fetch_and_add, kernel, step
from skybasket.engine.layout import NODE, Array, Floor, Lines, Output, PairMap, Record, Rules, Status, blank
from skybasket.engine.worker import Worker

# `own` is the last item's share of `iutil`. Adding it spares the papers' lookup in the prefix's list.
ELEMENT = np.dtype([("iutil", "i8"), ("rutil", "i8"), ("own", "i8")])
LIST = np.dtype([("rank", "i8"), ("start", "i8"), ("stop", "i8"), ("utility", "i8"), ("bound", "i8")])
SEARCH_RATIO = 16  # A binary search costs about as much as reading this many tids.


class Lists(NamedTuple):
    """A stack of nodes, each with the utility-lists of a prefix's extensions.

    `tids` runs beside `elements`: most of a join reads nothing else.
    """

    nodes: Array
    lists: Array
    tids: Array
    elements: Array


@dataclass
class JoinTask:
    root: Lists
    transactions: int
    prefix: Array = field(default_factory=lambda: np.empty(0, np.int32))
    cursor: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    @property
    def waiting(self) -> int:
        return max(len(self.root.lists) - int(self.cursor[0]), 0)


@kernel
def _fill(lines: Lines, root: Lists, later: Array) -> None:
    for rank in range(len(root.lists) - 1, -1, -1):
        single = root.lists[rank]
        for index in range(single.start, single.stop):
            element, tid, utility = root.elements[index], lines.tids[index], lines.utilities[index]
            element.iutil, element.own, element.rutil = utility, utility, later[tid]
            single.utility += utility
            single.bound += max(utility + later[tid], 0)
            later[tid] += max(utility, 0)


def utility_lists(lines: Lines, order: Array) -> JoinTask:
    """The single items' utility-lists, from lines that follow `order` and then the tid."""
    sizes = np.bincount(lines.items, minlength=len(order))[order]
    root = Lists(
        np.zeros(1, NODE), np.zeros(len(order), LIST), lines.tids.view(np.uint32), np.empty(len(lines.tids), ELEMENT)
    )
    root.lists["rank"], root.lists["stop"] = np.arange(len(order)), np.cumsum(sizes)
    root.lists["start"] = root.lists["stop"] - sizes
    root.nodes[0]["width"], root.nodes[0]["need"] = len(order), 1
    transactions = int(lines.tids.max(initial=0)) + 1
    _fill(lines, root, np.zeros(transactions, np.int64))
    return JoinTask(root, transactions)


@step
def _first_at_least(values: Array, low: int, high: int, wanted: int) -> int:
    """A binary search whose loop has no branch to mispredict."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (values[low + half - 1] < wanted)
        size -= half
    return low + (size > 0 and values[low] < wanted)


@step
def _join(source: Lists, x: Record, y: Record, places: Array, stack: Lists, result: Record) -> int:
    """Join the lists of Px and Py into that of Pxy, from `result.start` on, and return its length.

    `places` gives each tid's place in x, plus one. A y that is far longer than x is searched, not read.
    """
    left, right = source.tids[x.start : x.stop], source.tids[y.start : y.stop]
    tids, size = stack.tids[result.start :], 0  # At first, the places in y of the tids that both have.
    if len(right) > SEARCH_RATIO * len(left):
        for tid in left:
            place = min(_first_at_least(right, 0, len(right), tid), len(right) - 1)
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
def _extend(
    source: Lists,
    above: Record,
    index: int,
    stack: Lists,
    places: Array,
    order: Array,
    pairs: PairMap,
    output: Output,
    floor: Floor,
    rules: Rules,
) -> bool:
    """Judge one list, and push the node of its joins with the later lists. False if room is short."""
    state, siblings = output.state, source.lists[above.columns : above.columns + above.width]
    x, node = siblings[index], stack.nodes[state.depth]
    support, length = x.stop - x.start, above.length + 1
    need = max(above.need, rules.items[order[x.rank]].need)
    state.effort += 20
    if support < need:
        return True
    node.columns = node.cells = 0
    if state.depth:
        node.columns, node.cells = above.columns + above.width, above.cells_end
    state.wanted_columns, state.wanted_cells = node.columns + len(siblings), node.cells + 1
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
    if length >= rules.limits.min_length and x.utility >= level(floor, support):
        emit(output, floor, length, x.utility, support)
    if not promising:
        state.pruned_by_bound += 1
    if not promising or length == rules.limits.max_length:
        return True

    tids = source.tids[x.start : x.stop]
    for place, tid in enumerate(tids):
        places[tid] = place + 1
    node.length, node.need, node.width, node.next, node.cells_end = length, need, 0, 0, node.cells
    pair, last = pairs.starts[x.rank], pairs.starts[x.rank + 1]
    for y in siblings[index + 1 :]:
        if pair < last and pairs.partners[pair] < y.rank:
            pair = _first_at_least(pairs.partners, pair, last, y.rank)
        if pair == last or pairs.partners[pair] != y.rank or pairs.twus[pair] < level(floor, pairs.supports[pair]):
            state.pruned_by_pairs += 1
            continue
        state.joins += 1
        state.effort += support + min(y.stop - y.start, SEARCH_RATIO * support)
        result = stack.lists[node.columns + node.width]
        result.start = node.cells_end
        size = _join(source, x, y, places, stack, result)
        node.cells_end += size
        node.width += size > 0
        pair += 1
    for tid in tids:
        places[tid] = 0
    state.effort += len(siblings) - index
    state.depth += 1
    return True


@kernel
def search(
    root: Lists,
    cursor: Array,
    stack: Lists,
    places: Array,
    order: Array,
    pairs: PairMap,
    output: Output,
    floor: Floor,
    rules: Rules,
) -> int:
    """Work for one time slice. Lists are taken from the highest TWU down, so that `umax` rises early."""
    state = output.state
    state.effort = 0
    while state.effort < state.time_slice:
        source = stack if state.depth else root
        node = source.nodes[max(state.depth - 1, 0)]
        if state.held < 0 and state.depth:
            state.held = node.next
            node.next += 1
        elif state.held < 0:
            state.held = fetch_and_add(cursor, 1)
        if state.held < node.width:
            index = node.width - 1 - state.held
            if not _extend(source, node, index, stack, places, order, pairs, output, floor, rules):
                return Status.CRAMPED.value
        elif state.depth:
            state.depth -= 1
        else:
            return Status.DONE.value
        state.held = -1
    return Status.PAUSED.value


class JoiningWorker(Worker):
    """Runs the papers' search. Threads share the single items, and each searches below its own."""

    stack = Lists(np.zeros(0, NODE), np.empty(0, LIST), np.empty(0, np.uint32), np.empty(0, ELEMENT))

    def plant(self, problem: Problem, threads: int = 1) -> JoinTask:
        assert problem.lines is not None
        return utility_lists(problem.lines(), problem.order)

    def attach(self, problem: Problem, task: JoinTask) -> None:
        super().attach(problem, task)
        self.places = np.zeros(task.transactions, np.int32)

    def share(self) -> JoinTask | None:
        return self.task if self.task.waiting else None

    def progress(self) -> float:
        task = self.task
        return 1 - task.waiting / max(len(task.root.lists), 1) if task else 0.0

    def _widen(self, width: int) -> None:
        self.stack = self.stack._replace(nodes=np.zeros(width, NODE))

    def _call(self) -> int:
        problem, task = self.problem, self.task
        assert problem.pairs is not None
        return search(
            task.root, task.cursor, self.stack, self.places, problem.order, problem.pairs, self.output,
            problem.goal.floor, problem.rules,
        )  # fmt: skip

    def _grow(self) -> None:
        state, stack = self.state, self.stack
        used = stack.nodes[state["depth"] - 1] if state["depth"] else blank(NODE)
        self.stack = Lists(
            stack.nodes,
            self._grown(stack.lists, int(state["wanted_columns"]), used["columns"] + used["width"]),
            self._grown(stack.tids, int(state["wanted_cells"]), used["cells_end"]),
            self._grown(stack.elements, int(state["wanted_cells"]), used["cells_end"]),
        )
