"""Judges the raw rows: applies --where, computes each line's utility, runs the checks, and finds the bad rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from skybasket.common.sqltext import literal
from skybasket.loading import checks
from skybasket.loading.calculator import Calculator
from skybasket.loading.customers import Customers, read_customers
from skybasket.loading.evidence import Evidence, columns_for_checks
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
from skybasket.loading.layout import NUMBER_ROLES
from skybasket.loading.numbers import Number, NumberReader, parsed, product
from skybasket.loading.raw import Raw
from skybasket.loading.rawtable import RawTable
from skybasket.loading.times import TimeReader, Times
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

ADDING = ("append", "upsert")  # The modes that continue a dataset.


class Figures(NamedTuple):
    lines: int
    negative: int
    absolute: int  # The sum of their amounts without signs.
    too_large: int  # Those whose amount does not fit 64 bits.


FIGURES = (
    "count(*), count(*) FILTER (amount < 0), coalesce(2 * sum(greatest(amount, 0)) - sum(amount), 0), "
    "count(*) - count(amount)"
)


def figures_of(session: Session, lines: str) -> Figures:
    return Figures(*session.row(f"SELECT {FIGURES} FROM {lines}"))


@dataclass
class Staged:
    """`table(source, line, transaction, item, [labels], [group_values], [what is kept], amount)` holds the good
    lines. It may be a subquery."""

    table: str
    places: int
    is_count: bool
    label: str | None  # SQL.
    refused_label: str | None  # A column that has a label's name, but not an item's one value.
    group_columns: list[str]
    removed: int  # By --where.
    rejects: list[str]  # Tables of (source, line, column_name, value, reason).
    notes: list[str]
    times: Times
    customers: Customers
    levels: list[int]  # Those that the lines have, as `level_N`.
    spoiled: str | None  # A table of the transactions that have lost a bad row.
    uses: str  # A table of how many lines each item has, with each of its labels.
    figures: Figures


class Stager:
    """The `mode` may be to append even if there is no dataset to be `continued` yet."""

    def __init__(
        self, session: Session, raw: Raw, profits: Raw | None, options: ReadOptions, mode: str,
        continued: Dataset | None,
    ) -> None:  # fmt: skip
        self.session, self.raw, self.profits, self.options = session, raw, profits, options
        self.mode, self.continued, self.layout = mode, continued, raw.layouts[0]
        self.rejects: list[str] = []
        self.calculator = Calculator(session, raw)
        self.roles = [role for role in NUMBER_ROLES if role in raw.types]
        self.numbers = self._read_numbers()

    def _read_numbers(self) -> list[Number]:
        """The number columns, read as the rows that --where keeps are written."""
        names = list(dict.fromkeys([*self.roles, *self.calculator.numbers]))
        reader = NumberReader(self.session, self.raw, names, self.options.decimal)
        numbers = reader.read()
        self.calculator.know(numbers)
        if self.layout.where and any(number.contested for number in numbers):
            numbers = reader.read(self.calculator.filtered(parsed(self.session, self.raw.table, numbers)))
            self.calculator.know(numbers)
        return numbers

    @property
    def _profit_key(self) -> str:
        return "lower(item::VARCHAR)" if self.options.merge_case else "item::VARCHAR"

    def _stage_profits(self, raw: Raw, number: Number, places: int) -> str:
        """A table of each item's `profit_units` and `profit_label`."""
        session, key = self.session, self._profit_key
        rows = (
            f"SELECT *, {key} AS profit_key, min(utility_value) OVER same <> max(utility_value) OVER same AS "
            f"conflicting FROM ({parsed(session, raw.table, [number], [places])}) WINDOW same AS (PARTITION BY {key})"
        )
        faults = [
            *common_faults(raw, [number]),
            Fault("conflicting", by_source(raw.column_name("item")), "item::VARCHAR", "'has two different profits'"),
        ]
        checks.ask_about_profits(Evidence(session, raw, rows, self.options))
        self.rejects.append(list_rejects(session, raw, rows, faults))
        judge(session, self.rejects[-1], self.options.skip_bad_rows)
        check_currency(session, raw, [number], rows)
        label = "min(label)" if "label" in raw.types else "NULL"
        return session.temporary(
            f"SELECT profit_key, min(utility_units) AS profit_units, {label} AS profit_label "
            f"FROM ({rows}) WHERE NOT ({any_of(faults)}) GROUP BY profit_key"
        )

    def _parsed(self) -> tuple[str, list[Fault]]:
        """All rows with their numbers, and what may be wrong with one. Also settles how to compute `amount`."""
        session, raw, profits = self.session, self.raw, self.profits
        factors, faults = self.numbers[: len(self.roles)], common_faults(raw, self.numbers)
        if profits:
            [profit] = NumberReader(session, profits, ["utility"], self.options.decimal).read()
            factors.append(replace(profit, role="profit"))
        places, self.amount, self.places = product([] if self.calculator.utility else factors)
        self.with_numbers = partial(parsed, session, numbers=self.numbers, places=places[: len(self.roles)])
        rows = self.with_numbers(raw.table)
        if profits:
            table = self._stage_profits(profits, profit, places[-1])
            rows = f"SELECT * FROM ({rows}) LEFT JOIN {table} ON profit_key = {self._profit_key}"
            reason = literal(f"has no profit in {profits.sources[0].name}")
            faults.append(Fault("profit_units IS NULL", by_source(raw.column_name("item")), "item::VARCHAR", reason))
        if raw.types.get("transaction") == "VARCHAR" and raw.sources[0].is_text:
            faults.append(footer_fault(raw))
        if utility := self.calculator.utility:
            reason = literal(f"gets no value from {utility.option}; coalesce(column, 0) allows for an empty cell")
            faults.append(Fault("earned IS NULL", "NULL", "item::VARCHAR", reason))
        return rows, faults

    def _valued(self, rows: str) -> str:
        """The rows with their `transaction`, `amount` and any `group_values`."""
        rows = self.calculator.timed(self.calculator.grouped(self.calculator.keyed(rows)))
        if self.calculator.utility:
            rows, self.amount, self.places = self.calculator.earned(rows)
        return f"SELECT *, {self.amount} AS amount FROM ({rows})"

    def run(self, may_ask: bool) -> Staged:
        session, raw = self.session, self.raw
        everything, faults = self._parsed()
        rows = self._valued(self.calculator.filtered(everything))
        labels = ["label"] * ("label" in raw.types) + ["profit_label"] * bool(
            self.profits and "label" in self.profits.types
        )
        columns = ["source", "line", "transaction", "item", *labels, *["group_values"] * bool(self.layout.groups)]
        kept_columns = [name for layout in raw.layouts for name in (*layout.kept, *["time"] * bool(layout.time))]
        extra = dict.fromkeys([*kept_columns, *columns_for_checks(raw)])
        chosen = f"SELECT {', '.join([*columns, *extra])}, amount"
        is_line = "problem IS NULL AND transaction IS NOT NULL AND item IS NOT NULL"
        lines = RawTable(session, f"{chosen}, {is_line} AS is_line, {any_of(faults)} AS bad FROM ({rows})", [])
        drops_repeats = self.mode in ADDING and len(raw.sources) > 1
        if drops_repeats or not self._is_cheap():
            lines.writable()
        any_bad, *counts = session.row(f"SELECT bool_or(bad), {FIGURES} FROM {lines.name}")
        figures = Figures(*counts)
        removed = session.value(f"SELECT count(*) FROM {raw.table}") - figures.lines if self.layout.where else 0
        if drops_repeats:
            self._drop_repeats(lines.name, "time" in extra)

        def sound(table: str) -> str:
            return f"{chosen}, true AS is_line, false AS bad FROM ({self._valued(self.with_numbers(table))})"

        if not any_bad and lines.is_subquery:
            lines.name = f"({sound(raw.table)})"
        table, named = lines.writable() if any_bad else lines.name, ", ".join(["item", *labels])
        counting = f"SELECT {named}, count(*) AS uses FROM {{}} WHERE is_line GROUP BY {named}"
        uses = session.temporary(counting.format(table))
        evidence = Evidence(session, raw, f"FROM {table} WHERE is_line", self.options, figures.lines)
        if totals := checks.rows_of_totals(evidence, uses, lambda: self._valued(everything), self.places):
            faults.append(totals)
            table, any_bad = lines.writable(), True
            evidence.lines = f"FROM {table} WHERE is_line"
            session.execute(f"UPDATE {table} SET bad = true, is_line = false WHERE {totals.condition}")
        evidence.lines_of = sound if lines.is_subquery else None
        notes = checks.ask_about_lines(evidence, may_ask)
        if refused := checks.label_varies(evidence, self.continued.refused_label if self.continued else None):
            labels.remove("label")
        times = Times()
        if "time" in extra:
            voters, good = raw.table if "time" in raw.types else table, f"FROM {table} WHERE NOT bad"
            times = TimeReader(session, raw, voters, good, self.options, self.continued).read()
        if times.fault:
            faults.append(times.fault)
            table = lines.writable()
            session.execute(f"UPDATE {table} SET bad = true WHERE {times.fault.condition}")
        spoiled = None
        if any_bad or times.fault:
            spoiled = self._drop_bad(table, rows, faults)
            uses = session.temporary(counting.format(table))
        if spoiled or drops_repeats:
            figures = figures_of(session, table)
        money = self.calculator.numbers_in(self.calculator.utility) if self.calculator.utility else self.roles
        check_currency(session, raw, [number for number in self.numbers if number.role in money], rows)
        if not lines.is_subquery:
            session.drop(*raw.parts)
        label = f"coalesce({', '.join(labels)})" if labels else None
        customers = read_customers(session, raw, table, bool(self.options.customer))
        levels = sorted(int(name.removeprefix("level_")) for name in extra if name.startswith("level_"))
        return Staged(
            table, self.places, evidence.is_count, label, refused, list(self.layout.groups), removed, self.rejects,
            notes, times, customers, levels, spoiled, uses, figures,
        )  # fmt: skip

    def _drop_bad(self, table: str, rows: str, faults: list[Fault]) -> str:
        """Stop at bad rows, or else delete them. Returns a table of the transactions that have lost one."""
        session = self.session
        spoiled = session.temporary(f"SELECT DISTINCT transaction FROM {table} WHERE bad AND transaction IS NOT NULL")
        self.rejects.append(list_rejects(session, self.raw, rows, faults))
        judge(session, self.rejects[-1], self.options.skip_bad_rows)
        session.execute(f"DELETE FROM {table} WHERE (source, line) IN (SELECT (source, line) FROM {table} WHERE bad)")
        return spoiled

    def _is_cheap(self) -> bool:
        """Whether computing the lines again for each query costs less than a copy of them."""
        layout, is_held = self.layout, bool(self.raw.parts)
        has_expressions = layout.where or layout.key or layout.groups or layout.time or self.calculator.utility
        needs_joins = self.profits or any(number.readings and not number.is_plain for number in self.numbers)
        return is_held and not has_expressions and not needs_joins

    def _drop_repeats(self, table: str, has_time: bool) -> None:
        """Of a transaction that is in several files. In an upsert the last file's is the corrected one, unless the
        numbers may restart: a check asks about those."""
        if self.mode == "upsert":
            alike = "min(time::VARCHAR)" if has_time and not self.options.transaction else "0"
            self.session.execute(self.session.sql("load/drop_superseded", staged=table, alike=alike))
        self.session.execute(self.session.sql("load/drop_redelivered", staged=table))
