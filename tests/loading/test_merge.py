"""Sorting and merging numbered lines."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from skybasket.loading.merge import BLOCK_BITS, merged


@pytest.mark.parametrize("largest", [50, 100_000, 2**31 - 1])
def test_lines_are_merged_into_blocks_of_tid_lists(largest):
    """Numbers of over 16 bits take a second pass."""
    rng = np.random.default_rng(1)
    items, tids = (rng.choice(rng.integers(largest, size=40, dtype=np.int32), 3000) for _ in range(2))
    amounts, sums = rng.integers(-(10**12), 10**12, 3000), Counter()
    for item, tid, amount in zip(items.tolist(), tids.tolist(), amounts.tolist(), strict=True):
        sums[tid >> BLOCK_BITS, item, tid] += amount
    found = merged(pa.table({"item_id": items, "tid": tids, "amount": amounts}), is_count=False)
    assert [tuple(row.values()) for row in found.to_pylist()] == [(*key[1:], sums[key]) for key in sorted(sums)]
