"""What the lines say of their items: a label, and a path of categories.

An item has the one that most transactions give it. That must still be known once some are removed, so those that say
anything unusual are recorded.
"""

from functools import cached_property

from skybasket.loading.lines.record import Lines
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session
from skybasket.store.writer import DatasetWriter

NONE = "(SELECT 0 AS item_id, 0 AS tid, '' AS label, []::VARCHAR[] AS path WHERE false)"


class Descriptions:
    """`items` and `transactions` number the staged lines. `depth` is the dataset's number of levels."""

    def __init__(
        self, session: Session, staged: Lines, base: Dataset | None, items: str, transactions: str, depth: int
    ) -> None:
        self.session, self.staged, self.base, self.items, self.transactions = session, staged, base, items, transactions
        adds = staged.request.adds
        self.are_given = bool(staged.label or staged.levels or (base and not adds))
        # A batch without the columns has no say, so it counts for what is usual.
        self.label = staged.label or ("usual_label" if adds else "NULL::VARCHAR")
        self.path = "usual_path" if adds else "NULL::VARCHAR[]"
        if staged.levels:
            names = (f"level_{level}::VARCHAR" if level in staged.levels else "NULL" for level in range(1, depth + 1))
            path = f"[{', '.join(names)}]"
            self.path = f"CASE WHEN list_count({path}) > 0 THEN {path} END"

    @cached_property
    def _usual(self) -> str:
        uses = self.staged.uses
        if self.staged.levels:
            columns = ", ".join(["item", *self.staged.labels, *(f"level_{level}" for level in self.staged.levels)])
            uses = f"(SELECT {columns}, count(*) AS uses FROM {self.staged.table.name} GROUP BY ALL)"
        query = self.session.sql(
            "load/usual_descriptions", uses=uses, items=self.items, label=self.label, path=self.path
        )
        return self.session.temporary(query, base=self.base.dataset_id if self.base else -1)

    @cached_property
    def unusual(self) -> str:
        """A table of `item_id`, `tid`, `label` and `path`."""
        if not (self.are_given and self.session.rows(f"FROM {self._usual} WHERE varies LIMIT 1")):
            return NONE
        query = self.session.sql(
            "load/unusual_descriptions",
            staged=self.staged.table.name,
            items=self.items,
            usual=self._usual,
            transactions=self.transactions,
            label=self.label,
            path=self.path,
        )
        return self.session.temporary(query)

    def are_news(self) -> bool:
        """Whether they describe an item that the dataset has no description of."""
        is_described = "(usual_label IS NOT NULL OR usual_path IS NOT NULL)"
        return self.are_given and bool(self.session.rows(f"FROM {self._usual} WHERE new AND {is_described} LIMIT 1"))

    def write(self, writer: DatasetWriter, tids: str) -> None:
        """For the transactions that a query lists."""
        if self.are_given:
            usual = f"SELECT item_id, NULL, usual_label, usual_path FROM {self._usual} WHERE new"
            writer.add_rows("descriptions", f"{usual} UNION ALL FROM {self.unusual} WHERE tid IN ({tids})")
