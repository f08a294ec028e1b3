"""Reads the customer column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading.names import GUESTS, NO_IDS
from skybasket.loading.request import Request
from skybasket.loading.rows.ids import ROUNDED, as_whole
from skybasket.loading.rows.raw import Raw
from skybasket.store.session import Session

NO_CUSTOMERS = {
    r"bool_and(regexp_full_match(id, '(?i)true|false|yes|no|y|n'))": "holds yes and no",
    f"bool_or(regexp_full_match(id, '{ROUNDED}'))": "was rounded by a spreadsheet, which merges ids",
}
STAND_INS = r"[A-Za-z]{0,4}-?(0+|0*1|9{3,})"  # Ids that a till may give to everyone whom it does not know.
WHOLE_STAND_INS = (0, 1, -1, *(10**digits - 1 for digits in range(3, 13)))
MANY_CUSTOMERS = 10
FEWEST_LINES = 0.02  # A share. With less, it would change little.


class Customers(NamedTuple):
    column: str | None = None
    id: str = "NULL::VARCHAR"  # SQL, over the staged lines.
    guest_ids: Sequence[str] = ()  # Those that look like a customer's, but stand for nobody.
    note: str | None = None


def read_customers(session: Session, raw: Raw, lines: str, count: int, request: Request) -> Customers:
    """`count` is of the `lines`. A column with gaps has often been through floats, so 17850.0 is always 17850."""
    if "customer" not in raw.types:
        return Customers()
    column, cleaned, missing = raw.title("customer"), "customer", []
    if raw.types["customer"] == "VARCHAR":
        tidy = f"nfc_normalize({as_whole('customer')})"
        is_missing = f"id IN ({', '.join(map(literal, NO_IDS))}) OR regexp_full_match(id, {literal(GUESTS)})"
        signs = [f"{sign} FILTER (NOT is_missing)" for sign in NO_CUSTOMERS]
        is_untidy, missing, suspects, *shows = session.row(
            "SELECT bool_or(id <> customer), list(id) FILTER (is_missing), "
            f"list((id, uses)) FILTER (regexp_full_match(id, '{STAND_INS}')), {', '.join(signs)} "
            f"FROM (SELECT *, {tidy} AS id, {is_missing} AS is_missing "
            f"FROM (SELECT customer, count(*) AS uses FROM {lines} GROUP BY customer))"
        )
        shows[-1] = shows[-1] or raw.is_rounded("customer")
        cleaned = tidy if is_untidy else cleaned
        for trouble in (trouble for trouble, is_shown in zip(NO_CUSTOMERS.values(), shows, strict=True) if is_shown):
            if request.options.customer:
                raise InputError(f"--customer {column!r} {trouble}. Name a column of ids, exported as text.")
            return Customers(note=f"No customers are kept: {column!r} {trouble}. Name another with --customer.")
    else:
        suspects = session.rows(
            f"SELECT customer::VARCHAR, count(*) FROM {lines} WHERE customer IN {WHOLE_STAND_INS} GROUP BY customer"
        )
    suspects = [name for name, uses in suspects or () if uses > FEWEST_LINES * count]

    # A batch may be too small to show it, or to show that a regular is a real one.
    is_batch = request.continued is not None
    guests = request.remembered.guest_ids if is_batch else _guests(session, lines, cleaned, suspects)
    if nobodies := ", ".join(map(literal, [*(missing or ()), *guests])):
        cleaned = f"CASE WHEN {cleaned}::VARCHAR NOT IN ({nobodies}) THEN {cleaned} END"
    note = (
        f"Customer {guests[0]!r} has so many orders that it is taken for no one." if guests and not is_batch else None
    )
    return Customers(column, cleaned, guests, note)


def _guests(session: Session, lines: str, customer: str, suspects: Sequence[str]) -> list[str]:
    """The suspects with far more orders than a person would have. The id 1 is as often a real one, so it needs more."""
    if not suspects:
        return []
    own = f"{customer}::VARCHAR"
    listed = ", ".join(map(literal, suspects))
    found = session.rows(f"SELECT {own}, count(DISTINCT transaction) FROM {lines} WHERE {own} IN ({listed}) GROUP BY 1")
    total, customers = session.row(f"SELECT count(DISTINCT transaction), count(DISTINCT {customer}) FROM {lines}")

    def is_guest(name: str, orders: int) -> bool:
        if re.fullmatch(r"\D*0*1", name) and name != "-1":
            return 2 * orders >= total and customers > MANY_CUSTOMERS
        usual_orders = (total - orders) / max(customers - 1, 1)
        return (3 * orders > total and orders > 1.5 * usual_orders) or orders > 20 * usual_orders

    return sorted(name for name, orders in found if orders > 1 and is_guest(name, orders))
