"""Units of work. A task is one node, cut loose from any stack, with some of its extensions to search."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from skybasket.engine.jit import kernel
from skybasket.engine.layout import CELL, COLUMN, ENTRY, NO_ITEM, NODE, ROW, Array, Lines, Nodes, Rules
from skybasket.engine.rows import fill_lists


@dataclass
class Task:
    nodes: Nodes
    prefix: Array
    cursor: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    @property
    def waiting(self) -> int:
        """How many extensions nobody has taken yet."""
        node = self.nodes.nodes[0]
        return 0 if node["one_row"] else max(int(node["stop"] - self.cursor[0]), 0)


@kernel
def _fill_rows(lines: Lines, column_of: Array, trunk: Nodes, lead: int) -> None:
    """Turn the tid lists into rows. With `lead`, each row starts with a cell for all the required items,
    and a row's weight counts them until the row is complete."""
    rows, cells, columns = trunk.rows, trunk.cells, trunk.columns
    for index, tid in enumerate(lines.tids):
        column = column_of[lines.items[index]]
        if column or not lead:
            rows[tid].stop += 1
            columns[column].stop += 1
    start = 0
    for row in rows:
        row.start, row.stop, start = start, start + lead, start + lead + row.stop
        if lead:
            cells[row.start].column = cells[row.start].utility = 0
    for index, tid in enumerate(lines.tids):
        row, column = rows[tid], column_of[lines.items[index]]
        if column or not lead:
            cells[row.stop].column, cells[row.stop].utility = column, lines.utilities[index]
            row.stop += 1
        else:
            cells[row.start].utility += lines.utilities[index]
            row.weight += 1
    for row in rows:
        if row.weight < trunk.nodes[0].length:
            row.stop = row.start
        row.weight = 1


@kernel
def _fill_lists(trunk: Nodes, largest: Array, first: int, stop: int, fewest: int, most: int) -> None:
    fill_lists(trunk, trunk.nodes[0], largest, first, stop, fewest, most)


def write_lists(trunk: Nodes, owned: range, fewest: int, most: int) -> None:
    _fill_lists(trunk, np.empty(len(trunk.columns), np.int64), owned.start, owned.stop, fewest, most)


def _trunk(lines: Lines, items: Array, column_of: Array, length: int, need: int) -> Nodes:
    lead = int(items[0] == NO_ITEM)
    count = int(lines.tids.max(initial=-1)) + 1
    if count > 2 * len(lines.tids):  # A group's or a cut's tids are a few of the dataset's.
        distinct, tids = np.unique(lines.tids, return_inverse=True)
        lines, count = lines._replace(tids=tids.astype(np.int32)), len(distinct)
    cells = len(lines.tids) + lead * count
    trunk = Nodes(
        np.zeros(1, NODE),
        np.zeros(len(items), COLUMN),
        np.zeros(len(items), np.uint32),
        np.zeros(count, ROW),
        np.empty(cells, CELL),
        np.empty(0, ENTRY),
    )
    node = trunk.nodes[0]
    node["length"], node["need"], node["width"] = length, need, len(items)
    node["rows_end"], node["cells_end"] = count, cells
    trunk.columns["item"] = items
    _fill_rows(lines, column_of, trunk, lead)
    return trunk


def _listed(trunk: Nodes, owned: range, sizes: Array, fewest: int, most: int) -> Nodes:
    """Give the owned columns their utility-lists, and plan to visit them from the highest TWU down."""
    trunk = trunk._replace(entries=np.empty(int(sizes.sum()), ENTRY))
    trunk.columns["start"][owned.start : owned.stop] = np.cumsum(sizes) - sizes
    write_lists(trunk, owned, fewest, most)
    trunk.todo[: len(owned)] = owned[::-1]
    trunk.nodes[0]["stop"] = len(owned)
    return trunk


