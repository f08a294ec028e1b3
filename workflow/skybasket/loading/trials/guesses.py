"""Proposes the columns that no usual name gave, by their values and by the words in their names.

A wrong guess costs only a trial, and the user sees each total before choosing.
"""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from skybasket.loading import dates, statuses
from skybasket.loading.columns.chooser import MissingColumns, named
from skybasket.loading.columns.earning import money_options
from skybasket.loading.expressions import syntax
from skybasket.loading.names import KEPT, LIST_NAMES, fits, hints_at, may_be_money, plain_names, usual
from skybasket.loading.questions import Offer
from skybasket.loading.sources.matrix import FALSE, TRUE
from skybasket.loading.trials.profiles import Profile
from skybasket.spec.options import ReadOptions

# Parts of names.
ORDER = (
    "order|ord(no|nr|id)|invoice|^inv|receipt|ticket|bill|trans|txn|trx|basket|cart|check|session|visit|docu?|sale(s)?(id|no)"
    "|booking|bon|beleg|bestel|auftrag|rechnung|command|factur|fatt?ur|pedido|venta|venda|ordin|zamow|paragon|^so(no|id|num)"
)
ITEM = "item|prod|sku|arti[ck]|upc|ean|gtin|barcode|plu|asin|dish|goods|material|part|track|book|title|ware|towar|descr"
NOT_ITEM = (
    "categor|class|group|type|dep(t|art)|brand|famil|size|colou?r|line|detail|supplier|vendor|status|note|comment"
)
QUANTITY = "q(uan)?t|unit(s|$)|count|pieces|pcs|number|num|^n$|meng|anz|cant|aantal|ilos|volume|sold"
PRICE = "pri[cxj]|preis|pre[cz]|cena|rate|each|tarif|unit"
TOTAL = "total|amount|amt|sum|sales|revenue|paid|spen[dt]|value|valor|net|betrag|umsatz|montant|import"
NO_EARNING = (
    "tax|vat|mwst|iva|ship|freight|disc|rabat|cost|cogs|weight|rating|stock$|fee|tip|lat(itude)?$|lon(gitude)?$"
)
LIST_MARKS = ";|,"
MOST_UNITS = 50  # The median of a column that may be a quantity.
NEARLY_AS_GOOD = 1.0


def guesses(columns: Sequence[Profile], question: MissingColumns, options: ReadOptions) -> list[Offer]:
    """For the first of the missing roles."""
    if not columns:
        return []
    if len(question.roles) == 2 and not options.given().keys() & {"shape", "split"} and (shapes := _shapes(columns)):
        return shapes
    key = _columns_of("transaction", columns, question, options.transaction)
    item = _columns_of("item", columns, question, filter(None, [options.item]))
    free = [column for column in columns if column not in (*key, *item)]
    if question.roles[0] == "utility":
        return _earnings(free, question, options)
    money = [one for role in ("quantity", "price", "revenue", "utility") for one in _columns_of(role, free, question)]
    free = [column for column in free if column not in money]
    return _keys(free, item) if question.roles[0] == "transaction" else _items(free, key, question, options)


def _columns_of(
    role: str, columns: Sequence[Profile], question: MissingColumns, given: Iterable[str] = ()
) -> list[Profile]:
    source = question.source
    names = [name for text in given for name in (text, *syntax.names_in(text))]
    positions = [at for name in names for at in named(source, name)] or question.chooser.candidates(source, role)
    return [column for column in columns if column.name in {source.columns[at] for at in positions}]


def _best(columns: Iterable[Profile], score: Callable[[Profile], float], least: float) -> list[tuple[float, Profile]]:
    """The best, and the next if it is nearly as good. Of equals, the first."""
    ranked = sorted(((score(column), column) for column in columns), key=lambda scored: -scored[0])
    return [(points, column) for points, column in ranked[:2] if points >= max(least, ranked[0][0] - NEARLY_AS_GOOD)]


def _is_customer(column: Profile) -> bool:
    return any(fits(names, column.name) for names in KEPT["customer"]) or hints_at("customer", column.name)


def _is_context(column: Profile) -> bool:
    kinds = ("place", "currency", "day", "clock", "other day")
    is_named = any(hints_at(kind, column.name) for kind in kinds[:-1]) or statuses.kind_of(column.name)
    return bool(is_named) or _is_customer(column) or column.is_date or column.is_clock


