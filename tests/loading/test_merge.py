"""Sorting and merging numbered lines."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from skybasket.common import arrays
from skybasket.loading.write import merge


@pytest.mark.parametrize("largest", [50, 100_000, 2**31 - 1])
@pytest.mark.parametrize("in_order", [True, False])
def test_lines_are_merged_into_blocks_of_tid_lists(largest, in_order, monkeypatch):
    """Numbers of over 16 bits take a second pass."""
    monkeypatch.setattr(arrays, "ROW_GROUP", 100)
    rng = np.random.default_rng(1)
    items, tids = (rng.choice(rng.integers(largest, size=40, dtype=np.int32), 3000) for _ in range(2))
    amounts, sums = rng.integers(-(10**12), 10**12, 3000), Counter()
    for item, tid, amount in zip(items.tolist(), tids.tolist(), amounts.tolist(), strict=True):
        sums[tid // merge.BLOCK_TRANSACTIONS, item, tid] += amount
    lines = pa.table({"item_id": items, "tid": tids, "amount": amounts})
    lines = lines.sort_by("tid") if in_order else lines
    batches = lines.to_batches(700)
    found = list(merge.merged(pa.Table.from_batches(batches[::2] + batches[1::2]), is_count=False))
    assert {len(batch) for batch in found[:-1]} == {100}
    rows = [tuple(row.values()) for batch in found for row in batch.to_pylist()]
    assert rows == [(*key[1:], sums[key]) for key in sorted(sums)]


def test_long_transactions_make_smaller_blocks(monkeypatch):
    monkeypatch.setattr(merge, "BLOCK_LINES", 5)
    tids, items = np.divmod(np.arange(12, dtype=np.int32), 3)
    [found] = merge.merged(pa.table({"item_id": items, "tid": tids, "amount": np.ones(12, np.int64)}), is_count=False)
    assert found["tid"].to_pylist() == [0, 1] * 3 + [2, 3] * 3
