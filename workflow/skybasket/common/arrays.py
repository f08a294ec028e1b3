"""Zero-copy bridges between numpy and Arrow. pyarrow's own import pandas, if it is there: half a second."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common.background import ahead

ROW_GROUP = 122_880  # DuckDB's. Its threads each take a batch, and one of this size needs no rewriting later.


def to_arrow(values: np.ndarray) -> Any:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_numpy(values: Any) -> np.ndarray:
    """A column of integers or doubles, without nulls."""
    kind = np.dtype(str(values.type))
    chunks = [
        np.frombuffer(chunk.buffers()[1], kind, len(chunk), chunk.offset * kind.itemsize)
        for chunk in getattr(values, "chunks", [values])
        if len(chunk)
    ]
    return chunks[0] if len(chunks) == 1 else np.concatenate([np.empty(0, kind), *chunks])


def texts(values: list[str | None]) -> Any:
    encoded = [(value or "").encode("utf-8", "replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    present = np.packbits(np.array([value is not None for value in values], np.bool_), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (present, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def truths(values: list[bool]) -> Any:
    bits = np.packbits(np.array(values, np.bool_), bitorder="little")
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])


def lists(values: list[list[int]], kind: type) -> Any:
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int32)
    return pa.ListArray.from_arrays(to_arrow(offsets), to_arrow(np.array([v for own in values for v in own], kind)))


def optional(values: list[Any], kind: type) -> Any:
    """Numbers, some of which are None."""
    filled = to_arrow(np.array([value or 0 for value in values], kind))
    present = truths([value is not None for value in values])
    return pa.Array.from_buffers(filled.type, len(values), [present.buffers()[1], filled.buffers()[1]])


def batch(**columns: Any) -> Any:
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    return pa.RecordBatch.from_arrays(arrays, list(columns))


def in_row_groups(batches: Iterable[Any]) -> Iterator[Any]:
    """The same rows in batches of ROW_GROUP. Another thread makes the next while DuckDB stores one."""
    return ahead(_regrouped(batches))


def _regrouped(batches: Iterable[Any]) -> Iterator[Any]:
    waiting: list[Any] = []
    rows = 0
    for own in batches:
        while rows + len(own) >= ROW_GROUP:
            yield _as_one([*waiting, own.slice(0, ROW_GROUP - rows)])
            own, waiting, rows = own.slice(ROW_GROUP - rows), [], 0
        waiting.append(own)
        rows += len(own)
    if rows:
        yield _as_one(waiting)


def _as_one(batches: list[Any]) -> Any:
    return pa.Table.from_batches(batches).combine_chunks().to_batches()[0]
