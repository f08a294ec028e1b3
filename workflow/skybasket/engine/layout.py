"""The records and arrays that Python and the kernels share.

Items are numbered in the order of their ids. Utilities are int64 counts of the dataset's smallest
decimal unit. Fields that only ever index an array are unsigned, which spares numba's test for a
negative index.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

Array = Any  # A numpy array; in a kernel, the fields of its records are attributes.
Record = Any  # One element of such an array. Assigning to a field writes to the array.

LOWEST = -(2**62)  # Below every utility: datasets whose absolute values sum to 2^62 are refused.
UNLIMITED = 2**31 - 1
NO_ITEM = -1


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()))


def blank(layout: np.dtype, **values: int) -> Record:
    """One record, zero but for `values`."""
    record: Record = np.zeros(1, layout)[0]
    for name, value in values.items():
        record[name] = value
    return record


# `need` is the least support of any pattern with this item, from --min-support and --min-all-confidence.
# `ceiling` is the item's best pair TWU, which no pattern of it and other items can exceed.
ITEM = _record(need="i8", ceiling="i8")

# A node is an itemset, its prefix, with the transactions that contain it cut down to the items that may
# still extend it. Its columns, rows and cells are ranges of the arrays in `Nodes`. `todo[next:stop]`
# lists the columns not yet searched.
NODE = _record(
    length="i8", need="i8", columns="i8", width="i8", rows="i8", rows_end="i8", cells="i8", cells_end="i8",
    next="i8", stop="i8", one_row="i8", taken="i8",
)  # fmt: skip
# An extension. `entries[start:stop]` is its utility-list, and `bound` caps every pattern below it.
COLUMN = _record(item="i4", support="i4", start="i4", stop="i4", bound="i8")
# `weight` transactions with the same items, `cells[start:stop]`; `prefix` is the prefix's utility in them.
ROW = _record(start="i4", stop="i4", weight="i8", prefix="i8")
CELL = _record(column="u4", utility="i8")
ENTRY = _record(row="u4", cell="u4", remaining="i8")

# What the walk of one utility-list learns about another column. `key` is its share of a row's hash.
TALLY = _record(support="i4", role="i4", utility="i8", twu="i8", key="i8")
SORT_KEY = _record(tier="i4", value="u4", first="i8", second="i8")

# A tally's role. PASSED columns come before the extension: closure tests need them, patterns never
# take them. ABSORBED ones are in every row and have joined the prefix.
DROPPED, ACTIVE, PASSED, ABSORBED = 0, 1, 2, 3

STATE = _record(
    depth="i8", held="i8", effort="i8", time_slice="i8", patterns="i8", written="i8", count_only="i8",
    wanted_columns="i8", wanted_rows="i8", wanted_cells="i8", wanted_output="i8",
    nodes="i8", joins="i8", pruned_by_bound="i8", pruned_by_twu="i8", pruned_by_pairs="i8", rows_merged="i8",
)  # fmt: skip
COUNTERS = ("nodes", "joins", "pruned_by_bound", "pruned_by_twu", "pruned_by_pairs", "rows_merged")
FOUND = _record(utility="i8", support="i4", length="i4")
POINT = _record(support="i8", utility="i8")

# How a floor rises.
FIXED, TOP_K, STAIRCASE, UMAX = 0, 1, 2, 3
FLOOR = _record(kind="i8", size="i8", strict="i8")
LIMITS = _record(min_length="i8", max_length="i8")


class Status(IntEnum):
    """Why a search kernel returned."""

    DONE = 0  # The task has no more work for this thread.
    PAUSED = 1  # Its time slice is over, or another thread wants work.
    CRAMPED = 2  # It needs the room named in its state's `wanted_` fields.


class Lines(NamedTuple):
    """Vertical tid lists, one after another: each line is an item's utility in a transaction."""

    items: Array  # int32
    tids: Array  # int32
    utilities: Array  # int64


class PairMap(NamedTuple):
    """The co-existence map. Rank x's later partners are `partners[starts[x]:starts[x + 1]]`, in order."""

    starts: Array
    partners: Array
    supports: Array
    twus: Array


class Nodes(NamedTuple):
    """A stack of nodes. `todo` runs beside `columns`, and `entries` beside `cells`."""

    nodes: Array
    columns: Array
    todo: Array
    rows: Array
    cells: Array
    entries: Array

    @classmethod
    def empty(cls, nodes: int, columns: int, rows: int, cells: int) -> Nodes:
        return cls(
            np.zeros(nodes, NODE),
            np.empty(columns, COLUMN),
            np.empty(columns, np.uint32),
            np.empty(rows, ROW),
            np.empty(cells, CELL),
            np.empty(cells, ENTRY),
        )


class Floor(NamedTuple):
    """The utility that a pattern must reach. Threads read it without the lock: a stale value is lower."""

    state: Record
    lock: Array
    levels: Array  # By support; the last level serves all higher supports.
    best: Array  # Top-k: a heap of the k best utilities. Skyline: room for one utility a layer.
    points: Array  # Skyline: the points of its layers, by falling support, then falling utility.
    last: Array  # Top-k: the k-th pattern so far, as utility, support and sorted items.


class Rules(NamedTuple):
    """The constraints, as the kernels test them."""

    limits: Record
    items: Array


class Output(NamedTuple):
    """A thread's counters, its current prefix, and the patterns that Python has not yet collected."""

    state: Record
    path: Array
    found: Array
    items: Array
    hungry: Array  # Nonzero while another thread is out of work.


class Scratch(NamedTuple):
    """Working space for building one node."""

    tallies: Array
    touched: Array
    keys: Array
    buckets: Array
    largest: Array


class Closure(NamedTuple):
    """What a search for closed or maximal patterns needs besides."""

    maximal: bool
    unsafe: Array  # By column: adding it may break a constraint or lower a pattern's utility.