def _shapes(columns: Sequence[Profile]) -> list[Offer]:
    """Rows that are not order lines."""
    cells = [column for column in columns if {value.lower() for value in column.values} <= TRUE | FALSE | {"0", "1"}]
    if len(cells) >= max(2, len(columns) - 2) and 2 * len(cells) > len(columns):
        return [Offer({"shape": "matrix"}, "if a row is a basket, and each column an item")]
    places = Counter(value for column in columns for value in {column.name, *column.values} if not value.isdigit())
    wandering = sum(count > 1 for count in places.values())
    if 4 * wandering > len(places) and not any(column.has_fractions or column.is_date for column in columns):
        return [Offer({"shape": "baskets"}, "if a row is a basket's items")]
    return [offer for column in columns if (offer := _as_list(column)) and len(columns) == 1]


def _as_list(column: Profile) -> Offer | None:
    is_named = usual(column.name) in plain_names(LIST_NAMES)
    for mark in LIST_MARKS:
        lists = [value for value in column.values if mark in value]
        parts = Counter(part.strip() for value in column.values for part in value.split(mark))
        if (
            lists
            and not column.is_number
            and (is_named or (4 * len(lists) > len(column.values) and parts.total() > 2 * len(parts)))
        ):
            return Offer({"item": column.name, "split": mark, "count": True}, "if that cell lists the items")
    return None


def _keys(columns: Sequence[Profile], item: Sequence[Profile]) -> list[Offer]:
    def score(column: Profile) -> float:
        rows, points = len(column.values), 0.0
        if column.is_named(ORDER) and not column.is_named("line|detail|item|type|channel|method|priority|q(uan)?t"):
            points += 3
        if column.is_named("(id|no|nr|num|number|key|ref|code)$"):
            points += 0.5
        if column.is_in_runs and rows / column.distinct < 60:
            points += 2.5
        elif column.distinct < rows / 30:
            points -= 3
        if column.distinct == rows > 5:
            points -= 1.5
        if column.is_named(ITEM) or (item and not column.is_named(ORDER) and _is_named_by(column, item[0])):
            points -= 3
        return points + (0.5 if all(re.search(r"\d", value) for value in column.values) else -1.5)

    possible = [
        one for one in columns if not (one.has_fractions or _is_context(one) or 2 * len(one.values) < len(one.cells))
    ]
    keys = [(points, Offer({"transaction": one.name}, is_guess=True)) for points, one in _best(possible, score, 0.5)]
    days = [one for one in columns if one.is_date and not hints_at("other day", one.name)]
    days += [one for one in columns if hints_at("day", one.name)]
    customers = [one for one in columns if _is_customer(one)]
    clocks = [one.name for one in columns if one.is_clock][:1]
    if days and customers:
        day = dates.without_clock(f"{syntax.as_column(days[0].name)}::VARCHAR") if days[0].has_clock else days[0].name
        keys.append((3.2, Offer({"transaction": [customers[0].name, day]}, "if a customer's day is one order")))
    elif days and (days[0].has_clock or clocks):
        places = [one.name for one in columns if hints_at("place", one.name)][:1]
        moment = [days[0].name] if days[0].has_clock else [days[0].name, *clocks]
        keys.append((2.8, Offer({"transaction": [*places, *moment]}, "if what was sold at one moment is one order")))
    elif customers:
        keys.append((2.8, Offer({"transaction": customers[0].name}, "if all that a customer bought is one basket")))
    offers = [offer for _, offer in sorted(keys, key=lambda scored: -scored[0])]
    best = max((points for points, _ in keys), default=0)
    lists = [offer for column in (*columns, *item) if (offer := _as_list(column))] if best < 3 else []
    return [*lists[:1], *offers][: 1 if best > 5 else 2]


def _is_named_by(column: Profile, other: Profile) -> bool:
    """Whether it has one value for each of the other's, and some of those recur."""
    pairs = set(zip(other.cells, column.cells, strict=True))
    return len(pairs) == len(set(other.cells)) < len(other.cells)


