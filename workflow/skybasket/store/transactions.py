"""Chooses a dataset's transactions by time and by group, and sorts them into periods or groups."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from skybasket.common.errors import InputError, near_matches
from skybasket.common.sqltext import literal
from skybasket.common.wording import counted, flag, plain, quoted
from skybasket.spec.options import ScopeOptions
from skybasket.store import datasets, days
from skybasket.store.datasets import NO_VALUE, Dataset
from skybasket.store.days import require_time
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

log = logging.getLogger(__name__)

# The name of a day's period. Names sort in the order of time. Weeks are ISO 8601's, from Monday.
PERIODS = {
    "week": "strftime(day, '%G-W%V')",
    "month": "strftime(day, '%Y-%m')",
    "quarter": "year(day) || '-Q' || quarter(day)",
    "year": "year(day)::VARCHAR",
}
TIMED = ("since", "until", "last")


class Chosen(NamedTuple):
    table: str  # Of `tid` and `group_id`.
    groups: Sequence[str | None] = (None,)  # By number: their values, as JSON objects.
    period: str | None = None  # If that is all that tells the groups apart.


def choose(
    session: Session, dataset: Dataset, options: ScopeOptions, as_of: RunRow | None, group: str | None
) -> Chosen | None:
    """None means all transactions, as one group. `as_of` a run leaves out what was appended since it began."""
    if not dataset.transactions:
        raise InputError(f"{dataset.dataset!r} has no transactions left. Load some with --append or --sync.")
    parts, conditions = _parts(dataset, options), [dataset.own]
    if as_of and as_of["dataset_next_tid"] < dataset.next_tid:
        conditions.append(f"tid < {as_of['dataset_next_tid']}")
    conditions += [*_days(session, dataset, options, as_of), *_groups(session, dataset, options.only, group)]
    if len(conditions) == 1 and not parts:
        return None
    periods = [name for name, value in parts.items() if value in PERIODS.values()]
    transactions = (
        f"SELECT dataset_id, tid, group_id, {'time' if periods else 'NULL'}::DATE AS day "
        f"FROM {session.mining}.stored_transactions WHERE {' AND '.join(conditions)}"
    )
    if not session.rows(f"{transactions} LIMIT 1"):
        raise _nothing(dataset, options)
    if dataset.untimed and not as_of and any(getattr(options, name) for name in TIMED):
        log.info("Left out: %s without a time.", counted(dataset.untimed, "transaction"))
    if not parts:
        return Chosen(session.temporary(f"SELECT tid, 0 AS group_id FROM ({transactions})"))
    members = ", ".join(f"{literal(name)}, {value}" for name, value in parts.items())
    numbered = session.temporary(session.sql("plan/parts", members=members, transactions=transactions))
    table = session.temporary(
        f"SELECT tid, n.group_id FROM ({transactions}) AS t JOIN {numbered} AS n "
        "ON n.stored_group = t.group_id AND n.day IS NOT DISTINCT FROM t.day"
    )
    groups = session.rows(f"SELECT DISTINCT group_id, group_values FROM {numbered} ORDER BY group_id")
    return Chosen(table, [values for _, values in groups], periods[0] if periods and len(parts) == 1 else None)


def periods_between(session: Session, dataset: Dataset, period: str, first: str, last: str) -> list[str]:
    """With those in which nothing was sold."""
    every_day = "SELECT unnest(generate_series($first::DATE, $last::DATE, INTERVAL 1 DAY)) AS day"
    names = session.rows(
        f"SELECT DISTINCT {PERIODS[period]} FROM ({every_day}) ORDER BY 1",
        first=dataset.first_time,
        last=dataset.last_time,
    )
    return [name for (name,) in names if first <= name <= last]


def by_period(session: Session, dataset: Dataset, chosen: Chosen | None, most: int) -> tuple[str, list[str], Any]:
    """The shortest period of which at most so many have chosen transactions, and all from the first to the last.

    Then an Arrow table of each transaction's `tid`, `group_id` and `place` among those; one more, if it has no time.
    """
    rows = _rows(session, dataset, chosen)
    sold_on = session.temporary(f"SELECT DISTINCT day FROM ({rows}) WHERE day IS NOT NULL")
    for period, name in PERIODS.items():  # noqa: B007
        count, first, last = session.row(f"SELECT count(DISTINCT {name}), min({name}), max({name}) FROM {sold_on}")
        if count <= most:
            break
    names = periods_between(session, dataset, period, first, last) if count else []
    places = session.temporary(f"SELECT day, list_position($names, {name}) - 1 AS place FROM {sold_on}", names=names)
    placed = (
        f"SELECT tid, group_id, coalesce(place, {len(names)}) AS place FROM ({rows}) LEFT JOIN {places} USING (day)"
    )
    return period, names, session.arrow(placed)


def first_and_last_day(session: Session, dataset: Dataset, chosen: Chosen | None) -> tuple[date, date] | None:
    if not (dataset.first_time and dataset.last_time):
        return None
    if chosen is None:
        return dataset.first_time.date(), dataset.last_time.date()
    return session.row(f"SELECT min(day), max(day) FROM ({_rows(session, dataset, chosen)}) HAVING count(day) > 0")


def _rows(session: Session, dataset: Dataset, chosen: Chosen | None) -> str:
    tables = f"{session.mining}.stored_transactions" + (f" JOIN {chosen.table} AS c USING (tid)" if chosen else "")
    group_id = "c.group_id" if chosen else 0
    return f"SELECT tid, {group_id} AS group_id, time::DATE AS day FROM {tables} WHERE {dataset.own}"


def _column(dataset: Dataset, name: str) -> str | None:
    spellings = {plain(column): column for column in dataset.group_columns}
    return name if name in dataset.group_columns else spellings.get(plain(name))


def _no_column(dataset: Dataset, option: str, name: str, others: Sequence[str] = ()) -> InputError:
    known = [*dataset.group_columns, *others]
    return InputError(
        f"{option} needs a group column, and {dataset.dataset!r} has none named {name!r}.{near_matches(name, known)} "
        + f"It may be one of: {', '.join(known)}. " * bool(known)
        + f"{dataset.again_with} --group COLUMN to keep that one."
    )


def _parts(dataset: Dataset, options: ScopeOptions) -> dict[str, str]:
    """SQL for each value that tells the scope's groups apart. A group column wins over a period of its name."""
    if options.per_group and not dataset.group_columns:
        raise InputError(f"--per-group needs groups, and {dataset.dataset!r} has none. Load it with --group COLUMN.")
    parts = {}
    for name in [*dataset.group_columns * options.per_group, *options.by]:
        if column := _column(dataset, name):
            parts[column] = datasets.group_value(column)
        elif plain(name) in PERIODS:
            require_time(dataset, f"--by {name}")
            parts[plain(name)] = PERIODS[plain(name)]
        else:
            raise _no_column(dataset, "--by", name, list(PERIODS))
    return parts


