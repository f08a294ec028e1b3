"""Seeded synthetic order lines, as Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CHUNK = 100_000  # Transactions made at a time.


def _write(path: Path, tables: Iterator[pa.Table]) -> Path:
    if not path.exists():
        first, draft = next(tables), path.with_suffix(".draft")
        with pq.ParquetWriter(draft, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        draft.rename(path)
    return path


def _quest(transactions: int, items: int, length: int, patterns: int, pattern_length: int) -> Iterator[pa.Table]:
    rng = np.random.default_rng(1)
    pool = np.full((patterns, 3 * pattern_length), -1)
    previous = np.empty(0, int)
    for row in pool:
        size = np.clip(rng.poisson(pattern_length), 1, len(row))
        inherited = rng.permutation(previous)[: int(min(rng.exponential(0.5), 1) * size)]
        row[:size] = previous = np.concatenate((inherited, rng.integers(items, size=size - len(inherited))))
    weights, kept = rng.exponential(size=patterns), np.clip(rng.normal(0.75, 0.1, patterns), 0.1, 1)
    profits = np.clip(rng.lognormal(1, 0.8, items).round(), 1, 1000).astype(np.int64)

    for first in range(0, transactions, CHUNK):
        count = min(CHUNK, transactions - first)
        drawn = rng.choice(patterns, (count, 2 * length // pattern_length + 2), p=weights / weights.sum())
        offered = np.where(rng.random(pool[drawn].shape, np.float32) < kept[drawn, None], pool[drawn], -1).reshape(
            count, -1
        )
        tids, places = np.nonzero(offered >= 0)
        firsts = np.sort(np.unique(tids * items + offered[tids, places], return_index=True)[1])
        tids, chosen = tids[firsts], offered[tids, places][firsts]
        fits = np.arange(len(tids)) - np.searchsorted(tids, tids) < np.maximum(rng.poisson(length, count), 1)[tids]
        tids, chosen = tids[fits], chosen[fits]
        yield pa.table(
            {"tid": first + tids, "item": chosen + 1, "utility": profits[chosen] * rng.integers(1, 6, len(tids))}
        )


def quest(
    transactions: int, items: int = 10_000, length: int = 10, patterns: int = 2000, pattern_length: int = 4
) -> Path:
    """In the style of IBM's Quest generator: baskets are filled from a pool of overlapping patterns, some far
    likelier than others, each of which loses items at random. Profits are log-normal, quantities 1 to 5."""
    path = Path(f"quest_{transactions}_{items}_{length}.parquet")
    return _write(path, _quest(transactions, items, length, patterns, pattern_length))


def dense(transactions: int, items: int, anchor: int = 0) -> Path:
    """Each item is in 80% of the transactions, independently: bounds are loose, so the search is long.

    An `anchor` is the utility of one more item, which is rarer and so comes first. Every good pattern has it,
    and one subtree holds nearly all the work.
    """
    rng = np.random.default_rng(1)
    tids, chosen = np.nonzero(rng.random((transactions, items + 1)) < [0.5 * bool(anchor), *[0.8] * items])
    table = pa.table({"tid": tids, "item": chosen, "utility": np.where(chosen, rng.integers(1, 10, len(tids)), anchor)})
    return _write(Path(f"dense_{transactions}_{items}_{anchor}.parquet"), iter([table]))
