"""Reads the time column. Its whole column decides whether the day or the month comes first, and nothing is guessed."""

import re
from dataclasses import dataclass
from typing import Any

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.common.wording import counted
from skybasket.loading import dates
from skybasket.loading.dates import ORDERS
from skybasket.loading.names import NO_IDS
from skybasket.loading.questions import SPELLING, Doubt, Offer, Question
from skybasket.loading.request import Request
from skybasket.loading.rows.faults import Fault, by_source
from skybasket.loading.rows.raw import Raw
from skybasket.store.provenance import TimeProblem
from skybasket.store.session import Session

SPELLINGS = {
    "day-first": r"day.?first|dd?\W*m", "month-first": r"month.?first|mm?\W*d", "year-first": r"year.?first|y+\W*m",
}  # fmt: skip


@dataclass
class Times:
    """`moment` is SQL over the staged lines, once `join` is added to them."""

    column: str | None = None
    moment: str = "NULL::TIMESTAMP"
    join: str = ""
    format: str | None = None  # For a later batch that is too small to show it.
    fault: Fault | None = None
    problem: TimeProblem | None = None  # Why a column that was found by its name is not kept, or not all of it.

    @property
    def known(self) -> str:
        """SQL for the moment, or NULL for one so early or late that it means "unknown"."""
        return f"CASE WHEN {self.moment} >= '1901-01-01' AND {self.moment} < '2200-01-01' THEN {self.moment} END"


