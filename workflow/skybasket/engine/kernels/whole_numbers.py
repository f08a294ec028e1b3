"""The kernel that reads the usual form of SPMF and FIMI files: whole numbers, and nothing wrong with any line."""

from __future__ import annotations

from typing import NamedTuple

from skybasket.engine.native.jit import kernel, wide
from skybasket.engine.records import Bytes, Int64s

UNUSUAL = -1
NEWLINE, RETURN, SPACE, COLON, MINUS, ZERO = b"\n\r :-0"
MOST_DIGITS = 18


class Parsed(NamedTuple):
    """A row for each item. Lines and transactions count from 0."""

    lines: Int64s
    transactions: Int64s
    items: Int64s
    utilities: Int64s


@kernel
def parse_numbers(text: Bytes, parsed: Parsed, colons: int) -> int:
    """Read whole lines, each empty or with that many colons. Returns the number of rows, or UNUSUAL."""
    line = transaction = field = items = utilities = first = at = 0
    while at < len(text):
        byte = text[at]
        if byte == NEWLINE:
            if (field or items > first) and (field != colons or items == first or (colons and utilities != items)):
                return UNUSUAL
            line, transaction, field, first = line + 1, transaction + (items > first), 0, items
        elif byte == COLON:
            field += 1
        elif byte != SPACE and not (byte == RETURN and text[at + 1] == NEWLINE):
            start = at = at + (byte == MINUS and field > 0)
            value = 0
            while ZERO <= text[at] <= ZERO + 9 and at - start < MOST_DIGITS:
                value, at = 10 * value + wide(text[at]) - ZERO, at + 1
            ends = text[at] == SPACE or text[at] == COLON or text[at] == NEWLINE or text[at] == RETURN
            if at == start or not ends or (text[start] == ZERO and at > start + 1):  # The item 007 is not 7.
                return UNUSUAL
            if field == 0:
                parsed.lines[items], parsed.transactions[items], parsed.items[items] = line, transaction, value
                items += 1
            elif field == 2:
                parsed.utilities[utilities] = -value if byte == MINUS else value
                utilities += 1
            continue
        at += 1
    return items
