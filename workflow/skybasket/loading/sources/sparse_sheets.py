"""Closes a workbook's gaps. Its reader holds a full grid, so one stray cell far away would cost gigabytes."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.loading.sources.base import File, Reading

SMALL_GRID, EMPTIEST = 3_000_000, 20  # A larger grid may have this many places for each cell.
PLACE = re.compile(rb'(<(?:\w+:)?(?:row|c) (?:[^>]*? )?r=["\'])([A-Z]{0,3})(\d+)')


class Grid(NamedTuple):
    """A workbook, and where its rows and columns were in the user's, counted from 0."""

    path: Path
    rows: Sequence[int] = range(1 << 32)
    columns: Sequence[int] = range(1 << 32)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([65 + column % 26])


def _is_sparse(sheet: bytes) -> bool:
    last = re.match(rb'(?s).* r=["\'][A-Z]*(\d+)', sheet)
    width = max(map(column_number, set(re.findall(rb' r="([A-Z]{2,3})\d', sheet))), default=25) + 1
    return int(last[1] if last else 0) * width > max(SMALL_GRID, EMPTIEST * sheet.count(b"c>"))


def compacted(file: File, reading: Reading) -> Grid:
    try:
        with zipfile.ZipFile(file.path) as book:
            sheets = [name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
            if not any(_is_sparse(book.read(name)) for name in sheets):
                return Grid(file.path)
            parts = {name: book.read(name) for name in book.namelist()}
    except zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError:
        return Grid(file.path)  # An xls file, or damage that the reader will name.
    places = [(letters, row) for name in sheets for _, letters, row in PLACE.findall(parts[name])]
    rows = {row: b"%d" % number for number, row in enumerate(sorted({row for _, row in places}, key=int), 1)}
    used = sorted({letters for letters, _ in places} - {b""}, key=column_number)
    columns = {b"": b""} | {letters: _letters(number) for number, letters in enumerate(used)}
    with zipfile.ZipFile(path := reading.new_path(), "w") as copy:
        for name, part in parts.items():
            if name in sheets:
                part = PLACE.sub(lambda place: place[1] + columns[place[2]] + rows[place[3]], part)
                if len(rows) * len(used) > 10 * SMALL_GRID and _is_sparse(part):
                    raise InputError(
                        f"{file.name} scatters its cells over more than {10 * SMALL_GRID:,} places, which is the "
                        "limit. Save the order lines as a workbook of their own, or as CSV."
                    )
            copy.writestr(name, part)
    return Grid(path, [int(row) - 1 for row in rows], list(map(column_number, used)))
