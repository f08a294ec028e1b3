"""The kernel that reads the usual form of SPMF and FIMI files: whole numbers, and nothing wrong with any line."""

from typing import NamedTuple

from skybasket.engine.native import kernel, wide
from skybasket.engine.records import Bytes, Int32s, Int64s

UNUSUAL = -1
NEWLINE, RETURN, SPACE, COLON, MINUS, ZERO = b"\n\r :-0"
MOST_DIGITS, MOST_LINES = 18, 2**31


class Parsed(NamedTuple):
    """A row for each item. `next` has the numbers of the next line and the next transaction."""

    lines: Int32s
    transactions: Int32s
    items: Int64s
    utilities: Int64s
    next: Int64s


@kernel
def parse_numbers(text: Bytes, parsed: Parsed, colons: int) -> int:
    """Read whole lines, each empty or with that many colons. Returns the number of rows, or UNUSUAL."""
    line, transaction = parsed.next[0], parsed.next[1]
    field = items = utilities = first = digits = value = 0
    sign = 1
    for at in range(len(text)):
        byte = wide(text[at])
        if ZERO <= byte <= ZERO + 9:
            digits, value = digits + 1, 10 * value + byte - ZERO
            continue
        if digits:
            if digits > MOST_DIGITS or byte == MINUS or (digits > 1 and text[at - digits] == ZERO):  # 007 is not 7.
                return UNUSUAL
            if field == 0:
                parsed.lines[items], parsed.transactions[items], parsed.items[items] = line, transaction, value
                items += 1
            elif field == 2:
                parsed.utilities[utilities] = sign * value
                utilities += 1
            digits, value, sign = 0, 0, 1
        if byte == SPACE:
            continue
        if byte == NEWLINE:
            if (field or items > first) and (field != colons or items == first or (colons and utilities != items)):
                return UNUSUAL
            line, transaction, field, first = line + 1, transaction + (items > first), 0, items
        elif byte == COLON:
            field += 1
        elif byte == MINUS and field > 0 and ZERO <= text[at + 1] <= ZERO + 9:
            sign = -1
        elif byte != RETURN or text[at + 1] != NEWLINE:
            return UNUSUAL
    parsed.next[0], parsed.next[1] = line, transaction
    return items if line < MOST_LINES else UNUSUAL
