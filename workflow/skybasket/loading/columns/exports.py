"""The exports that are known by their headers. To add one, add a row.

A name may be several with `|` between them, of which the first that a file has counts.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skybasket.common.sqltext import identifier
from skybasket.common.wording import plain
from skybasket.loading import dates
from skybasket.loading.names import NOT_SET


class Export(NamedTuple):
    name: str
    signs: Sequence[str]  # The columns that it is known by. One with a hyphen must be written just so.
    columns: Mapping[str, str]  # By role. It has a `quantity` and a `price` for one unit, or a `revenue` for the line.
    key: Sequence[str] = ()  # Formulas, where no one column names the order. One whose column is missing is left out.
    # Formulas, in which {Name} is a column's number, or 0 if the file lacks the column or the cell is empty.
    discount: str | None = None  # What to take off a line.
    order_discount: str | None = None  # What to take off an order.
    taken_off: str = "discounts"  # Those two in words.
    statuses: Sequence[str] = ()  # As --status takes them.
    split: str | None = None  # It has an order a row, and this between its items.
    has_rows_without_orders: bool = False


# `Discount Amount` holds the lines' own discounts too, and that of a code for free shipping. `Subtotal` is net of the
# first kind only.
_ORDER = "OVER (PARTITION BY filename, Name)"
_OFF, _SUBTOTAL, _SHIPPING = (f"max({{{name}}}) {_ORDER}" for name in ("Discount Amount", "Subtotal", "Shipping"))
_GROSS = f"sum({{Lineitem quantity}} * {{Lineitem price}}) {_ORDER}"
_SHOPIFY_ORDER_DISCOUNT = f"""greatest(0, CASE
    WHEN {_OFF} = 0 THEN 0
    WHEN {_SUBTOTAL} <> 0 AND {_SUBTOTAL} < {_GROSS} THEN {_GROSS} - {_SUBTOTAL}
    WHEN {_SUBTOTAL} = {_GROSS} AND {_OFF} = {_SHIPPING} THEN 0
    ELSE least({_OFF}, {_GROSS})
END - sum({{Lineitem discount}}) {_ORDER})"""
_TOAST = {"item": "Menu Item", "quantity": "Qty", "revenue": "Net Price", "time": "Order Date|Sent Date"}
_AMAZON = {
    "transaction": "amazon-order-id|order-id",
    "item": "sku|Merchant SKU|asin",
    "label": "product-name|Title",
    "quantity": "quantity|quantity-purchased|quantity-shipped|Shipped Quantity",
    "revenue": "item-price",
    "time": "purchase-date",
    "customer": "buyer-email",
}
_AMAZON_DISCOUNT = "abs({item-promotion-discount|Item Promo Discount})"

EXPORTS = (
    Export(
        "Shopify's orders",
        signs=("Name", "Lineitem quantity", "Lineitem price"),
        columns={
            "transaction": "Name",
            "item": "Lineitem sku|Lineitem name",
            "label": "Lineitem name",
            "quantity": "Lineitem quantity",
            "price": "Lineitem price",
            "time": "Created at",
            "customer": "Email",
        },
        discount="{Lineitem discount}",
        order_discount=_SHOPIFY_ORDER_DISCOUNT,
    ),
    Export(
        "WooCommerce's orders, an item a row",
        signs=("order_id|order_number", "item_quantity", "item_total", "item_subtotal|item_total_tax|item_refunded"),
        columns={
            "transaction": "order_id|order_number",
            "item": "item_sku|item_product_id|item_name",  # Its `item_id` is the line's.
            "label": "item_name",
            "quantity": "item_quantity",
            "revenue": "item_total",
            "returned units": "item_refunded_qty",
            "time": "order_date|date",
        },
        discount="abs({item_refunded})",
        taken_off="refunds",
    ),
    Export(
        "WooCommerce's Advanced Order Export",
        signs=("Order Number|Order ID", "Item Name|Product Name", "Item Cost", "Quantity (- Refund)|Item #"),
        columns={
            "transaction": "Order Number|Order ID",
            "item": "SKU|Item Name|Product Name",
            "label": "Item Name|Product Name",
            "quantity": "Quantity (- Refund)|Quantity",
            "price": "Item Cost",  # What the customer paid, after coupons.
            "customer": "Customer User ID|Email (Billing)",
        },
    ),
    Export(
        "WooCommerce Analytics' orders, which have no prices of items",
        signs=("Order #", "Product(s)", "Items sold"),
        columns={"transaction": "Order #", "item": "Product(s)"},
        split=",",
    ),
    Export(
        "Square's item details",
        signs=("Transaction ID", "Item", "Net Sales", "Gross Sales|Event Type|Price Point Name"),
        columns={
            "transaction": "Transaction ID",
            "item": "SKU|Item",
            "label": "Item",
            "quantity": "Qty",
            "revenue": "Net Sales",
        },
    ),
    Export(
        "Toast's item selections",
        signs=("Order Id", "Menu Item", "Net Price"),
        columns={"transaction": "Order Id", **_TOAST},
    ),
    Export(
        "Toast's item selections",
        signs=("Order #", "Menu Item", "Net Price", "Order Date|Sent Date"),
        columns=_TOAST,
        key=("{Location}", dates.without_clock("{Order Date|Sent Date}::VARCHAR"), "{Order #}"),
    ),
    Export("Amazon's orders", signs=("Amazon Order Id", "Item Price"), columns=_AMAZON, discount=_AMAZON_DISCOUNT),
    Export(
        "Amazon's orders",
        signs=("order-id", "item-price", "order-item-id|purchase-date|quantity-purchased|item-promotion-discount"),
        columns=_AMAZON,
        discount=_AMAZON_DISCOUNT,
    ),
    Export(
        "Amazon's transactions",
        signs=("settlement id|date/time", "type", "order id", "product sales"),
        columns={
            "transaction": "order id",
            "item": "sku",
            "label": "description",
            "quantity": "quantity",
            "revenue": "product sales",
            "time": "date/time",
        },
        discount="-{promotional rebates}",
        statuses=("type:Order=sale", "type:Refund=return", "type:*=void"),  # The others are fees and transfers.
    ),
    Export(
        "Etsy's order items",
        signs=("Order ID", "Listing ID", "Item Name", "Quantity", "Price"),
        columns={
            "transaction": "Order ID",  # Its `Transaction ID` is the line's.
            "item": "Listing ID",
            "label": "Item Name",
            "quantity": "Quantity",
            "price": "Price",
        },
        order_discount="{Discount Amount}",
    ),
    Export(
        "Google Analytics' events",
        signs=(
            "event_name",
            "user_pseudo_id|event_timestamp",
            "transaction_id|ecommerce.transaction_id",
            "quantity|items.quantity",
            "price|items.price",
        ),
        columns={
            "transaction": "transaction_id|ecommerce.transaction_id",
            "item": "item_id|items.item_id|item_name|items.item_name",
            "label": "item_name|items.item_name",
            "quantity": "quantity|items.quantity",
            "price": "price|items.price",
            "time": "event_timestamp|event_date",
            "customer": "user_pseudo_id",
        },
        statuses=("event_name:purchase=sale", "event_name:refund=return", "event_name:*=void"),
        has_rows_without_orders=True,
    ),
    Export(
        "Google Analytics' items by transaction",
        signs=("Transaction ID", "Item revenue", "Items purchased|Item purchase quantity"),
        columns={
            "transaction": "Transaction ID",
            "item": "Item ID|Item name",
            "label": "Item name",
            "quantity": "Items purchased|Item purchase quantity",
            "revenue": "Item revenue",
        },
        has_rows_without_orders=True,
    ),
)
NO_SKUS = (NOT_SET, "unknown_product")  # An item with one of these goes by its name.
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@functools.lru_cache(64)
def _export_with(header: tuple[str, ...]) -> Export | None:
    spellings = {*map(plain, header), *(name.strip().casefold() for name in header)}

    def has(name: str) -> bool:
        return (name.casefold() if re.search(r"\w-\w", name) else plain(name)) in spellings

    return next((one for one in EXPORTS if all(any(map(has, sign.split("|"))) for sign in one.signs)), None)


def export_with(header: Sequence[str]) -> Export | None:
    return _export_with(tuple(header))


def position(header: Sequence[str], names: str) -> int | None:
    known = [plain(name) for name in header]
    return next((known.index(name) for name in map(plain, names.split("|")) if name in known), None)


def column_for(header: Sequence[str], role: str) -> int | None:
    """Where a known export has the column of a role."""
    export = export_with(header)
    return position(header, export.columns[role]) if export and role in export.columns else None


def key_of(export: Export, header: Sequence[str]) -> list[str]:
    """As --transaction takes it."""
    parts = []
    for formula in export.key:
        before, names, after = PLACEHOLDER.split(formula)
        if (at := position(header, names)) is not None:
            parts.append(before + identifier(header[at]) + after)
    return parts


def amount_of(formula: str | None, header: Sequence[str]) -> str | None:
    """A formula as SQL, or None if the header lacks the first column that it names."""
    if not formula or position(header, PLACEHOLDER.findall(formula)[0]) is None:
        return None

    def number(match: re.Match[str]) -> str:
        at = position(header, match[1])
        return "0" if at is None else f"coalesce({identifier(header[at])}, 0)"

    return PLACEHOLDER.sub(number, formula)
