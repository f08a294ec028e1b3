"""A transaction a line: SPMF's `items:transaction utility:item utilities`, and FIMI's items alone."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.loading.sources.base import File, Reading, Source, Want
from skybasket.loading.sources.text import LONGEST_LINE, too_long
from skybasket.store.session import Session

COMMENT = re.compile(r"\s*([#%@]|$)")
TRANSACTION = re.compile(r"[^:,;|]+:[^:]*:\s*[-+.\d]")


class Spmf(Source):
    is_trimmed = is_numbered = implies_point = True
    shape, query = "spmf", "load/spmf_rows"

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self.come_from(file)
        self.columns = ["transaction", "item", "utility", "timestamp"]
        self.dates = [3] if re.search(rb"(?m)^[^#%@:\n]+(:[^:\n]*){3}$", file.head[: 1 << 14]) else []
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
        rows = f"({session.sql(self.query, text_lines=text_lines, has_tabs=self.has_tabs)})"
        if "label" in self.columns:
            rows += f" LEFT JOIN ({session.sql('load/spmf_labels', text_lines=text_lines)}) USING (item)"
        columns = ", ".join(f"{self.columns[want.position]} AS c{index}" for index, want in enumerate(wants))
        return f"SELECT line, problem, excerpt, {columns} FROM {rows}"

    def _batches(self) -> Iterator[Any]:
        """Whole lines, read as a table whose delimiter is a character that text does not have."""
        broken: list[int] = []

        def on_ragged(row: Any) -> str:
            broken.append(row.number)
            return "skip"

        line, size = 1, self.file.path.stat().st_size
        try:
            with pa.OSFile(str(self.file.path)) as stream:
                for count, cells in enumerate(pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(use_threads=False, block_size=LONGEST_LINE, column_names=["text"]),
                    pyarrow.csv.ParseOptions(
                        delimiter="\x1e", quote_char=False, ignore_empty_lines=False, invalid_row_handler=on_ragged
                    ),
                    pyarrow.csv.ConvertOptions(column_types={"text": pa.string()}),
                ), 1):  # fmt: skip
                    self.reading.progress(f"Reading {self.name}", min(count * LONGEST_LINE / size, 1))
                    yield arrays.batch(line=np.arange(line, line + len(cells)), text=cells.column(0))
                    line += len(cells)
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                raise too_long(self.name) from None
            raise InputError(f"{self.name} cannot be read as text: {error}") from None
        if broken:
            raise InputError(f"Line {broken[0]} of {self.name} has a control character. Is the file damaged?")


class Fimi(Spmf):
    """Only the items, which are whole numbers."""

    shape, query = "baskets", "load/fimi_rows"

    def __init__(self, file: File, reading: Reading) -> None:
        super().__init__(file, reading)
        self.columns = [name for name in self.columns if name not in ("utility", "timestamp")]
