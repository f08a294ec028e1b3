"""Checks for what was taken off a line, or given back, and that its amount leaves out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from skybasket.common.wording import counted
from skybasket.loading.checks.earning import GROSS, grows, unit_price
from skybasket.loading.checks.evidence import Evidence, StagedColumn
from skybasket.loading.names import usual
from skybasket.loading.questions import EARNING, Doubt, Offer
from skybasket.loading.rows.order_values import NEARLY_ALL, NO_ACCIDENT, filling_of

CODES = ("coupon", "voucher", "promo")  # A column of this name is as often a code or a flag.


class Way(NamedTuple):
    """One way to take a column off. Each part is a piece of --utility, in which the column is `{its staged name}`."""

    effect: str
    units: str = ""  # Off the quantity.
    price: str = ""  # Off the price.
    factor: str = ""
    amount: str = ""
    order_discount: str | None = None


def deduction_is_left_out(evidence: Evidence) -> Iterator[Doubt]:
    """A discount may be a rate, a percentage or an amount, for a unit, a line or an order. A refund is an amount.

    Each offer reads one column in one way, and all others in their likeliest.
    """
    causes, ways = [], dict[StagedColumn, list[Way]]()
    for kind, column, found in _deductions(evidence):
        if found.unread:
            causes.append(f"{column.name!r} has values such as {found.unread[:40]!r}, which cannot be taken off.")
        elif found.lines:
            causes.append(
                f"{column.name!r} is not zero on {counted(found.lines, 'line')}, and the amount leaves it out."
            )
            ways[column] = _ways(evidence, kind, column, found)
    if not causes:
        return
    gross, columns = _money(evidence)
    if not evidence.guessed(columns["price"].staged):
        yield from (Doubt(EARNING, cause) for cause in causes)
        return
    likeliest = {column: own[0] for column, own in ways.items()}
    offers = [_offer(evidence, likeliest | {column: way}) for column, own in ways.items() for way in own]
    if len(ways) > 1:
        offers += [_offer(evidence, {column: way}, is_alone=True) for column, way in likeliest.items()]
    as_it_is = evidence.utility(gross, "to leave it out", columns, overrules=bool(offers))
    yield Doubt(EARNING, "\n".join(causes), [*offers, as_it_is])


def _money(evidence: Evidence) -> tuple[str, dict[str, StagedColumn]]:
    """The formula of a line's amount, and its columns."""
    if columns := unit_price(evidence):
        return GROSS, columns
    amount = evidence.role("utility")
    assert amount
    return "{price}", {"price": amount} | ({"quantity": evidence.quantity} if evidence.quantity else {})


def _deductions(evidence: Evidence) -> Iterator[tuple[str, StagedColumn, Any]]:
    """Each hint with its kind and its figures."""
    is_net = "net" in usual(evidence.earning.formula) and not unit_price(evidence)
    kinds = ["discount"] if is_net else ["discount", "refund", "returned units"]
    for kind in (kind for kind in kinds if kind != "returned units" or evidence.quantity):
        for column in evidence.hints(kind):
            value, lines = column.value, evidence.with_numbers(evidence.lines, column)
            found = evidence.figures(
                lines if kind == "discount" else f"FROM ({lines}) WHERE amount > 0",
                lines=f"count(*) FILTER ({value} <> 0)",
                largest=f"max(abs({value}))",
                negative=f"sum({value}) < 0",
                gaps=f"count(*) > count({value})",
                several=f"count(*) FILTER ({value} <> 0 AND sold <> 1) > 0",
                flags=f"bool_and({value} IN (0, 1))",
                unread=rf"min({column.text}) FILTER ({value} IS NULL AND regexp_matches({column.text}, '^\W*\d'))",
            )
            if not (usual(column.name) in CODES and (found.flags or found.unread)):
                yield kind, column, found


def _ways(evidence: Evidence, kind: str, column: StagedColumn, found: Any) -> list[Way]:
    """The likeliest first."""
    name, sign = f"{{{column.staged}}}", "+" if found.negative else "-"
    own = f"coalesce({name}, 0)" if found.gaps else name
    if kind == "returned units":
        return [Way("if those units came back", units=f" {sign} {own}")]

    def with_rate(rate: str, amounts: list[Way]) -> list[Way]:
        if kind == "refund" or found.largest > 100:
            return amounts
        way = Way("if it is a percentage", factor=f" * (1 {sign} {rate} / 100)")
        if found.largest <= 1:
            way = Way("if it is a rate", factor=f" * (1 {sign} {rate})")
        is_money = re.search("amount|amt|value|saving|saved|total|betrag|wert|order(?!.*%)", usual(column.name))
        return [*amounts, way] if is_money else [way, *amounts]

    amounts = [Way("if it is an amount off the line", amount=f" {sign} {own}")]
    if found.several and kind == "discount" and unit_price(evidence) and not grows(evidence, evidence.role("price")):
        amounts.append(Way("if it is off each unit", price=f" {sign} {own}"))
    if evidence.options.order_discount:
        return with_rate(own, amounts)

    shared = Way("if it is an amount off the order", order_discount=column.name)
    lines = evidence.with_numbers(evidence.lines, column)
    written = filling_of(evidence.session, lines, column.value, ["transaction"])
    nonzero = filling_of(evidence.session, lines, f"nullif({column.value}, 0)", ["transaction"])
    if nonzero.is_once and nonzero.long_orders:
        of_orders = with_rate(f"coalesce(max({name}) OVER (PARTITION BY {{order}}), 0)", [shared])
        if written.is_once and evidence.staged.rows.order_columns:
            return of_orders
        is_on_every_order = written.is_once and written.share >= NEARLY_ALL
        if is_on_every_order or nonzero.long_orders >= NO_ACCIDENT or re.search("order|cart", usual(column.name)):
            return of_orders + with_rate(own, amounts)
        return [*with_rate(own, amounts), shared]
    spread = evidence.measure("per_order", lines=lines, figure=column.value)
    is_level = spread.orders and spread.level == spread.orders
    return with_rate(own, [shared, *amounts] if is_level else amounts)


def _naming(column: StagedColumn, effect: str) -> str:
    """The effect with the column's name in place of its pronoun."""
    before, after = re.split(r"\bit\b|those", effect, maxsplit=1)
    return f"{before}{column.name!r}{after}"


def _offer(evidence: Evidence, ways: Mapping[StagedColumn, Way], is_alone: bool = False) -> Offer:
    effects: Sequence[str] = [way.effect for way in ways.values()]
    if len(ways) > 1 or is_alone:
        effects = [_naming(column, way.effect) for column, way in ways.items()]
    effect = " and ".join(effects) + (", and nothing else is" if is_alone else "")
    for way, its_effect in zip(ways.values(), effects, strict=True):
        if way.order_discount:  # The load then asks about any others.
            return Offer({"order_discount": way.order_discount}, its_effect)

    def pieces(part: str) -> str:
        return "".join(getattr(way, part) for way in ways.values())

    gross, columns = _money(evidence)
    units = f"({{quantity}}{pieces('units')})" if pieces("units") else "{quantity}"
    if gross == GROSS and not grows(evidence, columns["price"]):
        formula = f"{units} * ({{price}}{pieces('price')})" if pieces("price") else f"{units} * {{price}}"
    else:
        formula = f"coalesce({{price}} * {units} / {{quantity}}, {{price}})" if pieces("units") else "{price}"
    columns |= {column.staged: column for column in ways}
    return evidence.utility(formula + pieces("factor") + pieces("amount"), effect, columns)
