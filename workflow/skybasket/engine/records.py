"""The records and arrays that Python and the kernels share.

Items are numbered in the order of their ids. Utilities are int64 counts of the dataset's smallest
decimal unit.
"""

from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    Array = Any  # A numpy array. The fields of its records are attributes.
    Record = Any  # One element of such an array. Assigning to a field writes to the array.
else:
    Array, Record = np.ndarray, np.void

# A kernel is compiled for its annotations, so what it is given has its dtype there, and a 2 if it has two dimensions.
Flags = Annotated[Array, np.bool_]
Bytes = Annotated[Array, np.uint8]
Int32s = Annotated[Array, np.int32]
UInt32s = Annotated[Array, np.uint32]
Int64s = Annotated[Array, np.int64]
Floats = Annotated[Array, np.float64]

LOWEST = -(2**62)  # Below every utility: datasets whose absolute values sum to 2^62 are refused.
UNLIMITED = 2**31 - 1
NO_ITEM = -1


class _Fields(np.void):  # type: ignore[misc]
    """Gives uncompiled kernels what numba gives compiled ones: fields as attributes, and as plain numbers."""

    def __getattribute__(self, name: str) -> Any:
        is_field = name in super().__getattribute__("dtype").fields
        return self[name].item() if is_field else super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def record_type(**fields: str) -> np.dtype:
    return np.dtype((_Fields, list(fields.items())))


def aligned_zeros(count: int, dtype: np.dtype) -> Array:
    """They start a line of the processor's cache, so that no record of 32 bytes lies across two."""
    room = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)


def blank(dtype: np.dtype, /, **values: float) -> Record:
    """One record, zero but for `values`."""
    record: Record = np.zeros(1, dtype)[0]
    for name, value in values.items():
        record[name] = value
    return record


# `need` is the least support of any pattern with this item, from --min-support and --min-all-confidence.
# `ceiling` is the item's best pair TWU, which no pattern of it and other items can exceed.
ITEM = record_type(need="i8", ceiling="i8")

# An item or category of a cross-level search. Those below it have their `start`s within its `start:stop`.
# While a row is read, `own` is its cell's gain there, and `below` the most that unrelated cells below it gain.
TWIG = record_type(parent="i4", start="i4", stop="i4", padding="i4", own="i8", below="i8")
Forest = Annotated[Array, TWIG]

# A node is an itemset, its prefix, with the transactions that contain it cut down to the items that may
# still extend it. Its columns, rows and cells are ranges of the arrays in `Nodes`. `todo[next:stop]`
# lists the columns not yet searched. A node with `one_row` lists subsets instead, with the last three fields.
NODE = record_type(
    length="i8", need="i8", columns="i8", width="i8", rows="i8", rows_end="i8", cells="i8", cells_end="i8",
    next="i8", stop="i8", one_row="i8", subset_size="i8", subset_utility="i8", flips="i8",
)  # fmt: skip
Node = Annotated[Record, NODE]
# An extension. `entries[start:stop]` is its utility-list, and `bound` caps every pattern below it.
COLUMN = record_type(item="i4", support="i4", start="i4", stop="i4", bound="i8", in_subset="i8")
Columns = Annotated[Array, COLUMN]
# `weight` transactions with the same items, `cells[start:stop]`; `prefix` is the prefix's utility in them.
ROW = record_type(start="i4", stop="i4", weight="i8", prefix="i8")
CELL = record_type(column="u4", utility="i8")
ENTRY = record_type(row="u4", cell="u4", remaining="i8")
DEALT = record_type(row="i8", utility="i8")  # A cell on its way to its place, in the room of an entry not yet written.

# What is known of a column while a node is built: in its rows, what it earns itself, and what the prefix earns.
TALLY = record_type(support="i8", own="i8", twu="i8", prefix="i8")
# What becomes of it. `code` stands for it in a row's hash or bits, and is zero if rows drop it. `cells` counts its
# cells, and then says where the next is dealt.
FATE = record_type(code="u4", cells="u4", role="i4", hopeless="i4")
SORT_KEY = record_type(tier="i4", value="u4", first="i8", second="i8")
Keys = Annotated[Array, SORT_KEY]

# A column's role. PASSED columns come before the extension: closure tests need them, patterns never
# take them. ABSORBED ones are in every row and have joined the prefix.
DROPPED, ACTIVE, PASSED, ABSORBED = 0, 1, 2, 3

# `in_hand` numbers the extension being searched among its node's, or is -1. The `list_` fields are of its rows.
STATE = record_type(
    depth="i8", in_hand="i8", effort="i8", time_slice="i8", patterns="i8", written="i8", count_only="i8",
    list_utility="i8", list_cells="i8", wanted_columns="i8", wanted_rows="i8", wanted_cells="i8", wanted_output="i8",
    nodes="i8", joins="i8", pruned_by_bound="i8", pruned_by_twu="i8", pruned_by_pairs="i8", rows_merged="i8",
)  # fmt: skip
State = Annotated[Record, STATE]
COUNTERS = ("nodes", "joins", "pruned_by_bound", "pruned_by_twu", "pruned_by_pairs", "rows_merged")
FOUND = record_type(utility="i8", support="i4", length="i4")
POINT = record_type(support="i8", utility="i8")

