"""What a load tells its caller."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import context_text, counted
from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.lines.record import Lines
from skybasket.store import categories, datasets, levels
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


@dataclass(frozen=True)
class LoadSummary:
    """The dataset after a load, then what this load did."""

    dataset: str
    version: int
    transactions: int
    items: int
    lines: int
    total_utility: Decimal
    case_variants: int  # Item ids that differ from another only in letter case.
    changed: bool
    columns: dict[str, str]  # By role, in the first source.
    guessed_cp1252: bool
    utility_meaning: str  # Such as "revenue: Quantity x Unit Price".
    notes: list[str]  # What the checks saw, where an option had already settled it.
    first_time: datetime | None
    last_time: datetime | None
    transactions_without_time: int
    customers: int
    levels: dict[str, int]  # With the number of categories at each.
    lines_read: int = 0
    lines_merged: int = 0
    negative_lines: int = 0
    rows_filtered: int = 0
    rows_rejected: int = 0
    transactions_already_loaded: int = 0
    transactions_added: int = 0
    transactions_replaced: int = 0
    transactions_removed: int = 0  # From a dataset that was continued.
    transactions_expired: int = 0  # Removed by --keep-days.
    synced_since: date | None = None
    export: str | None = None  # The export that the header was known as.
    lines_not_sold: int = 0  # Left out, as cancelled or the like.
    utility_not_sold: Decimal = Decimal(0)
    not_sold: dict[str, int] = field(default_factory=dict)  # Those lines, by the reason.
    returns: int = 0  # Lines, once merged.
    utility_returned: Decimal = Decimal(0)
    order_columns: list[str] = field(default_factory=list)  # Written on one line of an order, and taken for all.

    def __str__(self) -> str:
        text = [
            f"{'Loaded' if self.changed else 'Nothing new for'} {self.dataset} (version {self.version}): "
            f"{counted(self.transactions, 'transaction')}, {counted(self.items, 'item')}, "
            f"{counted(self.lines, 'line')}, total utility {plain_decimal(self.total_utility, ',')}.",
            f"Utility is {self.utility_meaning}.",
        ]
        sizes = [f"{name} ({count:,})" for name, count in self.levels.items()]
        if context := context_text(
            self.first_time, self.last_time, self.customers, sizes, self.transactions_without_time
        ):
            text.append(f"It has {context}.")
        if self.changed and self.lines_read:
            days = f" of the transactions from {self.synced_since} on" if self.synced_since else ""
            text.append(
                f"Read {counted(self.lines_read, 'line')}{days}: {self.lines_merged:,} merged, "
                f"{self.negative_lines:,} negative."
            )
            if self.export:
                text.append(f"Known by its header: {self.export}.")
            if any(role != name for role, name in self.columns.items()):
                text.append(f"Columns: {', '.join(f'{role} = {name}' for role, name in self.columns.items())}.")
        text += [*self._changes(), *self._sales()]
        notes = {
            "Every transaction has one item.": self.lines == self.transactions > 1,
            f"--where left out {counted(self.rows_filtered, 'row')}.": self.rows_filtered,
            f"Skipped {counted(self.rows_rejected, 'bad row')}. See mining.rejects.": self.rows_rejected,
            f"Found {counted(self.case_variants, 'item id')} differing from another only in letter case. "
            "--merge-case merges them.": self.case_variants,
            "The text is not UTF-8, and was read as cp1252. If names look wrong, give --encoding.": self.guessed_cp1252,
        }
        return "\n".join([*text, *self.notes, *(note for note, applies in notes.items() if applies)])

    def _changes(self) -> list[str]:
        """To the transactions of a dataset that was there before."""
        is_all_new = self.transactions_added == self.transactions + self.transactions_expired
        counts = {
            "Added {}.": 0 if is_all_new else self.transactions_added,
            "Replaced {} that changed.": self.transactions_replaced,
            "Removed {} that the source has dropped or cancelled.": self.transactions_removed,
            "Removed {} from before the days to keep.": self.transactions_expired,
            "Skipped {} loaded before.": self.transactions_already_loaded,
        }
        return [text.format(counted(count, "transaction")) for text, count in counts.items() if count]

    def _sales(self) -> list[str]:
        text = []
        if self.order_columns and self.changed:
            text.append(f"Written on one line of each order, and taken for all: {', '.join(self.order_columns)}.")
        if self.lines_not_sold:
            worth = f" worth {plain_decimal(self.utility_not_sold, ',')}" if self.utility_not_sold else ""
            reasons = "; ".join(f"{reason} ({count:,})" for reason, count in list(self.not_sold.items())[:8])
            text.append(f"Left out {counted(self.lines_not_sold, 'line')}{worth} as not sold: {reasons}.")
        if self.returns:
            worth = plain_decimal(self.utility_returned, ",")
            text.append(f"Marked {counted(self.returns, 'line')} worth {worth} as returned, or with a quantity of 0.")
        return text


def summarise(
    session: Session, inputs: Inputs, changed: bool, lines: Lines | None = None, **counts: Any
) -> LoadSummary:
    """There are no `lines` if the rows did not have to be read."""
    dataset, sources = datasets.require(session, inputs.request.name), inputs.lines.sources
    variants = session.value(f"SELECT count(*) - count(DISTINCT lower(item)) FROM {levels.item_rows(session, dataset)}")
    columns = inputs.columns if sources else dataset.provenance.columns
    notes = [*(sources[0].notes() if sources else ()), *(lines.notes if lines else ())]
    changed = changed or bool(counts.get("transactions_expired"))
    if changed and dataset.last_time and dataset.last_time.date() > date.today():
        notes += _future_note(session, dataset)
    if dataset.levels and changed:
        findings = (
            "Found {} without a category, such as {!r}. Each stands for itself at every level.",
            "Found {} whose lines name several categories, such as {!r}. Each is in its commonest one.",
        )
        gaps = zip(findings, categories.gaps(session, dataset), strict=True)
        notes += [text.format(counted(len(items), "item"), items[0]) for text, items in gaps if items]
    if lines:
        counts |= _counts(lines)
        kept = {"time": lines.times.column, "customer": lines.customers.column}
        columns |= {role: column for role, column in kept.items() if column}
        if lines.refused_label:
            del columns["label"]
    return LoadSummary(
        dataset.dataset,
        dataset.version,
        dataset.transactions,
        dataset.items,
        dataset.lines,
        dataset.total_utility,
        case_variants=variants,
        changed=changed,
        columns=columns,
        guessed_cp1252=not inputs.request.options.encoding and any(one.encoding == "cp1252" for one in sources),
        utility_meaning=dataset.utility_meaning or (str(inputs.meaning) if sources else "as it was loaded"),
        notes=notes,
        first_time=dataset.first_time,
        last_time=dataset.last_time,
        transactions_without_time=dataset.untimed,
        customers=dataset.customers,
        levels=categories.sizes(session, dataset),
        **counts,
    )


def _future_note(session: Session, dataset: Dataset) -> list[str]:
    later = f"{datasets.ids_of(session, dataset, 'transaction')} AND time >= DATE '{date.today()}' + 1"
    count, example = session.row(f"SELECT count(*), min(id) FROM ({later})")
    if count == dataset.transactions - dataset.untimed:
        return []
    return [
        f"Found {counted(count, 'transaction')} dated after today, such as {example!r}. "
        "Such a day does not count as the newest."
    ]


def _counts(lines: Lines) -> dict[str, Any]:
    export = lines.raw.layout.export
    return {
        "lines_read": lines.figures.lines,
        "negative_lines": lines.figures.negative,
        "rows_filtered": lines.filtered,
        "export": export and export.name,
        "lines_not_sold": sum(one.lines for one in lines.left_out),
        "utility_not_sold": sum((one.utility for one in lines.left_out if not lines.is_count), Decimal(0)),
        "not_sold": {one.reason: one.lines for one in lines.left_out},
        "order_columns": list(lines.rows.order_columns),
    }
