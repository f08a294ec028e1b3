"""Numbers and merges the staged lines, and writes them as a new dataset or onto an existing one."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from skybasket.common.errors import InputError
from skybasket.loading.staging import Staged
from skybasket.store import datasets
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session
from skybasket.store.writer import DatasetWriter

LONGEST_TRANSACTION = 100_000
MOST_LINES = 1_000_000_000  # The engine indexes cells with 32 bits.
LARGEST_TOTAL = 2**62  # In units. It leaves room to add two sums in 64 bits.
SOURCE_LINES = 1 << 40  # More than any source has, so that one number holds a source and a line.
SLICE_LINES = 400_000
MOST_SLICES = 16  # Each scans all staged lines if the lines of a transaction are scattered.


class Batch:
    """Staged lines, numbered so as to continue the dataset `base`, if there is one."""

    def __init__(self, session: Session, staged: Staged, base: Dataset | None, merge_case: bool) -> None:
        self.session, self.staged, self.base = session, staged, base
        self.base_id = base.dataset_id if base else -1
        self.first_tid = base.transactions if base else 0
        own_unit = Decimal(1).scaleb(-staged.places)
        self.unit = min(own_unit, base.unit) if base else own_unit
        self.factor, self.base_factor = int(own_unit / self.unit), int(base.unit / self.unit) if base else 1
        self.items = session.temporary(
            session.sql("load/items", staged=staged.table),
            base=self.base_id, first=base.items if base else 0, merge_case=merge_case,
        )  # fmt: skip
        first_group, last_group = ("min(group_values)", "max(group_values)") if staged.group_columns else ("'{}'",) * 2
        self.transactions = session.temporary(
            session.sql(
                "load/transactions",
                staged=staged.table,
                first_group=first_group,
                last_group=last_group,
                source_lines=SOURCE_LINES,
            ),
            base=self.base_id,
            first=self.first_tid,
        )
        self.new, self.known, self.new_lines, self.longest = session.row(
            "SELECT count(*) FILTER (new), count(*) FILTER (NOT new), coalesce(sum(lines) FILTER (new), 0), max(lines) "
            f"FROM {self.transactions}"
        )
        # A condition on the staged lines, that their transaction is new.
        self.is_new = (
            f"line.transaction IN (SELECT spelling FROM {self.transactions} WHERE new)" if self.known else "true"
        )
        self._check_transactions()

    def _check_transactions(self) -> None:
        session = self.session
        if self.staged.group_columns and (
            split := session.row(
                f"SELECT transaction, group_values, other_group, count(*) OVER () FROM {self.transactions} "
                "WHERE group_values <> other_group ORDER BY tid LIMIT 1"
            )
        ):
            raise InputError(
                f"Transaction {split[0]!r} is in two groups, {split[1]} and {split[2]} ({split[3]:,} like it in all). "
                "Give --group only what is the same on all lines of a transaction. If each group numbers its own "
                "transactions, name its column in a second --transaction."
            )
        if self.longest > LONGEST_TRANSACTION:
            transaction, length = session.row(
                f"SELECT transaction, count(DISTINCT item) AS length FROM {self.staged.table} WHERE transaction IN "
                f"(SELECT spelling FROM {self.transactions} WHERE lines > {LONGEST_TRANSACTION}) "
                "GROUP BY transaction ORDER BY length DESC LIMIT 1"
            )
            if length > LONGEST_TRANSACTION:
                raise InputError(
                    f"Transaction {transaction!r} has {length:,} items, and the limit is {LONGEST_TRANSACTION:,}. "
                    "Check that --transaction names the order's id."
                )

    def check_totals(self) -> None:
        base, staged = self.base, self.staged
        total, too_large = self.session.row(
            f"SELECT sum(abs(amount::HUGEINT)), count(*) - count(amount) FROM {staged.table} AS line "
            f"WHERE {self.is_new}"
        )
        earlier = int((2 * base.positive_utility - base.total_utility) / self.unit) if base else 0
        if too_large or earlier + (total or 0) * self.factor >= LARGEST_TOTAL:
            raise InputError(
                f"The utilities are too large to add up exactly: at a precision of {self.unit.normalize():f}, "
                "their absolute "
                f"values may total {LARGEST_TOTAL * self.unit:.3g}, which is the limit. Round them, "
                "or use a larger unit."
            )
        if self.new_lines + (base.lines if base else 0) > MOST_LINES:
            raise InputError(f"A dataset's limit is {MOST_LINES:,} lines. Load part of them with --where.")

    def _lines(self, wanted: str) -> str:
        return self.session.sql(
            "load/merged_lines", staged=self.staged.table, items=self.items, transactions=self.transactions,
            factor=self.factor, wanted=wanted, merge="max" if self.staged.is_count else "sum",
        )  # fmt: skip

    def _slices(self) -> Iterator[str]:
        """Conditions that split the new transactions into runs, each small enough to merge and sort in memory."""
        count = min(self.new_lines // SLICE_LINES + 1, MOST_SLICES)
        for low, high, first, last in self.session.rows(
            f"SELECT min(tid), max(tid), min(first_line), max(last_line) FROM {self.transactions} WHERE new "
            f"GROUP BY (tid - {self.first_tid}) // {self.new // count + 1} ORDER BY min(tid)"
        ):
            (first_source, first_line), (last_source, last_line) = (
                divmod(first, SOURCE_LINES),
                divmod(last, SOURCE_LINES),
            )
            near = f"source BETWEEN {first_source} AND {last_source}"  # This only spares the scan the other lines.
            if first_source == last_source:
                near += f" AND line.line BETWEEN {first_line} AND {last_line}"
            yield f"t.tid BETWEEN {low} AND {high} AND {near}"

    def _labels(self, wanted: str) -> str:
        if not self.staged.label:
            return "SELECT 0 AS item_id, '' AS label, 0 AS uses WHERE false"
        return self.session.sql(
            "load/labels", label=self.staged.label, staged=self.staged.table, items=self.items, wanted=wanted
        )

    def changed_transactions(self) -> list[tuple[str, int]]:
        """A few of the known transactions that differ from their stored selves, each with the count of all."""
        if not self.known:
            return []
        query = self.session.sql(
            "load/changed_transactions", transactions=self.transactions, known_lines=self._lines("NOT t.new"),
            base_factor=self.base_factor,
        )  # fmt: skip
        return self.session.rows(query, base=self.base_id)

    def repeats_base(self) -> bool:
        """Whether these are exactly the base's transactions, groups and labels."""
        if not self.base or self.new or self.known != self.base.transactions or self.changed_transactions():
            return False
        labels = self.session.sql("load/commonest_labels", labels=self._labels("true"))
        return not self.session.value(
            f"SELECT count(*) FROM {datasets.item_rows(self.session, self.base)} AS old "
            f"LEFT JOIN ({labels}) AS fresh USING (item_id) WHERE old.label IS DISTINCT FROM fresh.label"
        )

    def write(self, **description: Any) -> int:
        """Store the new transactions and the dataset's row. Returns the number of lines that they make."""
        writer = DatasetWriter(self.session, self.base, self.unit)
        writer.add_transactions(self.transactions)
        lines = sum(writer.add_lines(self._lines(part)) for part in self._slices())
        writer.add_items(self.items)
        if self.staged.label:
            writer.add_labels(self._labels(self.is_new))
        writer.describe(group_columns=self.staged.group_columns, transactions=self.first_tid + self.new, **description)
        return lines
