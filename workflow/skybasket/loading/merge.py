"""Sorts numbered lines into the tid lists that are stored, and merges those of one item in one transaction.

DuckDB would take longer, since it must hash every line to merge them and then sort what is left.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.arrays import ROW_GROUP

BLOCK_BITS = 14  # Lists compress well, and a block of this many transactions fits the processor's cache.


def _order(keys: np.ndarray) -> np.ndarray:
    """Sorts the keys, and returns where each came from. That is much faster with its place in its low bits."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        order = np.argsort(keys)
        keys[:] = keys[order]
        return order
    keys <<= bits
    keys |= (order := np.arange(len(keys)))
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order)
    keys >>= bits
    return order


def merged(lines: Any, is_count: bool) -> Any:
    """Both are Arrow tables of `item_id`, `tid` and `amount`. Amounts are summed, or counted once."""
    items, tids, amounts = map(arrays.to_numpy, lines.columns)
    keys = (tids >> BLOCK_BITS).astype(np.int64)
    keys -= keys.min()
    keys *= int(items.max()) + 1
    keys += items
    keys <<= BLOCK_BITS
    keys |= tids & ((1 << BLOCK_BITS) - 1)
    order = _order(keys)
    amounts, is_first = amounts[order], np.append(True, keys[1:] != keys[:-1])
    if not is_first.all():
        firsts = np.flatnonzero(is_first)
        amounts, order = (np.maximum if is_count else np.add).reduceat(amounts, firsts), order[firsts]
    batch = arrays.batch(item_id=items[order], tid=tids[order], amount=amounts)
    return pa.Table.from_batches([batch.slice(start, ROW_GROUP) for start in range(0, len(order), ROW_GROUP)])
