"""CSV and its relatives. Every cell is read as text, and no row is ever dropped in silence."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket import arrays
from skybasket.errors import InputError
from skybasket.sources.base import (
    SEPARATOR,
    Reading,
    Source,
    Want,
    best_header,
    is_blank,
    row_batches,
    row_schema,
)
from skybasket.sources.text import File, first_lines, read_cells
from skybasket.store.session import Session

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


@dataclass
class Header:
    score: tuple[int, int]
    delimiter: str
    names: list[str]
    lines: int  # Lines up to its end.
    rows: list[list[str]]  # Some rows after it.


def _split(lines: Sequence[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    with suppress(csv.Error):  # A huge cell only ends the sample.
        for row in reader:
            yield row, reader.line_num


def find_header(lines: Sequence[str], reading: Reading) -> Header:
    """The delimiter and row that name the most wanted columns. Rows above it are titles."""
    delimiters = list(dict.fromkeys(DELIMITERS.values()))
    if reading.delimiter:
        delimiters = [DELIMITERS.get(reading.delimiter, reading.delimiter)]
        if len(delimiters[0].encode()) != 1 or delimiters[0] in '"\r\n':
            raise InputError("--delimiter must be one ASCII character, or comma, semicolon, tab or pipe.")
    headers = []
    for delimiter in delimiters:
        records = list(_split(lines, delimiter)) or [([], 0)]
        rows = [row for row, _ in records]
        score, index = best_header(rows[:100], reading)
        headers.append(
            Header(score, delimiter, rows[index], records[index][1], rows[index + 1 : -1] or rows[index + 1 :])
        )
    return max(headers, key=lambda header: header.score)


class Delimited(Source):
    def __init__(self, file: File, header: Header, reading: Reading) -> None:
        self.file, self.header, self.reading = file, header, reading
        self.name, self.origin, self.digest = file.name, file.origin, file.digest
        self.implies_point = header.delimiter == ","
        self.columns = [name.strip() for name in header.names]
        while self.columns and not self.columns[-1]:
            self.columns.pop()
        # Some programs end every row, or only the header, with a delimiter.
        widths = [len(row) for row in header.rows if not is_blank(row)]
        usual = max(set(widths), key=widths.count, default=0)
        self.width = usual if len(self.columns) <= usual <= len(header.names) + 1 else len(header.names)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return f"FROM {session.stream(row_schema(len(wants)), self._batches(wants))}"

    def _batches(self, wants: Sequence[Want]) -> Iterator[Any]:
        import pyarrow.compute as pc

        ragged: deque[tuple[int, str]] = deque()

        def on_ragged(row: Any) -> str:
            ragged.append((row.number, row.text))
            return "skip"

        offset = len("".join(first_lines(self.file)[: self.header.lines]).encode())
        dialect = {"delimiter": self.header.delimiter, "newlines_in_values": True}
        record, line = 1, self.header.lines + 1  # The next row's number among rows, and among lines.
        for cells in read_cells(self.file, self.reading, self.width, offset, on_ragged, **dialect):
            skipped: list[tuple[int, str]] = []
            while ragged and ragged[0][0] <= record + len(cells) + len(skipped):
                skipped.append(ragged.popleft())
            sound = np.ones(len(cells) + len(skipped), np.bool_)
            sound[[number - record for number, _ in skipped]] = False
            spans = np.ones(len(sound), np.int64)
            spans[~sound] += np.array([text.count("\n") for _, text in skipped], np.int64)
            breaks, doubtful = self._inspect(cells, wants)
            spans[sound] += breaks
            lines = line + np.cumsum(spans) - spans
            record, line = record + len(sound), line + int(spans.sum())

            columns = {f"c{index}": cells.column(want.position) for index, want in enumerate(wants)}
            batch = arrays.batch(line=lines[sound], problem=pa.nulls(len(cells), pa.string()), **columns)
            if doubtful.any():
                odd = arrays.to_arrow(np.flatnonzero(doubtful))
                rows = zip(*(column.to_pylist() for column in pc.take(cells, odd).columns), strict=True)
                yield from row_batches(self._judged(lines[sound][doubtful], rows), wants)
                batch = pc.take(batch, arrays.to_arrow(np.flatnonzero(~doubtful)))
            yield batch
            yield from row_batches(self._reparsed(lines[~sound], [text for _, text in skipped]), wants)
        # Arrow yields no batch for a last block without a sound row.
        yield from row_batches(self._reparsed(range(line, line + len(ragged)), [text for _, text in ragged]), wants)

    def _inspect(self, cells: Any, wants: Sequence[Want]) -> tuple[np.ndarray, np.ndarray]:
        """The line breaks inside each row's cells, and which rows need a closer look."""
        import pyarrow.compute as pc

        breaks, doubtful = np.zeros(len(cells), np.int64), np.zeros(len(cells), np.bool_)
        for position, column in enumerate(cells.columns):
            data = column.buffers()[2].to_pybytes()
            for end in "\n\r":
                if end.encode() in data:
                    count = arrays.to_numpy(pc.count_substring(column, end))
                    doubtful |= count > 0
                    breaks += count
                    break
            if position >= len(self.columns):
                doubtful |= arrays.to_numpy(pc.binary_length(column)) > 0
            if b'"' in data and any(want.position == position for want in wants):
                doubtful |= arrays.to_numpy(pc.find_substring_regex(column, '^ +"')) >= 0
        doubtful |= arrays.to_numpy(pc.binary_length(pc.utf8_trim_whitespace(cells.column(wants[0].position)))) == 0
        return breaks, doubtful

    def _reparsed(self, lines: Any, texts: Sequence[str]) -> Iterator[tuple[int, str | None, Sequence[Any]]]:
        """Rows that Arrow found ragged. A quoted cell with padding before it is no fault."""
        rows = (next(_split([text], self.header.delimiter), ([text], 0))[0] for text in texts)
        return self._judged(lines, rows)

    def _judged(self, lines: Any, rows: Any) -> Iterator[tuple[int, str | None, Sequence[Any]]]:
        delimiter, named = self.header.delimiter, len(self.columns)
        for line, row in zip(lines, rows, strict=True):
            if is_blank(row):
                continue
            text = SEPARATOR + delimiter.join(row)[:200]
            if any(self._swallowed(cell) for cell in row):
                yield line, "has a quote that is never closed" + text, [None] * named
            elif named <= len(row) <= max(self.width, len(self.header.names)) and is_blank(row[named:]):
                yield line, None, [_unquoted(cell) for cell in row]
            else:
                # Cells may be shifted either way, so --where removes the row only if it removes both readings.
                problem = f"has {len(row)} cells where the header has {named}{text}"
                yield line, problem, [*row, *[None] * named]
                yield line, problem, [*[*row, *[None] * named][: max(named - len(row), 0)], *row[-named:]]

    def _swallowed(self, cell: str) -> bool:
        """Whether a cell seems to hold other rows: it has a line with a row's worth of delimiters, or it
        runs from one row's cell to the same cell of the next."""
        counts = [part.count(self.header.delimiter) for part in re.split(r"\r\n?|\n", cell)]
        return len(counts) > 1 and self.width - 1 in (*counts[1:], counts[0] + counts[-1])


def _unquoted(cell: str) -> str:
    """Arrow reads the quotes of ` "padded"` as part of the cell."""
    bare = cell.strip(" ")
    padded = cell.startswith(" ") and len(bare) > 1 and bare[0] == bare[-1] == '"'
    return bare[1:-1].replace('""', '"') if padded else cell
