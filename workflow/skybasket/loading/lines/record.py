"""The record that the middle stages of a load take and return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from skybasket.loading.lines.valuation import Valuation
from skybasket.loading.request import Request
from skybasket.loading.rows.faults import Fault
from skybasket.loading.rows.raw import Raw, Rows
from skybasket.loading.rows.table import RawTable
from skybasket.loading.values.customers import Customers
from skybasket.loading.values.times import Times
from skybasket.store.session import Session


class Figures(NamedTuple):
    lines: int
    negative: int
    absolute: int  # The sum of their amounts without signs.
    too_large: int  # Those whose amount does not fit 64 bits.
    unsold: int  # Those that sold nothing, or less.
    gains: int  # Those that sold less than nothing, and yet earn.
    bad: int


class LeftOut(NamedTuple):
    """Lines that were no sales."""

    reason: str
    lines: int
    utility: Decimal


def figures_of(session: Session, lines: str) -> Figures:
    return Figures(
        *session.row(
            "SELECT count(*), count(CASE WHEN amount < 0 THEN 1 END), "
            "coalesce(2 * sum(greatest(amount, 0)) - sum(amount), 0), "
            "count(*) - count(amount), count(CASE WHEN sold <= 0 THEN 1 END), "
            f"count(CASE WHEN sold < 0 AND amount > 0 THEN 1 END), count(CASE WHEN bad THEN 1 END) FROM {lines}"
        )
    )


def count_uses(session: Session, table: str, labels: Sequence[str]) -> str:
    named = ", ".join(["item", *labels])
    return session.temporary(f"SELECT {named}, count(*) AS uses FROM {table} WHERE is_line GROUP BY {named}")


@dataclass(frozen=True)
class Lines:
    """The `table` has `source`, `line`, `transaction`, `item`, `amount` and `sold`, and any labels, groups, kept
    columns, hints and statuses. A row `is_whole` if it fits the header, `is_line` if it also has its ids, and may be
    `bad` all the same. A stage that changes rows does so in the table."""

    rows: Rows
    valuation: Valuation
    table: RawTable
    columns: Sequence[str]  # The table's, but for the three flags.
    labels: Sequence[str]  # The staged columns that have an item's name, the best first.
    figures: Figures
    uses: str  # A table of how many lines each item has, with each of its labels.
    faults: Sequence[Fault]
    rejects: Sequence[str]  # Tables with the columns of `mining.rejects`, or some of them.
    filtered: int  # How many rows --where removed.
    left_out: Sequence[LeftOut] = ()
    statuses: Sequence[str] = ()  # What --status has said, for later batches.
    has_only_returns: bool = False
    dropped: str | None = None  # A table of the rows of the transactions that were left out whole.
    spoiled: str | None = None  # A table of the transactions that have lost a bad row.
    refused_label: str | None = None  # A column that has a label's name, but not an item's one value.
    times: Times = field(default_factory=Times)
    customers: Customers = field(default_factory=Customers)
    notes: Sequence[str] = ()

    @property
    def raw(self) -> Raw:
        return self.rows.raw

    @property
    def request(self) -> Request:
        return self.rows.inputs.request

    @property
    def is_count(self) -> bool:
        return self.rows.inputs.earning.kind == "count"

    @property
    def unit(self) -> Decimal:
        return Decimal(1).scaleb(-self.valuation.places)

    @property
    def label(self) -> str | None:
        """As SQL."""
        return f"coalesce({', '.join(self.labels)})" if self.labels else None

    @property
    def group_columns(self) -> list[str]:
        return list(self.raw.layout.groups)

    @property
    def levels(self) -> list[int]:
        """Those that the lines have, as `level_N`."""
        return sorted(int(name.removeprefix("level_")) for name in self.columns if name.startswith("level_"))

    def noting(self, *notes: str | None) -> Lines:
        return replace(self, notes=[*self.notes, *filter(None, notes)])

    def recounted(self, session: Session) -> Lines:
        """After rows were changed."""
        table = self.table.name
        return replace(self, figures=figures_of(session, table), uses=count_uses(session, table, self.labels))
