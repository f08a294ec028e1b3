"""The first task of a search, made from tid lists: for all of it, for a cut of it, or for many short transactions."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from skybasket.engine.kernels.filling import ROW_COUNTS, ROW_SHAPE, fill_band, fill_rows, measure_band
from skybasket.engine.kernels.utility_lists import fill_lists
from skybasket.engine.problem import Problem
from skybasket.engine.records import (
    CELL,
    COLUMN,
    ENTRY,
    NO_ITEM,
    NODE,
    ROW,
    UNLIMITED,
    Array,
    Constraints,
    Lines,
    Nodes,
)
from skybasket.engine.tasks import Task

# What makes lines sparse.
FEWEST_LINES = 300_000
LONGEST_ROWS = 48  # The mean length of a line's row. Each line walks half of that, unmerged.
DISTINCT_SHARE = 0.5  # Of the lines, at least this many must remain if equal rows were merged.
MOST_BANDS = 8  # Each band reads the tids of all lines.


def _further_items(constraints: Constraints, length: int) -> tuple[int, int]:
    """The fewest and the most items that a pattern may add to a prefix of this length."""
    return max(int(constraints.limits["min_length"]) - length, 0), int(constraints.limits["max_length"]) - length


def _write_lists(trunk: Nodes, owned: range, fewest: int, most: int) -> None:
    fill_lists(
        trunk, trunk.nodes[0], np.empty(len(trunk.columns), np.int64), owned.start, owned.stop, fewest, most, None
    )


def _from_zero(lines: Lines) -> Lines:
    """Once a dataset's oldest transactions are deleted, its tids start higher."""
    first = lines.tids.min() if len(lines.tids) else 0
    return lines._replace(tids=lines.tids - first) if first else lines


def packed(lines: Lines) -> Lines:
    """A group's or a cut's tids are a few of the dataset's, and each tid up to the largest takes a row."""
    lines = _from_zero(lines)
    if lines.tids.max(initial=-1) < 2 * len(lines.tids):
        return lines
    return lines._replace(tids=np.unique(lines.tids, return_inverse=True)[1].astype(np.int32))


def _trunk(lines: Lines, items: Array, column_of: Array, length: int, need: int) -> tuple[Nodes, Array]:
    """A node with a row for each tid, without utility-lists, and the number of cells in each of its columns."""
    lead, count = int(items[0] == NO_ITEM), int(lines.tids.max(initial=-1)) + 1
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
    sizes = np.zeros(len(items), np.int64)
    fill_rows(lines, column_of, trunk, lead, np.zeros(count, ROW_COUNTS), sizes)
    return trunk, sizes


def _listed(trunk: Nodes, owned: range, sizes: Array, fewest: int, most: int) -> Nodes:
    """Give the owned columns their utility-lists, and plan to visit them from the highest TWU down."""
    trunk = trunk._replace(entries=np.empty(int(sizes.sum()), ENTRY))
    trunk.columns["start"][owned.start : owned.stop] = np.cumsum(sizes) - sizes
    _write_lists(trunk, owned, fewest, most)
    trunk.todo[: len(owned)] = owned[::-1]
    trunk.nodes[0]["stop"] = len(owned)
    return trunk


def whole(lines: Lines, constraints: Constraints, required: Array) -> Task:
    """The task of finding every pattern that has the required items.

    Those items, even if there are none, form a single leading column. So the root of the search is built
    like any other node: by searching an extension.
    """
    count = len(constraints.items)
    column_of = np.arange(1, count + 1, dtype=np.int32)
    column_of[required] = 0
    need = int(constraints.items["need"][required].max(initial=1))
    trunk, _ = _trunk(packed(lines), np.arange(NO_ITEM, count), column_of, len(required), need)
    listed = _listed(trunk, range(1), np.array([len(trunk.rows)]), *_further_items(constraints, len(required)))
    return Task(listed, required)


def cut(lines: Lines, constraints: Constraints, order: Array, owned: range) -> Task:
    """The task of searching below the items `order[owned]`, each extended by the items after it.

    `lines` must follow `order`, and needs only the transactions that have one of the owned items.
    """
    column_of = np.zeros(len(constraints.items), np.int32)
    column_of[order] = np.arange(len(order))
    trunk, sizes = _trunk(packed(lines), order, column_of, 0, 1)
    listed = _listed(trunk, owned, sizes[owned.start : owned.stop], *_further_items(constraints, 1))
    return Task(listed, np.empty(0, np.int32))


