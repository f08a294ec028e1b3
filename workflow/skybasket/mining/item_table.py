"""What SQL counts of each item in each group. A run keeps their names too, in case its dataset is replaced."""

import numpy as np

from skybasket.common import arrays
from skybasket.engine.records import Array
from skybasket.store.scope import Scope
from skybasket.store.session import Session


def keyed_lines(session: Session, scope: Scope, width: int) -> str:
    """The lines as the stages read them. With groups, an item counts as another item in each."""
    item = f"group_id::BIGINT * {width} + item_id" if scope.is_grouped else "item_id"
    return f"SELECT tid, {item} AS item, amount FROM ({scope.lines(session)})"


class ItemTable:
    """Its rows are in the order of the groups, and then of the items' ids. Each has at least `min_support`."""

    def __init__(self, session: Session, scope: Scope, with_twus: bool, min_support: int = 1) -> None:
        names = f"SELECT item_id, coalesce(parent_id, -1) AS parent_id, item, label FROM {scope.items(session)}"
        self._names = session.arrow(f"{names} ORDER BY item")
        item_ids = arrays.to_numpy(self._names["item_id"])
        self.width = int(item_ids.max()) + 1  # How many item numbers a group has.
        lines = keyed_lines(session, scope, self.width)
        query = f"SELECT item, count(*)::INTEGER AS support, sum(amount)::BIGINT AS amount FROM ({lines}) GROUP BY item"
        if with_twus:
            query = session.sql("plan/items", lines=lines, unrolled=scope.unrolled.lines(session))
        counted = session.arrow(f"FROM ({query}) WHERE support >= {min_support}")
        name_rows, keys = np.zeros(self.width, np.int64), arrays.to_numpy(counted["item"]).astype(np.int64)
        name_rows[item_ids] = np.arange(len(item_ids))
        groups, numbers = np.divmod(keys, self.width)
        order = np.argsort(groups * self.width + name_rows[numbers])
        self._columns = {name: arrays.to_numpy(counted[name])[order] for name in counted.column_names[1:]} | {
            "key": keys[order],
            "group_id": groups[order].astype(np.int32),
            "item_id": numbers[order].astype(np.int32),
            "parent_id": arrays.to_numpy(self._names["parent_id"])[name_rows[numbers[order]]],
        }

    def __len__(self) -> int:
        return len(self["key"])

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def named(self, session: Session, rows: Array) -> str:
        """A table of these rows with `item` and `label`, and a `code` that numbers them from 1."""
        own = {name: self[name][rows] for name in ("group_id", "item_id", "support", "amount")}
        batch = arrays.batch(code=np.arange(1, len(rows) + 1, dtype=np.int32), **own)
        names, coded = session.stream(self._names.schema, self._names.to_batches()), session.held(batch)
        return session.temporary(
            f"SELECT own.*, item, label FROM {coded} AS own JOIN {names} USING (item_id) ORDER BY code"
        )
