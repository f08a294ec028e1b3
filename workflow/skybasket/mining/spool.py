"""Holds a run's patterns, in a temporary file once there are many, until they can all be committed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket import arrays
from skybasket.engine.goals import TooManyPatterns
from skybasket.engine.layout import Array
from skybasket.engine.patterns import Patterns

BATCH_BYTES = 4 << 20
SCHEMA = pa.schema([
    ("pattern_id", pa.int64()), ("group_id", pa.int32()), ("layer", pa.int32()), ("amount", pa.int64()),
    ("support", pa.int32()), ("length", pa.int32()), ("codes", pa.large_list(pa.int32())),
])  # fmt: skip


class SpoolFull(Exception):
    """The spool has passed `max_bytes`."""


class Spool:
    def __init__(self, path: Path, max_patterns: int) -> None:
        self.path, self.max_patterns = path, max_patterns
        self.max_bytes: int | None = None
        self._lock = threading.Lock()
        self._writer: Any = None
        self.clear()

    def clear(self) -> None:
        self.close()
        self.size = self._written = self._bytes = self._waiting_bytes = 0
        self._waiting: list[tuple[int, Patterns, Array]] = []

    def close(self) -> None:
        with self._lock:
            if self._writer is not None:
                writer, self._writer = self._writer, None
                writer.close()

    @property
    def bytes_per_pattern(self) -> int:
        return (self._bytes + self._waiting_bytes) // max(self.size, 1)

    def count(self, patterns: int) -> None:
        with self._lock:
            self.size += patterns
            if self.size > self.max_patterns:
                raise TooManyPatterns

    def add(self, group_id: int, patterns: Patterns, layers: Array | None) -> None:
        self.count(patterns.size)
        with self._lock:
            self._waiting.append(
                (group_id, patterns, np.zeros(patterns.size, np.int32) if layers is None else layers)
            )
            self._waiting_bytes += patterns.nbytes
            if self._waiting_bytes < BATCH_BYTES:
                return
            self._bytes += self._waiting_bytes
            if self.max_bytes and self._bytes > self.max_bytes:
                raise SpoolFull
            self._writer = self._writer or pa.ipc.new_stream(str(self.path), SCHEMA)
            batch = self._waiting_batch()
            self._writer.write_batch(batch)
            self._written += len(batch)
            self._waiting, self._waiting_bytes = [], 0

    def _waiting_batch(self, renumber: Array = None) -> Any:
        patterns = Patterns.join([patterns for _, patterns, _ in self._waiting])
        groups = np.array([group_id for group_id, _, _ in self._waiting], np.int32)
        codes = arrays.to_arrow(patterns.items if renumber is None else renumber[patterns.items])
        return arrays.batch(
            pattern_id=np.arange(self._written + 1, self._written + patterns.size + 1),
            group_id=np.repeat(groups, [len(layers) for _, _, layers in self._waiting]),
            layer=np.concatenate([np.empty(0, np.int32), *(layers for _, _, layers in self._waiting)]),
            amount=patterns.utilities,
            support=patterns.supports,
            length=patterns.lengths,
            codes=pa.LargeListArray.from_arrays(arrays.to_arrow(patterns.offsets()), codes),
        )

    def read(self, item_count: int) -> tuple[Array, Iterator[Any]]:
        """The items that the patterns' codes number, and the patterns. A small answer lists only its own items."""
        self.close()
        used = np.full(item_count, self._written > 0)
        for _, patterns, _ in self._waiting:
            used[patterns.items] = True

        def batches() -> Iterator[Any]:
            if self._written:
                with pa.OSFile(str(self.path)) as file:
                    yield from pa.ipc.open_stream(file)
            if self.size > self._written:
                yield self._waiting_batch(np.cumsum(used, dtype=np.int32) - 1)

        return np.flatnonzero(used), batches()
