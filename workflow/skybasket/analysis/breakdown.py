"""Looks into the lines behind a run's rows: what each item earns in them, and how they spread over time."""

import json
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from skybasket.analysis.evaluate import Itemset, occurrences
from skybasket.analysis.trend import trends
from skybasket.common import arrays
from skybasket.common.wording import plain
from skybasket.store import transactions
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope, lines_asked
from skybasket.store.session import Session

MOST_PERIODS = 14  # They fit side by side on a phone.


class Breakdown(NamedTuple):
    """Its lists, but for `periods`, run beside the itemsets."""

    parts: list[list[Decimal]]  # What each item earns in the transactions that the run counted.
    period: str  # Such as "month".
    periods: list[str]  # Those that have transactions. Empty unless there are two.
    supports: list[list[int]]  # In each of those, also where the run held it out or took it for another group.
    trends: list[str | None]
    sizes: dict[str | None, list[int]]  # By the itemsets' groups: all transactions in each period.


def break_down(session: Session, run: RunRow, itemsets: Sequence[Itemset]) -> Breakdown | None:
    """None if the lines that the run saw have been changed or dropped."""
    if (seen := Scope.seen_by(session, run)) is None:
        return None
    dataset, whole = seen.dataset, _over_all_time(session, run, seen)
    wider = _wider_groups(seen, whole)
    period, names, table = transactions.by_period(session, dataset, whole.chosen, MOST_PERIODS)
    tids, groups, places = (arrays.to_numpy(table[name]) for name in ("tid", "group_id", "place"))
    place_of, group_of = (
        np.zeros(dataset.next_tid, np.intp),
        np.full(dataset.next_tid, -1 if seen.chosen else 0),
    )
    place_of[tids] = places
    if seen.chosen:
        counted = session.arrow(f"SELECT tid, group_id FROM {seen.chosen.table}")
        group_of[arrays.to_numpy(counted["tid"])] = arrays.to_numpy(counted["group_id"])
    width, numbers = len(names) + 1, {values: number for number, values in enumerate(seen.groups)}
    sizes = np.zeros((len(whole.groups), width), np.int64)
    np.add.at(sizes, (groups, places), 1)

    parts: list[list[Decimal]] = [[] for _ in itemsets]
    supports = np.zeros((len(itemsets), width), np.int32)
    widened = [Itemset(items, whole.groups[wider[group]]) for items, group in itemsets]
    for index, (own, amounts), rows in occurrences(session, whole, widened):
        earned = (amounts @ (group_of[own] == numbers[itemsets[index].group])).tolist()
        parts[index] = [earned[row] * dataset.unit for row in rows]
        supports[index] = np.bincount(place_of[own], minlength=width)

    marks, in_group = np.full(len(itemsets), None), np.array([wider[one.group] for one in itemsets])
    for number in np.unique(in_group):
        own = in_group == number
        marks[own] = trends(supports[own, :-1], sizes[number, :-1], run["pattern_count"])
    shown = np.flatnonzero(sizes[:, :-1].any(axis=0))[: None if len(names) > 1 else 0]
    return Breakdown(
        parts, period, [names[at] for at in shown], supports[:, shown].tolist(), marks.tolist(),
        {group: sizes[number, shown].tolist() for group, number in wider.items()},
    )  # fmt: skip


def _over_all_time(session: Session, run: RunRow, seen: Scope) -> Scope:
    """With the transactions that were held out, and without periods as groups."""
    asked, columns = lines_asked(run), set(map(plain, seen.dataset.group_columns))
    by = tuple(name for name in asked.by if plain(name) in columns)
    return Scope.asked(session, seen.dataset, replace(asked, by=by), run)


def _wider_groups(seen: Scope, whole: Scope) -> dict[str | None, int]:
    """For each of the run's groups, the number of the one that holds it over all time."""
    columns = json.loads(whole.groups[0] or "{}")

    def values(group: str | None) -> tuple[str, ...]:
        return tuple(map(json.loads(group or "{}").get, columns))

    numbers = {values(group): number for number, group in enumerate(whole.groups)}
    return {group: numbers[values(group)] for group in seen.groups}
