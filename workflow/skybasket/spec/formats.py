"""Figures as people read them, in a terminal, a notebook or the report."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from skybasket.common.jsontext import plain_decimal
from skybasket.spec.columns import Column

LARGEST_RATIO = 1_000_000  # A long pattern's lift has dozens of digits, and none of them tells anything.
WORDS = ("text", "name", "bundle", "aside", "mark", "verdict")  # The formats that are not figures.


def percent(share: float) -> str:
    return f"{share:z.1%}"


def mean(value: float) -> str:
    """Half a cent rounds away from zero, as in `cents`, though its float may lie just short of it."""
    return f"{math.nextafter(value, math.copysign(math.inf, value)):z,.2f}"


def ratio(value: float) -> str:
    return f">{LARGEST_RATIO:,}" if value > LARGEST_RATIO else mean(value)


def estimate(count: float) -> str:
    return "<0.1" if 0 < count < 0.05 else f"{count:,.1f}"


def cents(amount: Decimal) -> Decimal:
    """A long sum, for reading. A whole one may be a count, and stays as it is."""
    return amount if amount == int(amount) else amount.quantize(Decimal("0.01"), ROUND_HALF_UP, Context(60))


def places_for(amounts: Sequence[Decimal]) -> int:
    return max((len(plain_decimal(amount).partition(".")[2]) for amount in amounts), default=0)


def money(amounts: Sequence[Decimal]) -> Callable[[Decimal], str]:
    """A format for some amounts, which gives each as many places as the most precise one needs."""
    places = places_for(amounts)
    return f"{{:z,.{places + (places == 1)}f}}".format  # 4.5 is money: 4.50.


def rounded_money(amounts: Sequence[Decimal]) -> Callable[[Decimal], str]:
    """The same in cents, unless that would hide them all."""
    if max(map(abs, amounts), default=0) < 1:
        return money(amounts)
    write = money(list(map(cents, amounts)))
    return lambda amount: write(cents(amount))


def first_few(names: Sequence[str], most: int = 5) -> Sequence[str]:
    return [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else names


_BY_COLUMN = {"money": money, "cents": rounded_money}
_BY_VALUE: dict[str | None, Callable[[Any], str]] = {
    "count": "{:,}".format, "percent": percent, "mean": mean, "ratio": ratio, "estimate": estimate,
    "mark": lambda value: "yes" if value else "", "verdict": lambda value: "yes" if value else "no",
}  # fmt: skip


def as_text(format: str | None, values: Sequence[Any]) -> list[str]:
    """One column's values. A missing one is empty."""
    if format in _BY_COLUMN:
        write = _BY_COLUMN[format]([value for value in values if value is not None])
    else:
        write = _BY_VALUE.get(format, str)
    return ["" if value is None else write(value) for value in values]


def cells(
    column: Column, rows: Sequence[Mapping[str, Any]], apart: Mapping[str, str],
    shorten: Callable[[Sequence[str]], Sequence[str]] = list,
) -> list[str]:  # fmt: skip
    """The same for any column of some rows. Items go by their labels, or the names that tell shared ones `apart`."""
    if column.ids is None:
        return as_text(column.format, [row[column.name] for row in rows])
    if column.format == "name":
        return [apart.get(row[column.ids], row[column.name]) for row in rows]
    between = ", " if column.format == "aside" else " + "
    return [between.join(shorten(list(map(apart.get, row[column.ids], row[column.name], strict=True)))) for row in rows]
