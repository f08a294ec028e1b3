"""Writes the SQL that gives each raw row its transaction, its amount, and how much of it was sold."""

from dataclasses import replace

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading.columns.layout import NUMBER_ROLES
from skybasket.loading.expressions import syntax
from skybasket.loading.lines.calculator import Amount, Calculator
from skybasket.loading.lines.profits import stage_profits
from skybasket.loading.rows.faults import Fault, by_source, common_faults, footer_fault
from skybasket.loading.rows.ids import comparable
from skybasket.loading.rows.raw import Rows
from skybasket.loading.values.number_faults import number_faults
from skybasket.loading.values.numbers import HintNumbers, Number, NumberReader, parsed, product
from skybasket.store.session import Session

CENTS = 2  # An order's discount is shared at least this finely.


class Valuation:
    """`kept` is a query of the rows that --where keeps, with `transaction`, `amount`, `sold` and any `group_values`.

    `sold` is a line's quantity or, without one, its revenue. It is NULL if the source has neither.
    """

    def __init__(self, session: Session, rows: Rows) -> None:
        self.session, self.raw, self.layout = session, rows.raw, rows.raw.layout
        self.options, self.earning = rows.inputs.request.options, rows.inputs.earning
        self.calculator = Calculator(session, self.raw)
        self.hint_numbers = HintNumbers(session, self.raw, self.options.decimal)
        self.roles = [role for role in NUMBER_ROLES if role in self.raw.types]
        self.numbers = self._read_numbers()
        self._refuse_a_rate_for_the_order()
        self.has_quantity = "quantity" in self.roles or bool(self.raw.hints("quantity"))
        self.faults, self.rejects = self._faults(), list[str]()

        factors = self.numbers[: len(self.roles)]
        if rows.profits:
            [profit] = NumberReader(session, rows.profits, ["utility"], self.options.decimal).read()
            factors.append(replace(profit, role="profit"))
        self._factor_places, sql, places = product([] if self.calculator.utility else factors)
        self._product, self._all_rows = Amount(sql, places), self._parsed(self.raw.table)
        if rows.profits:
            table, rejects = stage_profits(session, rows.profits, profit, self._factor_places[-1], self.options)
            key = comparable("item", self.options.merge_case)
            self._all_rows = f"SELECT * FROM ({self._all_rows}) LEFT JOIN {table} ON profit_key = {key}"
            column, reason = by_source(self.raw.column_name("item")), f"has no profit in {rows.profits.sources[0].name}"
            self.faults.append(Fault("profit_units IS NULL", column, "item::VARCHAR", literal(reason)))
            self.rejects.append(rejects)

        if self.layout.order_discount:  # The lines that --where removes bear their share too.
            valued, self.places = self._valued(self._all_rows)
            self.kept = self.calculator.filtered(valued)
        else:
            self.kept, self.places = self._valued(self.calculator.filtered(self._all_rows))

    def unfiltered(self) -> str:
        return self._valued(self._all_rows)[0]

    def placed(self) -> str:
        """All raw rows with their `transaction` and `time`, and nothing else worked out."""
        return self.calculator.timed(self.calculator.keyed(self._parsed(self.raw.table)))

    def of(self, raw_rows: str) -> str:
        """The same for some of the raw rows, if it `is_cheap`."""
        return self._valued(self._parsed(raw_rows))[0]

    @property
    def is_cheap(self) -> bool:
        """Whether computing the lines again for each query costs less than a copy of them."""
        needs_joins = (
            self.options.profits is not None
            or any(number.readings and not number.is_plain for number in self.numbers)
            or not all(map(self.hint_numbers.is_plain, self._hints_of_sold()))
        )
        return bool(self.raw.parts) and not (self.layout.expressions or self.calculator.utility or needs_joins)

    @property
    def money(self) -> list[Number]:
        """The number columns that make up the amount."""
        utility = self.calculator.utility
        names = self.calculator.numbers_in(utility) if utility else self.roles
        return [number for number in self.numbers if number.role in names]

    def with_revenue(self, lines: str) -> str:
        """Staged lines with a `revenue`, where their amount is a profit and the source has both."""
        if self.earning.kind == "profit" and (totals := [*self.raw.hints("total")][:1]):
            return f"SELECT *, {totals[0]}_value AS revenue FROM ({self.hint_numbers.added(lines, totals)})"
        by_units = "quantity_value" if self.options.profits is not None else "NULL"
        return f"SELECT *, {self._revenue() or by_units}::DOUBLE AS revenue FROM ({lines})"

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

    def _refuse_a_rate_for_the_order(self) -> None:
        discount = self.layout.order_discount
        names = self.calculator.numbers_in(discount) if discount and syntax.column(discount.tree) else []
        if discount and any(number.has_percentages for number in self.numbers if number.role in names):
            raise InputError(
                f"--order-discount takes an amount, and {discount.sql} has percentages. Take those off in --utility, "
                "as in 'qty * price * (1 - coalesce(max(rate) OVER (PARTITION BY order_id), 0))'."
            )

    def _faults(self) -> list[Fault]:
        raw = self.raw
        faults = [*common_faults(raw), *number_faults(raw, self.numbers)]
        if raw.types.get("transaction") == "VARCHAR" and raw.sources[0].is_text:
            faults.append(footer_fault(raw))
        if utility := self.calculator.utility:
            reason = literal(f"gets no value from {utility.option}; coalesce(column, 0) allows for an empty cell")
            faults.append(Fault("earned IS NULL", "NULL", "item::VARCHAR", reason))
        if self.layout.order_discount:
            reason = "'is an order whose lines differ in their --order-discount'"
            faults.append(Fault("discounts_differ", "NULL", "transaction::VARCHAR", reason))
        return faults

    def _parsed(self, rows: str) -> str:
        return parsed(self.session, rows, self.numbers, self._factor_places[: len(self.roles)])

    def _valued(self, rows: str) -> tuple[str, int]:
        """With the places of its amounts."""
        calculator, amount = self.calculator, self._product
        rows = calculator.timed(calculator.grouped(calculator.keyed(rows)))
        if calculator.utility:
            rows, amount = calculator.amount(rows, calculator.utility, "earned")
        if self.layout.discount:
            rows, off = calculator.amount(rows, self.layout.discount, "line_discount")
            places = max(amount.places, off.places)
            amount = Amount(f"TRY(({amount.at(places)} - {off.at(places)})::BIGINT)", places)
        if self.layout.order_discount:
            rows, off = calculator.amount(rows, self.layout.order_discount, "order_discount")
            places, weight = max(amount.places, off.places, CENTS), self._revenue() or amount.sql
            rows = self.session.sql(
                "load/order_discount",
                rows=rows,
                owed=amount.at(places),
                discount=off.at(places),
                weight=weight,
                is_revenue=self.earning.kind != "profit" or "cost" in self.roles,
            )
        else:
            rows, places = f"SELECT *, {amount.sql} AS amount FROM ({rows})", amount.places
        rows = self.hint_numbers.added(rows, self._hints_of_sold())
        may_change = bool(self.raw.statuses)
        return f"SELECT *, ({self._sold()}){'::DOUBLE' if may_change else ''} AS sold FROM ({rows})", places

    def _revenue(self) -> str | None:
        """SQL for a line's revenue in hundredths of a cent, if its amount is net of a cost."""
        if "cost" not in self.roles:
            return None
        return "1e4 * quantity_value * price_value" if "price" in self.roles else "1e4 * utility_value"

    def _hints_of_sold(self) -> list[str]:
        if self.has_quantity:
            return [*self.raw.hints("quantity"), *(self.raw.hints("returned units") if self.earning.is_known else ())]
        return [*self.raw.hints("total")][:1] if self.earning.kind == "profit" else []

    def _sold(self) -> str:
        if not self.has_quantity:
            revenues = [f"{hint}_value" for hint in self._hints_of_sold()]
            return "amount" if self.earning.kind == "revenue" else next(iter(revenues), "NULL::TINYINT")
        if "quantity" in self.roles:
            sold = "quantity_value"
        else:
            unstated = "CASE WHEN amount < 0 THEN -1 END" if self.earning.kind == "revenue" else "NULL"
            sold = f"coalesce({', '.join(f'{hint}_value' for hint in self.raw.hints('quantity'))}, {unstated})"
        returned = self.raw.hints("returned units") if self.earning.is_known else ()
        return sold + "".join(f" - abs(coalesce({hint}_value, 0))" for hint in returned)