class TimeReader:
    """`everything` names the rows that have a say in the order of day and month, and `lines` is a query of those that
    are loaded."""

    def __init__(self, session: Session, raw: Raw, everything: str, lines: str, request: Request) -> None:
        options, before = request.options, request.continued
        self.session, self.raw, self.everything, self.lines = session, raw, everything, lines
        self.column = raw.title("time")
        self.is_asked, self.is_batch = bool(options.time or options.time_format), before is not None
        self.given = _format_named(session, options.time_format) if options.time_format else None
        self.earlier = before.time_format if before else None
        text = dates.with_clock("time::VARCHAR", "clock::VARCHAR") if "clock" in raw.types else "time::VARCHAR"
        no_times = ", ".join(map(literal, (*NO_IDS, *dates.NO_TIMES)))
        self.text = f"CASE WHEN time::VARCHAR NOT IN ({no_times}) THEN {text} END"

    def read(self) -> Times:
        if "clock" not in self.raw.types and self._needs_only_a_cast():
            return Times(self.column, "TRY_CAST(time AS TIMESTAMP)", format=self.earlier)
        texts = f"SELECT DISTINCT source, {self.text} AS text FROM {self.everything} WHERE text IS NOT NULL"
        table = self.session.temporary(dates.readings(self.session, texts))
        try:
            moment, format = self._choose(table)
        except Question as question:
            if self.is_asked:
                raise
            [doubt] = question.doubts
            return Times(problem=TimeProblem(doubt.cause, [dict(offer.options) for offer in doubt.offers]))
        read = self.session.temporary(
            f"SELECT source AS its_source, text AS its_text, moment, moment IS NULL AS unread "
            f"FROM (SELECT *, CASE WHEN year(one) NOT BETWEEN 2 AND 999 THEN one END AS moment "  # As %Y reads 24.
            f"FROM (SELECT *, {moment} AS one FROM {table}))"
        )
        self.session.drop(table)
        times = Times(
            self.column, "moment", f"LEFT JOIN {read} ON its_source = source AND its_text = {self.text}", format
        )
        if not self.session.rows(f"FROM {read} WHERE unread LIMIT 1"):
            return times
        unread = f"coalesce((source, {self.text}) IN (SELECT (its_source, its_text) FROM {read} WHERE unread), false)"
        count, example, everything = self.session.row(
            f"SELECT count(*) FILTER (unread), arg_min(time::VARCHAR, (source, line)) FILTER (unread), count(time) "
            f"FROM ({self.lines}) {times.join}"
        )
        if count and self.is_asked:
            reason = literal(
                f"is not a time {f'as in {self.given}' if self.given else 'that can be read without --time-format'}"
            )
            times.fault = Fault(unread, by_source(self.raw.column_name("time")), "time::VARCHAR", reason)
        elif count:
            cause = f"{self.column!r} is not a time on {counted(count, 'line')}, such as {example[:40]!r}."
            fixes: list[dict[str, Any]] = [{"time": self.column, "skip_bad_rows": True}]
            if 2 * count >= everything:
                fixes = [{"time": self.column, "time_format": "FORMAT"}, {"time": "COLUMN"}]
            times.problem = TimeProblem(cause, fixes)
            if not self.is_batch:
                return Times(problem=times.problem)
        return times

    def _needs_only_a_cast(self) -> bool:
        kind = self.raw.types.get("time", "VARCHAR")
        if kind != "VARCHAR" or self.given:
            return kind.startswith(("DATE", "TIMESTAMP"))
        others = f"time IS NOT NULL AND {dates.ISO.format('time')} IS NULL"
        return not self.session.rows(f"SELECT 1 FROM ({self.lines}) WHERE {others} LIMIT 1")

    def _choose(self, table: str) -> tuple[str, str | None]:
        """SQL for the moment, over the readings, and the format to remember."""
        for format in filter(None, (self.given, self.earlier)):
            if format in ORDERS and format == self.given:
                return ORDERS[format], format
            if format not in ORDERS:
                moment = dates.formatted(format)
                if self.given or not self.session.rows(f"FROM {table} WHERE {moment} IS NULL LIMIT 1"):
                    return moment, format
        readable = f"{table} WHERE is_open AND coalesce({', '.join(ORDERS.values())}) IS NOT NULL"
        fitting = ", ".join(f"count({column}) = count(*)" for column in ORDERS.values())
        fits = {}
        # Few write 24/01/31. It is in question only with dashes, or if the other orders scatter days over the years.
        in_question = (
            r"bool_and(regexp_matches(text, '^\d+-')) OR "
            "count(DISTINCT year(coalesce(day_first, month_first))) > 2 * count(DISTINCT year(year_first))"
        )
        for source, may_start_with_year, *flags in self.session.rows(
            f"SELECT source, {in_question}, {fitting} FROM {readable} GROUP BY source"
        ):
            fits[source] = [order for order, fit in zip(ORDERS, flags, strict=True) if fit]
            if len(fits[source]) > 1 and not may_start_with_year:
                fits[source] = [order for order in fits[source] if order != "year-first"]
        shared = [order for order in ORDERS if all(order in own for own in fits.values())]
        cases = []
        for source, own in fits.items():
            if own and self.earlier in ORDERS and self.earlier not in own:
                raise InputError(
                    f"The dataset's days are {self.earlier}, and those of {self.raw.sources[source].name} can only be "
                    f"{own[0]}. Nothing was changed. If that is right, add --time-format {own[0]}."
                )
            own = [order for order in shared or own if order == self.earlier] or shared or own
            self._check(f"{readable} AND source = {source}", own)
            cases.append(f"WHEN {source} THEN {ORDERS[own[0]]}")
        moment = f"CASE source {' '.join(cases)} ELSE day_first END" if cases else "day_first"
        return moment, shared[0] if len(shared) == 1 else self.earlier

    def _check(self, rows: str, orders: list[str]) -> None:
        """Stop unless the orders that fit a source all give the same days."""
        if not orders:
            examples = self.session.row(
                f"SELECT min(text) FILTER (month_first IS NULL), min(text) FILTER (day_first IS NULL) FROM {rows}"
            )
            raise _unclear(
                f"{self.column!r} has the day first in {examples[0]!r}, but not in {examples[1]!r}.",
                [
                    Offer({"time": self.column, "time_format": order, "skip_bad_rows": True}, "to leave out the others")
                    for order in list(ORDERS)[:2]
                ],
            )
        columns = ", ".join(ORDERS[order] for order in orders)
        if found := self.session.row(
            f"SELECT text, {columns} FROM {rows} AND least({columns}) <> greatest({columns}) ORDER BY text LIMIT 1"
        ):
            raise _unclear(
                f"{self.column!r} is ambiguous: nothing shows if {found[0]!r} starts with the day, month or year.",
                [
                    Offer({"time_format": order}, f"if that is {moment.day} {moment:%B %Y}")
                    for order, moment in zip(orders, found[1:], strict=True)
                ],
            )


def _unclear(cause: str, offers: list[Offer]) -> Question:
    return Question(Doubt(SPELLING, cause, offers))


def _format_named(session: Session, text: str) -> str:
    """An order, also as a spreadsheet would name it, or a format for strptime."""
    if "%" not in text:
        for order, spellings in SPELLINGS.items():
            if re.match(spellings, text.strip().lower()):
                return order
        raise InputError(f"--time-format must be {', '.join(ORDERS)} or a format such as %d.%m.%Y, not {text!r}.")
    try:
        session.types(f"SELECT try_strptime('', {literal(text)})")
    except duckdb.Error as error:
        raise InputError(
            f"--time-format {text!r} cannot be used: {str(error).partition('LINE 1')[0].strip()}"
        ) from None
    return text
