"""Holds a run's patterns until they can all be committed: the first in memory, the rest in a temporary file."""

import pickle
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.progress import Progress, Report, searching
from skybasket.engine.goals import check_size
from skybasket.engine.patterns import Patterns
from skybasket.engine.records import Array

BATCH_ITEMS = 2_000_000
HELD_ITEMS = 200_000  # So many stay in memory, which spares the answers of many small groups the file.
COLUMNS = [
    ("pattern_id", pa.int64()), ("group_id", pa.int32()), ("amount", pa.int64()), ("support", pa.int32()),
    ("length", pa.int32()), ("codes", pa.large_list(pa.int32())),
]  # fmt: skip

Extras = dict[str, Array]  # Further columns. One that is left out is zero.
Entry = tuple[int, int, Patterns, Extras]  # A group, the position of its first item, and patterns.
Search = Callable[[bool, Report], Counter[str]]  # Takes whether only to count, and where to report.


class SpoolFull(Exception):
    """The spool has passed `max_items`."""


class Spool:
    def __init__(self, path: Path, max_patterns: int, extras: dict[str, Any]) -> None:
        """`extras` are the types of the further columns."""
        self.max_patterns, self.extras = max_patterns, extras
        self.schema = pa.schema([*COLUMNS, *((name, pa.from_numpy_dtype(kind)) for name, kind in extras.items())])
        self.max_items: int | None = None
        self.size = self.items = 0  # Patterns, and the items in them.
        self._file = path.open("w+b")
        self._held: list[Entry] = []
        self._lock = threading.Lock()

    def fill(self, search: Search, uncounted_items: int | None, progress: Progress, noun: str) -> Counter[str]:
        """Hold what a search finds, and return its counters. An answer that passes `uncounted_items` is counted
        before it is searched again, so that one past the limit fails without filling the disk."""

        def afresh(count_only: bool, max_items: int | None = None) -> Counter[str]:
            activity = "Counting" if count_only else "Searching"

            def report(done: float, nodes: int) -> None:
                progress(searching(activity, f"{self.size:,} {noun}" * bool(self.size), nodes), done)

            self._file.seek(0)
            self._file.truncate()
            self._held.clear()
            self.size, self.items, self.max_items = 0, 0, max_items
            report(0, 0)
            return search(count_only, report)

        try:
            return afresh(count_only=False, max_items=uncounted_items)
        except SpoolFull:
            afresh(count_only=True)
            return afresh(count_only=False)

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, what is still buffered is no longer wanted.
            self._file.close()

    def count(self, patterns: int, items: int) -> None:
        with self._lock:
            self.size += patterns
            self.items += items
            check_size(self.size, self.items, self.max_patterns)
            if self.max_items and self.items > self.max_items:
                raise SpoolFull

    def add(self, group_id: int, first: int, patterns: Patterns, extras: Extras) -> None:
        if not patterns.size:
            return
        self.count(patterns.size, len(patterns.items))
        with self._lock:  # Once one is in the file, so are all after it.
            if self.items <= HELD_ITEMS:
                self._held.append((group_id, first, patterns, extras))
                return
        # Writing is most of the cost of a large answer, and items and lengths mostly fit in a byte.
        items, lengths = (a.astype(np.min_scalar_type(a.max())) for a in (patterns.items, patterns.lengths))
        with self._lock:
            pickle.dump((group_id, first, patterns._replace(items=items, lengths=lengths), extras), self._file, 5)

    def _entries(self) -> Iterator[Entry]:
        yield from self._held
        self._file.seek(0)
        while self._file.peek(1):
            yield pickle.load(self._file)

    def read(self, item_count: int) -> tuple[Array, Iterator[Any]]:
        """The items that the patterns' codes number, and the patterns. A small answer lists only its own items."""
        if self.items > max(item_count, 1 << 16) * 16:
            return np.arange(item_count), self.batches()
        used = np.zeros(item_count, np.bool_)
        for _, first, patterns, _ in self._entries():
            used[first:][patterns.items] = True
        return np.flatnonzero(used), self.batches(np.cumsum(used, dtype=np.int32))

    def batches(self, renumber: Array = None) -> Iterator[Any]:
        """An item's code is what `renumber` has at its position, or else one more than that."""
        rows = arrays.ROW_GROUP
        while rows > 120 and rows * self.items > BATCH_ITEMS * self.size:
            rows //= 2
        waiting: list[Entry] = []
        done = held = 0
        for group_id, first, patterns, extras in self._entries():
            extras = {name: np.zeros(patterns.size, kind) for name, kind in self.extras.items()} | extras
            while patterns.size:
                room = rows - held
                head, patterns = patterns.split(room)
                waiting.append((group_id, first, head, {name: own[:room] for name, own in extras.items()}))
                extras, held = {name: own[room:] for name, own in extras.items()}, held + head.size
                if held == rows or done + held == self.size:
                    yield _batch(waiting, done, renumber)
                    waiting, done, held = [], done + held, 0


def _batch(entries: list[Entry], done: int, renumber: Array) -> Any:
    patterns = Patterns.join([p._replace(items=np.add(p.items, first, dtype=np.int32)) for _, first, p, _ in entries])
    codes = patterns.items + 1 if renumber is None else renumber[patterns.items]
    return arrays.batch(
        pattern_id=np.arange(done + 1, done + patterns.size + 1),
        group_id=np.concatenate([np.full(p.size, group_id, np.int32) for group_id, _, p, _ in entries]),
        amount=patterns.utilities,
        support=patterns.supports,
        length=patterns.lengths.astype(np.int32),
        codes=pa.LargeListArray.from_arrays(arrays.to_arrow(patterns.offsets()), arrays.to_arrow(codes)),
        **{name: np.concatenate([extras[name] for *_, extras in entries]) for name in entries[0][-1]},
    )
