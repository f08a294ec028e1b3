"""The plan of a search that starts from every item with the minimum support, as those for bundles and rules do."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.engine.records import Array, Lines
from skybasket.mining import pairs
from skybasket.mining.item_table import ItemTable
from skybasket.mining.plan import reorganize
from skybasket.mining.tidlists import LineFiles
from skybasket.spec.values import Amount
from skybasket.store.scope import Scope
from skybasket.store.session import Session


class Share(NamedTuple):
    """A group's part of the plan."""

    place: int  # Among the groups.
    group_id: int
    min_support: int
    first: int  # The position of its first item.
    rows: Array  # By its items: their rows of the table of items.
    required: Array


class GroupLines(NamedTuple):
    files: LineFiles
    starts: Array  # By group: how many lines come before it. It ends with the total.

    def read(self, share: Share) -> Lines:
        start, stop = self.starts[share.place : share.place + 2]
        return self.files.read(start, stop - start, share.first)


class Frequent:
    def __init__(self, session: Session, scope: Scope, min_support: Amount) -> None:
        self.totals = scope.totals(session)
        self.items = ItemTable(session, scope, with_twus=False)
        groups, numbers = self.items["group_id"], [group.group_id for group in self.totals]
        self.least = np.zeros(len(scope.groups), np.int64)
        self.least[numbers] = [min_support.at_least(group.transactions) for group in self.totals]
        self.rows = np.flatnonzero(self.items["support"] >= self.least[groups])  # By position: the row of `items`.
        self.edges = np.searchsorted(groups[self.rows], [*numbers, len(self.least)])
        positions = np.arange(len(self.rows), dtype=np.int32)
        self._table = session.held(arrays.batch(item=self.items["key"][self.rows], position=positions))

    def most_lines(self, threads: int) -> int:
        """Those of the largest groups that can be searched at once."""
        before = np.concatenate(([0], np.cumsum(self.items["support"][self.rows])))
        return int(np.sort(np.diff(before[self.edges]))[-threads:].sum())

    def lines(self, session: Session, scope: Scope, stem: Path, by_item: bool) -> GroupLines:
        """The lines that these items have in a scope with the same groups, kept in files."""
        query = pairs.over(session, reorganize(session, scope, self.items.width, self._table), "stages/tid_lists")
        files = LineFiles(session, query + " ORDER BY position" * (by_item or len(self.totals) > 1), stem)
        return GroupLines(files, files.starts(self.edges))

    def shares(self, include: Sequence[int]) -> Iterator[Share]:
        """Of the groups that have two items or more, with all those to include."""
        item_ids = self.items["item_id"]
        for place, group in enumerate(self.totals):
            first, stop = self.edges[place : place + 2].tolist()
            required = np.flatnonzero(np.isin(item_ids[self.rows[first:stop]], include)).astype(np.int32)
            if stop - first > 1 and len(required) == len(include):
                least = int(self.least[group.group_id])
                yield Share(place, group.group_id, least, first, self.rows[first:stop], required)
