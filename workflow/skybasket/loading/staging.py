"""Judges the raw rows: applies --where, computes each line's utility, and finds the bad rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skybasket.loading.columns import NUMBER_ROLES
from skybasket.loading.expressions import filtered, grouped
from skybasket.loading.faults import (
    Fault,
    any_of,
    by_source,
    check_currency,
    common_faults,
    footer_fault,
    judge,
    list_rejects,
)
from skybasket.loading.numbers import Number, product, read_numbers
from skybasket.loading.raw import Raw
from skybasket.options import ReadOptions, as_list
from skybasket.sqltext import literal
from skybasket.store.session import Session


@dataclass
class Staged:
    """`table(source, line, transaction, item, [label], [group_values], amount)` holds the good lines."""

    table: str
    places: int
    has_labels: bool
    group_columns: list[str]
    removed: int  # By --where.
    rejects: list[str]  # Tables of (source, line, column_name, value, reason).


def _parsed(session: Session, raw: Raw, numbers: Sequence[Number], places: Sequence[int]) -> str:
    """The raw rows with each number's `_units`, `_value`, `_currency` and `_doubtful`."""
    columns, joins = [], []
    for number, kept in zip(numbers, places, strict=False):
        role = number.role
        if number.readings is None:
            columns.append(
                f"{role} AS {role}_units, {role} AS {role}_value, NULL AS {role}_currency, false AS {role}_doubtful"
            )
            continue
        # Narrow decimals are much faster, but their products overflow at 18 digits.
        width = 18 if number.whole_digits + number.places <= 9 else 38
        table = session.temporary(
            f"SELECT source, raw, {number.units(kept)} AS {role}_units, currency AS {role}_currency, doubtful AS "
            f"{role}_doubtful, TRY_CAST(digits AS DECIMAL({width}, {number.places})) AS {role}_value "
            f"FROM {number.readings}"
        )
        columns.append(f"{role}s.* EXCLUDE (source, raw)")
        joins.append(f"LEFT JOIN {table} AS {role}s ON {role}s.source = r.source AND {role}s.raw = r.{role}")
    return f"SELECT r.*, {', '.join(columns)} FROM {raw.table} AS r {' '.join(joins)}"


def _numbers(session: Session, raw: Raw, options: ReadOptions) -> list[Number]:
    """The number columns, read as the rows that --where keeps are written."""
    roles, mark = [role for role in NUMBER_ROLES if role in raw.types], options.get("decimal")
    numbers = read_numbers(session, raw, roles, mark)
    if (where := options.get("where")) and any(number.contested for number in numbers):
        rows = _parsed(session, raw, numbers, product(numbers)[0])
        numbers = read_numbers(session, raw, roles, mark, filtered(session, raw, rows, where))
    return numbers


def _profit_key(options: ReadOptions) -> str:
    return "lower(item::VARCHAR)" if options.get("merge_case") else "item::VARCHAR"


def _stage_profits(session: Session, raw: Raw, number: Number, places: int, options: ReadOptions) -> tuple[str, str]:
    """A table of each item's `profit_units`, and one of the profit table's bad rows."""
    key = _profit_key(options)
    rows = (
        f"SELECT *, {key} AS profit_key, min(utility_value) OVER same <> max(utility_value) OVER same AS conflicting "
        f"FROM ({_parsed(session, raw, [number], [places])}) WINDOW same AS (PARTITION BY {key})"
    )
    faults = [
        *common_faults(raw, [number]),
        Fault("conflicting", by_source(raw.column_name("item")), "item::VARCHAR", "'has two different profits'"),
    ]
    rejects = list_rejects(session, raw, rows, faults)
    judge(session, rejects, options.get("skip_bad_rows", False))
    check_currency(session, raw, [number], rows)
    return session.temporary(
        f"SELECT DISTINCT profit_key, utility_units AS profit_units FROM ({rows}) WHERE NOT ({any_of(faults)})"
    ), rejects


def stage(session: Session, raw: Raw, profits: Raw | None, options: ReadOptions) -> Staged:
    numbers = _numbers(session, raw, options)
    factors, rejects = list(numbers), []
    if profits:
        [profit] = read_numbers(session, profits, ["utility"], options.get("decimal"))
        factors.append(replace(profit, role="profit"))
    places, amount, result_places = product(factors)
    rows, faults = _parsed(session, raw, numbers, places), common_faults(raw, numbers)
    item = (by_source(raw.column_name("item")), "item::VARCHAR")
    if profits:
        table, profit_rejects = _stage_profits(session, profits, profit, places[-1], options)
        rejects.append(profit_rejects)
        rows = f"SELECT * FROM ({rows}) LEFT JOIN {table} ON profit_key = {_profit_key(options)}"
        faults.append(Fault("profit_units IS NULL", *item, literal(f"has no profit in {profits.sources[0].name}")))
    if raw.types["transaction"] == "VARCHAR" and raw.sources[0].is_text:
        faults.append(footer_fault(raw))

    groups: list[str] = []
    if where := options.get("where"):
        rows = filtered(session, raw, rows, where)
    if options.get("group"):
        rows, groups = grouped(session, raw, rows, as_list(options.get("group")))
    extra = "label, " * ("label" in raw.types) + "group_values, " * bool(groups)
    table = session.temporary(
        f"SELECT source, line, transaction, item, {extra}{amount} AS amount, {any_of(faults)} AS bad FROM ({rows})"
    )

    kept, any_bad = session.row(f"SELECT count(*), bool_or(bad) FROM {table}")
    removed = session.value(f"SELECT count(*) FROM {raw.table}") - kept
    if any_bad:
        rejects.append(list_rejects(session, raw, rows, faults))
        judge(session, rejects[-1], options.get("skip_bad_rows", False))
        session.execute(f"DELETE FROM {table} WHERE (source, line) IN (SELECT (source, line) FROM {table} WHERE bad)")
    check_currency(session, raw, numbers, rows)
    session.drop(raw.table)
    return Staged(table, result_places, "label" in raw.types, groups, removed, rejects)
