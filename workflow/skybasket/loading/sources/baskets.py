"""A basket a row: in the cells of any source, or in Python's lists."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import Any

from skybasket.common.errors import InputError
from skybasket.loading.names import LIST_NAMES, NAMES, plain_names, usual
from skybasket.loading.sources.base import SEVERAL, Row, Source, Want, cell_text, streamed
from skybasket.loading.sources.grids import FilledCells
from skybasket.store.session import Session

PLACE_NAME = re.compile(
    r"(?i)\s*(item|product|article|artikel|produ[ikc]?to?|sku|col|column|field|var|v|x)?[\W_]*(\d+)\s*"
)
ITEM_TITLES = plain_names(LIST_NAMES)
ID_TITLES = plain_names(", ".join([*NAMES["transaction"], "id"]))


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
        return without_header(self.name, rows, not self.is_numbered) if self.is_headless else rows


def without_header(name: str, rows: Iterator[Row], has_ids: bool) -> Iterator[Row]:
    """Some programs put a row such as `Items` or `Item 1, Item 2` on top. Other columns than those hold no items."""
    head = list(itertools.islice(rows, 2))
    titles = [cell_text(cell, "any") or "" for cell in head[0][2]] if len(head) == 2 else []
    places = _item_places(titles, head[1][2]) if titles else []
    if not places:
        yield from itertools.chain(head, rows)
        return
    if places[0] and usual(titles[0]) in ID_TITLES and not has_ids:
        raise InputError(f"The rows of {name} start with {titles[0]!r}. Add --shape baskets --transaction 1.")
    items = slice(places[0], places[-1] + 1 if any(titles[places[-1] + 1 :]) else None)
    for line, flaw, cells in itertools.chain(head[1:], rows):
        yield line, flaw, [*cells[: int(has_ids)], *cells[items]]


def _item_places(titles: Sequence[str], below: Sequence[Any]) -> list[int]:
    """The positions of the items' one title, or of a run of numbered ones that the next row does not continue."""
    words = [usual(title) for title in titles if title.strip()]
    if 0 < len(words) < 3 and words[-1] in ITEM_TITLES and set(words[:-1]) <= ID_TITLES:
        return [len(words) - 1]
    found = {at: match for at, title in enumerate(titles) if (match := PLACE_NAME.fullmatch(title))}
    numbers = [int(match[2]) for match in found.values()]
    if len(found) < 2 or numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(found))):
        return []
    others = (PLACE_NAME.fullmatch(cell_text(cell, "any") or "") for at, cell in enumerate(below) if at in found)
    return [] if any(other and other[1] == found[min(found)][1] for other in others) else list(found)
