"""What the checks look at: the lines with their hint columns, all of them or a sample of whole transactions."""

from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from skybasket.loading.expressions import syntax
from skybasket.loading.lines.evaluate import sound_lines
from skybasket.loading.lines.record import Lines
from skybasket.loading.questions import Offer
from skybasket.store.session import Session

SAMPLE_LINES, THINNEST = 10_000, 256


class StagedColumn(NamedTuple):
    staged: str
    name: str

    @property
    def value(self) -> str:
        """SQL for its number, in `Evidence.with_numbers`."""
        return "sold::DOUBLE" if self.staged == "sold" else f"{self.staged}_value::DOUBLE"

    @property
    def text(self) -> str:
        return f"nullif(trim({self.staged}::VARCHAR), '')"


class Evidence:
    """`lines` is a query of the staged lines, with the columns for checks."""

    def __init__(self, session: Session, staged: Lines) -> None:
        self.session, self.staged, self.lines = session, staged, f"FROM {staged.table.name} WHERE is_line"
        self.raw, self.request, self.options = staged.raw, staged.request, staged.request.options
        self.source, self.layout, self.earning = self.raw.sources[0], self.raw.layout, staged.rows.inputs.earning
        self.thinning = min(max(staged.figures.lines // SAMPLE_LINES, 1), THINNEST)
        self._growths: dict[tuple[StagedColumn, StagedColumn], Any] = {}

    def role(self, role: str) -> StagedColumn | None:
        return StagedColumn(role, self.source.columns[self.layout.roles[role]]) if role in self.layout.roles else None

    def guessed(self, role: str) -> StagedColumn | None:
        """A role's column, unless the user named it."""
        return None if self.request.chose(role) else self.role(role)

    def hints(self, *kinds: str) -> list[StagedColumn]:
        return [StagedColumn(staged, name) for staged, name in self.raw.hints(*kinds).items()]

    @property
    def quantity(self) -> StagedColumn | None:
        """One that takes no role is kept only as `sold`."""
        hinted = (StagedColumn("sold", name) for name in self.raw.hints("quantity").values())
        return self.role("quantity") or next(hinted, None)

    @property
    def key(self) -> list[str]:
        """What makes a transaction, as --transaction takes it."""
        column = self.role("transaction")
        return [column.name] if column else [part.sql for part in self.layout.key]

    def _where(self, condition: str) -> str:
        """The lines of some transactions. DuckDB would cast every line's numbers before it tested any."""
        if self.staged.table.is_subquery:
            return sound_lines(self.staged.valuation, self.staged.columns, f"(FROM {self.raw.table} WHERE {condition})")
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
        """The lines with the values of some hint columns."""
        hints = [column.staged for column in columns if column.staged not in (*self.layout.roles, "sold")]
        return self.staged.valuation.hint_numbers.added(lines, hints)

    def figures(self, lines: str, /, **aggregates: str) -> Any:
        selected = ", ".join(f'{sql} AS "{name}"' for name, sql in aggregates.items())
        return SimpleNamespace(**self.session.records(f"SELECT {selected} FROM ({lines})")[0])

    def measure(self, name: str, **parts: object) -> Any:
        """The one row of a query in sql/checks."""
        return SimpleNamespace(**self.session.records(self.session.sql(f"checks/{name}", **parts))[0])

    def growth(self, quantity: StagedColumn, figure: StagedColumn) -> Any:
        """How an item's figure changes with its quantity. Several checks ask, and so does each offer."""
        if (quantity, figure) not in self._growths:
            lines = self.with_numbers(self.sample, quantity, figure)
            found = self.measure("growth", lines=lines, quantity=quantity.value, figure=figure.value)
            self._growths[quantity, figure] = found
        return self._growths[quantity, figure]

    def utility(self, formula: str, effect: str, columns: Mapping[str, StagedColumn], overrules: bool = False) -> Offer:
        """An offer of --utility for a formula over some columns, which may also name `{order}`. Any --cost is taken
        off."""
        quantity, cost = self.role("quantity"), self.role("cost")
        if quantity and cost:
            formula, columns = formula + " - {quantity} * {cost}", {**columns, "quantity": quantity, "cost": cost}
        names = {name: syntax.as_column(column.name) for name, column in columns.items()}
        order = ", ".join(map(syntax.as_column, self.key) if self.role("transaction") else self.key)
        alone = {f"{{{name}}}": column.name for name, column in columns.items()}
        options = {"utility": alone.get(formula) or formula.format(order=order, **names)}
        if self.options.quantity and "{quantity}" in formula and "*" in formula:  # It still shows the returns.
            options["quantity"] = self.options.quantity
        return Offer(options, effect, overrules=overrules)

    def only(self, condition: str, effect: str) -> Offer:
        where = self.options.where
        return Offer({"where": f"({where}) AND {condition}" if where else condition}, effect)
