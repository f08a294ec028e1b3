"""Numbers and merges the checked lines, and writes them as a new dataset or onto an existing one."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from skybasket.common.errors import InputError
from skybasket.loading.lines.record import Lines, figures_of
from skybasket.loading.write.descriptions import Descriptions
from skybasket.loading.write.merge import merged
from skybasket.store import categories
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session
from skybasket.store.writer import DatasetWriter

LONGEST_TRANSACTION = 100_000
MOST_LINES = 1_000_000_000  # The engine indexes cells with 32 bits.
MOST_TIDS = 2**31 - 1  # In its lifetime.
LARGEST_TOTAL = 2**62  # In units. It leaves room to add two sums in 64 bits.
SOURCE_LINES = 1 << 40  # More than any source has, so that one number holds a source and a line.
SLICE_LINES = 1_000_000
MOST_SLICES = 32  # Each scans all staged lines if the lines of a transaction are scattered.


def _found_transactions(session: Session, staged: Lines) -> str:
    """A subquery. Its table leaves out the columns that are the same for all, since each takes time to write."""
    columns = {  # Whether the lines have what it takes, its aggregate, and its value if they do not.
        "group_values": (staged.group_columns, "min(group_values)", "'{}'"),
        "other_group": (staged.group_columns, "max(group_values)", "'{}'"),
        "time": (staged.times.column, "min(sold_at)", "NULL::TIMESTAMP"),
        "customer": (staged.customers.column, "min(buyer)::VARCHAR", "NULL::VARCHAR"),
        "is_shared": (staged.customers.column, "min(buyer) <> max(buyer)", "false"),
    }
    table = session.temporary(
        session.sql(
            "load/found_transactions", staged=staged.table.name, source_lines=SOURCE_LINES, moment=staged.times.known,
            join=staged.times.join, customer=staged.customers.id,
            figures=", ".join(f"{figure} AS {name}" for name, (has, figure, _) in columns.items() if has),
        )
    )  # fmt: skip
    constants = "".join(f", {value} AS {name}" for name, (has, _, value) in columns.items() if not has)
    return f"(SELECT *, spelling::VARCHAR AS transaction{constants} FROM {table})"


class Batch:
    """Staged lines, numbered so as to continue the dataset `base`, if there is one.

    If they only add to it, a transaction keeps the time or customer that they cannot give.
    """

    def __init__(self, session: Session, staged: Lines, base: Dataset | None, levels: Sequence[str]) -> None:
        request = staged.request
        merge_case = request.options.merge_case or bool((request.remembered.options or {}).get("merge_case"))
        self.session, self.staged, self.base = session, staged, base
        self.base_id = base.dataset_id if base else -1
        self.first_tid = base.next_tid if base else 0
        own_unit = staged.unit
        self.unit = min(own_unit, base.unit) if base else own_unit
        self.factor, self.base_factor = int(own_unit / self.unit), int(base.unit / self.unit) if base else 1
        self.items = session.temporary(
            session.sql("load/items", uses=staged.uses),
            base=self.base_id, merge_case=merge_case,
        )  # fmt: skip
        found = _found_transactions(session, staged)
        self.transactions = f"(SELECT *, number AS tid, true AS new, true AS written FROM {found})"
        if base:
            self.transactions = session.temporary(
                session.sql("load/transactions", found=found), base=self.base_id, first=self.first_tid,
                keeps_time=request.adds and bool(not staged.times.column or staged.times.problem),
                keeps_customer=request.adds and not staged.customers.column,
            )  # fmt: skip
        self.new, self.known, self.new_lines, self.longest, self.shared = session.row(
            "SELECT count(*) FILTER (new), count(*) FILTER (NOT new), coalesce(sum(lines) FILTER (new), 0), "
            f"coalesce(max(lines), 0), count(*) FILTER (is_shared) FROM {self.transactions}"
        )
        self.replaced = 0
        self.descriptions = Descriptions(session, staged, base, self.items, self.transactions, len(levels))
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
                f"SELECT transaction, count(DISTINCT item) AS length FROM {self.staged.table.name} "
                f"WHERE transaction IN (SELECT spelling FROM {self.transactions} WHERE lines > {LONGEST_TRANSACTION}) "
                "GROUP BY transaction ORDER BY length DESC LIMIT 1"
            )
            if length > LONGEST_TRANSACTION:
                raise InputError(
                    f"Transaction {transaction!r} has {length:,} items, and the limit is {LONGEST_TRANSACTION:,}. "
                    "Check that --transaction names the order's id."
                )

    def check_totals(self) -> None:
        base, staged = self.base, self.staged
        total, too_large = staged.figures.absolute, staged.figures.too_large
        if self.known:
            is_written = f"transaction IN (SELECT spelling FROM {self.transactions} WHERE written)"
            written = figures_of(self.session, f"{staged.table.name} WHERE {is_written}")
            total, too_large = written.absolute, written.too_large
        earlier = base.absolute_amount * self.base_factor if base else 0
        if too_large or earlier + total * self.factor >= LARGEST_TOTAL:
            raise InputError(
                f"The utilities are too large to add up exactly: at a precision of {self.unit.normalize():f}, "
                "their absolute "
                f"values may total {LARGEST_TOTAL * self.unit:.3g}, which is the limit. Round them, "
                "or use a larger unit."
            )
        if self.new_lines + (base.lines if base else 0) > MOST_LINES:
            raise InputError(f"A dataset's limit is {MOST_LINES:,} lines. Load part of them with --where.")
        if self.first_tid + self.new > MOST_TIDS:
            raise InputError(f"A dataset numbers at most {MOST_TIDS:,} transactions. Load it again with --replace.")

    def _lines(self, wanted: str) -> str:
        return self.session.sql(
            "load/numbered_lines", staged=self.staged.table.name, items=self.items, transactions=self.transactions,
            factor=self.factor, wanted=wanted,
        )  # fmt: skip

    def _slices(self) -> Iterator[str]:
        """Conditions that split the written transactions into runs, each small enough to merge and sort in memory."""
        count = min(self.new_lines // SLICE_LINES + 1, MOST_SLICES)
        for low, high, first, last in self.session.rows(
            f"SELECT min(tid), max(tid), min(first_line), max(last_line) FROM {self.transactions} WHERE written "
            f"GROUP BY if(new, (tid - {self.first_tid}) // {self.new // count + 1}, -1) ORDER BY min(tid)"
        ):
            (first_source, first_line), (last_source, last_line) = (
                divmod(first, SOURCE_LINES),
                divmod(last, SOURCE_LINES),
            )
            near = f"source BETWEEN {first_source} AND {last_source}"  # This only spares the scan the other lines.
            if first_source == last_source:
                near += f" AND line.line >= {first_line} AND line.line <= {last_line}"
            yield f"t.written AND t.tid BETWEEN {low} AND {high} AND {near}"

    @cached_property
    def returns(self) -> str:
        """A table of the `item_id`, `tid` and `amount` of each return."""
        if not self.staged.figures.unsold:
            return "(SELECT 0 AS item_id, 0 AS tid, 0 AS amount WHERE false)"
        # In two steps, since DuckDB would otherwise hash all lines to find these few.
        table = self.staged.table.name
        suspects = self.session.temporary(f"SELECT DISTINCT transaction FROM {table} WHERE sold <= 0")
        own = f"SELECT transaction, item, amount, sold FROM {table} SEMI JOIN {suspects} USING (transaction)"
        query = self.session.sql(
            "load/returns",
            lines=self.session.temporary(own),
            items=self.items,
            transactions=self.transactions,
            too_little="<= 0" if self.staged.valuation.has_quantity else "< 0",
        )
        return self.session.temporary(query)

    def merged_lines(self, wanted: str) -> str:
        """A query of the `item_id`, `tid` and `amount` of the lines whose transaction `t` meets a condition."""
        merge = "max" if self.staged.is_count else "sum"
        return f"SELECT item_id, tid, {merge}(amount)::BIGINT AS amount FROM ({self._lines(wanted)}) GROUP BY ALL"

    @cached_property
    def changed(self) -> str:
        """A table of the known transactions that differ from their stored selves, with how they do."""
        query = self.session.sql(
            "load/changed_transactions",
            transactions=self.transactions,
            known_lines=self.merged_lines("NOT t.new"),
            base_factor=self.base_factor,
            returns=self.returns,
            unusual=self.descriptions.unusual,
        )
        return self.session.temporary(query, base=self.base_id, compares_descriptions=self.descriptions.are_given)

    def replace_changed(self) -> int:
        """But not by the rest of one with a bad row, which would lose stored lines. Returns how many those are."""
        session, spoiled = self.session, self.staged.spoiled
        is_whole = f"spelling NOT IN (FROM {spoiled})" if spoiled else "true"
        self.replaced = session.value(
            f"UPDATE {self.transactions} SET written = true "
            f"WHERE tid IN (SELECT tid FROM {self.changed}) AND {is_whole}"
        )
        self.new_lines = session.value(f"SELECT coalesce(sum(lines), 0) FROM {self.transactions} WHERE written")
        return session.value(f"SELECT count(*) FROM {self.changed}") - self.replaced

    def repeats_base(self, listed: str | None) -> bool:
        """Whether these are exactly the base's transactions, with their labels and categories."""
        session, base = self.session, self.base
        if not base or self.new or self.known != base.transactions or session.rows(f"FROM {self.changed} LIMIT 1"):
            return False
        stored = categories.listed(session, base)
        given = f"FROM {listed}" if listed else f"FROM ({stored}) WHERE false"
        differences = f"(FROM ({stored}) EXCEPT {given}) UNION ALL ({given} EXCEPT FROM ({stored}))"
        return not (self.descriptions.are_news() or session.rows(f"FROM ({differences}) LIMIT 1"))

    def write(self, writer: DatasetWriter) -> int:
        """Store the new transactions and those that replace others. Returns their number of lines."""
        written = f"SELECT tid FROM {self.transactions} WHERE written"
        if self.replaced:
            writer.remove_transactions(f"{written} AND NOT new")
        writer.add_transactions(self.transactions)
        slices = (self.session.arrow(self._lines(part)) for part in self._slices())
        lines = sum(writer.add_lines(part.schema, merged(part, self.staged.is_count)) for part in slices)
        if self.staged.figures.unsold:
            writer.add_rows("returns", f"SELECT item_id, tid FROM {self.returns} WHERE tid IN ({written})")
        writer.add_items(self.items)
        self.descriptions.write(writer, written)
        return lines
