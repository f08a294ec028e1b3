"""Reads the column that --changed-at names: times, or rising numbers."""

from datetime import datetime
from decimal import Decimal

from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.loading import dates
from skybasket.loading.request import Request
from skybasket.loading.rows.raw import Raw
from skybasket.store import runs
from skybasket.store.provenance import LatestChange
from skybasket.store.session import Session

TEXT = "changed_at::VARCHAR"
AS_NUMBER = f"TRY_CAST({TEXT} AS DECIMAL(38, 6))"
AS_ISO_TIME = f"CASE WHEN {TEXT} LIKE '____-%' THEN timezone('UTC', TRY_CAST({TEXT} AS TIMESTAMPTZ)) END"


def seen_before(request: Request) -> datetime | Decimal | None:
    """The latest value that an earlier load saw in the same column."""
    latest = request.remembered.latest_change
    if not latest or plain(latest.column) != plain(request.changing.changed_at or ""):
        return None
    return datetime.fromisoformat(latest.value) if ":" in latest.value else Decimal(latest.value)


def read_changes(session: Session, raw: Raw, request: Request) -> tuple[str, LatestChange | None]:
    """SQL for the column's values, and the latest of them."""
    column, before = raw.title("changed_at"), seen_before(request)
    values = session.temporary(
        f"SELECT DISTINCT changed_at FROM {raw.table} WHERE problem IS NULL AND changed_at IS NOT NULL"
    )
    count, numbers = session.row(f"SELECT count(*), count({AS_NUMBER}) FROM {values}")
    is_number = numbers == count if count else isinstance(before, Decimal)
    if is_number:
        value = AS_NUMBER
        latest = session.value(f"SELECT max({value}) FROM {values}")
    else:
        # A time in the future would hide every change until then. The source's zone is not known, and the earlier
        # of two clocks only has more read.
        value, now = _as_time(session, values, column, request), min(datetime.now(), runs.now())
        latest = session.value(
            f"SELECT max(time) FROM (SELECT {value} AS time FROM {values}) WHERE time <= $now", now=now
        )
    if before is not None and is_number != isinstance(before, Decimal):
        raise InputError(f"{column!r} has changed between numbers and times. Load everything again with --replace.")
    latest = max((one for one in (latest, before) if one is not None), default=None)
    return value, None if latest is None else LatestChange(column, str(latest))


def _as_time(session: Session, values: str, column: str, request: Request) -> str:
    """Where they leave open whether the day or the month is first, they are written as the orders' times are."""
    others = f"SELECT 0 AS source, {TEXT} AS text FROM {values} WHERE {AS_ISO_TIME} IS NULL"
    if not session.rows(f"{others} LIMIT 1"):
        return AS_ISO_TIME
    table = session.temporary(dates.readings(session, others))
    if unread := session.value(f"SELECT min(text) FROM {table} WHERE coalesce(day_first, month_first) IS NULL"):
        raise InputError(f"--changed-at needs numbers, or times, and {column!r} has {unread[:40]!r}.")
    day_fits, month_fits, agree = session.row(
        "SELECT count(day_first) = count(*), count(month_first) = count(*), bool_and(day_first = month_first) "
        f"FROM {table}"
    )
    usual = request.options.time_format or (request.stored and request.stored.time_format)
    if day_fits != month_fits:
        order = "day-first" if day_fits else "month-first"
    elif day_fits and (agree or usual in dates.ORDERS):
        order = "day-first" if agree else str(usual)
    else:
        raise InputError(
            f"Nothing shows if {column!r} has the day or the month first. Add --time-format day-first or month-first."
        )
    return f"coalesce({AS_ISO_TIME}, (SELECT {dates.ORDERS[order]} FROM {table} WHERE text = {TEXT}))"
