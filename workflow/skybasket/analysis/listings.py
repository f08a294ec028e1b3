"""The rows that answer a question which is not stored as a run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from skybasket.spec.columns import columns_of

Row = TypeVar("Row")


class Listing(list[Row]):
    """A list of records. `total` counts those past a limit too, and `notes` are for whoever reads them."""

    def __init__(self, record: type[Row], rows: Iterable[Row], total: int, notes: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.columns, self.total, self.notes = columns_of(cast(type, record)), total, list(notes)

    def to_arrow(self) -> Any:
        import pyarrow as pa

        types = {
            "integer": pa.int64(), "bigint": pa.int64(), "decimal": pa.decimal128(38, 6), "double": pa.float64(),
            "boolean": pa.bool_(), "text": pa.string(), "list": pa.list_(pa.string()),
        }  # fmt: skip
        return pa.table(
            {one.name: pa.array([getattr(row, one.name) for row in self], types[one.type]) for one in self.columns}
        )