def _days(session: Session, dataset: Dataset, options: ScopeOptions, as_of: RunRow | None) -> Iterator[str]:
    for name in (name for name in TIMED if getattr(options, name)):
        require_time(dataset, flag(name))
    since = options.since
    if options.last:
        today = days.local_day(as_of["started_at"]) if as_of else date.today()
        times = days.times_of(session, dataset, as_of["dataset_next_tid"] if as_of else None)
        if newest := days.newest(session, times, today):
            since = str(days.first_of_last(days.in_span(options.last), newest))
    if since:
        yield f"time >= DATE '{since}'"
    if options.until:
        yield f"time < DATE '{options.until}' + 1"


def _groups(session: Session, dataset: Dataset, only: Sequence[str], key: str | None) -> Iterator[str]:
    """Values of one column are alternatives, and those of different columns must all hold."""
    if key is not None:
        yield f"group_id = {datasets.group_number(session, dataset, key)}"
    wanted = defaultdict(list)
    for text in only:
        # A column that is an expression may itself hold the sign, and so may a value.
        splits = [(_column(dataset, text[:at]), text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
        column, value = next((split for split in splits if split[0]), (None, ""))
        if column is None:
            raise _no_column(dataset, "--only", text.partition("=")[0].strip())
        wanted[column].append(value.strip() or NO_VALUE)
    for column, values in wanted.items():
        numbers = defaultdict(list)
        for group, number in datasets.group_numbers(session, dataset).items():
            numbers[json.loads(group)[column] or NO_VALUE].append(number)
        for value in (value for value in values if value not in numbers):
            raise InputError(
                f"--only leaves no lines: {dataset.dataset!r} has no transaction whose {column} is {value!r}."
                + (near_matches(value, numbers) or f" It has values such as {', '.join(map(repr, [*numbers][:5]))}.")
            )
        yield f"group_id IN (SELECT unnest({[number for value in values for number in numbers[value]]}))"


def _nothing(dataset: Dataset, options: ScopeOptions) -> InputError:
    given = [f"{flag(name)} {getattr(options, name)}" for name in TIMED if getattr(options, name)]
    span = f" Its times run from {dataset.first_time:%Y-%m-%d} to {dataset.last_time:%Y-%m-%d}." if given else ""
    given += [f"--only {quoted(text)}" for text in options.only]
    return InputError(f"No lines of {dataset.dataset!r} are left by {' '.join(given)}.{span} Widen the scope.")
