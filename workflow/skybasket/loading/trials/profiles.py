"""What the first values of each column look like."""

import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from skybasket.loading import dates, statuses
from skybasket.loading.columns.chooser import MissingColumns, named
from skybasket.loading.expressions import syntax
from skybasket.loading.names import KEPT, NO_IDS, fits, hints_at, usual

# Rough, since the trial then reads the column properly. The last mark is a decimal one unless three digits follow it.
NUMBER = re.compile(
    r"(?:[A-Z]{0,3}[^\w\s.,-]+ ?|[A-Z]{3} )?"  # A currency.
    r"(-?)[$€£]?(\d[\d\s.,']*?|(?=\.))(?:[.,](\d{1,2}|\d{4,}))?"
    r"(?: ?[^\w%]*(?:[A-Z]{3}|zł|kr)?)"
)
NEARLY_AS_GOOD = 1.0  # In points.


@dataclass(frozen=True)
class Profile:
    name: str
    cells: Sequence[str]  # One for each row, and empty if it has no value.

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def distinct(self) -> int:
        return len(set(self.values))

    @cached_property
    def numbers(self) -> list[float | None]:
        return [_number(cell) for cell in self.cells]

    @property
    def is_number(self) -> bool:
        return sum(number is not None for number in self.numbers) > 0.8 * len(self.values) and not self.is_date

    @property
    def has_fractions(self) -> bool:
        return self.is_number and any(number and number % 1 for number in self.numbers)

    @property
    def is_flag(self) -> bool:
        return set(self.numbers) - {None} == {0, 1} or set(self.numbers) - {None} == {0}

    @property
    def median(self) -> float:
        return statistics.median([abs(number) for number in self.numbers if number is not None] or [0])

    @cached_property
    def is_date(self) -> bool:
        return bool(dates.dated([[value] for value in self.values[:20]], 1))

    @property
    def is_clock(self) -> bool:
        return all(re.fullmatch(dates.TIME_OF_DAY, value) for value in self.values[:20])

    @property
    def has_clock(self) -> bool:
        return self.is_date and any(dates.has_clock(value) for value in self.values)

    @property
    def is_in_runs(self) -> bool:
        """Whether some values recur, and only in rows that follow each other, as an order's id does."""
        runs = sum(1 for _ in groupby(self.values))
        return self.distinct < len(self.values) and runs <= 1.05 * self.distinct

    @property
    def is_named_by_a_value(self) -> bool:
        """Its name is like the cells below it, unless that is only the column's place, as pandas writes it."""
        if self.is_date:
            return bool(dates.DATE.match(self.name))
        return self.is_number and _number(self.name) is not None and not re.fullmatch(r"\d", self.name)

    @property
    def is_customer(self) -> bool:
        return hints_at("customer", self.name) or any(fits(names, self.name) for names in KEPT["customer"])

    @property
    def is_context(self) -> bool:
        """It says where, when or to whom, and so is neither the order nor the item."""
        is_named = any(hints_at(kind, self.name) for kind in ("place", "currency", "day", "clock"))
        return is_named or bool(statuses.kind_of(self.name)) or self.is_customer or self.is_date or self.is_clock

    @property
    def is_wordy(self) -> bool:
        """Most of its values are names, not codes."""
        names = [one for one in self.values if re.search(r"[^\W\d_]{3}", one) and not re.search(r"_|^\S*\d\S*$", one)]
        return 2 * len(names) > len(self.values)

    def follows(self, other: Profile) -> bool:
        """Whether it has one value for nearly each of the other's, and some of those recur."""
        pairs = set(zip(other.cells, self.cells, strict=True))
        return len(pairs) <= 1.05 * len(set(other.cells)) and len(pairs) < len(other.cells)

    def is_named(self, pattern: str) -> bool:
        return bool(re.search(pattern, usual(self.name)))


def profiles(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[Profile]:
    """Of the columns that have a name and some value."""
    found = [Profile(name, [_text(row[at]) for row in rows]) for at, name in enumerate(names)]
    return [column for column in found if column.name and column.values]


def columns_of(
    role: str, columns: Sequence[Profile], question: MissingColumns, given: Iterable[str] = ()
) -> list[Profile]:
    """Those that an option or a usual name has given a role."""
    source = question.source
    names = [name for text in given for name in (text, *syntax.names_in(text))]
    positions = [at for name in names for at in named(source, name)] or question.chooser.candidates(source, role)
    return [column for column in columns if column.name in {source.columns[at] for at in positions}]


def best(columns: Iterable[Profile], score: Callable[[Profile], float], least: float) -> list[tuple[float, Profile]]:
    """The best with its points, and the next if it is nearly as good. Of equals, the first."""
    ranked = sorted(((score(column), column) for column in columns), key=lambda scored: -scored[0])
    return [(points, column) for points, column in ranked[:2] if points >= max(least, ranked[0][0] - NEARLY_AS_GOOD)]


def _text(cell: Any) -> str:
    text = "" if cell is None else str(cell).strip()
    return "" if text in NO_IDS else text


def _number(text: str) -> float | None:
    if not (match := NUMBER.fullmatch(text)):
        return None
    sign, whole, fraction = match.groups("0")
    return float(f"{sign}0{re.sub('[^0-9]', '', whole)}.{fraction}")
