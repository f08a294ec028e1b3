"""Which day is a dataset's newest. `--last`, `--sync` and `--keep-days` all count back from it."""

from datetime import UTC, date, datetime, timedelta

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

MOST_STRAYS, MANY, QUIET_DAYS = 2, 20, 31


def require_time(dataset: Dataset, option: str) -> None:
    if dataset.last_time is None and (dataset.transactions or not dataset.time_column):
        how = dataset.provenance.time_problem or f"{dataset.again_with} --time COLUMN, which names their day or time."
        raise InputError(f"{option} needs times, and {dataset.dataset!r} has none. {how}")


def times_of(session: Session, dataset: Dataset, next_tid: int | None = None) -> str:
    """A query of each transaction's `time`. With `next_tid`, only of those that were there when that was the next."""
    rows = f"{session.mining}.stored_transactions WHERE {dataset.own}"
    return f"SELECT time FROM {rows}" + ("" if next_tid is None else f" AND tid < {next_tid}")


def newest(session: Session, times: str, today: date) -> date | None:
    """Of a query with `time`. A day after today is taken for a slip, unless there is no other."""
    past = "max(time) FILTER (time < $today::DATE + 1)"
    return session.value(f"SELECT coalesce({past}, max(time))::DATE FROM ({times})", today=today)


def local_day(moment: datetime) -> date:
    """The day on this machine's calendar, at a time that the store has in UTC."""
    return moment.replace(tzinfo=UTC).astimezone().date()


def loaded_on(dataset: Dataset) -> date:
    """A day after this one was in the future when it was loaded, even if it has come since."""
    return local_day(dataset.loaded_at)


def first_day_kept(session: Session, times: str, keep_days: int, today: date) -> date | None:
    """Of a query with `time`. One mistyped date, far after all others, must not have those deleted."""
    if not (last := newest(session, times, today)):
        return None
    first = first_of_last(keep_days, last)
    kept, others, before = session.row(
        "SELECT count(*) FILTER (time::DATE BETWEEN $first AND $last), count(*) FILTER (time < $first), "
        f"max(time::DATE) FILTER (time < $first) FROM ({times})",
        first=first,
        last=last,
    )
    if kept <= MOST_STRAYS and others >= MANY and (last - before).days > max(keep_days, QUIET_DAYS):
        raise InputError(
            f"--keep-days {keep_days} would keep only {counted(kept, 'transaction')}, up to {last}, and all {others:,} "
            f"others are from {before} or earlier. That date may be a slip, so nothing was changed. Correct it, or "
            "delete the others with --before."
        )
    return first


def in_span(span: str) -> int:
    """The days in 90d or 12w."""
    return int(span[:-1]) * (7 if span.endswith("w") else 1)


def first_of_last(days: int, newest: date) -> date:
    return newest - timedelta(min(days, newest.toordinal()) - 1)
