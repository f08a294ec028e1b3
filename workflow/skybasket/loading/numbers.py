"""Reads number columns exactly, as whole numbers of a power of ten. Each distinct value is parsed once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skybasket.errors import InputError
from skybasket.loading.raw import INTEGERS, Raw, is_number, trimmed
from skybasket.sqltext import literal
from skybasket.store.session import Session

PLACES = 6
MARKS = {".": "as_point", "point": "as_point", "dot": "as_point", ",": "as_comma", "comma": "as_comma"}
CURRENCY = r"(?:US|[ACRS]|NZ|HK)?\p{Sc}|zł|Kč|(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|ZAR)|kr\.?"
AMBIGUOUS = "can be read with a decimal point or a decimal comma"


@dataclass
class Number:
    """A number column. `readings(source, raw, currency, digits, doubtful)` has its values, unless it holds integers."""

    role: str
    whole_digits: int
    places: int
    readings: str | None = None

    def units(self, places: int) -> str:
        """SQL for `digits` as a whole number of 10^-places. Later digits are cut off."""
        kind = "BIGINT" if self.whole_digits + places <= 18 else "HUGEINT"
        fraction = f"rpad(split_part(digits, '.', 2), {places}, '0')"
        return f"TRY_CAST(regexp_replace(split_part(digits, '.', 1), '^-?', '\\00') || {fraction} AS {kind})"


def check_mark(mark: str | None) -> None:
    if mark is not None and mark not in MARKS:
        raise InputError(f"--decimal must be point or comma, not {mark!r}.")


def read_numbers(session: Session, raw: Raw, roles: Sequence[str], mark: str | None) -> list[Number]:
    """Parse the columns. A column's own values settle its decimal mark; failing that, its file's others do."""
    tables = {role: _both_readings(session, raw, role) for role in roles if raw.types[role] not in INTEGERS}
    votes: dict[tuple[str, int], int] = {}  # Values that need a decimal point, less those that need a comma.
    for role, table in tables.items():
        vote = "sum(uses * ((as_point IS NOT NULL)::INTEGER - (as_comma IS NOT NULL)::INTEGER))"
        votes |= {
            (role, source): total
            for source, total in session.rows(f"SELECT source, {vote} FROM {table} GROUP BY source")
        }

    numbers = []
    for role in roles:
        if role not in tables:
            numbers.append(
                Number(role, len(str(session.value(f"SELECT max(abs({role}::HUGEINT)) FROM {raw.table}"))), 0)
            )
            continue
        cases, undecided = [], []
        for index, source in enumerate(raw.sources):
            lead = votes.get((role, index)) or sum(votes.get((other, index), 0) for other in tables)
            if mark or lead:
                reading = MARKS[mark] if mark else "as_point" if lead > 0 else "as_comma"
            else:
                undecided.append(index)
                sure = "(contains(as_point, '.') AND as_comma IS NOT NULL)" if source.implies_point else "false"
                reading = f"CASE WHEN as_point = as_comma OR {sure} THEN as_point END"
            cases.append(f"WHEN {index} THEN {reading}")
        readings = (
            f"(SELECT source, raw, currency, CASE source {' '.join(cases)} END AS digits, "
            f"digits IS NULL AND list_contains({undecided}::INTEGER[], source) AND coalesce(as_point, as_comma) IS NOT NULL AS doubtful "
            f"FROM {tables[role]})"
        )
        whole_digits, places = session.row(
            "SELECT max(len(ltrim(split_part(digits, '.', 1), '-0'))), max(len(rtrim(split_part(digits, '.', 2), '0'))) "
            f"FROM {readings}"
        )
        numbers.append(Number(role, min(whole_digits or 1, 20), min(places or 0, 18), readings))
    return numbers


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
