"""Finds what tells apart the orders that share a number: their file, place, day or customer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skybasket.loading import moments, syntax
from skybasket.loading.chooser import FILE_NAME
from skybasket.loading.evidence import Evidence, StagedColumn

STRAY = 0.01  # The share of numbers with two places, days or customers that slips and back orders can explain.
UNTIMED = r"regexp_replace({}, '[ T,]+\d+:.*', '')"
MOST_OVERNIGHT, OVERNIGHT_A_NIGHT = 1 / 3, 5


class Part(NamedTuple):
    """Something to add to the key."""

    what: str
    option: str
    sql: str  # Over the evidence's lines.


def missing_parts(evidence: Evidence) -> list[Part]:
    """Each part tells apart orders that those before it do not."""
    parts = list(_file(evidence))
    if not (columns := evidence.hints("place", "day", "customer")):
        return parts
    differs = " OR ".join(_differs(f"min({column.staged})", f"max({column.staged})") for column in columns)
    if not evidence.session.rows(f"SELECT 1 {evidence.sample} GROUP BY transaction HAVING {differs} LIMIT 1"):
        return parts
    for kind in ("place", "day", "customer"):
        for column in evidence.hints(kind):
            if (_spans_days if kind == "day" else _spans_values)(evidence, column, parts):
                part = _day(evidence, column) if kind == "day" else (column.name, column.text)
                parts.append(Part(repr(column.name), *part))
    return parts


def _differs(low: str, high: str) -> str:
    """A quick first look, which passes over lines that differ only in their time of day."""
    untimed = (UNTIMED.format(f"{end}::VARCHAR") for end in (low, high))
    return f"CASE WHEN {low} <> {high} THEN {' <> '.join(untimed)} END"


def count_with(evidence: Evidence, parts: Sequence[Part]) -> int:
    return evidence.figures(evidence.lines, orders=f"count(DISTINCT {_key(parts)})").orders


def _key(parts: Sequence[Part]) -> str:
    return f"row({', '.join(['transaction', *(part.sql for part in parts)])})"


def _sales(evidence: Evidence) -> str:
    """A return may carry its sale's number to another day or store."""
    return f"{evidence.sample} WHERE coalesce(amount >= 0, true)"


def _file(evidence: Evidence) -> Iterator[Part]:
    several = len(evidence.raw.sources) > 1
    if several and evidence.measure("shared_by_files", staged=f"({evidence.lines})").shared:
        yield Part("file", FILE_NAME, "source")


def _spans_values(evidence: Evidence, column: StagedColumn, parts: Sequence[Part]) -> bool:
    text = f"lower({column.text})"
    orders = f"SELECT min({text}) <> max({text}) AS split {_sales(evidence)} GROUP BY {_key(parts)}"
    found = evidence.figures(orders, split="count(*) FILTER (split)", orders="count(*)")
    return found.split > STRAY * found.orders


def _spans_days(evidence: Evidence, day: StagedColumn, parts: Sequence[Part]) -> bool:
    clock = next((column.text for column in evidence.hints("clock")), "NULL")
    suspects = (
        f"SELECT {_key(parts)} AS suspect, {day.text} AS day, {clock} AS clock {_sales(evidence)} AND day IS NOT NULL "
        "QUALIFY min(day) OVER (PARTITION BY suspect) <> max(day) OVER (PARTITION BY suspect)"
    )
    readings = moments.readings(evidence.session, "SELECT DISTINCT 0 AS source, date AS text FROM written")
    found = evidence.measure("days", suspects=suspects, readings=readings)
    orders = evidence.figures(_sales(evidence), orders=f"count(DISTINCT {_key(parts)})").orders
    nightly = found.overnight * evidence.thinning > OVERNIGHT_A_NIGHT * found.nights
    return found.apart > STRAY * orders or found.overnight > (5 * STRAY if nightly else MOST_OVERNIGHT) * orders


def _day(evidence: Evidence, day: StagedColumn) -> tuple[str, str]:
    """The day alone, as an option and as SQL, since the lines of one order may be seconds apart."""
    number = f"TRY_CAST({day.text} AS DOUBLE)"
    found = evidence.figures(
        evidence.sample,
        timed=rf"bool_or(regexp_matches({day.text}, '\d:\d\d'))",
        iso=rf"bool_and(regexp_matches({day.text}, '^\d{{4}}-\d\d-\d\d'))",
        largest=f"coalesce(max({number}), 0)",
        serial=f"bool_or({number} % 1 <> 0)",
    )
    name = syntax.as_column(day.name)
    if found.timed and found.iso:
        return f"{name}::DATE", f"left({day.text}, 10)"
    if found.timed:
        return UNTIMED.format(name), UNTIMED.format(day.text)
    units = {1e13: 1_000_000, 1e11: 86_400_000, 1e8: 86_400}  # Of 20240131235959, and of Unix time.
    if (unit := next((unit for least, unit in units.items() if found.largest > least), 1)) > 1 or found.serial:
        return f"floor({name} / {unit})", f"floor({number} / {unit})"
    return day.name, day.text
