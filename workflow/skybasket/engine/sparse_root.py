"""The root of a search over many short, distinct transactions, built by several threads at once.

The usual root merges equal rows, on one thread. Here that would be two fifths of the search and save nothing.
So rows stay as they are, items keep SQL's TWU order, and each thread builds a band of the rows.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skybasket.engine.goals import Problem
from skybasket.engine.jit import kernel
from skybasket.engine.layout import COLUMN, NODE, ROW, Array, Lines, Nodes, Record
from skybasket.engine.rows import hash_key
from skybasket.engine.tasks import Task, write_lists

FEWEST_LINES = 2_000_000
LONGEST_ROWS = 24  # The mean length of a line's row. Each line walks half of that, unmerged.
DISTINCT_SHARE = 0.5  # Of the lines, at least this many must remain if equal rows were merged.
MOST_BANDS = 8  # Each band reads the tids of all lines.


@kernel
def _measure(lines: Lines, rows: Array, band: Record) -> None:
    """Leave each row's length in its `stop`, and a hash of its items in its `prefix`."""
    first, stop = band.rows, band.rows_end
    for index, tid in enumerate(lines.tids):
        if first <= tid < stop:
            rows[tid].stop += 1
            rows[tid].prefix += hash_key(lines.items[index])


@kernel
def _fill(lines: Lines, column_of: Array, root: Nodes, band: Record, sizes: Array, fewest: int) -> None:
    """Write the band's rows, sorted by column, and count the entries that each column's list will get."""
    rows, cells, first, stop, start = root.rows, root.cells, band.rows, band.rows_end, band.cells
    for row in rows[first:stop]:
        row.start, row.stop, row.weight, row.prefix, start = start, start, 1, 0, start + row.stop
    for index, tid in enumerate(lines.tids):
        if first <= tid < stop:
            cell = cells[rows[tid].stop]
            cell.column, cell.utility = column_of[lines.items[index]], lines.utilities[index]
            rows[tid].stop += 1
    for row in rows[first:stop]:
        own = cells[row.start : row.stop]
        for hole in range(1, len(own)):
            column, utility = own[hole].column, own[hole].utility
            while hole and own[hole - 1].column > column:
                own[hole].column, own[hole].utility = own[hole - 1].column, own[hole - 1].utility
                hole -= 1
            own[hole].column, own[hole].utility = column, utility
        for index in range(len(own) - fewest):
            sizes[own[index].column] += 1


def _merging_pays(lengths: Array, hashes: Array) -> bool:
    sample = np.flatnonzero(hashes >> 58 == 1)  # Equal rows are in it together, or not at all.
    distinct = sample[np.unique(hashes[sample], return_index=True)[1]]
    repetitive = lengths[distinct].sum() < DISTINCT_SHARE * lengths[sample].sum()
    return bool(repetitive or lengths @ lengths > LONGEST_ROWS * lengths.sum())


def sparse_root(problem: Problem, lines: Lines, threads: int) -> Task | None:
    """The task of searching below every single item, or None if the usual root suits these lines better."""
    size, count, order = len(lines.tids), int(lines.tids.max(initial=-1)) + 1, problem.order
    if len(problem.required) or size < FEWEST_LINES or not count <= size <= LONGEST_ROWS * count:
        return None
    bands, rows = np.zeros(min(threads, MOST_BANDS, count), NODE), np.zeros(count, ROW)
    edges = np.arange(len(bands) + 1) * count // len(bands)
    bands["rows"], bands["rows_end"], bands["width"] = edges[:-1], edges[1:], len(order)
    with ThreadPoolExecutor(len(bands)) as pool:
        list(pool.map(lambda band: _measure(lines, rows, band), bands))
        lengths = rows["stop"].astype(np.int64)
        if _merging_pays(lengths, rows["prefix"]):
            return None

        root = Nodes.empty(1, len(order), 0, size)._replace(rows=rows)
        fewest, most = (int(problem.rules.limits[name]) - 1 for name in ("min_length", "max_length"))
        column_of, sizes = np.argsort(order), np.zeros((len(bands), len(order)), np.int64)
        bands["cells"][1:] = np.cumsum(np.add.reduceat(lengths, edges[:-1]))[:-1]
        list(pool.map(lambda band, own: _fill(lines, column_of, root, band, own, fewest), bands, sizes))

        # A column's list is its bands' parts, one after another.
        parts = np.zeros(sizes.shape, COLUMN)
        parts["start"] = np.cumsum(sizes.T).reshape(sizes.T.shape).T - sizes
        shares = (root._replace(nodes=bands[index : index + 1], columns=part) for index, part in enumerate(parts))
        list(pool.map(lambda share: write_lists(share, range(len(order)), fewest, most), shares))

    columns, node, bounds = root.columns, root.nodes[0], parts["bound"]
    columns["item"], columns["start"], columns["stop"] = order, parts["start"][0], parts["stop"][-1]
    columns["support"] = parts["support"].sum(axis=0)
    columns["bound"] = np.maximum(bounds, 0).sum(axis=0) + np.minimum(bounds.max(axis=0), 0)
    root.todo[::-1] = np.arange(len(order))
    node["width"] = node["stop"] = len(order)
    node["need"], node["rows_end"], node["cells_end"] = 1, count, size
    return Task(root, np.empty(0, np.int32))
