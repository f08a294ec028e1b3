"""Reads number columns exactly, as whole numbers of a power of ten. Each distinct value is parsed once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from skybasket.common.sqltext import literal, trimmed
from skybasket.loading.columns.layout import NUMBER_ROLES
from skybasket.loading.rows.raw import INTEGERS, Raw, is_number
from skybasket.store.session import Session

PLACES = 6
CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|ZAR"
CURRENCY = r"(?:US|[ACRS]|NZ|HK)?[^\P{Sc}¢]|zł|Kč|kr\.?|" + CODES  # Any currency sign but that of cents.


@dataclass
class Number:
    """A number column. `readings(source, raw, typed, currency, digits, doubtful)` has its values, if not integers."""

    role: str  # Its staged name.
    whole_digits: int
    places: int
    readings: str | None = None
    is_typed: str = "true"  # SQL, over the raw rows.
    contested: bool = False  # Some of its values depend on the votes of other rows.
    has_percentages: bool = False
    is_plain: bool = False  # Every cell is its own digits, so that a cast reads it.

    def value(self) -> str:
        """SQL for `digits` as a decimal. Narrow ones are much faster."""
        places = min(self.places + 2 * self.has_percentages, 18)
        digits = "CASE WHEN currency = '%' THEN digits || 'e-2' ELSE digits END" if self.has_percentages else "digits"
        return f"TRY_CAST({digits} AS DECIMAL({18 if self.whole_digits + places <= 9 else 38}, {places}))"

    def units(self, places: int) -> str:
        """SQL for `digits` as a whole number of 10^-places. Later digits are cut off."""
        kind = "BIGINT" if self.whole_digits + places <= 18 else "HUGEINT"
        fraction = f"rpad(split_part(digits, '.', 2), {places}, '0')"
        return f"TRY_CAST(regexp_replace(split_part(digits, '.', 1), '^-?', '\\00') || {fraction} AS {kind})"


class NumberReader:
    """Parses staged columns. A column's own values settle its decimal mark; failing that, its file's others do."""

    def __init__(self, session: Session, raw: Raw, roles: Sequence[str], mark: str | None) -> None:
        self.session, self.raw, self.roles, self.mark = session, raw, roles, mark
        self.tables = {role: _both_readings(session, raw, role) for role in roles if raw.types[role] not in INTEGERS}

    def read(self, kept: str | None = None) -> list[Number]:
        """If `kept` names some of the rows, only those have a say."""
        votes: defaultdict[tuple[str, int], tuple[int, int]] = defaultdict(lambda: (0, 0))
        contested = set()
        for role, table in self.tables.items():
            if kept:
                own = f"SELECT source, {role} AS raw, {self.raw.is_typed(role)} AS typed FROM ({kept})"
                table = f"({own}) JOIN (SELECT * REPLACE (1 AS uses) FROM {table}) USING (source, raw, typed)"
            for source, points, commas, two_ways in self.session.rows(
                "SELECT source, sum(uses) FILTER (as_point IS NOT NULL AND as_comma IS NULL), sum(uses) FILTER "
                "(as_point IS NULL AND as_comma IS NOT NULL), bool_or(as_point <> as_comma) "
                f"FROM {table} GROUP BY source"
            ):
                votes[role, source] = (points or 0, commas or 0)
                if not self.mark and (two_ways or (points and commas)):
                    contested.add(role)
        return [self._number(role, votes, role in contested) for role in self.roles]

    def _number(self, role: str, votes: Mapping[tuple[str, int], tuple[int, int]], contested: bool) -> Number:
        if role not in self.tables:
            edges = self.session.row(f"SELECT min({role}), max({role}) FROM {self.raw.table}")
            return Number(role, max(len(str(abs(edge or 0))) for edge in edges), 0)
        cases = []
        for index, source in enumerate(self.raw.sources):
            voters = [role] if any(votes[role, index]) else self.tables
            points, commas = map(sum, zip(*(votes[voter, index] for voter in voters), strict=True))
            reading = f"as_{self.mark}" if self.mark else _reading(points, commas, source.implies_point)
            cases.append(f"WHEN {index} THEN {reading}")
        readings = (
            f"(SELECT source, raw, typed, currency, CASE source {' '.join(cases)} END AS digits, "
            f"digits IS NULL AND as_point <> as_comma AS doubtful FROM {self.tables[role]})"
        )
        whole_digits, places, percentages, is_plain = self.session.row(
            "SELECT max(len(ltrim(split_part(digits, '.', 1), '-0'))), "
            f"max(len(rtrim(split_part(digits, '.', 2), '0'))), bool_or(currency = '%'), "
            f"bool_and(coalesce(digits = raw::VARCHAR AND len(digits) <= 12, false)) FROM {readings}"
        )
        return Number(
            role,
            min(whole_digits or 1, 20),
            min(places or 0, 18),
            readings,
            self.raw.is_typed(role),
            contested,
            bool(percentages),
            bool(is_plain) and self.raw.types[role] == "VARCHAR" and whole_digits + places <= 9 and places <= PLACES,
        )


def parsed(session: Session, rows: str, numbers: Sequence[Number], places: Sequence[int] = ()) -> str:
    """The rows with each number's `_value`, `_currency` and `_doubtful`, and `_units` of the given places."""
    columns, joins = ["r.*"], []
    for number, kept in zip_longest(numbers, places):
        role = number.role
        if number.readings is None:
            columns.append(
                f"{role} AS {role}_units, {role} AS {role}_value, NULL AS {role}_currency, false AS {role}_doubtful"
            )
            continue
        if number.is_plain and kept in (None, number.places):
            value = f"{role}::DECIMAL(18, {number.places})"
            columns.append(
                f"({value} * {10**number.places})::BIGINT AS {role}_units, {value} AS {role}_value, "
                f"NULL AS {role}_currency, false AS {role}_doubtful"
            )
            continue
        table = session.temporary(
            f"SELECT source, raw, typed, {number.units(number.places if kept is None else kept)} AS {role}_units, "
            f"currency AS {role}_currency, doubtful AS {role}_doubtful, {number.value()} AS {role}_value "
            f"FROM {number.readings}"
        )
        columns.append(f"{role}s.* EXCLUDE (source, raw, typed)")
        same = f"{role}s.source = r.source AND {role}s.raw = r.{role} AND {role}s.typed = {number.is_typed}"
        joins.append(f"LEFT JOIN {table} AS {role}s ON {same}")
    return f"SELECT {', '.join(columns)} FROM {rows} AS r {' '.join(joins)}"


