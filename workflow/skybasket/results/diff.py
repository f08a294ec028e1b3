"""Compares two runs' patterns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from skybasket.errors import InputError
from skybasket.results.selection import require_succeeded
from skybasket.store.session import Session


@dataclass(frozen=True)
class Difference:
    before: int
    after: int
    new: int
    gone: int
    changed: int
    unchanged: int
    patterns: list[dict[str, Any]]  # The largest changes in utility first.


def compare(session: Session, before: dict[str, Any], after: dict[str, Any], limit: int | None) -> Difference:
    for run in (before, after):
        require_succeeded(run)
    if before["parameters"].get("per_group") != after["parameters"].get("per_group"):
        raise InputError("Only one of these runs is --per-group, so none of their patterns correspond.")
    if limit is not None and limit < 0:
        raise InputError("--limit must not be negative.")
    table = session.temporary(session.sql("results/diff", before=before["run_id"], after=after["run_id"]))
    counts = dict(session.rows(f"SELECT change, count(*) FROM {table} GROUP BY change"))
    new, gone, changed = (counts.get(change, 0) for change in ("new", "gone", "changed"))
    patterns = session.records(
        f"FROM {table} ORDER BY abs(utility_change) DESC, group_key, items LIMIT $limit", limit=limit
    )
    return Difference(
        before["run_id"],
        after["run_id"],
        new,
        gone,
        changed,
        after["pattern_count"] - new - changed,
        patterns,
    )
