"""Writes numbered lines as a new dataset, or onto an existing one."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from skybasket.store import runs
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

BLOCK_TRANSACTIONS = 16_384


class DatasetWriter:
    """Its methods take tables or queries from the files in sql/load, and are called in their order here."""

    def __init__(self, session: Session, base: Dataset | None, unit: Decimal) -> None:
        self.session, self.mining, self.unit = session, session.mining, unit
        self.key = base.dataset_id if base else session.next_value("dataset_ids")
        self.own = f"dataset_id = {self.key}"
        if base and unit < base.unit:
            factor = int(base.unit / unit)
            session.execute(f"UPDATE {self.mining}.stored_lines SET amount = amount * {factor} WHERE {self.own}")

    def add_transactions(self, transactions: str) -> None:
        groups = f"{self.mining}.stored_groups"
        self.session.execute(
            f"INSERT INTO {groups} WITH known AS (FROM {groups} WHERE {self.own}) SELECT {self.key}, "
            "(SELECT count(*) FROM known) + row_number() OVER (ORDER BY group_values) - 1, group_values "
            f"FROM (SELECT group_values FROM {transactions} EXCEPT SELECT group_values FROM known)"
        )
        self.session.execute(
            f"INSERT INTO {self.mining}.stored_transactions SELECT {self.key}, tid, transaction, group_id "
            f"FROM {transactions} JOIN {groups} USING (group_values) WHERE new AND {self.own}"
        )

    def add_lines(self, lines: str) -> int:
        """As tid lists, which compress well, in blocks of transactions that fit the processor's cache."""
        return self.session.value(
            f"INSERT INTO {self.mining}.stored_lines SELECT {self.key}, * FROM ({lines}) "
            f"ORDER BY tid // {BLOCK_TRANSACTIONS}, item_id, tid"
        )

    def add_items(self, items: str) -> None:
        self.session.execute(
            f"INSERT INTO {self.mining}.stored_items SELECT DISTINCT {self.key}, item_id, item, NULL "
            f"FROM {items} WHERE new"
        )

    def add_labels(self, labels: str) -> None:
        session, mining = self.session, self.mining
        session.execute(f"INSERT INTO {mining}.stored_labels SELECT {self.key}, * FROM ({labels})")
        best = session.sql("load/commonest_labels", labels=f"FROM {mining}.stored_labels WHERE {self.own}")
        session.execute(
            f"UPDATE {mining}.stored_items AS i SET label = best.label FROM ({best}) AS best "
            f"WHERE {self.own} AND i.item_id = best.item_id AND i.label IS DISTINCT FROM best.label"
        )

    def describe(self, **description: Any) -> None:
        """Write the dataset's row: its totals, and the other fields of `Dataset`."""
        lines, items, total, positive = self.session.row(
            "SELECT count(*), max(item_id) + 1, sum(amount), sum(greatest(amount, 0)) "
            f"FROM {self.mining}.stored_lines WHERE {self.own}"
        )
        self.session.execute(f"DELETE FROM {self.mining}.stored_datasets WHERE {self.own}")
        self.session.insert(
            "stored_datasets", dataset_id=self.key, loaded_at=runs.now(), unit=self.unit, items=items, lines=lines,
            total_utility=total * self.unit, positive_utility=positive * self.unit, **description,
        )  # fmt: skip
