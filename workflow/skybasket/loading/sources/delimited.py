"""CSV and its relatives. Every cell is read as text, and no row is ever dropped in silence."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.sources.base import (
    SEPARATOR,
    Reading,
    Row,
    Source,
    Want,
    best_header,
    dated,
    is_blank,
    row_batches,
    row_schema,
)
from skybasket.loading.sources.text import File, first_lines, read_cells
from skybasket.store.session import Session

LINE_END = r"\r\n|\r|\n"
MOST_RAGGED = 100_000
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


@dataclass
class Header:
    score: tuple[int, int]
    delimiter: str
    names: list[str]
    lines: int  # Lines up to its end.
    rows: list[list[str]]  # Some rows after it.


def _split(lines: Sequence[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Rows, each with the number of its last line, up to the first that is malformed or has a huge cell."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    with suppress(csv.Error):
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
        self.come_from(file)
        self.ragged, self.first_ragged = 0, ""
        self.implies_point = header.delimiter == ","
        self.columns = [name.strip() for name in header.names]
        while self.columns and not self.columns[-1]:
            self.columns.pop()
        self.dates = dated(header.rows[:20], len(self.columns))
        self.is_escaped = self.is_exported
        # Some programs end every row, or only the header, with a delimiter.
        widths = [len(row) for row in header.rows if not is_blank(row)]
        usual = max(set(widths), key=widths.count, default=0)
        self.width = usual if len(self.columns) <= usual <= len(header.names) + 1 else len(header.names)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return f"FROM {session.stream(row_schema(len(wants)), self._batches(wants))}"

    def _batches(self, wants: Sequence[Want]) -> Iterator[Any]:
        """Arrow reads the plain rows. Each other row is read again from the file's lines, and judged."""
        import pyarrow.compute as pc

        with self.file.path.open(encoding="utf-8", newline="") as file:
            unread = 1

            def odd_rows(lines: np.ndarray, spans: np.ndarray) -> Iterator[Row]:
                nonlocal unread
                for line, span in zip(lines.tolist(), spans.tolist(), strict=True):
                    texts, unread = list(islice(file, line - unread, line - unread + span)), line + span
                    if "".join(texts).strip(f" \t\r\n{self.header.delimiter}"):
                        yield from self._reread(line, texts, wants)

            for cells, sound, lines, spans in self._blocks():
                odd = ~sound | (spans > 1)
                if cells is not None:
                    odd[sound] |= self._doubtful(cells, wants)
                    columns = {f"c{index}": cells.column(want.position) for index, want in enumerate(wants)}
                    batch = arrays.batch(line=lines[sound], problem=pa.nulls(len(cells), pa.string()), **columns)
                    yield pc.take(batch, arrays.to_arrow(np.flatnonzero(~odd[sound]))) if odd.any() else batch
                yield from row_batches(odd_rows(lines[odd], spans[odd]), wants)

    def _blocks(self) -> Iterator[tuple[Any, np.ndarray, np.ndarray, np.ndarray]]:
        """Each block's cells and, for every row in it: whether it is among them, its line, and how many it spans."""
        import pyarrow.compute as pc

        ragged: deque[tuple[int, int]] = deque()

        def on_ragged(row: Any) -> str:
            ragged.append((row.number, len(re.findall(LINE_END, row.text))))
            return "skip"

        offset = len("".join(first_lines(self.file)[: self.header.lines]).encode())
        dialect = {"delimiter": self.header.delimiter, "newlines_in_values": True}
        record, line = 1, self.header.lines + 1  # The next row's number among rows, and among lines.
        # Arrow yields nothing for a last block without a sound row, hence the None.
        for cells in chain(read_cells(self.file, self.reading, self.width, offset, on_ragged, **dialect), [None]):
            count = 0 if cells is None else len(cells)
            skipped: list[tuple[int, int]] = []
            while ragged and ragged[0][0] <= record + count + len(skipped):
                skipped.append(ragged.popleft())
            sound = np.ones(count + len(skipped), np.bool_)
            sound[[number - record for number, _ in skipped]] = False
            spans = np.ones(len(sound), np.int64)
            spans[~sound] += np.array([breaks for _, breaks in skipped], np.int64)
            for column in cells.columns if count else ():
                if _holds(column, b"\n", b"\r"):
                    spans[sound] += arrays.to_numpy(pc.count_substring_regex(column, LINE_END))
            yield cells if count else None, sound, line + np.cumsum(spans) - spans, spans
            record, line = record + len(sound), line + int(spans.sum())

    def _doubtful(self, cells: Any, wants: Sequence[Want]) -> np.ndarray:
        """The rows that may be blank, go on past the header, or have padding before a quote."""
        import pyarrow.compute as pc

        doubtful = arrays.to_numpy(pc.binary_length(pc.utf8_trim_whitespace(cells.column(wants[0].position)))) == 0
        for column in cells.columns[len(self.columns) :]:
            doubtful |= arrays.to_numpy(pc.binary_length(column)) > 0
        for column in (cells.column(want.position) for want in wants):
            if _holds(column, b' "'):
                doubtful |= arrays.to_numpy(pc.find_substring_regex(column, '^ +"')) >= 0
        return doubtful

    def _reread(self, line: int, texts: Sequence[str], wants: Sequence[Want]) -> Iterator[Row]:
        """One row from its lines. If a stray quote has joined them, each line is a row after all."""
        delimiter = self.header.delimiter
        cells = next(_split(texts, delimiter), (texts, 0))[0]
        if not re.search(LINE_END, "".join(cells)) or not self._joined_by_accident(texts, wants):
            yield from self._judged(line, cells)
            return
        for number, text in enumerate(texts, line):
            if row := next(_split([text], delimiter, strict=True), None):
                yield from self._judged(number, row[0])
            else:
                problem = f"has a quote that is never closed{SEPARATOR}{text.strip()[:200]}"
                yield number, problem, [None] * len(self.columns)

    def _joined_by_accident(self, texts: Sequence[str], wants: Sequence[Want]) -> bool:
        """Whether the quotes are malformed, or every line looks like a whole row, numbers and all."""
        if next(_split(texts, self.header.delimiter, strict=True), None) is None:
            return True
        rows = [text.split(self.header.delimiter) for text in texts]
        numbers = [want.position for want in wants if want.use == "number"]
        return all(
            len(row) == self.width and all(re.fullmatch(r"\W*[\d.,]+\W*", row[at]) for at in numbers) for row in rows
        )

    def _judged(self, line: int, row: Sequence[str]) -> Iterator[Row]:
        named = len(self.columns)
        if is_blank(row):
            return
        if named <= len(row) <= max(self.width, len(self.header.names)) and is_blank(row[named:]):
            yield line, None, row
            return
        # Cells may be shifted either way, so --where removes the row only if it removes both readings.
        text, padded = self.header.delimiter.join(row)[:200], [*row, *[None] * named]
        problem = f"has {counted(len(row), 'cell')} where the header has {named}{SEPARATOR}{text}"
        self.ragged += 1
        self.first_ragged = self.first_ragged or f"line {line} {problem.replace(SEPARATOR, ': ')}"
        if self.ragged > MOST_RAGGED and 2 * self.ragged > line:
            raise InputError(
                f"Most rows of {self.name} do not fit its header, and the limit for those is {MOST_RAGGED:,}. The "
                f"first, {self.first_ragged}\nLook for a missing column name, or for a decimal comma without quotes."
            )
        yield line, problem, padded
        yield line, problem, [*padded[: max(named - len(row), 0)], *row[-named:]]


def _holds(column: Any, *parts: bytes) -> bool:
    data = column.buffers()[2].to_pybytes()
    return any(part in data for part in parts)
