"""What a load tells its caller."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import counted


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
    lines_read: int = 0
    lines_merged: int = 0
    negative_lines: int = 0
    rows_filtered: int = 0
    rows_rejected: int = 0
    transactions_already_loaded: int = 0

    def __str__(self) -> str:
        text = [
            f"{'Loaded' if self.changed else 'Nothing new for'} {self.dataset} (version {self.version}): "
            f"{counted(self.transactions, 'transaction')}, {counted(self.items, 'item')}, "
            f"{counted(self.lines, 'line')}, total utility {plain_decimal(self.total_utility, ',')}.",
            f"Utility is {self.utility_meaning}.",
        ]
        if self.changed:
            text.append(
                f"Read {counted(self.lines_read, 'line')}: {self.lines_merged:,} merged, "
                f"{self.negative_lines:,} negative."
            )
            if any(role != name for role, name in self.columns.items()):
                text.append(f"Columns: {', '.join(f'{role} = {name}' for role, name in self.columns.items())}.")
        notes = {
            "Every transaction has one item.": self.lines == self.transactions > 1,
            f"--where left out {counted(self.rows_filtered, 'row')}.": self.rows_filtered,
            f"Skipped {counted(self.rows_rejected, 'bad row')}. See mining.rejects.": self.rows_rejected,
            (
                f"Skipped {counted(self.transactions_already_loaded, 'transaction')} loaded before."
            ): self.transactions_already_loaded,
            f"Found {counted(self.case_variants, 'item id')} differing from another only in letter case. "
            "--merge-case merges them.": self.case_variants,
            "The text is not UTF-8, and was read as cp1252. If names look wrong, give --encoding.": self.guessed_cp1252,
        }
        return "\n".join([*text, *self.notes, *(note for note, applies in notes.items() if applies)])
