"""Finds the formulas of a workbook that no spreadsheet has calculated. Its reader shows only their results."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from skybasket.loading.sources.sparse_sheets import column_number

FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>]*><f(?:[^<>]*/>|[^<>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?')


def uncalculated_cells(path: Path) -> Iterator[list[tuple[int, int]]]:
    """For each sheet whose formulas all lack a result: their rows and columns, counted from 0."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        names = book.namelist()
        if "xl/workbook.xml" not in names or "xl/calcChain.xml" in names:  # Excel adds that when it calculates.
            return
        zero_is_a_stand_in = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
        for name in (name for name in names if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            sheet = book.read(name)
            formulas = FORMULA.findall(sheet) if b"</f>" in sheet else []
            if all(not result or (result == b"0" and zero_is_a_stand_in) for _, _, result in formulas):
                yield [(int(row) - 1, column_number(letters)) for letters, row, _ in formulas]
