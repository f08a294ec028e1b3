"""Checks for what was taken off a line, or given back, and that its amount leaves out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from skybasket.common.wording import counted
from skybasket.loading.checks.earning import GROSS, grows, unit_price
from skybasket.loading.checks.evidence import Evidence, StagedColumn
from skybasket.loading.names import usual
from skybasket.loading.questions import EARNING, Doubt, Offer
from skybasket.loading.rows.order_values import NEARLY_ALL, NO_ACCIDENT, Filling

CODES = ("coupon", "voucher", "promo")  # A column of this name is as often a code or a flag.


def _money(evidence: Evidence) -> tuple[str, dict[str, StagedColumn]]:
    """The formula of a line's amount, and its columns."""
    if columns := unit_price(evidence):
        return GROSS, columns
    amount = evidence.role("utility")
    assert amount
    return "{price}", {"price": amount} | ({"quantity": evidence.quantity} if evidence.quantity else {})


def _doubt(evidence: Evidence, cause: str, offers: list[Offer]) -> Doubt:
    gross, columns = _money(evidence)
    if not evidence.guessed(columns["price"].staged):
        return Doubt(EARNING, cause)
    return Doubt(EARNING, cause, [*offers, evidence.utility(gross, "to leave it out", columns, overrules=bool(offers))])


def _figures(evidence: Evidence, column: StagedColumn, condition: str) -> Any:
    value = column.value
    return evidence.figures(
        f"FROM ({evidence.with_numbers(evidence.lines, column)}) WHERE {condition}",
        lines=f"count(*) FILTER ({value} <> 0)",
        largest=f"max(abs({value}))",
        negative=f"sum({value}) < 0",
        gaps=f"count(*) > count({value})",
        several=f"count(*) FILTER ({value} <> 0 AND sold <> 1) > 0",
        flags=f"bool_and({value} IN (0, 1))",
        unread=rf"min(CASE WHEN {value} IS NULL THEN nullif(regexp_extract({column.text}, '^\W*\d.*'), '') END)",
    )


def deduction_is_left_out(evidence: Evidence) -> Iterator[Doubt]:
    """A discount may be a rate, a percentage or an amount, for a unit, a line or an order. A refund is an amount."""
    is_net = "net" in usual(evidence.earning.formula) and not unit_price(evidence)
    for column in evidence.hints("discount") + ([] if is_net else evidence.hints("refund")):
        is_refund = column in evidence.hints("refund")
        found = _figures(evidence, column, "amount > 0" if is_refund else "true")
        if usual(column.name) in CODES and (found.flags or found.unread):
            continue
        if found.unread:
            cause = f"{column.name!r} has values such as {found.unread[:40]!r}, which cannot be taken off as they are."
            yield _doubt(evidence, cause, [])
        elif found.lines:
            cause = f"{column.name!r} is not zero on {counted(found.lines, 'line')}, and the amount leaves it out."
            yield _doubt(evidence, cause, _ways_to_take_off(evidence, column, found, is_refund))


def _ways_to_take_off(evidence: Evidence, column: StagedColumn, found: Any, is_refund: bool) -> list[Offer]:
    """The likeliest first."""
    gross, columns = _money(evidence)
    if gross == GROSS and grows(evidence, columns["price"]):
        gross = "{price}"
    columns |= {"discount": column}
    sign, own = "+" if found.negative else "-", "coalesce({discount}, 0)" if found.gaps else "{discount}"

    def rates(value: str) -> list[Offer]:
        if is_refund or found.largest > 100:
            return []
        if found.largest <= 1:
            return [evidence.utility(f"{gross} * (1 {sign} {value})", "if it is a rate", columns)]
        return [evidence.utility(f"{gross} * (1 {sign} {value} / 100)", "if it is a percentage", columns)]

    def by_name(as_rates: list[Offer], as_amounts: list[Offer]) -> list[Offer]:
        is_money = re.search("amount|amt|value|saving|saved|total|betrag|wert", usual(column.name))
        return as_amounts + as_rates if is_money else as_rates + as_amounts

    amounts = [evidence.utility(f"{gross} {sign} {own}", "if it is an amount off the line", columns)]
    if found.several and gross == GROSS and not is_refund:
        amounts.append(evidence.utility(f"{{quantity}} * ({{price}} {sign} {own})", "if it is off each unit", columns))
    of_lines = by_name(rates(own), amounts)
    if evidence.options.order_discount:
        return of_lines

    shared = Offer({"order_discount": column.name}, "if it is an amount off the order")
    lines = evidence.with_numbers(evidence.lines, column)
    written, nonzero = (_filling(evidence, lines, f"{column.value} {test}") for test in ("IS NOT NULL", "<> 0"))
    if nonzero.is_once and nonzero.long_orders:
        of_orders = by_name(rates("coalesce(max({discount}) OVER (PARTITION BY {order}), 0)"), [shared])
        is_on_every_order = written.is_once and written.share >= NEARLY_ALL
        if written.is_once and evidence.staged.rows.order_columns:
            return of_orders
        if (
            is_on_every_order
            or nonzero.long_orders >= NO_ACCIDENT
            or re.search("order|cart|basket", usual(column.name))
        ):
            return of_orders + of_lines
        return [*of_lines, shared]
    spread = evidence.measure("per_order", lines=lines, figure=column.value)
    if spread.orders and spread.level == spread.orders:
        return by_name(rates(own), [shared, *amounts])
    return of_lines


def _filling(evidence: Evidence, lines: str, filled: str) -> Filling:
    query = evidence.session.sql("load/once_an_order", filled=filled, rows=lines, order="source, transaction")
    return Filling(*evidence.session.row(query))


def returned_units_are_left_in(evidence: Evidence) -> Iterator[Doubt]:
    for column in evidence.hints("returned units"):
        if not (evidence.quantity and (found := _figures(evidence, column, "amount > 0")).lines):
            continue
        gross, columns = _money(evidence)
        kept = "({quantity} - abs(coalesce({returned}, 0)))"
        formula = f"{kept} * {{price}}" if gross == GROSS else f"coalesce({{price}} * {kept} / {{quantity}}, {{price}})"
        offer = evidence.utility(formula, "if those units came back", columns | {"returned": column})
        cause = f"{column.name!r} is not zero on {counted(found.lines, 'line')}, and the amount leaves it out."
        yield _doubt(evidence, cause, [offer])
