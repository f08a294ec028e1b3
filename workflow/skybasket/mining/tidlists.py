"""Tid lists in temporary files, so that the database can be let go."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from skybasket.common import arrays
from skybasket.engine.records import Array, Lines
from skybasket.store.session import Session

LINE_TYPES = {"position": np.int32, "tid": np.int32, "amount": np.int64}


class LineFiles:
    """A file for each column of a query, so that the lists and DuckDB's buffers are never in memory together."""

    def __init__(self, session: Session, query: str, stem: Path) -> None:
        self.paths = {name: stem.with_suffix(f".{name}") for name in LINE_TYPES}
        with ExitStack() as stack:
            files = {name: stack.enter_context(path.open("wb")) for name, path in self.paths.items()}
            for batch in session.connection.sql(query).to_arrow_reader(1 << 18):
                for name, file in files.items():
                    file.write(arrays.to_numpy(batch[name]).data)

    def starts(self, positions: Array) -> Array:
        """How many lines come before each of these items. All lines of earlier ones must."""
        return np.searchsorted(np.fromfile(self.paths["position"], np.int32), positions.astype(np.int32))

    def read(self, start: int, count: int, first: int) -> Lines:
        """A group's lines, whose items are counted from the position `first`."""
        lines = Lines(*(np.empty(count, kind) for kind in LINE_TYPES.values()))
        for path, column in zip(self.paths.values(), lines, strict=True):
            with open(path, "rb") as file:
                file.seek(start * column.itemsize)
                file.readinto(column)
        lines.items[:] -= first
        return lines
