"""Keeps the rows that a sync is about: every line of each transaction that is recent, or has changed."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.loading.lines.valuation import Valuation
from skybasket.loading.request import Request
from skybasket.loading.rows.raw import Raw, Rows
from skybasket.loading.sources.window import Window
from skybasket.loading.values.times import TimeReader
from skybasket.store import datasets, days, missing
from skybasket.store.provenance import LatestChange
from skybasket.store.session import Session

# A value of --changed-at, as a number and as a time.
AS_NUMBER = "TRY_CAST(changed_at::VARCHAR AS DECIMAL(38, 6))"
AS_TIME = "timezone('UTC', TRY_CAST(changed_at::VARCHAR AS TIMESTAMPTZ))"


def window_of(session: Session, request: Request) -> Window | None:
    """None if everything is to be read."""
    dataset, start = request.stored, request.changing.sync
    if not dataset or not start or start == "all":
        return None
    days.require_time(dataset, f"--sync {start}")
    if "-" in start:
        since = date.fromisoformat(start)
    elif newest := days.newest(session, days.times_of(session, dataset), days.loaded_on(dataset)):
        since = days.first_of_last(days.in_span(start), newest)
    else:
        return None
    stored = session.arrow(f"{datasets.ids_of(session, dataset, 'transaction')} AND time >= DATE '{since}'")
    missed = missing.first_day(session, dataset)
    return Window(
        since, missed if missed and missed < since else None, frozenset(stored["id"].to_pylist()), _seen_before(request)
    )


def _seen_before(request: Request) -> datetime | Decimal | None:
    latest = request.remembered.latest_change
    if not latest or plain(latest.column) != plain(request.changing.changed_at or ""):
        return None
    return datetime.fromisoformat(latest.value) if ":" in latest.value else Decimal(latest.value)


def keep_window(session: Session, rows: Rows) -> Rows:
    request, raw = rows.inputs.request, rows.raw
    if request.mode != "sync":
        return rows
    changed_at = None
    if "changed_at" in raw.types:
        changed_at, latest = _latest_change(session, raw, _seen_before(request))
        rows = replace(rows, latest_change=latest)
    if not (window := request.window):
        return rows
    assert request.stored
    if "time" not in raw.types and not raw.layout.time:
        raise InputError(
            f"--sync needs times, and {raw.sources[0].name} no longer has {request.stored.time_column!r}. "
            "Nothing was changed. If that was renamed, give its new name with --time."
        )

    placed = f"({Valuation(session, rows).placed()})" if raw.layout.key or raw.layout.time else raw.table
    times = TimeReader(session, raw, placed, f"FROM {placed}", request).read()
    if times.problem and not times.column:
        raise InputError(f"--sync needs times. {times.problem.cause} Nothing was changed. Add {times.problem.options}.")
    if changed_at is None:
        has_changed = "false"
    elif window.changed_since is None:  # No load has seen the column, so anything may have changed.
        has_changed = "true"
    else:
        has_changed = f"{changed_at} >= '{window.changed_since}'"
    timed = f"SELECT source, line, transaction, {times.known} AS sold_at, {has_changed} AS has_changed"
    timed = session.temporary(f"{timed} FROM {placed} {times.join}")
    stored = f"{datasets.ids_of(session, request.stored, 'transaction')} AND time >= DATE '{window.since}'"
    was_missed = missing.is_among(session, request.stored) if window.missing_since else "false"
    kept = session.sql(
        "load/window", rows=raw.table, timed=timed, since=window.since, stored=stored, was_missed=was_missed
    )

    source = raw.sources[0]
    first_day = (
        source.narrowed.first_day if source.narrowed else session.value(f"SELECT min(sold_at)::DATE FROM {timed}")
    )
    rows = replace(rows, raw=raw.replaced_by(session, kept), first_day=first_day)
    session.drop(timed)
    if request.origin.place.url and (raw.layout.time or not raw.layout.window):
        note = "All rows were fetched, since the time or the key is an expression. Compute it in --query instead."
        return replace(rows, notes=[note])
    return rows


def _latest_change(session: Session, raw: Raw, before: datetime | Decimal | None) -> tuple[str, LatestChange | None]:
    """SQL for the column's values, and the latest of them.

    One in the future would hide every change until then, so it does not count. The source's zone is not known, and
    the earlier of two clocks only has more read.
    """
    column, now = raw.title("changed_at"), min(datetime.now(), datetime.now(UTC).replace(tzinfo=None))
    values = f"SELECT DISTINCT changed_at FROM {raw.table} WHERE problem IS NULL AND changed_at IS NOT NULL"
    count, numbers, unread, number, time = session.row(
        f"SELECT count(*), count(number), min(changed_at::VARCHAR) FILTER (time IS NULL), max(number), "
        f"max(time) FILTER (time <= $now) FROM (SELECT *, {AS_NUMBER} AS number, {AS_TIME} AS time FROM ({values}))",
        now=now,
    )
    is_number = numbers == count if count else isinstance(before, Decimal)
    if unread is not None and not is_number:
        raise InputError(
            f"--changed-at needs numbers, or times such as 2025-03-01 14:30:00, and {column!r} has {unread[:40]!r}."
        )
    if before is not None and is_number != isinstance(before, Decimal):
        raise InputError(f"{column!r} has changed between numbers and times. Load everything again with --replace.")
    latest = max((one for one in (number if is_number else time, before) if one is not None), default=None)
    return AS_NUMBER if is_number else AS_TIME, None if latest is None else LatestChange(column, str(latest))
