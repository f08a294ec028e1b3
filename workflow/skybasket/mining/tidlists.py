"""Tid lists in temporary files, so that the database can be let go."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np

from skybasket.common import arrays
from skybasket.engine.records import Array, Lines
from skybasket.store.session import Session

LINE_TYPES = {"position": np.int32, "tid": np.int32, "amount": np.int64}
HELD_LINES = 2_000_000  # So many are read once and kept, which spares many small groups the files.


class LineFiles:
    """A file for each column of a query, so that the lists and DuckDB's buffers are never in memory together."""

    def __init__(self, session: Session, query: str, stem: Path) -> None:
        self._count = 0
        self.paths = {name: stem.with_suffix(f".{name}") for name in LINE_TYPES}
        with ExitStack() as stack:
            files = {name: stack.enter_context(path.open("wb")) for name, path in self.paths.items()}
            for batch in session.connection.sql(query).to_arrow_reader(1 << 18):
                self._count += len(batch)
                for name, file in files.items():
                    file.write(arrays.to_numpy(batch[name]).data)

    def _all(self) -> Lines:
        return self._held if self._count <= HELD_LINES else self._columns(_mapped)

    @cached_property
    def _held(self) -> Lines:
        return self._columns(np.fromfile)

    def _columns(self, read: Callable[[Path, type], Array]) -> Lines:
        return Lines(*(read(self.paths[name], kind) for name, kind in LINE_TYPES.items()))

    def starts(self, positions: Array) -> Array:
        """How many lines come before each of these items. All lines of earlier ones must."""
        return np.searchsorted(self._all().items, positions.astype(np.int32))

    def read(self, start: int, count: int, first: int) -> Lines:
        """A group's lines, whose items are counted from the position `first`. Others may share them."""
        items, tids, amounts = (column[start : start + count] for column in self._all())
        return Lines(items - np.int32(first) if first else items, tids, amounts)


def _mapped(path: Path, kind: type) -> Array:
    """This spares a copy. The memory and the file are let go with the last view of it."""
    return np.asarray(np.memmap(path, kind, "c"))
