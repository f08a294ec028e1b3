"""What the checks look at: the lines with their hint columns, all of them or a sample of whole transactions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from skybasket.common.jsontext import plain_decimal
from skybasket.loading import syntax
from skybasket.loading.layout import NUMBER_ROLES
from skybasket.loading.numbers import NumberReader, parsed
from skybasket.loading.questions import Offer
from skybasket.loading.raw import Raw, is_number
from skybasket.spec.options import ReadOptions
from skybasket.store.session import Session

SAMPLE_LINES, THINNEST = 10_000, 256


class StagedColumn(NamedTuple):
    staged: str
    name: str
    in_percent: bool = False  # With a sign, which makes it no amount.

    @property
    def value(self) -> str:
        """SQL for its number, in `Evidence.with_numbers`."""
        if self.in_percent:
            return f"TRY_CAST(translate({self.staged}, ',%', '.') AS DOUBLE) / 100"
        return f"{self.staged}_value::DOUBLE"

    @property
    def text(self) -> str:
        return f"nullif(trim({self.staged}::VARCHAR), '')"


def columns_for_checks(raw: Raw) -> list[str]:
    """What staged lines must keep until they are checked."""
    if all(source.shape != "lines" for source in raw.sources):
        return []
    hints = dict.fromkeys(name for layout in raw.layouts for name in layout.hints)
    numbers = [f"{role}_value" for role in NUMBER_ROLES if role in raw.types]
    typed = [f"{name}_typed" for name in hints if f"{name}_typed" in raw.types]
    return [*hints, *typed, *numbers, *["utility"] * (raw.types.get("utility") == "VARCHAR")]


class Evidence:
    """`lines` is a query of the staged lines, of which there are about `count`, with the columns for checks."""

    lines_of: Callable[[str], str] | None = None  # The same query for some raw rows, if it still reads those.

    def __init__(self, session: Session, raw: Raw, lines: str, options: ReadOptions, count: int = 0) -> None:
        self.session, self.raw, self.lines, self.options = session, raw, lines, options
        self.source, self.layout = raw.sources[0], raw.layouts[0]
        self.is_count = bool(self.layout.earning and self.layout.earning.kind == "count")
        self.thinning = min(max(count // SAMPLE_LINES, 1), THINNEST)
        self._plain: dict[StagedColumn, bool] = {}

    def role(self, role: str) -> StagedColumn | None:
        return StagedColumn(role, self.source.columns[self.layout.roles[role]]) if role in self.layout.roles else None

    def guessed(self, role: str) -> StagedColumn | None:
        """A role's column, unless the user named it."""
        return None if getattr(self.options, role) else self.role(role)

    def hints(self, *kinds: str) -> list[StagedColumn]:
        found = {
            staged: StagedColumn(staged, source.columns[at])
            for source, layout in zip(self.raw.sources, self.raw.layouts, strict=True)
            for staged, (kind, at) in layout.hints.items()
            if kind in kinds
        }
        return list(found.values())

    @property
    def quantity(self) -> StagedColumn | None:
        return self.role("quantity") or next(iter(self.hints("quantity")), None)

    @property
    def key(self) -> list[str]:
        """What makes a transaction, as --transaction takes it."""
        column = self.role("transaction")
        return [column.name] if column else [part.sql for part in self.layout.key]

    def _where(self, condition: str) -> str:
        """The lines of some transactions. DuckDB would cast every line's numbers before it tested any."""
        if self.lines_of:
            return self.lines_of(f"(FROM {self.raw.table} WHERE {condition})")
        return f"FROM ({self.lines}) WHERE {condition}"

    @cached_property
    def sample(self) -> str:
        """The same transactions in whatever order the rows come. There may be only a few, very long ones."""
        while self.thinning > 1:
            table = self.session.temporary(self._where(f"hash(transaction) % {self.thinning}::UBIGINT = 0"))
            if self.session.value(f"SELECT count(*) FROM {table}") >= SAMPLE_LINES / 10:
                return f"FROM {table}"
            self.thinning //= 2
        return f"FROM ({self.lines})"

    def with_numbers(self, lines: str, *columns: StagedColumn) -> str:
        """The lines with the values of some hint columns. Most need only a cast, which is much cheaper than parsing."""
        hints = [column for column in columns if column.staged not in self.layout.roles]
        casts = [f"TRY_CAST({one.staged} AS DOUBLE) AS {one.staged}_value" for one in hints if self._is_plain(one)]
        if others := [one.staged for one in hints if not self._is_plain(one)]:
            numbers = NumberReader(self.session, self.raw, others, self.options.decimal).read()
            lines = parsed(self.session, f"({lines})", numbers)
        return f"SELECT {', '.join(['*', *casts])} FROM ({lines})"

    def _is_plain(self, column: StagedColumn) -> bool:
        if column not in self._plain:
            cell = column.staged
            self._plain[column] = is_number(self.raw.types[cell]) or (
                self.options.decimal != "comma"
                and all(source.implies_point for source in self.raw.sources)
                and not self.session.rows(
                    f"SELECT 1 FROM {self.raw.table} WHERE {cell} <> '' AND TRY_CAST({cell} AS DOUBLE) IS NULL LIMIT 1"
                )
            )
        return self._plain[column]

    def figures(self, lines: str, /, **aggregates: str) -> Any:
        selected = ", ".join(f'{sql} AS "{name}"' for name, sql in aggregates.items())
        return SimpleNamespace(**self.session.records(f"SELECT {selected} FROM ({lines})")[0])

    def measure(self, name: str, **parts: object) -> Any:
        """The one row of a query in sql/checks."""
        return SimpleNamespace(**self.session.records(self.session.sql(f"checks/{name}", **parts))[0])

    def utilities(self, formulas: dict[str, str], **columns: StagedColumn) -> list[Offer]:
        """An offer of --utility for each formula over some columns, with its meaning and the total that it gives.

        A formula may also name `{order}`, the transaction. Any --cost is taken off.
        """
        quantity, cost = self.role("quantity"), self.role("cost")
        if quantity and cost:
            columns |= {"quantity": quantity, "cost": cost}
            formulas = {formula + " - {quantity} * {cost}": meaning for formula, meaning in formulas.items()}
        values = {name: column.value for name, column in columns.items()}
        names = {name: syntax.as_column(column.name) for name, column in columns.items()}
        order = ", ".join(map(syntax.as_column, self.key) if self.role("transaction") else self.key)
        earned = ", ".join(formula.format(order="transaction", **values) for formula in formulas)
        totals = self.session.row(
            "SELECT TRY_CAST(sum(COLUMNS(*)) AS DECIMAL(38, 2)) "
            f"FROM (SELECT {earned} FROM ({self.with_numbers(self.lines, *columns.values())}))"
        )
        alone = {f"{{{name}}}": column.name for name, column in columns.items()}
        return [
            Offer(
                {"utility": alone.get(formula) or formula.format(order=order, **names)},
                meaning if total is None else f"{meaning}: total {plain_decimal(total, ',')}",
            )
            for (formula, meaning), total in zip(formulas.items(), totals, strict=True)
        ]