def plain(lines: Lines, width: int) -> Nodes:
    """A row for each tid and a column for each item, with its whole utility-list. Rows keep the lines' order."""
    items = np.arange(width, dtype=np.int32)
    trunk, sizes = _trunk(lines, items, items, 0, 1)
    return _listed(trunk, range(width), sizes, 0, UNLIMITED)


def _merging_pays(lengths: Array, hashes: Array) -> bool:
    sample = np.flatnonzero(hashes >> 26 == 1)  # Equal rows are in it together, or not at all.
    distinct = sample[np.unique(hashes[sample], return_index=True)[1]]
    repetitive = lengths[distinct].sum() < DISTINCT_SHARE * lengths[sample].sum()
    return bool(repetitive or lengths @ lengths > LONGEST_ROWS * lengths.sum())


class SparseRows(NamedTuple):
    """A root whose rows are written, a band by each thread, but not yet its utility-lists."""

    root: Nodes
    bands: Array
    sizes: Array  # By band and column: its number of entries.


def sparse(problem: Problem, lines: Lines, threads: int) -> SparseRows | None:
    """The rows for searching below every single item, or None if `whole` suits these lines better.

    That merges equal rows, on one thread. For many short, distinct transactions it would be two fifths of the search
    and save nothing. So here rows stay as they are, and items keep SQL's TWU order.
    """
    size, order = len(lines.tids), problem.order
    if len(problem.required) or problem.forest is not None or size < FEWEST_LINES:
        return None
    lines = _from_zero(lines)
    count = int(lines.tids.max()) + 1
    if not count <= size <= LONGEST_ROWS * count:
        return None
    bands, shapes = np.zeros(min(threads, MOST_BANDS, count), NODE), np.zeros(count, ROW_SHAPE)
    edges = np.arange(len(bands) + 1) * count // len(bands)
    bands["rows"], bands["rows_end"], bands["width"] = edges[:-1], edges[1:], len(order)
    with ThreadPoolExecutor(len(bands)) as pool:
        list(pool.map(lambda band: measure_band(lines, shapes, band), bands))
        lengths = shapes["cells"].astype(np.int64)
        if _merging_pays(lengths, shapes["hash"]):
            return None
        root = Nodes.empty(1, len(order), 0, size)._replace(rows=np.zeros(count, ROW))
        fewest, _ = _further_items(problem.constraints, 1)
        column_of, sizes = np.argsort(order), np.zeros((len(bands), len(order)), np.int64)
        bands["cells"][1:] = np.cumsum(np.add.reduceat(lengths, edges[:-1]))[:-1]
        list(pool.map(lambda band, own: fill_band(lines, column_of, shapes, root, band, own, fewest), bands, sizes))
    return SparseRows(root, bands, sizes)


def below_singles(problem: Problem, written: SparseRows) -> Task:
    """The task for those rows. A column's list is its bands' parts, one after another."""
    (root, bands, sizes), order = written, problem.order
    further = _further_items(problem.constraints, 1)
    parts = np.zeros(sizes.shape, COLUMN)
    parts["start"] = np.cumsum(sizes.T).reshape(sizes.T.shape).T - sizes
    shares = (root._replace(nodes=bands[index : index + 1], columns=part) for index, part in enumerate(parts))
    with ThreadPoolExecutor(len(bands)) as pool:
        list(pool.map(lambda share: _write_lists(share, range(len(order)), *further), shares))

    columns, node, bounds = root.columns, root.nodes[0], parts["bound"]
    columns["item"], columns["start"], columns["stop"] = order, parts["start"][0], parts["stop"][-1]
    columns["support"] = parts["support"].sum(axis=0)
    columns["bound"] = np.maximum(bounds, 0).sum(axis=0) + np.minimum(bounds.max(axis=0), 0)
    root.todo[::-1] = np.arange(len(order))
    node["width"] = node["stop"] = len(order)
    node["need"], node["rows_end"], node["cells_end"] = 1, len(root.rows), len(root.cells)
    return Task(root, np.empty(0, np.int32))
