"""Divides a scope's transactions into earlier ones, to learn from, and later ones, to test on."""

from __future__ import annotations

from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session
from skybasket.store.transactions import Chosen, require_time


class Holdout(NamedTuple):
    earlier: Chosen
    later: Chosen
    later_transactions: int
    later_from: str | None  # The first day held out. None if there are no times, and the order of loading decided.
    untimed: int  # Transactions that are in neither part.


def split(session: Session, dataset: Dataset, chosen: Chosen | None, holdout: str) -> Holdout:
    """`holdout` is the first of the later days, or a percentage of each group's transactions, rounded up."""
    rows = f"{session.mining}.stored_transactions" + (f" JOIN {chosen.table} AS c USING (tid)" if chosen else "")
    rows = f"SELECT tid, {'c.group_id' if chosen else 0} AS group_id, time, transaction FROM {rows} WHERE {dataset.own}"
    timed, total = session.row(f"SELECT count(time), count(*) FROM ({rows})")
    if holdout.endswith("%"):
        is_later = f"(place - 1) * 100 < total * {holdout[:-1]}"
    else:
        require_time(dataset, "--holdout with a date")
        is_later = f"time >= DATE '{holdout}'"
    # Ids break ties, so that the order of the rows does not. Shorter ones come first, as numbers do.
    by_time = timed or not holdout.endswith("%")
    table = session.temporary(
        session.sql(
            "plan/holdout", transactions=rows + " AND time IS NOT NULL" * bool(by_time), is_later=is_later,
            latest_first="time DESC, length(transaction) DESC, transaction DESC" if by_time else "tid DESC",
        )
    )  # fmt: skip
    earlier, later, later_from, first, last = session.row(
        "SELECT count(*) FILTER (NOT is_later), count(*) FILTER (is_later), "
        f"(min(time) FILTER (is_later))::DATE::VARCHAR, min(time)::DATE, max(time)::DATE FROM {table}"
    )
    if not (earlier and later):
        raise InputError(
            f"--holdout {holdout} leaves no {'later transactions to test on' if earlier else 'earlier transactions'}."
            + (f" These run from {first} to {last}." if first else "")
            + " Give a day among them, or a share such as 30%."
        )
    parts = (f"(SELECT tid, group_id FROM {table} WHERE {side})" for side in ("NOT is_later", "is_later"))
    before, after = (chosen._replace(table=part) if chosen else Chosen(part) for part in parts)
    return Holdout(before, after, later, later_from, total - earlier - later)
