"""Guesses which column is the order, and which the item. Each sign for or against a column is worth some points."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from skybasket.loading import dates
from skybasket.loading.expressions.syntax import as_column
from skybasket.loading.names import hints_at
from skybasket.loading.questions import Offer
from skybasket.loading.trials.guess_earning import PRICE, QUANTITY, TOTAL
from skybasket.loading.trials.guess_shape import guess_list
from skybasket.loading.trials.profiles import Profile, best

# Parts of names.
ORDER = (
    "order|ord(no|nr|id)|invoice|^inv|receipt|ticket|bill|trans|txn|trx|basket|cart|check|session|visit|doc"
    "|sales?(id|no)|^so(no|id|num)|booking|bon|beleg|bestel|auftrag|rechnung|command|factur|fatt?ur|pedido|venta|venda"
    "|ordin|zamow|paragon"
)
NOT_ORDER = "line|detail|item|type|channel|method|priority|q(uan)?t"
ITEM = "item|prod|sku|arti[ck]|upc|ean|gtin|barcode|plu|asin|dish|goods|material|part|track|book|title|ware|towar|descr"
NOT_ITEM = (
    "categor|class|group|type|dep(t|art)|brand|famil|size|colou?r|(?<!product)line|detail|supplier|vendor|note|comment"
    "|city|country|region|gender|payment|channel|staff|employee"
)
AN_ID = "(id|no|nr|num|number|key|ref|code|sku)$"
LIKELY, SURE = 3, 5  # Points.
Scored = tuple[float, Offer]


def guess_order(columns: Sequence[Profile], item: Sequence[Profile]) -> list[Offer]:
    ids = [one for one in columns if not (one.has_fractions or one.is_context or 2 * len(one.values) < len(one.cells))]
    found = best(ids, partial(_as_order, item=item), least=0.5)
    keys = [(points, Offer({"transaction": column.name}, is_guess=True)) for points, column in found]
    keys = sorted([*keys, *_without_an_id(columns)], key=lambda scored: -scored[0])
    most = keys[0][0] if keys else 0
    lists = guess_list([*columns, *item]) if most < LIKELY else []
    return [*lists, *(offer for _, offer in keys)][: 1 if most > SURE else 2]


def _as_order(column: Profile, item: Sequence[Profile]) -> float:
    rows = len(column.values)
    points = 0.5 if all(re.search(r"\d", value) for value in column.values) else -1.5
    if column.is_named(ORDER) and not column.is_named(NOT_ORDER):
        points += 3
    if column.is_named(AN_ID):
        points += 0.5
    if column.is_in_runs and rows / column.distinct < 60:
        points += 2.5
    elif column.distinct < rows / 30:  # Such orders would be huge.
        points -= 3
    if column.distinct == rows > 5:  # No order would have two lines.
        points -= 1.5
    if column.is_named(ITEM) or (item and not column.is_named(ORDER) and column.follows(item[0])):
        points -= 3
    return points


def _without_an_id(columns: Sequence[Profile]) -> list[Scored]:
    """Loyalty data often has only customers and days, and a till's log only times."""
    days = [one for one in columns if one.is_date and not hints_at("other day", one.name)]
    days += [one for one in columns if hints_at("day", one.name)]
    customers = [one.name for one in columns if one.is_customer]
    clocks = [one.name for one in columns if one.is_clock]
    if days and customers:
        day = dates.day_of(as_column(days[0].name), days[0].values) if days[0].has_clock else days[0].name
        return [(LIKELY + 0.2, Offer({"transaction": [customers[0], day]}, "if a customer's day is one order"))]
    if days and (days[0].has_clock or clocks):
        places = [one.name for one in columns if hints_at("place", one.name)]
        key = [*places[:1], days[0].name] if days[0].has_clock else [*places[:1], days[0].name, clocks[0]]
        return [(LIKELY - 0.2, Offer({"transaction": key}, "if what was sold at one moment is one order"))]
    if customers:
        return [(LIKELY - 0.2, Offer({"transaction": customers[0]}, "if all that a customer bought is one basket"))]
    return []


def guess_item(columns: Sequence[Profile], key: Sequence[Profile], has_label: bool) -> list[Offer]:
    if not (possible := [one for one in columns if not (one.has_fractions or one.is_context)]):
        return []
    orders = [tuple(part.cells[row] for part in key) for row in range(len(possible[0].cells))]
    if len(set(orders)) == len(orders) and (lists := guess_list(possible)):
        return lists
    found = [column for _, column in best(possible, partial(_as_item, orders=orders), least=0)]
    if len(found) == 2 and _are_the_same_items(*found):
        del found[1]
    offers = []
    for column in found:
        codes = [one for one in possible if not one.is_wordy and _are_the_same_items(one, column)]
        column = codes[0] if codes and column.is_wordy else column  # A name may change, or be missing.
        options = {"item": column.name}
        labels = [one.name for one in possible if one.is_wordy and _are_the_same_items(one, column)]
        if labels and not (has_label or column.is_wordy):
            options["label"] = labels[0]
        offers.append(Offer(options, is_guess=True))
    return offers


def _are_the_same_items(one: Profile, other: Profile) -> bool:
    return one.follows(other) and other.follows(one)


def _as_item(column: Profile, orders: Sequence[tuple[str, ...]]) -> float:
    baskets = defaultdict(list)
    for order, cell in zip(orders, column.cells, strict=True):
        baskets[order].append(cell)
    # Each further line of an order should bring another item.
    further_lines = len(orders) - len(baskets)
    further_items = sum(len(set(cells)) - 1 for cells in baskets.values())
    points = 3 * further_items / further_lines if further_lines else 1.5
    points += math.log10(column.distinct) / 2 + (0 if column.is_number else 1)
    if column.is_named(ITEM):
        points += 2
    if column.is_named(NOT_ITEM):
        points -= 2.5
    if column.is_named(AN_ID):
        points += 1.2
    elif column.is_number and (column.is_named(f"{QUANTITY}|{PRICE}|{TOTAL}") or column.median <= 3):
        points -= 3
    if column.is_number and column.distinct == len(column.values) > 20:  # It numbers the rows,
        points -= 3
    if further_lines and all(cells == [str(at + 1) for at in range(len(cells))] for cells in baskets.values()):
        points -= 5  # or each order's lines.
    return points
