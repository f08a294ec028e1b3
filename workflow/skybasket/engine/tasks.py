"""Units of work. A task is one node, cut loose from any stack, with some of its extensions to search."""

from dataclasses import dataclass, field

import numpy as np

from skybasket.engine.records import Array, Nodes, Record


@dataclass
class Task:
    nodes: Nodes
    prefix: Array
    cursor: Array = field(default_factory=lambda: np.zeros(1, np.int64))
    share: float = 1  # Of its problem, if all of a node's extensions took equally long.

    @property
    def waiting(self) -> int:
        """How many extensions nobody has taken yet."""
        node = self.nodes.nodes[0]
        return 0 if node["one_row"] else max(int(node["stop"] - self.cursor[0]), 0)

    @property
    def unit(self) -> float:
        """The share of one extension."""
        return self.share / extensions_of(self.nodes.nodes[0])


def extensions_of(node: Record) -> int:
    return 1 if node["one_row"] else max(int(node["stop"] - node["columns"]), 1)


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
    places, columns["start"][todo], columns["stop"][todo] = indexes_in(columns[todo])
    entries = old.entries[places]
    needed, entries["row"] = np.unique(entries["row"], return_inverse=True)
    rows = old.rows[needed]
    places, starts, stops = indexes_in(rows)
    entries["cell"] = entries["cell"] + (starts - rows["start"])[entries["row"]]
    rows["start"], rows["stop"] = starts, stops
    nodes = old.nodes[:1].copy()
    nodes["stop"] = len(todo)
    return Task(Nodes(nodes, columns, todo.copy(), rows, old.cells[places], entries), task.prefix)


def indexes_in(ranges: Array) -> tuple[Array, Array, Array]:
    """The indexes in some ranges, and where each range starts and stops among those."""
    sizes = ranges["stop"] - ranges["start"]
    stops = np.cumsum(sizes)
    return np.arange(sizes.sum()) + np.repeat(ranges["stop"] - stops, sizes), stops - sizes, stops


def _copy(records: Array) -> Array:
    """numpy copies records field by field, and bytes many times faster."""
    return records.view(np.uint8).copy().view(records.dtype)
