"""JSON Lines, or one JSON array, read an object at a time."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, TextIO

from skybasket.common.errors import InputError
from skybasket.loading.dates import dated
from skybasket.loading.sources.base import (
    HEAD_ROWS,
    File,
    Flaw,
    Reading,
    Row,
    Source,
    Want,
    is_blank,
    streamed,
)
from skybasket.loading.sources.text import LONGEST_LINE
from skybasket.store.session import Session

GAP = re.compile(r"\s*(\S)\s*")  # Between the members of an array.


def _number(text: str) -> Decimal | str:
    try:
        return Decimal(text)
    except ArithmeticError:  # Its exponent is past any limit.
        return text


class JsonLines(Source):
    """An object a line, or one array of objects. The keys of the first 10,000 are the columns."""

    implies_point = True
    _decoder = json.JSONDecoder(parse_float=_number)

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self.come_from(file)
        first = [record for _, record in itertools.islice(self._records(), 10_000) if isinstance(record, dict)]
        self.keys = list({key: None for record in first for key in record})
        self.columns = [key.strip() for key in self.keys]
        self.head = [list(map(record.get, self.keys)) for record in first[:HEAD_ROWS]]
        self.dates = dated(self.head[:20], len(self.keys))

    def _records(self) -> Iterator[tuple[int, Any]]:
        """Each line's value, or its text if it is not JSON."""
        size, done = self.file.path.stat().st_size, 0
        with self.file.path.open(encoding="utf-8") as lines:
            if re.match(rb"\s*\[\s*[\[{]", self.file.head):
                yield from enumerate(self._members(lines, size), 1)
                return
            for number, line in enumerate(lines, 1):
                done += len(line)
                if not number % 50_000:
                    self.reading.progress(f"Reading {self.name}", done / size)
                try:
                    yield number, self._decoder.decode(line)
                except ValueError, RecursionError:
                    yield number, line.strip()

    def _members(self, file: TextIO, size: int) -> Iterator[Any]:
        """An array's members, from a window of the text that always has room for a whole one."""
        text, at, done, marks = "", 0, 0, "["
        while True:
            if len(text) - at < LONGEST_LINE and (more := file.read(2 * LONGEST_LINE)):
                text, at, done = text[at:] + more, 0, done + at
                self.reading.progress(f"Reading {self.name}", done / size)
            try:
                if not (gap := GAP.match(text, at)) or gap[1] not in marks:
                    raise json.JSONDecodeError(f"Expecting one of {marks}", text, at)
                if gap[1] == "]":
                    if text[gap.end() :].strip("\x1a") or file.read(LONGEST_LINE).strip():
                        raise json.JSONDecodeError("Extra data", text, gap.end())
                    return
                member, at = self._decoder.raw_decode(text, gap.end())
            except (ValueError, RecursionError) as error:
                cause = (
                    f"{error.msg} at character {done + error.pos:,}"
                    if isinstance(error, json.JSONDecodeError)
                    else error
                )
                raise InputError(
                    f"{self.name} is not JSON Lines, nor an array of objects under {LONGEST_LINE >> 20} MB: {cause}."
                ) from None
            marks = ",]"
            yield member

    def rows(self) -> Iterator[Row]:
        for line, record in self._records():
            if isinstance(record, dict):
                if not is_blank(record.values()):
                    yield line, None, list(map(record.get, self.keys))
            elif record != "":
                yield line, Flaw("is not a JSON object", str(record)[:200]), [None] * len(self.keys)

    def arrays(self) -> Iterator[Row]:
        """The rows of a file that has arrays in place of objects."""
        for line, record in self._records():
            if isinstance(record, list):
                yield line, None, record
            elif record != "":
                yield line, Flaw("is not a JSON array", str(record)[:200]), []

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return streamed(session, self.rows(), wants)
