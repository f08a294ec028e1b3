"""The few operations that kernels need and Python has no words for. `intrinsics` has their compiled forms."""

import math
import threading
from typing import Any

from skybasket.engine.records import Array, Record

_lock = threading.Lock()


def wide(field: Any) -> int:
    """Widens a field, so that a step is compiled for one type only."""
    return int(field)


def bit_count(bits: int) -> int:
    return int(bits).bit_count()


def log_gamma(value: float) -> float:
    return math.lgamma(value)


def fetch_and_add(cell: Array, value: int) -> int:
    """Add to the first element of an int64 array, atomically, and return what it held before."""
    with _lock:
        before = int(cell[0])
        cell[0] = before + value
    return before


def exchange(cell: Array, value: int) -> int:
    """The same, but the value takes its place."""
    with _lock:
        before, cell[0] = int(cell[0]), value
    return before


def prefetch(array: Array, index: int) -> None:
    """Have the processor fetch an element that will soon be read. It need not exist."""


def add_to_fields(record: Record, *values: int) -> None:
    """Add to a record's first fields, which are int64, in one instruction."""
    for name, value in zip(record.dtype.names, values, strict=False):
        record[name] += value
