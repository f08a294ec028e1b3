"""Reads the customer column."""

from __future__ import annotations

from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading.ids import ROUNDED, as_whole
from skybasket.loading.names import NO_IDS
from skybasket.loading.raw import Raw
from skybasket.store.session import Session

NO_CUSTOMERS = {
    r"bool_and(regexp_full_match(id, '(?i)true|false|yes|no|y|n'))": "holds yes and no",
    f"bool_or(regexp_full_match(id, '{ROUNDED}'))": "was rounded by a spreadsheet, which merges ids",
}


class Customers(NamedTuple):
    column: str | None = None
    id: str = "NULL::VARCHAR"  # SQL, over the staged lines.
    note: str | None = None


def read_customers(session: Session, raw: Raw, staged: str, is_asked: bool) -> Customers:
    """A column with gaps has often been through floats, so 17850.0 is always 17850."""
    if "customer" not in raw.types:
        return Customers()
    column = next(filter(None, raw.column_name("customer")))
    if raw.types["customer"] != "VARCHAR":
        return Customers(column, "customer")
    cleaned = f"CASE WHEN customer IN ({', '.join(map(literal, NO_IDS))}) THEN NULL ELSE {as_whole('customer')} END"
    ids = f"SELECT {cleaned} AS id FROM (SELECT DISTINCT customer FROM {staged})"
    signs = session.row(f"SELECT {', '.join(NO_CUSTOMERS)} FROM ({ids})")
    for trouble in (trouble for trouble, shows in zip(NO_CUSTOMERS.values(), signs, strict=True) if shows):
        if is_asked:
            raise InputError(f"--customer {column!r} {trouble}. Name a column of ids, exported as text.")
        return Customers(note=f"No customers are kept: {column!r} {trouble}. Name another with --customer.")
    return Customers(column, cleaned)
