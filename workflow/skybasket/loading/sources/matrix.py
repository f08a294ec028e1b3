"""A basket a row and an item a column, with true, false or a utility in each cell."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from skybasket.common.errors import InputError
from skybasket.loading.names import FOOTER, fits
from skybasket.loading.sources.base import Flaw, Row, Source, Want, streamed
from skybasket.loading.sources.grids import Filled, FilledCells
from skybasket.store.session import Session

TRUE = {"true", "t", "yes", "y", "x", "✓", "wahr", "vrai", "verdadero", "ja"}
FALSE = {"false", "f", "no", "n", "falsch", "faux", "falso", "nein", "", "?", "-", "na", "n/a", "nan", "null", "none"}
NUMBER = re.compile(r"(?i)[^\w]*([a-z]{1,3}\W*)?(?P<digits>[.,]?\d[\d.,'’\s]*)(e[-+]?\d+)?\W*(\w{2,3}\.?)?\W*")
TOTALS = re.compile(f"{FOOTER}|all")
ROW_NUMBERS = re.compile(r"(?i)|unnamed: 0|index|__index_level_0__|rownames")
SUMS = (
    r"(order|basket|row|grand|line|net)?(totals?|sum|subtotal|amount|value|revenue|sales|size|count|summe|gesamt)"
    r"(items|amount|value|price|qty|quantity|spent)?|(n|num|no|number)(of)?items|itemcount"
)
LOOKED_AT = 1000  # Rows.
WORD = object()


@functools.lru_cache(1 << 16)
def _meaning(text: str) -> Any:
    word = text.strip().lower()
    if word in TRUE or word in FALSE:
        return 1 if word in TRUE else None
    if not (number := NUMBER.fullmatch(word)):
        return WORD
    return text if re.search("[1-9]", number["digits"]) else None


def _earned(cell: Any) -> Any:
    """What a filled cell earns, or None if the item is absent."""
    if isinstance(cell, str):
        return _meaning(cell)
    if isinstance(cell, bool) or not hasattr(cell, "as_integer_ratio"):
        return 1 if cell is True else WORD
    return cell if cell == cell and cell != 0 else None


class Matrix(Source):
    """Its own columns are followed by `item`, `utility` and, if it `is_numbered`, `transaction`.

    A column that is read for anything else is no item. Nor are row numbers, or the rows' totals.
    """

    shape = "matrix"

    def __init__(self, inner: Source, key: Sequence[int], is_numbered: bool) -> None:
        self.grid, self.names, self.key, self.is_numbered = FilledCells(inner), inner.columns, key, is_numbered
        self.wrap(inner)
        width = len(self.names)
        self.columns = [*self.names, "item", "utility", *["transaction"] * is_numbered]
        self.roles = {"item": width, "utility": width + 1}
        self.roles |= {"transaction": width + 2} if is_numbered else {"transaction": key[0]} if len(key) == 1 else {}
        self.key_columns = [self.names[at] for at in key]
        self.has_totals = bool(width and TOTALS.fullmatch(self.names[-1]))
        self.others = {*[0] * bool(width and ROW_NUMBERS.fullmatch(self.names[0])), *[width - 1] * self.has_totals}
        if twice := [name for name, uses in Counter(self.names).items() if name and uses > 1]:
            raise InputError(f"{self.name} has {twice[0]!r} twice in its header, which must name each item once.")

    def fetch(self, wants: Sequence[Want]) -> None:
        self.others |= {want.position for want in wants if want.position < len(self.names)}
        self.grid.fetch()

    def notes(self) -> list[str]:
        names = [repr(self.names[at]) for at in sorted(self.others) if self.names[at]]
        return [f"Each column is an item, except {', '.join(names)}."] * bool(names)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        rows = self.grid.filled(session, self.others)
        first = list(itertools.islice(rows, LOOKED_AT))
        self.others |= self._totals([cells for _, _, cells in first])
        return streamed(session, self._lines(itertools.chain(first, rows)), wants)

    def _totals(self, rows: Sequence[dict[int, Any]]) -> set[int]:
        """The columns that are named like a total and filled beside any item. A product may be called Total too."""
        named = {at for at, name in enumerate(self.names) if fits(SUMS, name)}
        baskets = [{at for at, cell in row.items() if at not in self.others and _earned(cell)} for row in rows]
        return {
            at
            for at in named
            if all(at in basket for basket in baskets if basket - named)
            and any(_earned(row.get(at, 0)) not in (None, 1, "1", "1.0") for row in rows)
        }

    def _lines(self, rows: Iterable[Filled]) -> Iterator[Row]:
        item, utility, transaction = range(len(self.names), len(self.names) + 3)
        firsts: list[Any] = []
        only_ones = True
        for number, (line, flaw, cells) in enumerate(rows, 1):
            own: Any = {at: cells.pop(at, None) for at in self.others} | {
                transaction: number,
                item: None,
                utility: None,
            }
            if self.has_totals and self.key and TOTALS.fullmatch(str(own[self.key[0]]).strip()):
                continue
            if flaw:
                yield line, flaw, own
                continue
            firsts += [cells.get(0, 0)] * (number < LOOKED_AT)
            for at, cell in cells.items():
                if (earned := _earned(cell)) is WORD:
                    fix = f"in column {self.names[at]!r} is not true, false or a number; if that is no item, name it "
                    yield line, Flaw(f"{fix}with --transaction or --group", str(cell)), own
                elif earned is not None:
                    only_ones &= not at or earned in (1, "1", "1.0")
                    yield line, None, own | {item: self.names[at], utility: earned}
        is_distinct = len(set(map(str, firsts))) == len(firsts) > 3 and WORD not in map(_earned, firsts)
        if only_ones and is_distinct and len(self.names) > 2:
            raise InputError(
                f"Column {self.names[0]!r} of {self.name} differs in every row, and all others hold 0 or 1. "
                f"If it is the id, add --transaction {self.names[0]!r}."
            )
