"""Workbooks and JSON, whose cells are typed one by one."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from skybasket.errors import InputError, near_matches
from skybasket.sources.base import (
    SEPARATOR,
    Reading,
    Row,
    Source,
    Want,
    best_header,
    cell_text,
    is_blank,
    row_batches,
    row_schema,
)
from skybasket.sources.text import File
from skybasket.store.session import Session


class Workbook(Source):
    def __init__(self, file: File, reading: Reading) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        self.name, self.origin, self.digest = file.name, file.origin, file.digest
        try:
            with file.path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            names = book.sheet_names
            if reading.sheet is not None:
                names = [name for name in names if name.strip().casefold() == reading.sheet.strip().casefold()]
                if not names:
                    raise InputError(
                        f"{file.name} has no sheet {reading.sheet!r}.{near_matches(reading.sheet, book.sheet_names)} "
                        f"Give --sheet one of: {', '.join(book.sheet_names)}."
                    )
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        except CalamineError as error:
            raise InputError(
                f"{file.name} is not a workbook that can be read ({error}). Save it as xlsx, or unzip it."
            ) from None

        tops = {
            name: [[cell_text(cell, "text") or "" for cell in row] for row in sheet.to_python(False, nrows=100)]
            for name, sheet in sheets.items()
        }
        headers = {name: best_header(rows, reading) for name, rows in tops.items() if rows}
        if not headers:
            raise InputError(f"{file.name} is empty.")
        best = max(score for (score, _), _ in headers.values())
        likely = [name for name, ((score, _), _) in headers.items() if score >= min(best, reading.enough)]
        if len(likely) > 1:
            raise InputError(
                f"{file.name} has several sheets that could be meant: {', '.join(likely)}. Choose with --sheet."
            )
        self.sheet, self.header = sheets[likely[0]], headers[likely[0]][1]
        self.columns = [name.strip() for name in tops[likely[0]][self.header]]

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        numbered = enumerate(self.sheet.to_python(False), 1)
        rows = ((line, None, row) for line, row in numbered if line > self.header + 1 and not is_blank(row))
        return f"FROM {session.stream(row_schema(len(wants)), row_batches(rows, wants))}"


class JsonLines(Source):
    """An object a line, or one array of objects. The keys of the first 10,000 are the columns."""

    implies_point = True
    _decoder = json.JSONDecoder(parse_float=Decimal)

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading, self.encoding = file, reading, file.encoding
        self.name, self.origin, self.digest = file.name, file.origin, file.digest
        first = (record for _, record in itertools.islice(self._records(), 10_000) if isinstance(record, dict))
        self.keys = list({key: None for record in first for key in record})
        self.columns = [key.strip() for key in self.keys]

    def _records(self) -> Iterator[tuple[int, Any]]:
        """Each line's value, or its text if it is not JSON."""
        size, done = self.file.path.stat().st_size, 0
        with self.file.path.open(encoding="utf-8") as lines:
            if self.file.head.lstrip().startswith(b"["):
                try:
                    yield from enumerate(self._decoder.decode(lines.read()), 1)
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{self.name} is neither a JSON array nor JSON Lines: {error}") from None
                return
            for number, line in enumerate(lines, 1):
                done += len(line)
                if not number % 50_000:
                    self.reading.progress(f"Reading {self.name}", done / size)
                try:
                    yield number, self._decoder.decode(line)
                except (ValueError, RecursionError, ArithmeticError):
                    yield number, line.strip()

    def _rows(self) -> Iterator[Row]:
        for line, record in self._records():
            if isinstance(record, dict):
                if not is_blank(record.values()):
                    yield line, None, list(map(record.get, self.keys))
            elif record != "":
                yield line, f"is not a JSON object{SEPARATOR}{str(record)[:200]}", [None] * len(self.keys)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return f"FROM {session.stream(row_schema(len(wants)), row_batches(self._rows(), wants))}"
