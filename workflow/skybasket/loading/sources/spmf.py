"""SPMF's utility format: a transaction a line, as `items:transaction utility:item utilities`."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.loading.sources.base import Reading, Source, Want
from skybasket.loading.sources.text import File, read_cells
from skybasket.store.session import Session

COMMENT = re.compile(r"\s*([#%@]|$)")
TRANSACTION = re.compile(r"[^:,;|]+:[^:]*:\s*[-+.\d]")


class Spmf(Source):
    is_trimmed = is_numbered = implies_point = True

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self.come_from(file)
        self.columns = ["transaction", "item", "utility", "timestamp"]
        with (
            file.path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            self.has_tabs = content.find(b"\t") >= 0
            if content.find(b"@ITEM") >= 0:
                self.columns.append("label")

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        schema = pa.schema([("line", pa.int64()), ("text", pa.string())])
        text_lines = session.temporary(f"FROM {session.stream(schema, self._batches())}")
        rows = f"({session.sql('load/spmf_rows', text_lines=text_lines, has_tabs=self.has_tabs)})"
        if "label" in self.columns:
            rows += f" LEFT JOIN ({session.sql('load/spmf_labels', text_lines=text_lines)}) USING (item)"
        columns = ", ".join(f"{self.columns[want.position]} AS c{index}" for index, want in enumerate(wants))
        return f"SELECT line, problem, {columns} FROM {rows}"

    def _batches(self) -> Iterator[Any]:
        """Whole lines, read as a table whose delimiter is a character that text does not have."""
        broken: list[int] = []

        def on_ragged(row: Any) -> str:
            broken.append(row.number)
            return "skip"

        line = 1
        for cells in read_cells(self.file, self.reading, 1, 0, on_ragged, delimiter="\x1e", quote_char=False):
            yield arrays.batch(line=np.arange(line, line + len(cells)), text=cells.column(0))
            line += len(cells)
        if broken:
            raise InputError(f"Line {broken[0]} of {self.name} has a control character. Is the file damaged?")
