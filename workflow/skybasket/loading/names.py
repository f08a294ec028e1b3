"""What columns are usually called. Case, spaces, underscores and hyphens do not matter."""

from __future__ import annotations

import re

from skybasket.common.wording import plain

ITEM_NAMES = "item name, product name, lineitem name"
ITEMS = (
    "item, item id, product id, sku, stock code",
    "item code, item no, product code, product no, product, lineitem sku",
    "product key, product number, item number, article no, article number",
    ITEM_NAMES,
)
LABELS = ("label", ITEM_NAMES, "description")
REVENUES = (
    "net sales, net revenue",
    "sales value, line total, revenue, sales, sales amount, line amount, line item amount, extended price, total price",
)
# For each role, the usual names, then those that count only when no earlier one is there.
NAMES = {
    "transaction": (
        "transaction, transaction id, tid, order id, invoice no, basket id",
        "order, order no, order number, invoice, invoice id, invoice number, basket, receipt, receipt id, receipt no",
        "sales order id, sales order number, order key, receipt number, transaction no, transaction number, bill no",
    ),
    "item": ITEMS,
    "quantity": ("quantity, qty", "units, lineitem quantity"),
    "price": ("price, unit price", "price each, item price, lineitem price"),
    "utility": ("utility, profit, margin",),
    "revenue": REVENUES,
    "cost": (),
    "label": LABELS,
}
PROFIT_NAMES = {
    "item": ITEMS,
    "utility": ("utility, profit, margin", "unit profit, profit per unit, unit utility, price, unit price, value"),
    "label": LABELS,
}
CATALOG_NAMES = {
    "item": (*ITEMS[:-1], "id, code", ITEM_NAMES, "name"),
    "label": (*LABELS, "name, title, product description"),
}
LIST_NAMES = "items, products, item ids, product ids, skus, item list, product list, itemset, basket"
FOOTER = r"(?i)(grand |sub-? ?)?totals?:?"
NO_IDS = ("N/A", "n/a", "NA", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N", "-")

_OF_A_SALE = "order|ordered|transaction|trans|txn|invoice|receipt|sales?|sold|purchase|bill|ticket|pos"
_OF_A_LINE = "line|item|lineitem|product|row"
_PAID = "net|sales?|selling|sold|discounted|afterdiscount|final|paid|actual"


def _around(core: str, qualifiers: str) -> str:
    return f"({qualifiers})*({core})({qualifiers})*"


# Columns that no role takes, but that may show a role to be misread. Each pattern is for a whole `plain` name.
HINTS = {
    "discount": r"(?!is|has|.*(code|name|type|id$|key$|reason|flag|discontinued|discounted|after|price$))"
    r".*(discount|rebate|markdown|rabatt|remise|descuento|sconto|korting|disc$"
    r"|(disc|coupon|promo|promotion|voucher)(amount|amt|value|pct|percent|rate|%)).*",
    "total": _around(
        "total|subtotal|amount|amt|revenue|sales|turnover|extendedprice|extprice|lineprice|netvalue|linevalue"
        "|gesamt(preis|betrag)?|betrag|umsatz|montant|importe",
        f"{_OF_A_LINE}|net|gross|sales?|value|price|paid|extended|ext|total",
    ),
    "quantity": _around("quantity|qty|units", f"{_OF_A_SALE}|{_OF_A_LINE}|purchased|shipped"),
    "currency": _around("currency", f"{_OF_A_SALE}|code|iso"),
    "price": _around("price", f"{_OF_A_LINE}|unit|each|{_PAID}"),
    "cost": _around("cost", "unit|item|product|price|standard|each|per|purchase|total|line"),
    "other day": r".*(ship|due|deliver|required|promis|birth|dob|expir|best|updat|modif|return|refund|cancel|paid|pay"
    r"|fulfil|launch|release|since|join|added|valid).*",
    "day": _around(
        "date|day|datetime|timestamp|(created|ordered|sold|placed)at", f"{_OF_A_SALE}|business|of|key|id|time"
    ),
    "clock": _around("time", f"{_OF_A_SALE}|of|day"),
    "place": _around(
        "store|shop|site|branch|outlet|restaurant|location|till|register|terminal|lane|posid|filiale|kasse",
        "sales|pos|cash|id|no|nbr|num|number|code|name|key|location",
    ),
    "customer": _around("customer|cust|household|member|client", "id|no|number|code|key|name"),
}  # fmt: skip
# Columns that a load keeps without being told, the likeliest first.
_BUYER = "customer|cust|household|member|client|user|buyer|shopper|loyalty(card)?"
KEPT = {
    "time": (
        f"({_OF_A_SALE})(date|datetime|timestamp)(utc|local)?|dateof({_OF_A_SALE})|(ordered|sold|placed|purchased)(at|on)",
        HINTS["day"] + "|created(on|date)?|(bestell|beleg|rechnungs)?datum|fecha",
        HINTS["clock"],
    ),
    "customer": (
        f"({_BUYER})(unique)?(id|no|nr|num|number|code|key)|id({_BUYER})|hshdnum|kundennummer",
        "customer|household|member|client|buyer",
        "customer(name|email)",
    ),
}
# The last word of the name of a column whose numbers are no money.
NO_MONEY = (
    "id|ids|no|nr|nbr|num|number|#|code|key|index|zip|postcode|phone|ean|upc|year|quarter|month|week|day|dow|hour|time"
    "|date|timestamp|order|line|position|sequence|age|store"
)


def usual(name: str) -> str:
    """A header as it compares with the usual names: `Order #` is `order no`, and `Price (EUR)` is `price`."""
    return plain(re.sub(r"[(\[]\s*([A-Z]{3}|[$€£¥])\s*[)\]]\s*$", "", name).replace("#", "no"))


def plain_names(names: str) -> set[str]:
    return {plain(name) for name in names.split(",")}


def fits(pattern: str, name: str) -> bool:
    return len(name) < 60 and bool(re.fullmatch(pattern, usual(name)))


def hints_at(kind: str, name: str) -> bool:
    return fits(HINTS[kind], name)


def may_be_money(name: str) -> bool:
    words = re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|#", name)
    is_placed = any(hints_at(kind, name) for kind in ("day", "clock", "place", "customer"))
    is_per = "per" in map(str.lower, words)
    return not is_placed and (is_per or not words or not re.fullmatch(NO_MONEY, words[-1].lower()))


def kind_of_money(*names: str) -> str:
    """What a formula over columns of these names gives."""
    words = " ".join(map(plain, names))
    is_sold = re.search("price|sales|revenue|total|amount|turnover", words)
    if re.search("profit|margin", words) or (is_sold and len(names) > 1 and re.search("cost|cogs", words)):
        return "profit"
    return "revenue" if is_sold and not re.search("cost|cogs", words) else "as given"
