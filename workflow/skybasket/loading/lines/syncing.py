"""Keeps the rows that a sync is about: every line of each transaction that is recent, or has changed."""

from dataclasses import replace
from datetime import date

from skybasket.common.errors import InputError
from skybasket.loading.lines.valuation import Valuation
from skybasket.loading.request import Request
from skybasket.loading.rows.raw import Rows
from skybasket.loading.sources.window import Window
from skybasket.loading.values.changes import read_changes, seen_before
from skybasket.loading.values.times import TimeReader
from skybasket.store import datasets, days, missing
from skybasket.store.session import Session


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
        since, missed if missed and missed < since else None, frozenset(stored["id"].to_pylist()), seen_before(request)
    )


def keep_window(session: Session, rows: Rows) -> Rows:
    request, raw = rows.inputs.request, rows.raw
    if request.mode != "sync":
        return rows
    changed_at = None
    if "changed_at" in raw.types:
        changed_at, latest = read_changes(session, raw, request)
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
    if request.origin.place.url and not source.narrowed and has_changed != "true":
        note = (
            "All rows were fetched. The database picks out the recent ones if the order's id and its time are plain "
            "columns, every row has an id, and the time is a date or ISO text. Compute any expression in --query."
        )
        return replace(rows, notes=[note])
    return rows
