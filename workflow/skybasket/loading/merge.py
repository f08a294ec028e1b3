"""Sorts numbered lines into the tid lists that are stored, and merges those of one item in one transaction.

DuckDB would take longer, since it must hash every line to merge them and then sort what is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.arrays import ROW_GROUP

BLOCK_BITS = 14  # Lists compress well, and a block of this many transactions fits the processor's cache.


def _order(keys: np.ndarray) -> np.ndarray:
    """Where each sorted key comes from; equal ones keep their order. numpy sorts 16 bits by counting, which is
    several times as fast as comparing."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    if keys.max() >> 16:
        order = order[np.argsort((keys >> 16).astype(np.uint16)[order], kind="stable")]
    return order


def _block(lines: Sequence[np.ndarray], combine: np.ufunc) -> list[np.ndarray]:
    items, tids, amounts = lines
    if (tids[1:] < tids[:-1]).any():
        order = _order(tids - tids.min())
        order = order[_order(items[order])]
    else:
        order = _order(items)
    items, tids, amounts = items[order], tids[order], amounts[order]
    is_first = np.append(True, (tids[1:] != tids[:-1]) | (items[1:] != items[:-1]))
    if is_first.all():
        return [items, tids, amounts]
    firsts = np.flatnonzero(is_first)
    return [items[firsts], tids[firsts], combine.reduceat(amounts, firsts)]


def merged(lines: Any, is_count: bool) -> Any:
    """Both are Arrow tables of `item_id`, `tid` and `amount`. Amounts are summed, or counted once."""
    columns = [arrays.to_numpy(column) for column in lines.columns]
    numbers = columns[1] >> BLOCK_BITS
    order = np.argsort(numbers, kind="stable")  # They come in a few sorted runs, which this only merges.
    blocks = [
        _block([column[places] for column in columns], np.maximum if is_count else np.add)
        for places in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    ]
    items, tids, amounts = map(np.concatenate, zip(*blocks, strict=True))
    batch = arrays.batch(item_id=items, tid=tids, amount=amounts)
    return pa.Table.from_batches([batch.slice(start, ROW_GROUP) for start in range(0, len(tids), ROW_GROUP)])
