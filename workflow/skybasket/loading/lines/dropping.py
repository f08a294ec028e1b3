"""Whole transactions that a load reads and does not store: those left out, and those too old to keep."""

from dataclasses import replace
from datetime import date

from skybasket.common.errors import InputError
from skybasket.loading.lines.record import Lines
from skybasket.store import datasets, days
from skybasket.store.session import Session


def find_dropped(session: Session, lines: Lines) -> Lines:
    """Those of which --where and the statuses have left no line. The dataset may still hold them."""
    if not (lines.request.continued and (lines.filtered or lines.left_out)):
        return lines
    rows = f"SELECT transaction, item, coalesce(sold, amount) < 0 AS is_negative, {lines.times.known} AS time"
    rows += f" FROM ({lines.valuation.unfiltered()}) {lines.times.join} WHERE problem IS NULL"
    kept = f"(SELECT transaction FROM {lines.table.name})"
    return replace(lines, dropped=session.temporary(f"FROM ({rows}) ANTI JOIN {kept} USING (transaction)"))


def drop_expired(session: Session, lines: Lines) -> Lines:
    """New ones that --keep-days would remove at once. Storing them would make each try of a job a new version."""
    request = lines.request
    if not request.changing.keep_days:
        return lines
    stored = request.continued
    if not lines.times.column and not (stored and stored.time_column):
        raise InputError("--keep-days needs times, and these lines have none. Name their column with --time.")
    times = session.temporary(
        f"SELECT transaction, min({lines.times.known}) AS time FROM {lines.table.name} {lines.times.join} GROUP BY 1"
    )
    every_time = f"SELECT time FROM {times}"
    if stored:
        others = f"transaction NOT IN (SELECT transaction::VARCHAR FROM {times})"
        every_time += f" UNION ALL {days.times_of(session, stored)} AND {others}"
    if not (first_day := days.first_day_kept(session, every_time, request.changing.keep_days, date.today())):
        return lines
    expired = f"SELECT transaction FROM {times} WHERE time < DATE '{first_day}'"
    if stored:  # One that it has may be moving to such a day.
        expired += f" AND transaction::VARCHAR NOT IN ({datasets.ids_of(session, stored, 'transaction')})"
    if not session.rows(f"{expired} LIMIT 1"):
        return lines
    session.execute(f"DELETE FROM {lines.table.writable()} WHERE transaction IN ({expired})")
    return lines.recounted(session)
