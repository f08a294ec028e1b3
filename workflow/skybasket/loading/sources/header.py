"""Finds the delimiter and the header of delimited text, in its first lines."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from skybasket.common.errors import InputError
from skybasket.loading.sources.base import SURE, Reading, best_header, is_blank

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


@dataclass
class Header:
    score: tuple[int, int]
    delimiter: str
    names: list[str]
    lines: int  # Lines up to its end,
    records: int  # and rows, since a quoted title may have several lines.
    rows: list[list[str]]  # Some rows after it,
    last_row: list[str]  # and one more, which may be cut off.

    @cached_property
    def columns(self) -> list[str]:
        """Some programs end every row, or only the header, with a delimiter."""
        columns = [name.strip() for name in self.names]
        while columns and not columns[-1]:
            columns.pop()
        return columns

    @property
    def fits(self) -> bool:
        """Whether it has several columns, and the rows after it have as many."""
        return len(self.names) > 1 and all(len(row) in (0, len(self.names)) for row in self.rows)

    @cached_property
    def usual_width(self) -> int:
        widths = [len(row) for row in self.rows if not is_blank(row)]
        return max(set(widths), key=widths.count, default=len(self.names))

    @cached_property
    def width(self) -> int:
        """The number of cells to expect in a row."""
        return self.usual_width if len(self.columns) <= self.usual_width <= len(self.names) + 1 else len(self.names)


def split_rows(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Rows, each with the number of its last line, up to the first that is malformed or has a huge cell."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    with suppress(csv.Error):
        for row in reader:
            yield row, reader.line_num


def character(name: str) -> str:
    """Some characters are easier to type by name."""
    return {**DELIMITERS, "space": " ", "newline": "\n", "\\n": "\n"}.get(name, name)


def delimiter_named(name: str) -> str:
    if len((delimiter := character(name)).encode()) != 1 or delimiter in '"\r\n':
        raise InputError("--delimiter must be one ASCII character, or comma, semicolon, tab, pipe or space.")
    return delimiter


def find_header(lines: Sequence[str], reading: Reading) -> Header:
    """The delimiter and row that name the most wanted columns. Rows above it are titles."""
    text = "".join(lines)
    delimiters = [mark for mark in dict.fromkeys(DELIMITERS.values()) if mark in text or mark == ","]
    if reading.delimiter:
        delimiters = [delimiter_named(reading.delimiter)]
    headers = []
    for delimiter in delimiters:
        records = list(split_rows(lines, delimiter)) or [([], 0)]
        rows = [row for row, _ in records]
        score, index = best_header(rows[:100], reading)
        after = rows[index + 1 : -1] or rows[index + 1 :]
        last_row = rows[-1] if len(rows) > index + 2 else []
        headers.append(Header(score, delimiter, rows[index], records[index][1], index + 1, after, last_row))
        if score[0] >= SURE and reading.shape != "matrix":
            break
    if reading.shape == "matrix":  # Any row could be its header, so the likeliest is the first that the rest fit.
        return max(headers, key=lambda one: (one.score[0], one.width == one.usual_width, -one.lines, one.score[1]))
    return max(headers, key=lambda header: header.score)
