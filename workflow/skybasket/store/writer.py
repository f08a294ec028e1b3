"""Writes numbered lines as a new dataset, or adds to and removes from an existing one."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from skybasket.store import categories, runs
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

# Rows that may be left unused: their table, their number, and the table that would use it.
UNUSED = (("items", "item_id", "lines"), ("descriptions", "item_id", "items"), ("groups", "group_id", "transactions"))


class DatasetWriter:
    """Its methods take tables or queries from the files in sql/load, and are called in their order here."""

    def __init__(self, session: Session, base: Dataset | None, unit: Decimal) -> None:
        self.session, self.mining, self.base, self.unit = session, session.mining, base, unit
        self.key = base.dataset_id if base else session.next_value("dataset_ids")
        self.own = f"dataset_id = {self.key}"
        self.revised: set[str] = set()
        self.known_items = session.value(
            f"SELECT coalesce(max(item_id) + 1, 0) FROM {self.mining}.stored_items WHERE {self.own}"
        )
        if base and unit < base.unit:
            factor = int(base.unit / unit)
            session.execute(f"UPDATE {self.mining}.stored_lines SET amount = amount * {factor} WHERE {self.own}")

    def remove_transactions(self, tids: str) -> None:
        self.revised.add("lines")
        for table in ("lines", "returns", "descriptions", "transactions"):
            self.session.execute(f"DELETE FROM {self.mining}.stored_{table} WHERE {self.own} AND tid IN ({tids})")

    def add_transactions(self, transactions: str) -> None:
        groups = f"{self.mining}.stored_groups"
        self.session.execute(
            f"INSERT INTO {groups} WITH known AS (FROM {groups} WHERE {self.own}) SELECT {self.key}, "
            "(SELECT coalesce(max(group_id), -1) FROM known) + row_number() OVER (ORDER BY group_values), group_values "
            f"FROM (SELECT group_values FROM {transactions} EXCEPT SELECT group_values FROM known)"
        )
        self.session.execute(
            f"INSERT INTO {self.mining}.stored_transactions SELECT {self.key}, tid, transaction, group_id, time, "
            f"customer FROM {transactions} JOIN {groups} USING (group_values) WHERE written AND {self.own}"
        )

    def add_lines(self, schema: Any, batches: Iterable[Any]) -> int:
        """Arrow batches of tid lists. Returns their number of lines."""
        return self.add_rows("lines", f"FROM {self.session.stream(schema, batches)}")

    def add_items(self, items: str) -> None:
        self.add_rows("items", f"SELECT DISTINCT item_id, item, NULL, NULL FROM {items} WHERE new")

    def add_rows(self, table: str, rows: str) -> int:
        return self.session.value(f"INSERT INTO {self.mining}.stored_{table} SELECT {self.key}, * FROM ({rows})")

    def add_listed(self, listed: str) -> None:
        """What earlier catalogs said of other items, or of other levels, stays."""
        catalog = f"{self.mining}.stored_catalog WHERE {self.own}"
        news = self.session.temporary(f"FROM {listed} EXCEPT SELECT item, level, name FROM {catalog}")
        self.session.execute(f"DELETE FROM {catalog} AND (item, level) IN (SELECT (item, level) FROM {news})")
        self.add_rows("catalog", f"FROM {news}")

    def remove_unused(self) -> None:
        """Items and groups may be left over once transactions are removed, or if not all staged lines were stored."""
        for table, column, users in UNUSED:
            used = f"SELECT DISTINCT {column} FROM {self.mining}.stored_{users} WHERE {self.own}"
            self.session.execute(
                f"DELETE FROM {self.mining}.stored_{table} WHERE {self.own} AND {column} NOT IN ({used})"
            )

    def name_items(self, levels: Sequence[str], merge_case: bool = False) -> None:
        """Give them their labels and categories."""
        session, mining, key = self.session, self.mining, "item"
        if merge_case or (self.base and (self.base.provenance.options or {}).get("merge_case")):
            # A catalog that was read with --merge-case lists its items in lower case.
            key = f"if(lower(item) IN (SELECT item FROM {mining}.stored_catalog WHERE {self.own}), lower(item), item)"
        best = session.sql("load/commonest", own=self.own, value="label")
        labels = (
            f"SELECT item_id, coalesce(name, label) AS label FROM (SELECT item_id, {key} AS item "
            f"FROM {mining}.stored_items WHERE {self.own}) LEFT JOIN ({best}) USING (item_id) "
            f"LEFT JOIN (FROM {mining}.stored_catalog WHERE {self.own} AND level = 0) USING (item)"
        )
        session.execute(
            f"UPDATE {mining}.stored_items AS i SET label = best.label FROM ({labels}) AS best "
            f"WHERE {self.own} AND i.item_id = best.item_id AND i.label IS DISTINCT FROM best.label"
        )
        if levels and categories.rebuild(session, self.key, levels, key, self.known_items):
            self.revised.add("levels")

    def describe(self, version: int, **description: Any) -> None:
        """Write the dataset's row: its totals, and those other fields of `Dataset` that are new or have changed."""
        session, rows = self.session, f"{self.mining}.stored_datasets WHERE {self.own}"
        row = session.records(f"FROM {rows}")[0] if self.base else {"lines_revised": 0, "levels_revised": 0}
        [totals] = session.records(session.sql("load/totals", own=self.own), unit=self.unit)
        row |= totals | description | {f"{name}_revised": version for name in self.revised}
        row |= {"dataset_id": self.key, "version": version, "loaded_at": runs.now(), "unit": self.unit}
        session.execute(f"DELETE FROM {rows}")
        session.insert("stored_datasets", **row)
