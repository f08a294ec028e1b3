"""Checks on what one order is: its numbers may start anew in each file, place or day, or for each customer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skybasket.common.sqltext import literal
from skybasket.common.wording import pasted
from skybasket.loading import dates
from skybasket.loading.checks.evidence import Evidence, StagedColumn
from skybasket.loading.columns.chooser import FILE_NAME
from skybasket.loading.expressions.syntax import as_column
from skybasket.loading.names import NO_IDS
from skybasket.loading.questions import ORDER, Doubt, Offer

STRAY = 0.01  # The share of numbers with two places, days or customers that slips and back orders can explain.
SHARED_BILLS = 0.3  # The same for customers, where the days show no restart.
MOST_OVERNIGHT, OVERNIGHT_A_NIGHT = 1 / 3, 5


class Part(NamedTuple):
    """Something to add to the key."""

    what: str
    option: str
    sql: str  # Over the evidence's lines.


def numbers_restart(evidence: Evidence) -> Iterator[Doubt]:
    if not (parts := _missing_parts(evidence)):
        return
    key = evidence.key
    cause = f"Lines with the same {' and '.join(map(repr, key))} differ in {' and '.join(part.what for part in parts)}"
    longer = {"transaction": [*(part.option for part in parts), *key]}
    if evidence.request.chose("transaction"):
        yield Doubt(ORDER, f"{cause}. If the numbers restart, give {pasted(longer)}.")
        return
    offers = [
        Offer(longer, "if the numbers restart"),
        Offer({"transaction": key}, "if a number is one order", overrules=True),
    ]
    if [part.what for part in parts] == ["file"] and evidence.request.mode in ("create", "follow"):
        offers.append(Offer({"append": True}, "with `load`, if the files overlap and a repeated order counts once"))
    yield Doubt(ORDER, f"{cause}, so they may be different orders.", offers)


def order_id_is_a_placeholder(evidence: Evidence) -> Iterator[Doubt]:
    """Lines without an order would make one large basket."""
    if not (column := evidence.role("transaction")) or evidence.raw.types["transaction"] != "VARCHAR":
        return
    found = evidence.session.rows(
        f"SELECT transaction FROM ({evidence.lines}) WHERE transaction IN ({', '.join(map(literal, NO_IDS))}) "
        "GROUP BY transaction HAVING min(item) <> max(item) ORDER BY transaction"
    )
    if words := ", ".join(literal(word) for (word,) in found):
        offers = [
            evidence.only(f"{as_column(column.name)} NOT IN ({words})", "to leave those lines out"),
            Offer({"transaction": column.name}, "if that is an order's id", overrules=True),
        ]
        cause = f"Some lines have {words} as their {column.name!r}, and would count as one order."
        yield Doubt(ORDER, cause, offers if evidence.guessed("transaction") else ())


def _missing_parts(evidence: Evidence) -> list[Part]:
    """Each part tells apart orders that those before it do not."""
    parts = list(_file(evidence))
    if not (columns := evidence.hints("place", "day", "customer")):
        return parts
    differs = " OR ".join(_differs(f"min({column.staged})", f"max({column.staged})") for column in columns)
    if not evidence.session.rows(f"SELECT 1 {evidence.sample} GROUP BY transaction HAVING {differs} LIMIT 1"):
        return parts
    for column in evidence.hints("place"):
        if _share_split(evidence, column, parts) > STRAY:
            parts.append(Part(repr(column.name), column.name, column.text))
    for column in evidence.hints("day"):
        if _spans_days(evidence, column, parts):
            parts.append(_day(evidence, column))
    for column in evidence.hints("customer"):
        is_unlikely = evidence.hints("day") and not parts and not evidence.layout.key
        if _share_split(evidence, column, parts) > (SHARED_BILLS if is_unlikely else STRAY):
            parts.append(Part(repr(column.name), column.name, column.text))
    return parts


def _differs(low: str, high: str) -> str:
    """A quick first look, which passes over lines that differ only in their time of day."""
    untimed = (dates.without_clock(f"{end}::VARCHAR") for end in (low, high))
    return f"CASE WHEN {low} <> {high} THEN {' <> '.join(untimed)} END"


def _key(parts: Sequence[Part]) -> str:
    return f"row({', '.join(['transaction', *(part.sql for part in parts)])})"


def _sales(evidence: Evidence) -> str:
    """A return may carry its sale's number to another day or store."""
    return f"{evidence.sample} WHERE coalesce(amount >= 0, true)"


def _file(evidence: Evidence) -> Iterator[Part]:
    several = len(evidence.raw.sources) > 1
    if several and evidence.measure("shared_by_files", staged=f"({evidence.lines})").shared:
        yield Part("file", FILE_NAME, "source")


def _share_split(evidence: Evidence, column: StagedColumn, parts: Sequence[Part]) -> float:
    """Of the orders, those whose lines differ in a column."""
    text = f"lower({column.text})"
    orders = f"SELECT min({text}) <> max({text}) AS split {_sales(evidence)} GROUP BY {_key(parts)}"
    found = evidence.figures(orders, split="count(*) FILTER (split)", orders="count(*)")
    return found.split / max(found.orders, 1)


def _spans_days(evidence: Evidence, day: StagedColumn, parts: Sequence[Part]) -> bool:
    clocks = evidence.hints("clock")
    text = dates.with_clock(day.text, clocks[0].text) if clocks else day.text
    suspects = (
        f"SELECT {_key(parts)} AS suspect, {day.text} AS day, {text} AS text {_sales(evidence)} AND day IS NOT NULL "
        "QUALIFY min(day) OVER (PARTITION BY suspect) <> max(day) OVER (PARTITION BY suspect)"
    )
    readings = dates.readings(evidence.session, "SELECT DISTINCT 0 AS source, text FROM written")
    found = evidence.measure("days", suspects=suspects, readings=readings, date=dates.without_clock("text"))
    orders = evidence.figures(_sales(evidence), orders=f"count(DISTINCT {_key(parts)})").orders
    nightly = found.overnight * evidence.thinning > OVERNIGHT_A_NIGHT * found.nights
    return found.apart > STRAY * orders or found.overnight > (5 * STRAY if nightly else MOST_OVERNIGHT) * orders


def _day(evidence: Evidence, day: StagedColumn) -> Part:
    """The day alone, since the lines of one order may be seconds apart."""
    texts = evidence.session.rows(f"SELECT DISTINCT {day.text} AS text {evidence.sample} WHERE text IS NOT NULL")
    formula = dates.day_of("{}", [text for (text,) in texts])
    if formula == "{}":
        return Part(repr(day.name), day.name, day.text)
    value = f"TRY_CAST({day.text} AS DOUBLE)" if formula.startswith("floor") else day.text
    return Part(repr(day.name), formula.format(as_column(day.name)), f"TRY({formula.format(value)})")
