"""Guesses what a line earns: a quantity times a price, or one column."""

import itertools
import math
import re
from collections.abc import Sequence

from skybasket.loading.columns.chooser import MissingColumns
from skybasket.loading.columns.earning import money_options
from skybasket.loading.names import hints_at, may_be_money, usual
from skybasket.loading.questions import Offer
from skybasket.loading.trials.profiles import Profile, best, columns_of
from skybasket.spec.options import ReadOptions

# Parts of names.
QUANTITY = "q(uan)?t|unit(s|$)|count|pieces|pcs|number|num|^n$|meng|anz|cant|aantal|ilos|volume|sold"
PRICE = "pri[cxj]|preis|pre[cz]|cena|rate|each|tarif|unit"
TOTAL = "total|amount|amt|sum|sales|revenue|paid|spen[dt]|value|valor|net|betrag|umsatz|montant|import"
NO_EARNING = "tax|vat|mwst|iva|ship|freight|disc|rabat|cost|cogs|weight|rating|stock$|fee|tip|l(at|ong?)(itude)?$"
MOST_UNITS = 50  # The median of a column that may be a quantity.
MOST_MONEY = 1e8  # Larger numbers are ids or times.
MOST_COMPARED = 12  # Columns, in the search for one that is the product of two others.
COUNT = Offer({"count": True}, "to count items instead")


def guess_earning(columns: Sequence[Profile], question: MissingColumns, options: ReadOptions) -> list[Offer]:
    if options.split:
        return [COUNT]
    numbers = [one for one in columns if one.is_number and may_be_money(one.name) and not one.is_flag]
    numbers = [one for one in numbers if not one.is_named(NO_EARNING) and one.median < MOST_MONEY] or numbers
    quantities = columns_of("quantity", columns, question) + [one for one in numbers if hints_at("quantity", one.name)]
    if not quantities and (len(numbers) > 1 or options.profits is not None):
        quantities = [column for _, column in best(numbers, _as_quantity, least=0.5)]
    quantities = quantities[:1]
    if options.profits is not None:
        return [Offer({"quantity": one.name}, is_guess=True) for one in quantities]

    amounts = sorted((one for one in numbers if one not in quantities), key=_as_money, reverse=True)
    unit_prices = [one for one in amounts if not one.is_named("total")]
    prices, totals = columns_of("price", columns, question)[:1] or unit_prices[:2], amounts[:3]
    if factors := _factors_of_a_total(numbers):
        quantities, prices, totals = factors[:1], factors[1:], []
    products = [
        Offer({"quantity": quantity.name, "price": price.name}, "for revenue", is_guess=True)
        for quantity in quantities
        for price in prices
        if not hints_at("total", price.name) or usual(price.name) == "amount"
    ]
    if money_options(options):  # Those need a quantity and a price.
        return products
    wholes = [Offer({"utility": one.name}, "if that is what the whole line earns", is_guess=True) for one in totals]
    if totals and totals[0].is_named(TOTAL) and (totals[0].is_named("total") or not totals[0].is_named(PRICE)):
        return [wholes[0], *products, *wholes[1:], COUNT]
    return [*products, *wholes, COUNT]


def _as_quantity(column: Profile) -> float:
    is_named_money = column.is_named(f"{PRICE}|{TOTAL}") and not column.is_named(f"{QUANTITY}|^amount$")
    if is_named_money or column.median > MOST_UNITS:
        return -1
    points = (0 if column.has_fractions else 1.5) - math.log10(1 + column.median) / 2
    return points + 2 if column.is_named(QUANTITY) else points


def _as_money(column: Profile) -> float:
    points = math.log10(1 + column.median) / 10 + (1 if column.has_fractions else 0)
    if column.is_named(f"{PRICE}|{TOTAL}"):
        points += 1.5
    if column.is_named("net"):
        points += 1.2
    if any(re.search("[$€£¥]", value) for value in column.values):
        points += 1.5
    return points


def _factors_of_a_total(numbers: Sequence[Profile]) -> list[Profile]:
    """A quantity and a price whose product is in a third column, which leaves little doubt."""
    for quantity, price, total in itertools.permutations(numbers[:MOST_COMPARED], 3):
        cells = zip(quantity.numbers, price.numbers, total.numbers, strict=True)
        rows = [(units, each, paid) for units, each, paid in cells if units and each and paid is not None]
        agreeing = [units for units, each, paid in rows if math.isclose(units * each, paid, abs_tol=0.011)]
        if len(agreeing) > 0.9 * len(rows) and set(agreeing) != {1} and _as_quantity(quantity) >= _as_quantity(price):
            return [quantity, price]
    return []