def whole(lines: Lines, rules: Rules, required: Array) -> Task:
    """The task of finding every pattern that has the required items.

    Those items, even if there are none, form a single leading column. So the root of the search is built
    like any other node: by searching an extension.
    """
    count, limits = len(rules.items), rules.limits
    column_of = np.arange(1, count + 1, dtype=np.int32)
    column_of[required] = 0
    need = int(rules.items["need"][required].max(initial=1))
    trunk = _trunk(lines, np.arange(NO_ITEM, count), column_of, len(required), need)
    fewest, most = (
        max(int(limits["min_length"]) - len(required), 0),
        int(limits["max_length"]) - len(required),
    )
    return Task(_listed(trunk, range(1), np.array([len(trunk.rows)]), fewest, most), required)


def cut(lines: Lines, rules: Rules, order: Array, owned: range) -> Task:
    """The task of searching below the items `order[owned]`, each extended by the items after it.

    `lines` must follow `order`, and needs only the transactions that have one of the owned items.
    """
    column_of = np.zeros(len(rules.items), np.int32)
    column_of[order] = np.arange(len(order))
    trunk = _trunk(lines, order, column_of, 0, 1)
    sizes = trunk.columns["stop"][owned.start : owned.stop].copy()
    fewest, most = int(rules.limits["min_length"]) - 1, int(rules.limits["max_length"]) - 1
    return Task(_listed(trunk, owned, sizes, fewest, most), np.empty(0, np.int32))


def detach(stack: Nodes, depth: int, path: Array) -> Task:
    """Copy a node out of a stack, with the extensions that it has left."""
    nodes = stack.nodes[depth : depth + 1].copy()
    node = nodes[0]
    first, rows, cells = int(node["columns"]), int(node["rows"]), int(node["cells"])
    columns, span = slice(first, first + node["width"]), slice(cells, node["cells_end"])
    copy = Nodes(
        nodes,
        _copy(stack.columns[columns]),
        stack.todo[columns].copy(),
        _copy(stack.rows[rows : node["rows_end"]]),
        _copy(stack.cells[span]),
        _copy(stack.entries[span]),
    )
    for records in (copy.columns, copy.rows):
        records["start"] -= cells
        records["stop"] -= cells
    copy.entries["row"] -= rows
    copy.entries["cell"] -= cells
    for names, shift in (("columns next stop", first), ("rows rows_end", rows), ("cells cells_end", cells)):
        for name in names.split():
            node[name] -= shift
    return Task(copy, path[: node["length"]].copy(), np.array([node["next"]]))


def part_of(task: Task, index: int, parts: int) -> Task:
    """Every `parts`-th extension that a task has left, with only the rows that those need."""
    old = task.nodes
    todo = old.todo[task.cursor[0] : old.nodes[0]["stop"]][index::parts]
    columns = old.columns[: old.nodes[0]["width"]].copy()
    places, columns["start"][todo], columns["stop"][todo] = _gather(columns[todo])
    entries = old.entries[places]
    needed, entries["row"] = np.unique(entries["row"], return_inverse=True)
    rows = old.rows[needed]
    places, starts, stops = _gather(rows)
    entries["cell"] = entries["cell"] + (starts - rows["start"])[entries["row"]]
    rows["start"], rows["stop"] = starts, stops
    nodes = old.nodes[:1].copy()
    nodes["stop"] = len(todo)
    return Task(Nodes(nodes, columns, todo.copy(), rows, old.cells[places], entries), task.prefix)


def _gather(ranges: Array) -> tuple[Array, Array, Array]:
    """The indexes in some ranges, and where each range starts and stops among those."""
    sizes = ranges["stop"] - ranges["start"]
    stops = np.cumsum(sizes)
    return np.arange(sizes.sum()) + np.repeat(ranges["stop"] - stops, sizes), stops - sizes, stops


def _copy(records: Array) -> Array:
    """numpy copies records field by field, and bytes many times faster."""
    return records.view(np.uint8).copy().view(records.dtype)
