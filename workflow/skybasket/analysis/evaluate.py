"""Scores any itemsets in any scope, whether or not a search found them."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.store.scope import Scope
from skybasket.store.session import Session


class Itemset(NamedTuple):
    items: Sequence[str]  # Distinct ids. One that the scope lacks is in no transaction.
    group: str | None = None  # In a scope with groups: the values of the one to look in, as JSON.


class Score(NamedTuple):
    support: int
    utility: Decimal
    parts: list[Decimal]  # What each item earns in the transactions that have them all, in the itemset's order.


class TidList(NamedTuple):
    tids: np.ndarray  # In order.
    amounts: np.ndarray  # A row for each item, and a column for each tid.


NOWHERE = TidList(np.empty(0, np.int32), np.empty((1, 0), np.int64))


def evaluate(session: Session, scope: Scope, itemsets: Sequence[Itemset]) -> list[Score]:
    scores, unit = {}, scope.dataset.unit
    for index, (tids, amounts), rows in occurrences(session, scope, itemsets):
        earned = amounts.sum(axis=1).tolist()
        parts = [earned[row] * unit for row in rows]
        scores[index] = Score(len(tids), sum(parts, Decimal(0)), parts)
    return [scores[index] for index in range(len(itemsets))]


def occurrences(
    session: Session, scope: Scope, itemsets: Sequence[Itemset]
) -> Iterator[tuple[int, TidList, list[int]]]:
    """In no order: each itemset's index, its transactions, and the row of `amounts` for each of its items."""
    wanted = session.held(arrays.batch(item=arrays.texts(list({item for one in itemsets for item in one.items}))))
    item_ids = dict(session.rows(f"SELECT item, item_id FROM {scope.items(session)} JOIN {wanted} USING (item)"))
    group_ids = {values: number for number, values in enumerate(scope.groups)}
    lists = _tid_lists(session, scope.lines(session, item_ids.values()))

    # A path joins an itemset's lists from the shortest on. In order, it shares most joins with the path before it.
    ranks = {key: rank for rank, key in enumerate(sorted(lists, key=lambda key: len(lists[key].tids)), 1)}
    by_rank = [NOWHERE, *(lists[key] for key in ranks)]
    steps = [[ranks.get((group_ids.get(group), item_ids.get(item)), 0) for item in items] for items, group in itemsets]
    paths = [sorted(own) for own in steps]
    joined: list[tuple[int, TidList]] = []
    for index in sorted(range(len(paths)), key=paths.__getitem__):
        path = paths[index]
        for depth, rank in enumerate(path):
            if depth == len(joined) or joined[depth][0] != rank:
                joined[depth:] = [(rank, _join(joined[depth - 1][1], by_rank[rank]) if depth else by_rank[rank])]
        rows = {rank: row for row, rank in enumerate(path)}
        yield index, joined[len(path) - 1][1], [rows[rank] for rank in steps[index]]


def _tid_lists(session: Session, lines: str) -> dict[tuple[int | None, int | None], TidList]:
    """By group and item."""
    table = session.arrow(f"FROM ({lines}) ORDER BY group_id, item_id, tid")
    groups, items, tids, amounts = (arrays.to_numpy(table[name]) for name in ("group_id", "item_id", "tid", "amount"))
    starts = np.flatnonzero(np.diff(groups, prepend=-1) | np.diff(items, prepend=-1)).tolist()
    return {
        (int(groups[start]), int(items[start])): TidList(tids[start:stop], amounts[None, start:stop])
        for start, stop in zip(starts, [*starts[1:], len(tids)], strict=False)
    }


def _join(prefix: TidList, item: TidList) -> TidList:
    """The item's list is at least as long as the prefix's, so it is the one to be searched."""
    places = item.tids.searchsorted(prefix.tids)
    both = (item.tids.take(places, mode="clip") == prefix.tids).nonzero()[0]
    amounts = np.concatenate((prefix.amounts.take(both, axis=1), item.amounts.take(places[both], axis=1)))
    return TidList(prefix.tids[both], amounts)
