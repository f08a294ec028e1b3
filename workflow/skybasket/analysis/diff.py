"""Compares two runs' patterns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.analysis.tabular import SHOWN, Answer, Preview
from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.spec.columns import Column, columns_of
from skybasket.spec.figures import Change
from skybasket.store.results import names_apart
from skybasket.store.runs import RunRow, require_patterns, require_succeeded
from skybasket.store.scope import Scope, lines_asked
from skybasket.store.session import Session

LEFT = "left the list"


@dataclass(frozen=True)
class Difference(Answer):
    """Its rows are its `patterns`."""

    before: int
    after: int
    new: int
    gone: int  # They no longer occur, or fell below a minimum that both runs share.
    left: int  # Others took their place, or the question changed. They may even have grown.
    changed: int
    unchanged: int
    patterns: list[dict[str, Any]]  # The largest changes in utility first.

    @property
    def columns(self) -> Sequence[Column]:
        return columns_of(Change)

    def headline(self) -> str:
        return (
            f"From run {self.before} to run {self.after}: {self.new:,} new, {self.gone:,} gone, "
            f"{self.left:,} left the list, {self.changed:,} changed, {self.unchanged:,} unchanged."
        )

    def _rows(self) -> Sequence[dict[str, Any]]:
        return self.patterns

    def _preview(self) -> Preview:
        return Preview(self.patterns[:SHOWN], self.new + self.gone + self.left + self.changed, self.headline())


def _same_bar(before: RunRow, after: RunRow) -> bool:
    """Whether only a pattern's own fall can take it off the second list."""
    parameters = before["parameters"]
    relative = parameters.keys() & {"closed", "maximal", "min_all_confidence"} or any(
        str(parameters.get(name)).endswith("%") for name in ("min_utility", "min_support")
    )
    return before["mode"] == "threshold" and parameters == after["parameters"] and not relative


def compare(session: Session, before: RunRow, after: RunRow, limit: int | None) -> Difference:
    for run in (before, after):
        require_succeeded(run)
        require_patterns(run, "diff")
    first, second = lines_asked(before), lines_asked(after)
    if first.per_group != second.per_group:
        raise InputError("Only one of these runs is --per-group, so none of their patterns correspond.")
    if list(map(plain, first.by)) != list(map(plain, second.by)):
        raise InputError("These runs differ in --by, so none of their patterns correspond.")
    if plain(first.level or "") != plain(second.level or ""):
        raise InputError("These runs differ in --level, so their items are not the same.")
    table = session.temporary(session.sql("results/diff", before=before["run_id"], after=after["run_id"]))
    if not _same_bar(before, after):
        _add_figures(session, table, before, after)
    counts = Counter(dict(session.rows(f"SELECT change, count(*) FROM {table} GROUP BY change")))
    patterns = session.records(
        "SELECT * EXCLUDE (number, group_values), CASE WHEN change <> $left OR utility_after IS NOT NULL THEN "
        f"coalesce(utility_after, 0) - coalesce(utility_before, 0) END AS utility_change FROM {table} "
        "ORDER BY abs(coalesce(utility_change, utility_before)) DESC, coalesce(utility_after, utility_before) DESC, "
        "group_key, items LIMIT $limit",
        left=LEFT, limit=limit,
    )  # fmt: skip
    apart = names_apart(session, before["run_id"], after["run_id"])
    for row in patterns:
        row["names"] = list(map(apart.get, row["items"], row["labels"], strict=True))
    new, changed = counts["new"], counts["changed"]
    unchanged = after["pattern_count"] - new - changed
    return Difference(
        before["run_id"], after["run_id"], new, counts["gone"], counts[LEFT], changed, unchanged, patterns
    )


def _add_figures(session: Session, table: str, before: RunRow, after: RunRow) -> None:
    """Give each pattern that is in one run only its figures in the other's data."""
    first, second = lines_asked(before), lines_asked(after)
    same_lines = (
        first.given() == second.given()
        and all(before[name] == after[name] for name in ("dataset_id", "dataset_version"))
        and before["parameters"].get("holdout") == after["parameters"].get("holdout")
    )
    for side, other, run in (("before", "after", before), ("after", "before", after)):
        if same_lines:
            session.execute(
                f"UPDATE {table} SET utility_{side} = utility_{other}, support_{side} = support_{other} "
                f"WHERE support_{side} IS NULL"
            )
        rows = session.rows(f"SELECT number, group_values, items FROM {table} WHERE support_{side} IS NULL")
        if rows and (scope := Scope.seen_by(session, run)):
            scores = evaluate(session, scope, [Itemset(items, group) for _, group, items in rows])
            found = arrays.batch(
                number=np.array([number for number, *_ in rows]),
                utility=arrays.texts([f"{score.utility:f}" for score in scores]),
                support=np.array([score.support for score in scores]),
            )
            session.execute(
                f"UPDATE {table} AS d SET utility_{side} = f.utility, support_{side} = f.support "
                f"FROM {session.stream(found.schema, [found])} AS f WHERE d.number = f.number"
            )
    session.execute(
        f"UPDATE {table} SET change = $left WHERE change = 'gone' AND support_after IS DISTINCT FROM 0", left=LEFT
    )
