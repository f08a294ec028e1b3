"""The rows that answer a question which is not stored as a run."""

from collections.abc import Iterable, Sequence
from typing import Self, cast

from skybasket.analysis.tabular import SHOWN, Preview, Tabular
from skybasket.spec.columns import Column, columns_of
from skybasket.store.datasets import Dataset


class Listing[Row](Tabular, list[Row]):
    """A list of records. `total` counts those past a limit too, and `notes` are for whoever reads them."""

    dataset: Dataset | None = None  # As it was when the rows were worked out.

    def __init__(self, record: type[Row], rows: Iterable[Row], total: int, notes: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.record, self.total, self.notes = cast(type, record), total, list(notes)

    def of(self, dataset: Dataset) -> Self:
        self.dataset = dataset
        return self

    @property
    def columns(self) -> Sequence[Column]:
        return columns_of(self.record)

    def _rows(self) -> Sequence[Row]:
        return self

    def _preview(self) -> Preview:
        return Preview(self[:SHOWN], max(self.total, len(self)), notes=self.notes)
