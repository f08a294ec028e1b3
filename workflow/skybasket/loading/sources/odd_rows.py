"""The few rows of delimited text that DuckDB rejects or cannot vouch for, and the lines that all rows are on."""

import csv
import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, tee
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.sources.base import Flaw, Row, Want, is_blank
from skybasket.loading.sources.header import Header, split_rows
from skybasket.loading.sources.text import LONGEST_LINE, too_long

MOST_RAGGED = 100_000
LONGEST_ROW = 2 * LONGEST_LINE  # With the lines that a stray quote has joined to it.
NEVER = (1 << 62, 0)

Spans = Iterator[tuple[int, int]]
OddRow = tuple[int, list[str]]  # The number of its first line, and its lines.


class Walk:
    """Goes down a file in which not every line is a row, since DuckDB does not say on which line a row was.

    It yields the `rejected` rows, given as ranges of bytes, and the `odd` ones, given as DuckDB's number for the row
    and its count of lines. Afterwards, `lines` has the line of each row that DuckDB did not reject.
    """

    def __init__(self, name: str, path: Path, skip: int, rows: int, rejected: Spans, odd: Spans) -> None:
        self.name, self.path, self.skip, self.rows, self.rejected, self.odd = name, path, skip, rows, rejected, odd
        self.lines = array("I")

    def __iter__(self) -> Iterator[OddRow]:
        (start, stop), (odd_row, odd_lines) = next(self.rejected, NEVER), next(self.odd, NEVER)
        with self.path.open(encoding="latin-1", newline="") as file:  # So that a character is a byte.
            byte = sum(map(len, islice(file, self.skip)))
            texts = enumerate(file, self.skip + 1)
            for line, text in texts:
                byte += len(text)
                if byte > start:
                    if not 0 < stop - start <= LONGEST_ROW:
                        raise too_long(self.name)
                    own = [text]
                    while byte < stop:
                        own.append(next(texts)[1])
                        byte += len(own[-1])
                    yield line, _decoded(own)
                    start, stop = next(self.rejected, NEVER)
                elif text[0] in "\r\n":
                    continue
                elif len(self.lines) < self.rows:
                    self.lines.append(line)
                    if len(self.lines) == odd_row:
                        further = [text for _, text in islice(texts, odd_lines - 1)]
                        byte += sum(map(len, further))
                        yield line, _decoded([text, *further])
                        odd_row, odd_lines = next(self.odd, NEVER)
                else:  # After a quote that is open to the end of the file, DuckDB gives neither rows nor a reject.
                    rest = [text, *file.readlines(LONGEST_ROW)]
                    if '"' not in text or file.read(1):
                        raise too_long(self.name)
                    yield line, _decoded(rest)
        if len(self.lines) < self.rows:
            raise stray_quotes(self.name)


def stray_quotes(name: str) -> InputError:
    return InputError(f"The rows of {name} cannot be told apart. Look for a quote that is never closed.")


def every_row(name: str, path: Path, header: Header) -> Iterator[OddRow]:
    """For a file that DuckDB cannot read at all."""
    with path.open(encoding="utf-8", newline="") as file:
        ahead, texts = tee(islice(file, header.lines, None))
        done = 0
        for _, end in split_rows(ahead, header.delimiter):
            yield header.lines + done + 1, list(islice(texts, end - done))
            done = end
        if next(texts, None) is not None:
            raise InputError(
                f"A cell on line {header.lines + done + 1} of {name} is too long. Is a quote never closed?"
            )


def _decoded(texts: list[str]) -> list[str]:
    return [text.encode("latin-1").decode() for text in texts]


class Judge:
    def __init__(self, name: str, header: Header, wants: Sequence[Want]) -> None:
        self.name, self.header, self.named = name, header, len(header.columns)
        self.wanted = [want.position for want in wants]
        self.needed = [want.position for want in wants if not want.optional] or range(self.named)
        self.numbers = [want.position for want in wants if want.use == "number" and not want.optional]
        self.ragged, self.first_ragged = 0, ""

    def try_first_lines(self, path: Path) -> None:
        """Refuse a file of ragged rows at once."""
        with path.open(encoding="utf-8", newline="") as file:
            lines = islice(enumerate(file, 1), self.header.lines, 2 * MOST_RAGGED)
            deque(self.rows((line, [text]) for line, text in lines if not text.count('"') % 2), 0)

    def rows(self, odd_rows: Iterable[OddRow]) -> Iterator[Row]:
        """If a stray quote has joined some lines, each is a row after all."""
        delimiter = self.header.delimiter
        for line, texts in odd_rows:
            cells = next(split_rows(texts, delimiter), (texts, 0))[0]
            if len(texts) == 1 and (cell := self._with_split_quotes(texts[0])):
                yield line, Flaw("has quotes that close before its end", cell[:200]), [None] * self.named
                continue
            if not re.search("[\r\n]", "".join(cells)) or not self._joined_by_accident(texts):
                yield from self._judged(line, cells)
                continue
            for number, text in enumerate(texts, line):
                if row := next(split_rows([text], delimiter, strict=True), None):
                    yield from self._judged(number, row[0])
                elif plain := self._with_plain_quote(text):
                    yield from self._judged(number, plain)
                else:
                    yield number, Flaw("has a quote that is never closed", text.strip()[:200]), [None] * self.named

    def _with_split_quotes(self, text: str) -> str | None:
        """A needed cell such as `"a" "b"`, as it is written. It may be one value or two."""
        if '" ' not in text or (mark := re.escape(self.header.delimiter)) == r"\ ":
            return None
        quoted = '"(?:[^"]|"")*+"'
        cells = re.findall(rf"(?:^|{mark}) *((?:{quoted} *)*[^{mark}]*)", text)
        split = (cells[at] for at in self.needed if at < len(cells) and re.match(f'{quoted} +"', cells[at]))
        return next(split, "").strip() or None

    def _with_plain_quote(self, text: str) -> list[str] | None:
        """A line's cells, if its open quote comes after a space, in a column that is not wanted."""
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=self.header.delimiter, strict=True))
            if len(cells) == self.header.width and not any(re.match(' +"', cells[at]) for at in self.wanted):
                return cells
        return None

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
        is_total = "".join(row[named:]).strip() == "Grand total"  # Google Analytics says so in a cell too many.
        if is_blank(row) or is_total:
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
