"""Some of a run's rows, chosen so that no group and no item goes without."""

import bisect
import functools
from collections.abc import Collection
from typing import Any

from skybasket.common.sqltext import literal
from skybasket.spec.columns import KINDS, PATTERNS
from skybasket.spec.options import Selection
from skybasket.store import results
from skybasket.store.runs import RunRow
from skybasket.store.session import Session


def fair_share(counts: Collection[int], room: int) -> int:
    """How many each may have, at least one, if what the small ones leave goes to the others."""
    shares = range(1, max(counts, default=0) + 1)
    return max(bisect.bisect_right(shares, room, key=lambda share: sum(min(count, share) for count in counts)), 1)


class Excerpt:
    """It covers the `most_groups` that earn most, of those that have rows."""

    def __init__(self, session: Session, run: RunRow, most_groups: int) -> None:
        self.session, self.run, self.kind = session, run, KINDS[run["mode"]]
        self.source = f"FROM {session.mining}.{self.kind.view} WHERE run_id = {run['run_id']}"
        self.counts: dict[str | None, int] = dict(session.rows(f"SELECT group_key, count(*) {self.source} GROUP BY 1"))
        self.groups = results.groups(session, run["run_id"])
        by_size = sorted(self.groups, key=lambda group: -group["positive_amount"])
        self.covered = [one["group_key"] for one in by_size if one["group_key"] in self.counts][:most_groups] or [None]

    @functools.cached_property
    def item_counts(self) -> dict[str, int]:
        """By id, how many of all the run's rows name the item."""
        members = f"SELECT unnest({self.kind.members}) AS item {self.source}"
        return dict(self.session.rows(f"SELECT item, count(*) FROM ({members}) GROUP BY item"))

    def mean_size(self) -> tuple[float, float]:
        """A row's number of items, and of the lines behind it."""
        length = "length" if self.kind is PATTERNS else f"len({self.kind.members})"
        return self.session.row(f"SELECT avg({length}), avg({length}::DOUBLE * support) {self.source}")

    def steps(self) -> set[int]:
        """The patterns that make the skylines of the run's groups."""
        return {key for (key,) in self.session.rows(self._sql("results/staircase"))}

    def rows(self, most: int, widely: bool = False) -> list[dict[str, Any]]:
        """In the run's order, each with its `place` in its group.

        `widely` spends up to half of the room on each item's best rows, and adds the skylines' steps.
        """
        session, kind, counts = self.session, self.kind, [self.counts.get(key, 0) for key in self.covered]
        is_wanted = "false"
        if widely and sum(counts) > most:
            half = most // 2
            turns = min(fair_share(self.item_counts.values(), round(half * self.mean_size()[0])), half) + 1
            wanted = [session.temporary(self._sql("results/best_of_items", turns=turns, most=half))]
            most -= session.value(f"SELECT count(*) FROM {wanted[0]}")
            wanted += [session.temporary(self._sql("results/staircase"))] if kind is PATTERNS else []
            is_wanted = " OR ".join(f"key IN (FROM {table})" for table in wanted)
        # A pattern's id follows its items in all but huge runs, and sorting by it spares naming them.
        order = ", ".join({"items": kind.key}.get(one, one) for one in (*kind.sections, *kind.ranking))
        each = fair_share(counts, most)
        places = session.temporary(self._sql("results/best_of_groups", order=order, each=each, is_wanted=is_wanted))
        chosen = results.query(session, self.run, Selection(), f"{kind.key} IN (SELECT key FROM {places})")
        rows = session.records(f"SELECT * EXCLUDE (key) FROM ({chosen}) JOIN {places} ON key = {kind.key}")
        order_of = {group["group_key"]: at for at, group in enumerate(self.groups)}
        return sorted(rows, key=lambda row: (order_of.get(row["group_key"], 0), row["place"]))

    def _sql(self, name: str, **parts: object) -> str:
        kind, keys = self.kind, ", ".join(literal(key) for key in self.covered if key is not None)
        return self.session.sql(
            name, view=kind.view, run_id=self.run["run_id"], key=kind.key, lead=kind.lead, subjects=kind.subjects,
            in_groups=f"group_key IN ({keys})" if len(self.covered) < len(self.counts) else "true", **parts,
        )  # fmt: skip
