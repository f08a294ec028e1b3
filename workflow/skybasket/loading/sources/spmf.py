"""A transaction a line: SPMF's `items:transaction utility:item utilities`, and FIMI's items alone."""

import mmap
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.loading.sources.base import SOUND, File, Reading, Source, Want
from skybasket.loading.sources.text import LONGEST_LINE, too_long
from skybasket.store.session import Session

COMMENT = re.compile(r"\s*([#%@]|$)")
TRANSACTION = re.compile(r"[^:,;|]+:[^:]*:\s*[-+.\d]")
PARSED = {"line": np.int32, "transaction": np.int32, "item": np.int64, "utility": np.int64}


class Spmf(Source):
    is_trimmed = is_numbered = implies_point = True
    shape, query, colons = "spmf", "load/spmf_rows", 2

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
            mark = content.find(b"@")  # One byte is found ten times as fast as several.
            if mark >= 0 and content.find(b"@ITEM", mark) >= 0:
                self.columns.append("label")

    def fetch(self, wants: Sequence[Want]) -> None:
        from skybasket.engine.kernels.whole_numbers import parse_numbers
        from skybasket.engine.native import prepare

        prepare(parse_numbers)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        columns = ", ".join(f"{self.columns[want.position]} AS c{index}" for index, want in enumerate(wants))
        if "label" not in self.columns and all(want.use != "other" for want in wants):
            schema = pa.schema({name: pa.from_numpy_dtype(kind) for name, kind in PARSED.items()})
            table = session.temporary(f"FROM {session.stream(schema, arrays.in_row_groups(self._whole_numbers()))}")
            if self.is_columnar:
                rows = f"SELECT *, NULL::VARCHAR AS timestamp FROM {table}"
                return f"SELECT line::BIGINT AS line, {SOUND}, {columns} FROM ({rows})"
            session.drop(table)
        schema = pa.schema([("line", pa.int64()), ("text", pa.string())])
        text_lines = session.temporary(f"FROM {session.stream(schema, self._batches())}")
        rows = f"({session.sql(self.query, text_lines=text_lines, has_tabs=self.has_tabs)})"
        if "label" in self.columns:
            rows += f" LEFT JOIN ({session.sql('load/spmf_labels', text_lines=text_lines)}) USING (item)"
        return f"SELECT line, problem, excerpt, {columns} FROM {rows}"

    def _whole_numbers(self) -> Iterator[Any]:
        """The rows, for as long as the file has the usual form. If that is to its end, it `is_columnar`."""
        from skybasket.engine.kernels.whole_numbers import UNUSUAL, Parsed, parse_numbers

        following, size = np.ones(2, np.int64), self.file.path.stat().st_size
        with self.file.path.open("rb") as stream:
            while text := stream.read(1 << 19):
                text += stream.readline(LONGEST_LINE) + b"\n" * (not stream.peek(1))
                columns = {name: np.empty(len(text) // 2 + 1, kind) for name, kind in PARSED.items()}
                parsed = Parsed._make([*columns.values(), following])
                is_whole = text.endswith(b"\n")
                rows = parse_numbers(np.frombuffer(text, np.uint8), parsed, self.colons) if is_whole else UNUSUAL
                if rows == UNUSUAL:
                    return
                self.reading.progress(f"Reading {self.name}", stream.tell() / size)
                yield arrays.batch(**columns).slice(0, rows)
        self.is_columnar = True

    def _batches(self) -> Iterator[Any]:
        """Whole lines, read as a table whose delimiter is a character that text does not have."""
        import pyarrow.csv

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

    shape, query, colons = "baskets", "load/fimi_rows", 0

    def __init__(self, file: File, reading: Reading) -> None:
        super().__init__(file, reading)
        self.columns = [name for name in self.columns if name not in ("utility", "timestamp")]
