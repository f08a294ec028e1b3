"""Scores a run's patterns in every period or group of its dataset, as that is now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skybasket.analysis.evaluate import Itemset, occurrences
from skybasket.analysis.listings import Listing
from skybasket.analysis.tabular import SHOWN, Preview
from skybasket.analysis.trend import trends
from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.wording import flag, plain
from skybasket.spec.columns import KINDS
from skybasket.spec.figures import TrackPoint
from skybasket.spec.options import Selection, TrackOptions
from skybasket.store import datasets, results, transactions
from skybasket.store.runs import RunRow, require_patterns
from skybasket.store.scope import Scope, lines_asked
from skybasket.store.session import Session

MOST_POINTS = 5_000_000
NARROWING = (*transactions.TIMED, "only")


class Track(Listing[TrackPoint]):
    """For each pattern, best first, a point for each of the `values` in order. `total` counts patterns."""

    def __init__(
        self, points: Sequence[TrackPoint], total: int, notes: list[str], values: list[str], periods: int
    ) -> None:
        super().__init__(TrackPoint, points, total, notes)
        self.values, self.periods = values, periods  # That many of the values, from the first, are consecutive periods.

    def series(self) -> Iterator[list[TrackPoint]]:
        """Each pattern's points."""
        return (self[start : start + len(self.values)] for start in range(0, len(self), len(self.values)))

    def _preview(self) -> Preview:
        """Whole series, of as many patterns as fit."""
        width = max(len(self.values), 1)
        return Preview(self[: min(max(2 * SHOWN // width, 1) * width, 3 * SHOWN)], len(self), notes=self.notes)


def track(session: Session, run: RunRow, options: TrackOptions) -> Track:
    require_patterns(run, "track")
    scope = _scope(session, run, options)
    assert scope.chosen
    totals, period, unit = scope.totals(session), scope.chosen.period, scope.dataset.unit
    values = [str(group.key) for group in totals]
    if period and (dated := [value for value in values if value != datasets.NO_VALUE]):
        values = (
            transactions.periods_between(session, scope.dataset, period, dated[0], dated[-1]) + values[len(dated) :]
        )
    ordered = len(values) - (datasets.NO_VALUE in values) if period else 0
    place_of = {value: place for place, value in enumerate(values)}
    places, sizes = np.array([place_of[str(group.key)] for group in totals]), np.zeros(len(values), np.int64)
    sizes[places] = [group.transactions for group in totals]

    selection = Selection(options.limit or None, KINDS[run["mode"]].lead, options.item)
    total = session.value(f"SELECT count(*) FROM ({results.query(session, run, Selection(item=options.item))})")
    if min(total, options.limit or total) * len(values) > MOST_POINTS:
        raise InputError(
            f"{total:,} patterns in {len(values):,} periods or groups are past the limit of {MOST_POINTS:,} figures. "
            "Track the best ones with --limit, or some with --item."
        )
    patterns = session.rows(f"SELECT pattern_id, items, labels FROM ({results.query(session, run, selection)})")
    supports, amounts = _tally(session, scope, [Itemset(items) for _, items, _ in patterns], places, len(values))

    points, marks = [], trends(supports[:, :ordered], sizes[:ordered], run["pattern_count"])
    for (pattern_id, items, labels), own, earned, mark in zip(patterns, supports, amounts, marks, strict=True):
        for value, size, support, amount in zip(values, sizes.tolist(), own.tolist(), earned.tolist(), strict=True):
            rate, pace = (1000 * support / size, float(1000 * amount * unit) / size) if size else (None, None)
            points.append(TrackPoint(pattern_id, items, labels, value, size, support, rate, amount * unit, pace, mark))
    return Track(points, total, _notes(run, options), values, ordered)


def _scope(session: Session, run: RunRow, options: TrackOptions) -> Scope:
    """A pattern means the same only at its run's level, and without the same items in its categories."""
    own = lines_asked(run)
    if options.level and plain(options.level) != plain(own.level or ""):
        level = f"the level {own.level}" if own.level else "the level of items"
        raise InputError(f"Run {run['run_id']}'s patterns are at {level}, and are tracked there. Leave out --level.")
    if (dataset := datasets.find(session, run["dataset"])) is None:
        raise InputError(f"Run {run['run_id']}'s dataset {run['dataset']!r} was dropped. Load it again to track them.")
    return Scope.asked(session, dataset, replace(options, level=own.level, exclude=(*own.exclude, *options.exclude)))


def _tally(
    session: Session, scope: Scope, itemsets: Sequence[Itemset], places: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Supports and amounts, with a row for each itemset and a column for each of the groups' `places`."""
    assert scope.chosen
    chosen = session.arrow(f"SELECT tid, group_id FROM {scope.chosen.table}")
    place_of = np.zeros(scope.dataset.next_tid, np.intp)
    place_of[arrays.to_numpy(chosen["tid"])] = places[arrays.to_numpy(chosen["group_id"])]
    supports, amounts = np.zeros((2, len(itemsets), width), np.int64)
    for index, found, _ in occurrences(session, scope.ungrouped, itemsets):
        supports[index] = np.bincount(own := place_of[found.tids], minlength=width)
        np.add.at(amounts[index], own, found.amounts.sum(axis=0))
    return supports, amounts


def _notes(run: RunRow, options: TrackOptions) -> list[str]:
    wider = [flag(name) for name in NARROWING if name in run["parameters"] and not getattr(options, name)]
    if wider:
        return [f"The run had {' and '.join(wider)}. These figures do not, unless you give that here too."]
    if lines_asked(run).is_grouped:
        return ["Each pattern is scored in all of these transactions, whichever group it was found in."]
    return []
