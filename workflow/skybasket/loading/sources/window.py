"""What a sync reads, and the SQL with which a source's own database picks those rows out.

That SQL may pick too many. Which of them count is settled once they are read, in the same way for every source.
"""

from collections.abc import Sequence, Set
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import batched
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from skybasket.common.sqltext import key_parts

MOST_LOOKED_UP = 10_000  # If the source lacks more of the stored transactions, reading it all is simpler.
LONGEST_LIST = 1000  # Oracle's limit for IN.
ISO_DAY = "'____-__-__%'"


class Window(NamedTuple):
    since: date
    missing_since: date | None  # The first day of the transactions that the last sync missed, if that is earlier.
    known_ids: Set[str]  # Of the dataset's transactions from `since` on.
    changed_since: datetime | Decimal | None  # With --changed-at, once a load has seen a value.


class WindowColumns(NamedTuple):
    """A window, with the positions in a source of the columns that it is about."""

    window: Window
    key: Sequence[int]
    time: int
    changed_at: int | None


class SourceDatabase(Protocol):
    def rows(self, sql: str) -> Sequence[Sequence[Any]]: ...

    def literal(self, value: Any) -> str: ...

    def first_value(self, field: str, relation: str) -> Any:
        """One that is not NULL, if there is any. Its type shows how the field can be compared."""


class Narrowed(NamedTuple):
    relation: str
    first_day: date | None  # The oldest of all the source's rows.


def narrow(database: SourceDatabase, relation: str, fields: Sequence[str], wanted: WindowColumns) -> Narrowed | None:
    """A relation that has every line of the window's transactions, or None if the columns' types do not allow one."""
    window, time, key = wanted.window, fields[wanted.time], [fields[at] for at in wanted.key]
    conditions = [_from_on(database, relation, time, window.missing_since or window.since), f"{time} IS NULL"]
    if wanted.changed_at is not None:
        conditions.append(_from_on(database, relation, fields[wanted.changed_at], window.changed_since))
    if None in conditions:
        return None
    is_recent = " OR ".join(map(str, conditions))
    aliased = ", ".join(f"{field} AS skybasket_key_{at}" for at, field in enumerate(key))
    keys = f"SELECT DISTINCT {aliased} FROM {relation} WHERE "

    found = {tuple(map(_as_id, row)) for row in database.rows(keys + is_recent)}
    if any(None in one for one in found):  # A join would pass over these bad rows in silence.
        return None
    # A stored transaction that is not among these may be gone, or may have been given an earlier day.
    missing = {key_parts(one, len(key)) for one in window.known_ids}.difference(found)
    if (lookups := _lookups(database, relation, key, sorted(missing))) is None:
        return None
    keys = " UNION ".join(keys + condition for condition in (is_recent, *lookups))
    same_key = " AND ".join(f"{field} = skybasket_key_{at}" for at, field in enumerate(key))

    [(oldest,)] = database.rows(f"SELECT min({time}) FROM {relation}")
    first_day = None
    with suppress(ValueError):
        first_day = date.fromisoformat(str(oldest)[:10])
    return Narrowed(f"{relation} JOIN ({keys}) skybasket_keys ON {same_key}", first_day)


def _from_on(database: SourceDatabase, relation: str, field: str, start: date | Decimal | None) -> str | None:
    example = database.first_value(field, relation)
    if isinstance(start, Decimal):
        return f"{field} >= {start:f}" if isinstance(example, int | float | Decimal) else None
    if start is None:
        return None
    day = start.date() if isinstance(start, datetime) else start
    day_before = day - timedelta(1)  # The source may place midnight in another zone.
    if isinstance(example, str):
        return f"{field} >= {database.literal(str(day_before))} OR {field} NOT LIKE {ISO_DAY}"
    if isinstance(example, datetime):
        return f"{field} >= {database.literal(str(day_before) if example.tzinfo else start)}"
    return f"{field} >= {database.literal(day)}" if isinstance(example, date) else None


def _as_id(value: Any) -> str | None:
    """As a load would store it. A mistake here only has a transaction looked up needlessly."""
    return None if value is None else str(value).strip().removesuffix(".0")


def _lookups(
    database: SourceDatabase, relation: str, key: Sequence[str], ids: Sequence[Sequence[str]]
) -> list[str] | None:
    """Conditions that find the rows with these ids. Each part of the key is looked up by itself."""
    if len(ids) > MOST_LOOKED_UP:
        return None
    kinds = [type(database.first_value(field, relation)) for field in key] if ids else []
    if not set(kinds) <= {int, float, Decimal, str, UUID, date, datetime}:
        return None
    conditions = []
    for batch in batched(ids, LONGEST_LIST, strict=False):
        columns = zip(*batch, strict=True)
        lists = [_literals(database, texts, kind) for texts, kind in zip(columns, kinds, strict=True)]
        if all(lists):
            conditions.append(" AND ".join(f"{field} IN ({values})" for field, values in zip(key, lists, strict=True)))
    return conditions


def _literals(database: SourceDatabase, texts: Sequence[str], kind: Any) -> str:
    """Of those that a column of this kind can hold."""
    values = []
    for text in dict.fromkeys(texts):
        with suppress(ValueError, ArithmeticError):
            value = kind.fromisoformat(text) if issubclass(kind, date) else kind(text)
            values.append(database.literal(str(value) if kind is UUID else value))
    return ", ".join(values)