# How a floor rises.
FIXED, TOP_K, STAIRCASE, UMAX = 0, 1, 2, 3
FLOOR = record_type(kind="i8", heap_size="i8", point_count="i8", strict="i8")
# No pattern with a support above `rare % 2^32` and below `rare // 2^32` reaches the floor.
# They share a word, so that a thread never sees one changed without the other.
LIMITS = record_type(min_length="i8", max_length="i8", rare="i8")


# The transactions of about one size. `room` is the sum of c(n - c) over all items, each in c of the band's n.
BAND = record_type(transactions="i8", longest="i8", room="f8")
PLACES = 63  # A word has a bit for each of this many transactions, and so is never negative.


class Sample(NamedTuple):
    """Transactions as chance sees them. Each has a place, and the places of a word are all in one band."""

    bands: Annotated[Array, BAND]  # By rising size.
    band_of: Int32s  # By word.
    customers: Int32s  # By place: the first place of the same customer. Empty if no customer is known.


# What a rule has besides the pattern of its antecedent, whose utility and support are those of the consequent with it.
# Scores have 24 bits, so that the order of the rows does not show in one, nor the order of adding in a sum of them.
RULE = record_type(consequent="i4", antecedent_support="i4", score="f4")
# The confidence must reach `numerator / denominator`, and pass it if `strict`. An antecedent has at most `longest`
# items, and keeps its best rules by utility or `by_confidence`. The search sets `too_many` if `most_rules` won't do.
RULE_LIMITS = record_type(
    min_support="i8", numerator="i8", denominator="i8", strict="i8", longest="i8", keep="i8", by_confidence="i8",
    most_rules="i8", too_many="i8", unit="f8",
)  # fmt: skip


class Status(IntEnum):
    """Why a search kernel returned."""

    DONE = 0  # The task has no more work for this thread.
    PAUSED = 1  # Its time slice is over, or another thread wants work.
    CRAMPED = 2  # It needs the room named in its state's `wanted_` fields.


class Lines(NamedTuple):
    """Vertical tid lists, one after another: each line is an item's utility in a transaction."""

    items: Int32s
    tids: Int32s
    utilities: Int64s

    def at(self, index: Array) -> Lines:
        return Lines(*(column[index] for column in self))


class PairMap(NamedTuple):
    """The co-existence map. Rank x's later partners are `partners[starts[x]:starts[x + 1]]`, in order."""

    starts: Int64s
    partners: Int32s
    supports: Int32s
    twus: Int64s


class Nodes(NamedTuple):
    """A stack of nodes. `todo` runs beside `columns`, and `entries` beside `cells`."""

    nodes: Annotated[Array, NODE]
    columns: Columns
    todo: UInt32s
    rows: Annotated[Array, ROW]
    cells: Annotated[Array, CELL]
    entries: Annotated[Array, ENTRY]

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

    state: Annotated[Record, FLOOR]
    lock: Int64s
    levels: Int64s  # By support; the last level serves all higher supports.
    heap: Int64s  # Top-k: the k best utilities.
    last: Annotated[Record, POINT]  # Top-k: the point of the k-th pattern so far,
    last_items: Int32s  # and its items, in order.
    points: Annotated[Array, POINT]  # Skyline: the points of its layers, by falling support, then falling utility.
    layer_bests: Int64s  # Skyline: room for one utility a layer.


class Constraints(NamedTuple):
    """The constraints, as the kernels test them."""

    limits: Annotated[Record, LIMITS]
    items: Annotated[Array, ITEM]
    # If there are any, item x may share a pattern only with `partners[partner_starts[x]:partner_starts[x + 1]]`.
    partner_starts: Int64s = np.empty(0, np.int64)
    partners: Int32s = np.empty(0, np.int32)


class Output(NamedTuple):
    """A thread's counters, its current prefix, and the patterns that Python has not yet collected."""

    state: State
    path: Int32s
    found: Annotated[Array, FOUND]
    items: Int32s
    hungry: Int64s  # Nonzero while another thread is out of work.


class Scratch(NamedTuple):
    """Working space for building one node."""

    tallies: Annotated[Array, TALLY]
    fates: Annotated[Array, FATE]
    touched: UInt32s
    keys: Keys
    buckets: Int32s
    largest: Int64s
    by_bit: Int64s  # One row's utilities, in a narrow node.
    table: Annotated[Array, POINT]  # By subset of a few columns.
    dealt: Annotated[Array, DEALT]  # A view of the stack's entries.


class Context(NamedTuple):
    """What every step of one thread's search works with."""

    stack: Nodes
    scratch: Scratch
    output: Output
    floor: Floor
    constraints: Constraints


class Branch(NamedTuple):
    """The extension being searched: one of the `columns` of a node, which lies in `source`."""

    source: Nodes
    columns: Columns
    extension: int


class Closure(NamedTuple):
    """What a search for closed or maximal patterns needs besides."""

    maximal: bool
    unsafe: Flags  # By column: adding it may break a constraint or lower a pattern's utility.