def _reading(points: int, commas: int, implies_point: bool) -> str:
    """SQL for a value's digits, given how many values need a decimal point and how many a decimal comma."""
    likelier = "as_point" if points >= commas else "as_comma"
    if bool(points) != bool(commas):
        return likelier
    sure = "as_point IS NULL OR as_comma IS NULL OR as_point = as_comma"
    if implies_point and not points:
        sure += " OR (contains(as_point, '.') AND coalesce(currency, '$') IN ('$', '£', '%'))"
    return f"CASE WHEN {sure} THEN {likelier} END"


def _both_readings(session: Session, raw: Raw, role: str) -> str:
    readings = {f"{mark}_reading": session.sql("load/number_reading", number=mark) for mark in ("point", "comma")}
    text = f"{role}::VARCHAR" if is_number(raw.types[role]) else trimmed(role)
    return session.temporary(
        session.sql(
            "load/number_readings",
            raw=raw.table,
            column=role,
            text=text,
            typed=raw.is_typed(role),
            currency=literal(CURRENCY if role in NUMBER_ROLES else f"{CURRENCY}|%"),  # A rate is no amount.
            dash_is_zero=role not in NUMBER_ROLES,  # In those it may as well be a missing value.
            **readings,
        )
    )


def product(factors: Sequence[Number]) -> tuple[list[int], str, int]:
    """How to multiply the factors' `{role}_units`: each one's places, the SQL, and the result's places.

    The product is exact in 38 digits, and then rounded to 6 places, half away from zero.
    """
    places = [factor.places for factor in factors]
    if len(factors) == 1:
        places[0] = min(places[0], PLACES + 1)  # Later digits cannot change the rounding.
    whole_digits = sum(factor.whole_digits for factor in factors)
    while whole_digits + sum(places) > 37 and max(places) > PLACES + 1:
        places[places.index(max(places))] -= 1
    kind = "BIGINT" if whole_digits + sum(places) <= 18 else "HUGEINT"
    sql = " * ".join(f"{factor.role}_units::{kind}" for factor in factors) or "1::BIGINT"
    if (excess := sum(places) - PLACES) > 0:
        sql = f"({sql} + sign({sql}) * {10**excess // 2}::{kind}) // {10**excess}::{kind}"
    return places, sql if kind == "BIGINT" else f"TRY(({sql})::BIGINT)", min(sum(places), PLACES)


class HintNumbers:
    """Reads columns that take no role as floats. Most need only a cast, which is much cheaper than parsing."""

    def __init__(self, session: Session, raw: Raw, mark: str | None) -> None:
        self.session, self.raw, self.mark = session, raw, mark
        self._plain: dict[str, bool] = {}

    def added(self, rows: str, hints: Sequence[str]) -> str:
        """The rows with each hint's `_value`."""
        casts = [f"{self._cast(hint)} AS {hint}_value" for hint in hints if self.is_plain(hint)]
        if others := [hint for hint in hints if not self.is_plain(hint)]:
            rows = parsed(self.session, f"({rows})", NumberReader(self.session, self.raw, others, self.mark).read())
        return f"SELECT {', '.join(['*', *casts])} FROM ({rows})"

    def _cast(self, hint: str) -> str:
        return hint if self.raw.types[hint] in INTEGERS else f"nullif(TRY_CAST({hint} AS DOUBLE), 'nan')"

    def is_plain(self, hint: str) -> bool:
        if hint not in self._plain and self.raw.types[hint] == "VARCHAR":
            odd = f"TRY_CAST({hint} AS DOUBLE) IS NULL"
            if self.mark == "comma" or not all(source.implies_point for source in self.raw.sources):
                odd += f" OR contains({hint}::VARCHAR, '.')"
            found = self.session.rows(f"SELECT 1 FROM {self.raw.table} WHERE {hint}::VARCHAR <> '' AND ({odd}) LIMIT 1")
            self._plain[hint] = not found
        return self._plain.get(hint, True)
