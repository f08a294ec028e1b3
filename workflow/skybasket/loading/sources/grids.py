"""Any source as rows of only its filled cells. Most cells of a matrix are not."""

from collections.abc import Container, Iterator
from typing import Any

from skybasket.loading.sources.base import Flaw, Source, Want
from skybasket.store.session import Session

Filled = tuple[int, Flaw | None, dict[int, Any]]  # With its line, and its cells by position.
ROWS_AT_ONCE = 20_000


class FilledCells:
    def __init__(self, source: Source) -> None:
        self.source, self.wants = source, [Want(at, "any") for at in range(len(source.columns))]

    def fetch(self) -> None:
        if not self.source.rows():
            self.source.fetch(self.wants)

    def filled(self, session: Session, whole: Container[int]) -> Iterator[Filled]:
        """A zero is left out too, but for the columns that are wanted `whole`. Any query is run before this returns."""
        if not (rows := self.source.rows()):
            return self._of_columns(session.arrow(self.source.select(session, self.wants)), whole)
        return (
            (line, flaw, {at: cell for at, cell in enumerate(cells) if (cell and cell != "0") or at in whole})
            for line, flaw, cells in rows
        )

    def _of_columns(self, table: Any, whole: Container[int]) -> Iterator[Filled]:
        import pyarrow as pa
        import pyarrow.compute as pc

        for batch in table.to_batches(ROWS_AT_ONCE):
            rows: list[dict[int, Any]] = [{} for _ in range(len(batch))]
            for at in range(len(self.wants)):
                column = batch.column(f"c{at}")
                has_zero = pa.types.is_boolean(column.type) or pa.types.is_integer(column.type)
                has_zero |= pa.types.is_floating(column.type)
                places = pc.indices_nonzero(column if has_zero and at not in whole else column.is_valid())
                for place, cell in zip(places.to_pylist(), column.take(places).to_pylist(), strict=True):
                    rows[place][at] = cell
            yield from ((line, None, cells) for line, cells in zip(batch["line"].to_pylist(), rows, strict=True))
