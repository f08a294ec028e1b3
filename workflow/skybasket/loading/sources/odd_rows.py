"""The few rows of delimited text that DuckDB rejects or cannot vouch for, and the lines that all rows are on."""

from __future__ import annotations

import codecs
import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.sources.base import Flaw, Row, Want, is_blank
from skybasket.loading.sources.header import Header, split_rows

MOST_RAGGED = 100_000
NEVER = (1 << 62, 0)

OddRow = tuple[int, list[str]]  # The number of its first line, and its lines.


class Walk:
    """Goes down a file in which not every line is a row, since DuckDB does not say on which line a row was.

    It yields the `rejected` rows, given as ranges of bytes, and the `odd` ones, given as DuckDB's number for the row
    and its count of lines. Afterwards, from each of the `shifted_rows` on, a row's line is its number plus that shift.
    """

    def __init__(self, path: Path, rejected: Iterator[tuple[int, int]], odd: Iterator[tuple[int, int]]) -> None:
        self.path, self.rejected, self.odd = path, rejected, odd
        self.rows, self.shifted_rows, self.shifts = 0, array("q", [0]), array("q", [0])

    def __iter__(self) -> Iterator[OddRow]:
        (start, stop), (odd_row, odd_lines) = next(self.rejected, NEVER), next(self.odd, NEVER)
        row = shift = 0
        with self.path.open(encoding="latin-1", newline="") as file:  # So that a character is a byte.
            byte = file.seek(3 if file.buffer.read(3) == codecs.BOM_UTF8 else 0)
            lines = enumerate(file, 1)
            for line, text in lines:
                byte += len(text)
                if byte > start:
                    texts = [text]
                    while byte < stop:
                        texts.append(next(lines)[1])
                        byte += len(texts[-1])
                    yield line, _decoded(texts)
                    start, stop = next(self.rejected, NEVER)
                elif text[0] not in "\r\n":
                    row += 1
                    if line - row != shift:
                        shift = line - row
                        self.shifted_rows.append(row)
                        self.shifts.append(shift)
                    if row == odd_row:
                        further = [text for _, text in islice(lines, odd_lines - 1)]
                        byte += sum(map(len, further))
                        yield line, _decoded([text, *further])
                        odd_row, odd_lines = next(self.odd, NEVER)
        self.rows = row


def _decoded(texts: list[str]) -> list[str]:
    return [text.encode("latin-1").decode() for text in texts]


class Judge:
    def __init__(self, name: str, header: Header, wants: Sequence[Want]) -> None:
        self.name, self.header, self.named = name, header, len(header.columns)
        self.numbers = [want.position for want in wants if want.use == "number"]
        self.ragged, self.first_ragged = 0, ""

    def try_first_lines(self, path: Path) -> None:
        """Refuse a file of ragged rows at once."""
        with path.open(encoding="utf-8", newline="") as file:
            lines = islice(enumerate(file, 1), 2 * MOST_RAGGED)
            deque(self.rows((line, [text]) for line, text in lines if not text.count('"') % 2), 0)

    def rows(self, odd_rows: Iterable[OddRow]) -> Iterator[Row]:
        """If a stray quote has joined some lines, each is a row after all."""
        delimiter = self.header.delimiter
        for line, texts in odd_rows:
            cells = next(split_rows(texts, delimiter), (texts, 0))[0]
            if not re.search("[\r\n]", "".join(cells)) or not self._joined_by_accident(texts):
                yield from self._judged(line, cells)
                continue
            for number, text in enumerate(texts, line):
                if row := next(split_rows([text], delimiter, strict=True), None):
                    yield from self._judged(number, row[0])
                else:
                    yield number, Flaw("has a quote that is never closed", text.strip()[:200]), [None] * self.named

    def _joined_by_accident(self, texts: Sequence[str]) -> bool:
        """Whether the quotes are malformed, or every line looks like a whole row, numbers and all."""
        if next(split_rows(texts, self.header.delimiter, strict=True), None) is None:
            return True
        return all(
            len(row) == self.header.width and all(re.fullmatch(r"\W*[\d.,]+\W*", row[at]) for at in self.numbers)
            for row in (text.split(self.header.delimiter) for text in texts)
        )

    def _judged(self, line: int, row: Sequence[str]) -> Iterator[Row]:
        header, named = self.header, self.named
        if is_blank(row) or line <= header.lines:
            return
        if named <= len(row) <= max(header.width, len(header.names)) and is_blank(row[named:]):
            yield line, None, row
            return
        reason = f"has {counted(len(row), 'cell')} where the header has {named}"
        problem, padded = Flaw(reason, header.delimiter.join(row)[:200]), [*row, *[None] * named]
        self.ragged += 1
        self.first_ragged = self.first_ragged or f"line {line} {reason}: {problem.excerpt}"
        if self.ragged > MOST_RAGGED and 2 * self.ragged > line:
            raise InputError(
                f"Most rows of {self.name} do not fit its header, and the limit for those is {MOST_RAGGED:,}. The "
                f"first, {self.first_ragged}\nLook for a missing column name, or for a decimal comma without quotes."
            )
        # Cells may be shifted either way, so --where removes the row only if it removes both readings.
        yield line, problem, padded
        yield line, problem, [*padded[: max(named - len(row), 0)], *row[-named:]]
