"""Sorts numbered lines into the tid lists that are stored, and merges those of one item in one transaction.

DuckDB would take longer, since it must hash every line to merge them and then sort what is left.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skybasket.common import arrays

# Lists are sorted within blocks of transactions, which fit the processor's cache. Smaller ones compress less well.
BLOCK_TRANSACTIONS, BLOCK_LINES = 1 << 14, 1 << 17
ITEM, TID = 0, 1
Columns = Sequence[np.ndarray]


def _order(keys: np.ndarray) -> np.ndarray:
    """Where each sorted key comes from; equal ones keep their order. numpy sorts 16 bits by counting, which is
    several times as fast as comparing."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    if keys.max() >> 16:
        order = order[np.argsort((keys >> 16).astype(np.uint16)[order], kind="stable")]
    return order


def _sorted(lines: Columns, keys: np.ndarray) -> Columns:
    if (keys[1:] >= keys[:-1]).all():
        return lines
    order = _order(keys - keys.min())
    return [column.take(order) for column in lines]


def _blocks(lines: Any) -> Iterator[Columns]:
    """Each block's lines, by tid. A batch is mostly in that order already, and is then only cut up."""
    batches = [list(map(arrays.to_numpy, batch.columns)) for batch in lines.to_batches() if len(batch)]
    span = int(max(columns[TID].max() for columns in batches) - min(columns[TID].min() for columns in batches)) + 1
    size, pieces = min(BLOCK_TRANSACTIONS, BLOCK_LINES * span // len(lines) + 1), defaultdict(list)
    for batch in batches:
        numbers = batch[TID] // size
        *columns, numbers = _sorted([*batch, numbers], numbers)
        for start, stop in pairwise([0, *np.flatnonzero(numbers[1:] != numbers[:-1]) + 1, len(numbers)]):
            pieces[numbers[start]].append([column[start:stop] for column in columns])
    for number in sorted(pieces):
        own = sorted(pieces.pop(number), key=lambda columns: columns[TID][0])
        block = own[0] if len(own) == 1 else list(map(np.concatenate, zip(*own, strict=True)))
        yield _sorted(block, block[TID])


def _merged(block: Columns, combine: np.ufunc) -> Any:
    order = _order(block[ITEM])
    items, tids, amounts = (column.take(order) for column in block)
    is_first = np.append(True, (tids[1:] != tids[:-1]) | (items[1:] != items[:-1]))
    if not is_first.all():
        firsts = np.flatnonzero(is_first)
        items, tids, amounts = items[firsts], tids[firsts], combine.reduceat(amounts, firsts)
    return arrays.batch(item_id=items, tid=tids, amount=amounts)


def merged(lines: Any, is_count: bool) -> Iterator[Any]:
    """From an Arrow table of `item_id`, `tid` and `amount` to batches. Amounts are summed, or counted once."""
    return arrays.in_row_groups(_merged(block, np.maximum if is_count else np.add) for block in _blocks(lines))
