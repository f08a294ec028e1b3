"""Guesses that rows are not order lines."""

from collections import Counter
from collections.abc import Sequence

from skybasket.loading.names import LIST_NAMES, plain_names, usual
from skybasket.loading.questions import Offer
from skybasket.loading.sources.matrix import FALSE, TRUE
from skybasket.loading.trials.profiles import Profile

LIST_MARKS = ";|,"


def guess_shape(columns: Sequence[Profile]) -> list[Offer]:
    flags = [column for column in columns if {value.lower() for value in column.values} <= TRUE | FALSE | {"0", "1"}]
    if len(flags) >= max(2, len(columns) - 2) and 2 * len(flags) > len(columns):
        return [Offer({"shape": "matrix"}, "if a row is a basket, and each column an item")]
    # In baskets, an item may be in any column.
    places = Counter(value for column in columns for value in {column.name, *column.values} if not value.isdigit())
    wandering = sum(count > 1 for count in places.values())
    if 4 * wandering > len(places) and not any(column.has_fractions or column.is_date for column in columns):
        return [Offer({"shape": "baskets"}, "if a row is a basket's items")]
    return guess_list(columns) if len(columns) == 1 else []


def guess_list(columns: Sequence[Profile]) -> list[Offer]:
    """The first column that is named like a list, or whose cells have parts that recur."""
    for column in (column for column in columns if not column.is_number):
        for mark in LIST_MARKS:
            lists = sum(mark in value for value in column.values)
            parts = Counter(part.strip() for value in column.values for part in value.split(mark))
            looks_like_one = 4 * lists > len(column.values) and parts.total() > 2 * len(parts)
            if looks_like_one or (lists and usual(column.name) in plain_names(LIST_NAMES)):
                return [Offer({"item": column.name, "split": mark, "count": True}, "if that cell lists the items")]
    return []
