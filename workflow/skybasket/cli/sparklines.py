"""Prints a track: a row for each pattern, with its share of the transactions drawn as a line of bars."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from skybasket.cli import terminal
from skybasket.spec.figures import TrackPoint
from skybasket.spec.formats import cents, first_few

if TYPE_CHECKING:
    from skybasket.analysis.track import Track

BARS = "▁▂▃▄▅▆▇█"
WIDEST = 24  # More periods than this share a bar. More groups get none.
FEW_GROUPS = 5  # Up to this many get a column each.
ENOUGH = 30  # Transactions, for a group to be named as a pattern's best.


def sparkline(points: Sequence[TrackPoint]) -> terminal.Drawing:
    """From zero to the pattern's own peak. A dot is a period without it, and a gap one without transactions."""
    step = math.ceil(len(points) / WIDEST)
    bars = [points[start : start + step] for start in range(0, len(points), step)]
    counts = [(sum(one.support for one in bar), sum(one.transactions for one in bar)) for bar in bars]
    peak = max(support / size for support, size in counts if size)
    drawn = (
        BARS[max(round(support / size / peak * len(BARS)), 1) - 1] if support else "·" if size else " "
        for support, size in counts
    )
    return terminal.Drawing("".join(drawn))


def _figures(points: Sequence[TrackPoint], is_timed: bool) -> dict[str, Any]:
    if not is_timed and len(points) <= FEW_GROUPS:
        return {"spread": sparkline(points)} | {f"in {one.value}": one.support_per_1000 for one in points}
    first, last = points[0], points[-1]
    drawn = {f"{first.value} to {last.value}": sparkline(points)} if is_timed or len(points) <= WIDEST else {}
    if is_timed:
        return drawn | {"trend": first.trend} | {f"in {one.value}": one.support_per_1000 for one in (first, last)}
    best = max(points, key=lambda one: (one.transactions >= ENOUGH, one.support_per_1000))
    return drawn | {
        "groups with it": sum(one.support > 0 for one in points),
        "commonest in": best.value if best.support else None,
        "there": best.support_per_1000,
        "overall": 1000 * sum(one.support for one in points) / sum(one.transactions for one in points),
    }


def print_track(track: Track, apart: Mapping[str, str]) -> None:
    """Transactions without a time have no place on a line, and count only in the totals."""
    rows = {}
    for points in track.series():
        first, support = points[0], sum(one.support for one in points)
        shown = points[: track.periods] or points
        rows[tuple(first.items)] = (
            {"items": " + ".join(first_few(list(map(apart.get, first.items, first.labels, strict=True))))}
            | _figures(shown, bool(track.periods))
            | {"support": support, "utility": cents(sum((one.utility for one in points), Decimal(0)))}
        )
    terminal.table(list(rows.values()))
