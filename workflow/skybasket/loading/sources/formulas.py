"""Finds the formulas of a workbook that no spreadsheet has calculated. Its reader shows only their results."""

import posixpath
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from skybasket.loading.sources.sparse_sheets import column_number

FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>]*><f(?:[^<>]*/>|[^<>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?')


def uncalculated_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """The rows and columns of a sheet's formulas, counted from 0, if none of them has a result."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as book:
        parts = book.namelist()
        if "xl/workbook.xml" not in parts or "xl/calcChain.xml" in parts:  # Excel adds that when it calculates.
            return []
        contents = book.read("xl/workbook.xml")
        part = _part_of(sheet, contents, book.read("xl/_rels/workbook.xml.rels"))
        cells = book.read(part) if part in parts else b""
    formulas = FORMULA.findall(cells) if b"</f>" in cells else []
    no_results = (b"", b"0") if b'fullCalcOnLoad="1"' in contents else (b"",)
    if any(result not in no_results for _, _, result in formulas):
        return []
    return [(int(row) - 1, column_number(letters)) for letters, row, _ in formulas]


def _part_of(sheet: str, contents: bytes, relations: bytes) -> str:
    """The name in the zip of a sheet's cells."""
    entries = (one for one in ElementTree.fromstring(contents).iterfind(".//{*}sheet") if one.get("name") == sheet)
    ids = [value for entry in entries for name, value in entry.items() if name.endswith("}id")]
    targets = (one.get("Target", "") for one in ElementTree.fromstring(relations) if one.get("Id") in ids)
    return posixpath.join("/xl", next(targets, "")).lstrip("/")