def _items(
    columns: Sequence[Profile], key: Sequence[Profile], question: MissingColumns, options: ReadOptions
) -> list[Offer]:
    orders = list(zip(*(column.cells for column in key), strict=True)) or [()] * len(
        columns[0].cells if columns else ()
    )

    def score(column: Profile) -> float:
        baskets = defaultdict(list)
        for order, cell in zip(orders, column.cells, strict=True):
            baskets[order].append(cell)
        further_lines = len(orders) - len(baskets)
        further_items = sum(len(set(cells)) - 1 for cells in baskets.values())
        points = 3 * further_items / further_lines if further_lines else 1.5
        points += math.log10(column.distinct) / 2 + (0 if column.is_number else 1)
        if column.is_named(ITEM):
            points += 2
        if column.is_named(NOT_ITEM):
            points -= 2.5
        if column.is_named("(id|no|nr|code|key|sku)$"):
            points += 1.2
        elif column.is_number and (column.is_named(f"{QUANTITY}|{PRICE}|{TOTAL}") or column.median <= 3):
            points -= 3
        if column.distinct == len(column.values) > 20 and column.is_number:
            points -= 3  # It numbers the rows.
        if further_lines and all(cells == [str(n) for n in range(1, len(cells) + 1)] for cells in baskets.values()):
            points -= 5
        return points

    possible = [one for one in columns if not (one.has_fractions or _is_context(one))]
    if lists := [offer for column in possible if (offer := _as_list(column)) and len(set(orders)) == len(orders)]:
        return lists[:1]
    offers, chosen = [], list[Profile]()
    for _, column in _best(possible, score, 0):
        if chosen and _is_named_by(column, chosen[0]) and _is_named_by(chosen[0], column):
            continue  # They are the same items.
        chosen.append(column)
        names = [
            other.name
            for other in possible
            if other is not column and _is_wordy(other) and _is_named_by(other, column) and _is_named_by(column, other)
        ]
        has_label = options.split or _is_wordy(column) or question.chooser.candidates(question.source, "label")
        offers.append(
            Offer({"item": column.name} | ({} if has_label or not names else {"label": names[0]}), is_guess=True)
        )
    return offers


def _is_wordy(column: Profile) -> bool:
    return 2 * sum(
        bool(re.search(r"[^\W\d_]{3}", value)) and not re.search(r"_|^\S*\d\S*$", value) for value in column.values
    ) > len(column.values)


def _earnings(columns: Sequence[Profile], question: MissingColumns, options: ReadOptions) -> list[Offer]:
    given, count = money_options(options), Offer({"count": True}, "to count items instead")
    if options.split:
        return [count]
    numbers = [one for one in columns if one.is_number and may_be_money(one.name) and not one.is_flag]
    numbers = [one for one in numbers if not one.is_named(NO_EARNING) and one.median < 1e8] or numbers
    known = {role: _columns_of(role, columns, question) for role in ("quantity", "price")}
    known["quantity"] += [one for one in numbers if hints_at("quantity", one.name)]

    def as_quantity(column: Profile) -> float:
        if column.is_named(f"{PRICE}|{TOTAL}") and not column.is_named(f"{QUANTITY}|^amount$"):
            return -1
        looks = (0 if column.has_fractions else 1.5) - math.log10(1 + column.median) / 2
        return looks + (2 if column.is_named(QUANTITY) else 0) if column.median <= MOST_UNITS else -1

    def as_money(column: Profile) -> float:
        points = math.log10(1 + column.median) / 10 + (1 if column.has_fractions else 0)
        if column.is_named(f"{PRICE}|{TOTAL}"):
            points += 1.5
        if any(re.search("[$€£¥]", value) for value in column.values):
            points += 1.5
        return points + (1.2 if column.is_named("net") else 0)

    has_two = len(numbers) > 1 or "profits" in given
    quantities = known["quantity"][:1] or [one for _, one in _best(numbers, as_quantity, 0.5) if has_two][:1]
    if "profits" in given:
        return [Offer({"quantity": one.name}, is_guess=True) for one in quantities]
    amounts = sorted((one for one in numbers if one not in quantities), key=as_money, reverse=True)
    prices, totals = known["price"][:1] or amounts[:2], amounts[:3]
    for quantity, price, total in itertools.permutations(numbers[:12], 3):
        if as_quantity(quantity) >= as_quantity(price) and _is_product(quantity, price, total):
            quantities, prices, totals = [quantity], [price], []
            break
    products = [
        Offer({"quantity": quantity.name, "price": price.name}, "for revenue", is_guess=True)
        for quantity in quantities
        for price in prices
        if not hints_at("total", price.name) or usual(price.name) == "amount"
    ]
    if given:
        return products
    wholes = [Offer({"utility": one.name}, "if that is what the whole line earns", is_guess=True) for one in totals]
    is_total = totals and totals[0].is_named(TOTAL) and not totals[0].is_named(PRICE)
    return [*wholes[:1], *products, *wholes[1:], count] if is_total else [*products, *wholes, count]


def _is_product(quantity: Profile, price: Profile, total: Profile) -> bool:
    rows = [row for row in zip(quantity.numbers, price.numbers, total.numbers, strict=True) if None not in row]
    agree = [row for row in rows if math.isclose(row[0] * row[1], row[2], abs_tol=0.011)]  # type: ignore[operator, arg-type]
    return len(agree) > 0.9 * len(rows) and any(row[0] != 1 for row in agree)
