"""Scores any itemsets in any scope, whether or not a search found them."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.store import datasets
from skybasket.store.scope import Scope
from skybasket.store.session import Session


class Itemset(NamedTuple):
    items: Sequence[str]  # Distinct ids. One that the scope lacks is in no transaction.
    group: str | None = None  # In a scope with groups: the values of the one to look in, as JSON.


class Score(NamedTuple):
    support: int
    utility: Decimal
    parts: list[Decimal]  # What each item earns in the transactions that have them all, in the itemset's order.


class _TidList(NamedTuple):
    tids: np.ndarray  # In order.
    amounts: np.ndarray  # A row for each item, and a column for each tid.


NOWHERE = _TidList(np.empty(0, np.int32), np.empty((1, 0), np.int64))


def evaluate(session: Session, scope: Scope, itemsets: Sequence[Itemset]) -> list[Score]:
    dataset = scope.dataset
    wanted = {item for itemset in itemsets for item in itemset.items}
    known = session.rows(f"SELECT item, item_id FROM {datasets.item_rows(session, dataset)}")
    item_ids = {item: item_id for item, item_id in known if item in wanted}
    group_ids = datasets.group_numbers(session, dataset) if scope.per_group else {None: 0}
    lists = _tid_lists(session, scope.lines(session, item_ids.values()))

    # A path joins an itemset's lists from the shortest on. In order, it shares most joins with the path before it.
    ranks = {key: rank for rank, key in enumerate(sorted(lists, key=lambda key: len(lists[key].tids)), 1)}
    by_rank = [NOWHERE, *(lists[key] for key in ranks)]
    steps = [[ranks.get((group_ids.get(group), item_ids.get(item)), 0) for item in items] for items, group in itemsets]
    paths = [sorted(own) for own in steps]
    scores: dict[int, Score] = {}
    joined: list[tuple[int, _TidList]] = []
    for index in sorted(range(len(paths)), key=paths.__getitem__):
        path = paths[index]
        for depth, rank in enumerate(path):
            if depth == len(joined) or joined[depth][0] != rank:
                joined[depth:] = [(rank, _join(joined[depth - 1][1], by_rank[rank]) if depth else by_rank[rank])]
        tids, amounts = joined[len(path) - 1][1]
        earned = dict(zip(path, amounts.sum(axis=1).tolist(), strict=True))
        parts = [earned[rank] * dataset.unit for rank in steps[index]]
        scores[index] = Score(len(tids), sum(parts, Decimal(0)), parts)
    return [scores[index] for index in range(len(paths))]


def _tid_lists(session: Session, lines: str) -> dict[tuple[int | None, int | None], _TidList]:
    """By group and item."""
    table = session.arrow(f"FROM ({lines}) ORDER BY group_id, item_id, tid")
    groups, items, tids, amounts = (arrays.to_numpy(table[name]) for name in ("group_id", "item_id", "tid", "amount"))
    starts = np.flatnonzero(np.diff(groups, prepend=-1) | np.diff(items, prepend=-1)).tolist()
    return {
        (int(groups[start]), int(items[start])): _TidList(tids[start:stop], amounts[None, start:stop])
        for start, stop in zip(starts, [*starts[1:], len(tids)], strict=False)
    }


def _join(prefix: _TidList, item: _TidList) -> _TidList:
    """The item's list is at least as long as the prefix's, so it is the one to be searched."""
    places = item.tids.searchsorted(prefix.tids)
    both = (item.tids.take(places, mode="clip") == prefix.tids).nonzero()[0]
    amounts = np.concatenate((prefix.amounts.take(both, axis=1), item.amounts.take(places[both], axis=1)))
    return _TidList(prefix.tids[both], amounts)
