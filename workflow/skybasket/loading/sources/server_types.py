"""How a server's columns are asked for, so that no driver rounds or pads them, and the types that expressions see."""

import datetime
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

FRACTION = "DECIMAL(38, 12)"


class ServerType(NamedTuple):
    type: str | None = None  # In DuckDB. None if the values must show it.
    select: str = "{}"
    convert: Callable[[Any], Any] | None = None


# By type number. All else is text, which the server itself writes.
POSTGRES = {
    16: ServerType("BOOLEAN"), 20: ServerType("BIGINT"), 21: ServerType("BIGINT"), 23: ServerType("BIGINT"),
    700: ServerType("DOUBLE"), 701: ServerType("DOUBLE"), 1700: ServerType(FRACTION),
    790: ServerType(FRACTION, "{}::numeric"),  # money, which is written as the server's locale has it.
    1042: ServerType("VARCHAR", "{}::text"),  # char(n), without its padding.
    1082: ServerType("DATE"), 1083: ServerType("TIME"), 1114: ServerType("TIMESTAMP"), 1184: ServerType("TIMESTAMPTZ"),
}  # fmt: skip
MYSQL = {
    # A FLOAT is sent with six digits. As a DOUBLE it has all, and more that were never stored.
    4: ServerType("DOUBLE", "{} + 0e0", lambda value: float(str(np.float32(value)))),
    16: ServerType("HUGEINT", "{} + 0"),  # BIT
}


class Zoned:
    """Stands for the type of a datetime that has a zone."""


PYTHON_TYPES: list[tuple[set[type], str]] = [
    (set(), "VARCHAR"), ({bool}, "BOOLEAN"), ({int}, "BIGINT"), ({int, Decimal}, FRACTION), ({int, float}, "DOUBLE"),
    ({datetime.date}, "DATE"), ({datetime.datetime}, "TIMESTAMP"), ({Zoned}, "TIMESTAMPTZ"),
    ({datetime.time}, "TIME"),
]  # fmt: skip


def plain_value(value: Any) -> Any:
    """MySQL's TIME arrives as a duration, which may also be negative or longer than a day."""
    if type(value) is datetime.timedelta and not value.days:
        return (datetime.datetime.min + value).time()
    return value


def kinds_of(values: list[Any]) -> set[type]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime.datetime} and any(value and value.tzinfo for value in values):
        return {Zoned}
    if kinds == {int} and max(value or 0 for value in values) >= 2**63:
        return {Decimal}
    return kinds


def type_of(kinds: set[type]) -> str:
    return next((name for allowed, name in PYTHON_TYPES if kinds <= allowed), "VARCHAR")
