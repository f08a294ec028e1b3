"""Divides a scope's transactions into earlier ones, to learn from, and later ones, to test on."""

import logging
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.store.datasets import Dataset
from skybasket.store.days import require_time
from skybasket.store.session import Session
from skybasket.store.transactions import Chosen

log = logging.getLogger(__name__)


class Holdout(NamedTuple):
    earlier: Chosen
    later: Chosen  # Without the groups that have no earlier ones.
    later_transactions: int
    later_from: str | None  # The first day held out. None if there are no times, and the order of loading decided.
    words: str  # Such as "the first 70 orders, and tested on the last 30, from 2025-03-01 on".
    untimed: int  # Transactions that could not be placed,
    unmatched: int  # and later ones of groups that have no earlier ones.

    def announce(self) -> None:
        if self.untimed:
            log.info("Left out: %s without a time.", counted(self.untimed, "transaction"))
        if self.unmatched:
            log.info("Left out: %s of groups with no earlier ones.", counted(self.unmatched, "later transaction"))


def split(session: Session, dataset: Dataset, chosen: Chosen | None, holdout: str) -> Holdout:
    """`holdout` is the first of the later days, or a percentage of each group's transactions, rounded up."""
    rows = f"{session.mining}.stored_transactions" + (f" JOIN {chosen.table} AS c USING (tid)" if chosen else "")
    rows = f"SELECT tid, {'c.group_id' if chosen else 0} AS group_id, time, transaction FROM {rows} WHERE {dataset.own}"
    timed, total = session.row(f"SELECT count(time), count(*) FROM ({rows})")
    if is_share := holdout.endswith("%"):
        is_later = f"(place - 1) * 100 < total * {holdout[:-1]}"
    else:
        require_time(dataset, "--holdout with a date")
        is_later = f"time >= DATE '{holdout}'"
    # Ids break ties, so that the order of the rows does not. Shorter ones come first, as numbers do.
    by_time = timed or not is_share
    table = session.temporary(
        session.sql(
            "plan/holdout", transactions=rows + " AND time IS NOT NULL" * bool(by_time), is_later=is_later,
            latest_first="time DESC, length(transaction) DESC, transaction DESC" if by_time else "tid DESC",
        )
    )  # fmt: skip
    earlier, later, later_from, until, first, last = session.row(
        "SELECT count(*) FILTER (NOT is_later), count(*) FILTER (is_later), min(time::DATE) FILTER (is_later), "
        f"max(time::DATE) FILTER (NOT is_later), min(time)::DATE, max(time)::DATE FROM {table}"
    )
    learned = f"group_id IN (SELECT group_id FROM {table} WHERE NOT is_later)"
    tested = session.value(f"SELECT count(*) FROM {table} WHERE is_later AND {learned}")
    if earlier and later and not tested:
        raise InputError(f"--holdout {holdout} leaves no group with both earlier and later transactions. Try 30%.")
    if not (earlier and later):
        fix = (
            "It needs more transactions, or a smaller share."
            if is_share
            else "Give a day among them, or a share such as 30%."
        )
        raise InputError(
            f"--holdout {holdout} leaves no {'later transactions to test on' if earlier else 'earlier transactions'}. "
            + (f"These run from {first} to {last}. " if first else "")
            + fix
        )
    if not by_time:
        where = "in the order of the file, since they have no times"
    elif is_share and chosen and len(chosen.groups) > 1:
        where = "each group by itself"
    else:
        where = f"from {'partway through ' * (until == later_from)}{later_from} on"
    words = f"the first {counted(earlier, 'order')}, and tested on the last {tested:,}, {where}"
    parts = (
        f"(SELECT tid, group_id FROM {table} WHERE {side})" for side in ("NOT is_later", f"is_later AND {learned}")
    )
    before, after = (chosen._replace(table=part) if chosen else Chosen(part) for part in parts)
    return Holdout(
        before, after, tested, later_from and str(later_from), words, total - earlier - later, later - tested
    )
