"""Reads number columns exactly, as whole numbers of a power of ten. Each distinct value is parsed once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from skybasket.errors import InputError
from skybasket.loading.raw import INTEGERS, Raw, is_number, trimmed
from skybasket.sqltext import literal
from skybasket.store.session import Session

PLACES = 6
MARKS = {".": "as_point", "point": "as_point", "dot": "as_point", ",": "as_comma", "comma": "as_comma"}
CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|ZAR"
CURRENCY = r"(?:US|[ACRS]|NZ|HK)?[^\P{Sc}¢]|zł|Kč|kr\.?|" + CODES  # Any currency sign but that of cents.
AMBIGUOUS = "can be read with a decimal point or a decimal comma"


@dataclass
class Number:
    """A number column. `readings(source, raw, currency, digits, doubtful)` has its values, unless it holds integers."""

    role: str
    whole_digits: int
    places: int
    readings: str | None = None
    contested: bool = False  # Some of its values depend on the votes of other rows.

    def units(self, places: int) -> str:
        """SQL for `digits` as a whole number of 10^-places. Later digits are cut off."""
        kind = "BIGINT" if self.whole_digits + places <= 18 else "HUGEINT"
        fraction = f"rpad(split_part(digits, '.', 2), {places}, '0')"
        return f"TRY_CAST(regexp_replace(split_part(digits, '.', 1), '^-?', '\\00') || {fraction} AS {kind})"


def check_mark(mark: str | None) -> None:
    if mark is not None and mark not in MARKS:
        raise InputError(f"--decimal must be point or comma, not {mark!r}.")


def read_numbers(
    session: Session, raw: Raw, roles: Sequence[str], mark: str | None, kept: str | None = None
) -> list[Number]:
    """Parse the columns. A column's own values settle its decimal mark; failing that, its file's others do.

    If `kept` names some of the rows, only those have a say.
    """
    tables = {role: _both_readings(session, raw, role) for role in roles if raw.types[role] not in INTEGERS}
    votes: defaultdict[tuple[str, int], tuple[int, int]] = defaultdict(lambda: (0, 0))
    contested = set()
    for role, table in tables.items():
        if kept:
            table = f"(SELECT source, {role} AS raw FROM ({kept})) JOIN (SELECT * REPLACE (1 AS uses) FROM {table}) "
            table += "USING (source, raw)"
        for source, points, commas, two_ways in session.rows(
            "SELECT source, sum(uses) FILTER (as_point IS NOT NULL AND as_comma IS NULL), sum(uses) FILTER "
            f"(as_point IS NULL AND as_comma IS NOT NULL), bool_or(as_point <> as_comma) FROM {table} GROUP BY source"
        ):
            votes[role, source] = (points or 0, commas or 0)
            if not mark and (two_ways or (points and commas)):
                contested.add(role)

    numbers = []
    for role in roles:
        if role not in tables:
            largest = session.value(f"SELECT max(abs({role}::HUGEINT)) FROM {raw.table}")
            numbers.append(Number(role, len(str(largest)), 0))
            continue
        cases = []
        for index, source in enumerate(raw.sources):
            voters = [role] if any(votes[role, index]) else tables
            points, commas = map(sum, zip(*(votes[voter, index] for voter in voters), strict=True))
            cases.append(f"WHEN {index} THEN {MARKS[mark] if mark else _reading(points, commas, source.implies_point)}")
        readings = (
            f"(SELECT source, raw, currency, CASE source {' '.join(cases)} END AS digits, "
            f"digits IS NULL AND as_point <> as_comma AS doubtful FROM {tables[role]})"
        )
        whole_digits, places = session.row(
            "SELECT max(len(ltrim(split_part(digits, '.', 1), '-0'))), "
            f"max(len(rtrim(split_part(digits, '.', 2), '0'))) FROM {readings}"
        )
        numbers.append(Number(role, min(whole_digits or 1, 20), min(places or 0, 18), readings, role in contested))
    return numbers


def _reading(points: int, commas: int, implies_point: bool) -> str:
    """SQL for a value's digits, given how many values need a decimal point and how many a decimal comma."""
    likelier = "as_point" if points >= commas else "as_comma"
    if bool(points) != bool(commas):
        return likelier
    sure = "as_point IS NULL OR as_comma IS NULL OR as_point = as_comma"
    if implies_point and not points:
        sure += " OR (contains(as_point, '.') AND coalesce(currency, '$') IN ('$', '£'))"
    return f"CASE WHEN {sure} THEN {likelier} END"


def _both_readings(session: Session, raw: Raw, role: str) -> str:
    readings = {f"{mark}_reading": session.sql("load/number_reading", number=mark) for mark in ("point", "comma")}
    text = f"chr(1) || {role}::VARCHAR" if is_number(raw.types[role]) else trimmed(role)
    return session.temporary(
        session.sql(
            "load/number_readings",
            raw=raw.table,
            column=role,
            text=text,
            currency=literal(CURRENCY),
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
    sql = " * ".join(f"{factor.role}_units::{kind}" for factor in factors)
    if (excess := sum(places) - PLACES) > 0:
        sql = f"({sql} + sign({sql}) * {10**excess // 2}::{kind}) // {10**excess}::{kind}"
    return places, sql if kind == "BIGINT" else f"TRY(({sql})::BIGINT)", min(sum(places), PLACES)
