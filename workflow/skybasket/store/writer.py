"""Writes numbered lines as a new dataset, or onto an existing one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from skybasket.store import categories, runs
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

# Rows that may be left unused: their table, their number, and the table that would use it.
UNUSED = (
    ("items", "item_id", "lines"), ("labels", "item_id", "items"), ("paths", "item_id", "items"),
    ("groups", "group_id", "transactions"),
)  # fmt: skip


class DatasetWriter:
    """Its methods take tables or queries from the files in sql/load, and are called in their order here."""

    def __init__(self, session: Session, base: Dataset | None, unit: Decimal, base_factor: int) -> None:
        self.session, self.mining, self.base, self.unit = session, session.mining, base, unit
        self.key = base.dataset_id if base else session.next_value("dataset_ids")
        self.own = f"dataset_id = {self.key}"
        self.revised: set[str] = set()
        self.known_items = session.value(
            f"SELECT coalesce(max(item_id) + 1, 0) FROM {self.mining}.stored_items WHERE {self.own}"
        )
        if base_factor > 1:
            session.execute(f"UPDATE {self.mining}.stored_lines SET amount = amount * {base_factor} WHERE {self.own}")

    def remove_transactions(self, tids: str) -> None:
        """Others must take their numbers."""
        self.revised.add("lines")
        for table in ("lines", "returns", "transactions"):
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

    def add_items(self, items: str, tidy: bool) -> None:
        """If not all staged lines were stored, or some were replaced, rows may be left unused: `tidy` removes them."""
        self.add_rows("items", f"SELECT DISTINCT item_id, item, NULL, NULL FROM {items} WHERE new")
        for table, column, users in UNUSED if tidy else ():
            self.session.execute(
                f"DELETE FROM {self.mining}.stored_{table} WHERE {self.own} AND {column} NOT IN "
                f"(SELECT {column} FROM {self.mining}.stored_{users} WHERE {self.own})"
            )

    def add_rows(self, table: str, rows: str) -> int:
        return self.session.value(f"INSERT INTO {self.mining}.stored_{table} SELECT {self.key}, * FROM ({rows})")

    def add_listed(self, listed: str) -> None:
        """What earlier catalogs said of other items, or of other levels, stays."""
        self.session.execute(
            f"DELETE FROM {self.mining}.stored_catalog WHERE {self.own} AND (item, level) IN "
            f"(SELECT (item, level) FROM {listed})"
        )
        self.add_rows("catalog", f"FROM {listed}")

    def name_items(self, levels: Sequence[str], merge_case: bool) -> None:
        """Give them their labels and categories."""
        session, mining, key = self.session, self.mining, "item"
        if merge_case or (self.base and (self.base.provenance.options or {}).get("merge_case")):
            # A catalog that was read with --merge-case lists its items in lower case.
            key = f"if(lower(item) IN (SELECT item FROM {mining}.stored_catalog WHERE {self.own}), lower(item), item)"
        best = session.sql("load/commonest_labels", labels=f"FROM {mining}.stored_labels WHERE {self.own}")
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
        """Write the dataset's row: its totals, and the other fields of `Dataset`."""
        session, mining = self.session, self.mining
        [totals] = session.records(session.sql("load/totals", own=self.own), unit=self.unit)
        for name in ("lines", "levels"):
            earlier = getattr(self.base, f"{name}_revised", 0)
            totals[f"{name}_revised"] = version if name in self.revised else earlier
        session.execute(f"DELETE FROM {mining}.stored_datasets WHERE {self.own}")
        session.insert(
            "stored_datasets", dataset_id=self.key, version=version, loaded_at=runs.now(), unit=self.unit, **totals,
            **description,
        )  # fmt: skip
