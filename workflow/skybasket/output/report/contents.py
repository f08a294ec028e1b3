"""Gathers all that a report holds, within limits that keep it small and quick."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from skybasket.analysis.advice import advise
from skybasket.analysis.breakdown import Breakdown, break_down
from skybasket.analysis.evaluate import Itemset
from skybasket.output.report import findings
from skybasket.output.report.entries import Entry, Record, entries_of, item_names, own_items
from skybasket.output.report.scatter import Scatter
from skybasket.output.report.vocabulary import Figure, figures_of
from skybasket.spec.columns import PATTERNS, ResultKind
from skybasket.store import results
from skybasket.store.excerpt import Excerpt
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

MOST_ROWS, FEWEST_ROWS, MOST_GROUPS = 40_000, 20, 1_000
MOST_ITEMS, MOST_LINES = 200_000, 2_000_000_000  # In all rows together, and behind them.
PERIOD = re.compile(r"(?i).*\b(19|20)\d\d\b.*|\d\d?|\(none\)|(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*")


@dataclass
class Panel:
    """A group's rows, or all rows of a run without groups."""

    key: str | None
    orders: int
    earned: int  # Only to compare with other groups.
    total: int  # Its rows in the run.
    entries: Sequence[Entry]
    scatter: Scatter | None
    sizes: Sequence[int]  # Its orders in each period, as the bars take them.


@dataclass
class Contents:
    run: RunRow
    kind: ResultKind
    lead: list[tuple[str, str, str]]
    coverage: str
    notes: list[str]
    columns: list[Figure]
    panels: list[Panel]
    grouped_by: str
    empty_groups: list[str]
    left_out_groups: int
    names: dict[str, str]  # By id,
    item_counts: dict[str, int]  # as are the numbers of the run's rows that name each item.
    breakdown: Breakdown | None

    @property
    def held(self) -> int:
        return sum(len(panel.entries) for panel in self.panels)


def gather(session: Session, run: RunRow, limit: int | None) -> Contents:
    count, run_id = run["pattern_count"], run["run_id"]
    excerpt = Excerpt(session, run, MOST_GROUPS if limit is None else limit or count)
    records = excerpt.rows(_room(excerpt) if limit is None else limit or count, widely=True) if count else []
    groups = {group["group_key"]: group for group in excerpt.groups}
    orders = results.transaction_count(session, run_id)
    groups = groups or {None: {"group_values": None, "transactions": orders, "positive_amount": 0}}

    itemsets = [Itemset(own_items(one), groups[one["group_key"]]["group_values"]) for one in records]
    breakdown = break_down(session, run, itemsets) if records else None
    names, figures = item_names(records, results.names_apart(session, run_id)), figures_of(run)
    entries = entries_of(records, figures, names, breakdown)
    steps, panels = excerpt.steps() if excerpt.kind is PATTERNS else set(), []
    for key, pairs in itertools.groupby(zip(records, entries, strict=True), lambda pair: pair[0]["group_key"]):
        (own, written), group = zip(*pairs, strict=True), groups[key]
        sizes = _levelled(breakdown.sizes[group["group_values"]]) if breakdown else []
        scatter = _scatter(own, written, steps) if steps else None
        panels.append(
            Panel(key, group["transactions"], group["positive_amount"], excerpt.counts[key], written, scatter, sizes)
        )
    if not all(PERIOD.fullmatch(panel.key or "") for panel in panels):
        panels.sort(key=lambda panel: -panel.earned)

    notes = [one.finding for one in advise(session, run) if one.finding]
    return Contents(
        run, excerpt.kind, findings.lead(run, records, entries) if count else findings.why_empty(run, notes),
        findings.coverage(run, orders, len(excerpt.groups)), notes if count else [],
        [one for one in figures if one.title and any(entry.cells[one.name] for entry in entries)], panels,
        " / ".join(json.loads(excerpt.groups[0]["group_values"])) if excerpt.groups else "",
        [key for key in groups if key is not None and key not in excerpt.counts], len(excerpt.counts) - len(panels),
        names, excerpt.item_counts, breakdown,
    )  # fmt: skip


def _room(excerpt: Excerpt) -> int:
    """Fewer rows if they are long, or if looking into their lines would take more than some seconds."""
    items, lines = excerpt.mean_size()
    return max(round(min(MOST_ROWS, MOST_ITEMS / items, MOST_LINES / lines)), FEWEST_ROWS)


def _levelled(sizes: Sequence[int]) -> list[int]:
    """One order in a month that has hardly begun must not tower over the others."""
    return [max(size, sum(sizes) // (4 * len(sizes))) for size in sizes]


def _scatter(records: Sequence[Record], entries: Sequence[Entry], steps: set[int]) -> Scatter:
    """It also gives each row its dot."""
    scatter = Scatter(records, steps)
    for dot, entry in zip(scatter.dots, entries, strict=True):
        entry.cells |= dot.cells
    return scatter
