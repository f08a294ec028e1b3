"""Delimited text with no header, whose rows may have any number of cells."""

import csv
import itertools
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from skybasket.common.errors import InputError
from skybasket.loading.dates import DATE
from skybasket.loading.sources.base import File, Flaw, Row
from skybasket.loading.sources.baskets import without_header
from skybasket.loading.sources.header import DELIMITERS, delimiter_named
from skybasket.loading.sources.text import first_lines

AMOUNT = re.compile(r"\W*\d+[.,]\d+\W*")
TITLE = re.compile(
    r"(?i)(?=.*\s).*\b(baskets|orders|transactions|receipts|sales|purchases|report|export(ed)?|data(set)?"
    r"|warenkörbe|bestellungen|paniers|commandes|ventes|pedidos|ventas|vendas|ordini|vendite)\b"
)
PADDING = {"", "NA", "NaN", "nan", "NULL", "None"}


class RaggedText:
    """Its first lines show how it is written. `has_delimiter` is false if no line has a usual one."""

    def __init__(self, file: File, delimiter: str | None = None) -> None:
        self.file, lines = file, first_lines(file)
        found = delimiter_named(delimiter) if delimiter else _likeliest([re.sub('"[^"]*"', "", one) for one in lines])
        self.is_wrapped = not found and bool(_likeliest(lines))  # Each row was saved as one cell.
        found = found or _likeliest(lines)
        self.has_delimiter, self.delimiter = bool(found), found or ","
        skip = self._count_titles(lines)
        self.titles, self.head, self.is_padded = lines[:skip], lines[skip:], False
        widths = {len(cells) for _, _, cells in self._split(self.head[:-1] or self.head)}
        self.is_padded = len(widths) == 1 and min(widths) > 2

    def _count_titles(self, lines: Sequence[str]) -> int:
        """Excel's `sep=;`, comments, lone cells above the only empty rows, and a first cell worded as a title."""
        count = sum(1 for _ in itertools.takewhile(re.compile(r"sep=.\s*$|# |```").match, lines))
        rows = [[*filter(None, map(str.strip, line.split(self.delimiter)))] for line in lines[count:]]
        top = sum(1 for _ in itertools.takewhile(lambda row: len(row) < 2, rows))
        gap = max((at + 1 for at, row in enumerate(rows[:top]) if not row), default=0)
        rest = list(itertools.dropwhile(operator.not_, reversed(rows[gap:])))
        recurs = not set(itertools.chain(*rest)).isdisjoint(itertools.chain(*rows[:gap]))
        if gap and rest and all(rest) and not recurs:
            return count + gap
        is_title = top and rows[0] and TITLE.match(rows[0][0]) and rows[0][0] not in itertools.chain(*rows[1:])
        return count + 1 if is_title and len(rows) > 1 else count

    def rows(self) -> Iterator[Row]:
        with self.file.path.open(encoding="utf-8") as lines:
            yield from self._split(itertools.islice(lines, len(self.titles), None))

    def _split(self, lines: Iterable[str]) -> Iterator[Row]:
        for line, text in enumerate(lines, len(self.titles) + 1):
            try:
                cells = self._cells(text.rstrip("\r\n"))
            except csv.Error:  # It spoils only its own line.
                yield line, Flaw("has a quote that is never closed", text.strip()[:200]), []
                continue
            if self.is_wrapped and len(cells) == 1:
                cells = cells[0].split(self.delimiter)
            if self.is_padded and cells[-1].strip() in PADDING:  # R and pandas write words for what a row lacks.
                width = len(cells)
                cells = [*itertools.dropwhile(lambda cell: cell.strip() in PADDING, reversed(cells))][::-1]
                cells += [""] * (width - len(cells))
            if text.strip() not in ("", "```"):  # The second ends text that was copied from Markdown.
                yield line, None, cells

    def _cells(self, text: str) -> list[str]:
        if '"' not in text:
            return text.split(self.delimiter)
        if self.delimiter != " ":
            text = re.sub(rf'" +(?={re.escape(self.delimiter)}|$)', '"', text)
        return next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True, strict=True))

    @property
    def may_be_baskets(self) -> bool:
        """No cell is an amount or a date."""
        return not any(AMOUNT.fullmatch(cell) or DATE.match(cell) for row in self._split(self.head) for cell in row[2])

    def is_clearly_baskets(self) -> bool:
        """Ragged rows, of which the first is like the others or is only their titles."""
        sound = [row for row in self._split(self.head) if not row[1]]
        is_pairs = {len(row[2]) for row in sound} == {2}
        if not (sound and self.has_delimiter and self.may_be_baskets) or is_pairs:
            return False
        rows = [[cell.strip() for cell in row[2]] for row in without_header(self.file.name, iter(sound), False)]
        baskets = [[*filter(None, row)] for row in rows]
        places = defaultdict(set)
        for row in rows:
            for at, cell in enumerate(row):
                places[cell].add(at)
        widths, later = Counter(map(len, rows)), set(itertools.chain(*baskets[1:]))
        wanders = any(len(own) > 1 and cell and not cell.isdecimal() for cell, own in places.items())
        is_ragged = len(widths) > 1 or (wanders and len(set(map(len, baskets))) > 1)
        is_varied = len(widths) > 2 and max(widths.values()) < 0.7 * len(rows)
        if len(rows) == len(sound) and not (is_ragged and (is_varied or not later.isdisjoint(baskets[0]))):
            return False
        firsts = [row[0] for row in rows if row]
        are_own = len(set(firsts)) == len(firsts) > 4 and all(places[first] == {0} for first in firsts)
        if are_own and (len(firsts) > 30 or all(re.search(r"\d", first) for first in firsts[1:])):
            raise InputError(
                f"The rows of {self.file.name} look like baskets that start with an id, such as {firsts[1]!r}. If so, "
                "add --shape baskets --transaction 1. If that is an item too, add only --shape baskets."
            )
        return True


def _likeliest(lines: Sequence[str]) -> str | None:
    """The delimiter in most lines. A comma counts for less, since names have those."""
    uses = {mark: sum(mark in line for line in lines) * (0.5 if mark == "," else 1) for mark in DELIMITERS.values()}
    return max(uses, key=uses.__getitem__) if any(uses.values()) else None
