"""What every answer can do in a notebook: show itself as a table, be counted and iterated, and become a frame."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from skybasket.common.keywords import as_keywords
from skybasket.common.templates import template
from skybasket.spec import formats
from skybasket.spec.columns import Column
from skybasket.spec.values import switch

SHOWN = 20


class Preview(NamedTuple):
    rows: Sequence[Any]  # Records, or dictionaries.
    total: int
    headline: str = ""
    notes: Sequence[str] = ()
    apart: Mapping[str, str] = {}


class Tabular:
    """A subclass has `columns`, a length, and iterates over its rows."""

    @property
    def columns(self) -> Sequence[Column]:
        raise NotImplementedError

    @property
    def shown(self) -> Sequence[Column]:
        """The columns for people."""
        return [column for column in self.columns if column.format]

    def _rows(self) -> Sequence[Any]:
        raise NotImplementedError

    def _preview(self) -> Preview:
        return Preview(self._rows()[:SHOWN], len(self._rows()))

    def _arrow(self) -> Any:
        import pyarrow as pa

        types = {
            "integer": pa.int64(), "bigint": pa.int64(), "decimal": pa.decimal128(38, 6), "double": pa.float64(),
            "boolean": pa.bool_(), "text": pa.string(), "list": pa.list_(pa.string()),
        }  # fmt: skip
        rows = _mappings(self._rows())
        return pa.table({one.name: pa.array([row[one.name] for row in rows], types[one.type]) for one in self.columns})

    def to_arrow(self, *, floats: bool = False) -> Any:
        """Utilities are exact decimals, or with `floats` the nearest floats."""
        import pyarrow as pa

        table = self._arrow()
        for at, field in enumerate(table.schema if switch(floats, "floats") else ()):
            if pa.types.is_decimal(field.type):  # By way of text, since Arrow's own cast can miss the nearest float.
                table = table.set_column(at, field.name, table.column(at).cast(pa.string()).cast(pa.float64()))
        return table

    def to_pandas(self, *, floats: bool = False) -> Any:
        """Utilities are Decimal objects. For arithmetic, `nlargest` and plots, ask for `floats`."""
        return self.to_arrow(floats=floats).to_pandas()

    def to_polars(self, *, floats: bool = False) -> Any:
        import polars

        return polars.from_arrow(self.to_arrow(floats=floats))

    def _repr_html_(self) -> str:
        preview = self._preview()
        cells = functools.partial(formats.cells, rows=_mappings(preview.rows), apart=preview.apart)
        table = {column: own for column in self.shown if any(own := cells(column)) or not preview.rows}
        return template("analysis", "table.html").render(
            preview=preview, columns=list(table), rows=zip(*table.values(), strict=True), words=formats.WORDS,
            notes=map(as_keywords, preview.notes),
        )  # fmt: skip


class Answer(Tabular):
    """One that is no list itself."""

    def __len__(self) -> int:
        return len(self._rows())

    def __iter__(self) -> Any:
        return iter(self._rows())

    def __bool__(self) -> bool:
        """Also without rows, so that `if run` still asks whether there is one."""
        return True


def _mappings(rows: Iterable[Any]) -> list[Mapping[str, Any]]:
    return [row if isinstance(row, dict) else vars(row) for row in rows]
