"""A basket a row: in text, in the cells of any other source, or in Python's lists."""

from __future__ import annotations

import csv
import itertools
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import Any

from skybasket.common.errors import InputError
from skybasket.loading.sources.base import DATE, SEVERAL, File, Flaw, Row, Source, Want, cell_text, streamed
from skybasket.loading.sources.grids import FilledCells
from skybasket.loading.sources.header import DELIMITERS, delimiter_named
from skybasket.store.session import Session

PLACE_NAME = re.compile(r"(?i)\s*(item|product|article|v|x)?[\W_]*(\d+)\s*")
AMOUNT = re.compile(r"\W*\d+[.,]\d+\W*")


class Baskets(Source):
    """With `has_ids`, the first cell of each row is its transaction."""

    shape = "baskets"
    columns = ("transaction", "item")
    roles = MappingProxyType({"transaction": 0, "item": 1})

    def __init__(self, read: Callable[[Session], Iterable[Row]], has_ids: bool, titles: Sequence[str] = ()) -> None:
        self.read, self.is_numbered, self.titles = read, not has_ids, [*filter(None, map(str.strip, titles))]

    def notes(self) -> list[str]:
        return [f"Took {title[:60]!r} for a title, not a basket." for title in self.titles[:3]]

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return streamed(session, self._lines(self.read(session)), wants)

    def _lines(self, rows: Iterable[Row]) -> Iterator[Row]:
        numbers = itertools.count(1)
        for line, flaw, cells in rows:
            if flaw:
                yield line, flaw, (next(numbers) if self.is_numbered else None, None)
            elif items := list(_items(cells if self.is_numbered else cells[1:])):
                transaction = next(numbers) if self.is_numbered else cells[0]
                yield from ((line, None, (transaction, item)) for item in items)


def _items(cells: Iterable[Any]) -> Iterator[str]:
    for cell in cells:
        if isinstance(cell, SEVERAL):
            yield from _items(cell)
        elif (item := cell_text(cell, "text")) and item.strip().strip("\x1a\u200b\ufeff"):
            yield item


class GridBaskets(Baskets):
    def __init__(self, inner: Source, has_ids: bool) -> None:
        super().__init__(self._baskets, has_ids)
        self.grid, self.is_headless = FilledCells(inner), inner.is_text
        self.wrap(inner)
        self.dates = ()

    def fetch(self, wants: Sequence[Want]) -> None:
        self.grid.fetch()

    def _baskets(self, session: Session) -> Iterable[Row]:
        filled = self.grid.filled(session, range(len(self.grid.wants)))
        rows = ((line, flaw, [cells.pop(0, None), *cells.values()]) for line, flaw, cells in filled)
        return without_header(rows, not self.is_numbered) if self.is_headless else rows


def without_header(rows: Iterator[Row], has_ids: bool) -> Iterator[Row]:
    """Some programs put a row such as `Item 1, Item 2` on top. Other columns than those hold no items."""
    head = list(itertools.islice(rows, 2))
    places = _item_places(*(cells for _, _, cells in head)) if len(head) == 2 else []
    if not places:
        yield from itertools.chain(head, rows)
        return
    items = slice(places[0], places[-1] + 1 if places[-1] + 1 < len(head[0][2]) else None)
    for line, flaw, cells in itertools.chain(head[1:], rows):
        yield line, flaw, [*cells[: int(has_ids)], *cells[items]]


def _item_places(first: Sequence[Any], second: Sequence[Any]) -> list[int]:
    """The positions of a run of numbered titles. Bare numbers count only above words."""
    found = {
        at: match for at, cell in enumerate(first) if (match := PLACE_NAME.fullmatch(cell_text(cell, "any") or ""))
    }
    numbers = [int(match[2]) for match in found.values()]
    if len(found) < 2 or numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(found))):
        return []
    below = (cell_text(cell, "any") for at, cell in enumerate(second) if at in found)
    return [] if any(PLACE_NAME.fullmatch(text or "") for text in below) else list(found)


def title_lines(lines: Sequence[str], delimiter: str) -> int:
    """How many lines come before the rows: Excel's `sep=;`, comments, or lone cells above the only empty rows."""
    count = sum(1 for _ in itertools.takewhile(re.compile(r"sep=.\s*$|# ").match, lines))
    rows = [[*filter(None, map(str.strip, line.split(delimiter)))] for line in lines[count:]]
    top = sum(1 for _ in itertools.takewhile(lambda row: len(row) < 2, rows))
    gap = max((at + 1 for at, row in enumerate(rows[:top]) if not row), default=0)
    rest = list(itertools.dropwhile(operator.not_, reversed(rows[gap:])))
    is_title = all(rest) and {cell for row in rest for cell in row}.isdisjoint(
        cell for row in rows[:gap] for cell in row
    )
    return count + gap * bool(rest and is_title)


def text_rows(file: File, delimiter: str, skip: int) -> Iterator[Row]:
    """A quote that is never closed spoils only its own line."""
    with file.path.open(encoding="utf-8") as lines:
        yield from _split(itertools.islice(lines, skip, None), delimiter, skip + 1)


def _split(lines: Iterable[str], delimiter: str, first: int = 1) -> Iterator[Row]:
    for line, text in enumerate(lines, first):
        if '"' not in text:
            if text.strip():
                yield line, None, text.rstrip("\r\n").split(delimiter)
            continue
        padded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text.rstrip("\r\n")) if delimiter != " " else text
        try:
            yield line, None, next(csv.reader([padded], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            yield line, Flaw("has a quote that is never closed", text.strip()[:200]), []


def likely_delimiter(lines: Sequence[str], given: str | None) -> str | None:
    """The one in most lines. A comma counts for less, since names have those."""
    if given:
        return delimiter_named(given)
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    uses = {mark: sum(mark in line for line in bare) * (0.5 if mark == "," else 1) for mark in DELIMITERS.values()}
    return max(uses, key=uses.__getitem__) if any(uses.values()) else None


def are_clearly_baskets(name: str, lines: Sequence[str], delimiter: str) -> bool:
    """Ragged rows, of which the first is like the others and none has an amount or a date."""
    split = list(_split(lines, delimiter))
    rows = [[cell.strip() for cell in cells] for _, flaw, cells in without_header(iter(split), False) if not flaw]
    has_titles, baskets = len(rows) < sum(not flaw for _, flaw, _ in split), [[*filter(None, row)] for row in rows]
    if len(baskets) < 2 or any(AMOUNT.fullmatch(cell) or DATE.match(cell) for row in baskets for cell in row):
        return False
    places = defaultdict(set)
    for row in rows:
        for at, cell in enumerate(row):
            places[cell].add(at)
    widths, later = Counter(map(len, rows)), {cell for row in baskets[1:] for cell in row}
    wanders = any(len(own) > 1 and cell and not cell.isdecimal() for cell, own in places.items())
    is_ragged = len(widths) > 1 or (wanders and len(set(map(len, baskets))) > 1)
    is_headless = not later.isdisjoint(baskets[0]) or (len(widths) > 2 and max(widths.values()) < 0.7 * len(rows))
    if not (has_titles or (is_ragged and is_headless)):
        return False
    firsts = [row[0] for row in rows]
    if len(set(firsts)) == len(rows) > 4 and all(
        re.fullmatch(r"\D{0,12}\d[\d-]*", first) and places[first] == {0} for first in firsts
    ):  # fmt: skip
        raise InputError(
            f"The rows of {name} look like baskets that start with an id, such as {firsts[0]!r}. If so, add --shape "
            "baskets --transaction 1. If that is an item too, add only --shape baskets."
        )
    return True
