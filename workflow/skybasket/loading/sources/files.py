"""Tells what a file is by its content, whatever its name."""

from __future__ import annotations

import re
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.loading.sources import spmf
from skybasket.loading.sources.base import PARQUET_SUFFIXES, Reading, Source
from skybasket.loading.sources.delimited import Delimited
from skybasket.loading.sources.header import find_header
from skybasket.loading.sources.json_lines import JsonLines
from skybasket.loading.sources.tables import Parquet
from skybasket.loading.sources.text import BINARY, as_utf8, first_lines, unpack
from skybasket.loading.sources.workbook import Workbook


def open_file(given: str, reading: Reading) -> Source:
    if Path(given).is_dir():
        return _open_folder(Path(given), reading)
    file = unpack(given, reading)
    if file.head.startswith(BINARY):
        return Parquet([file], reading) if file.head.startswith(b"PAR1") else Workbook(file, reading)
    file = as_utf8(file, reading)
    lines = first_lines(file)
    if re.match(r'\s*\[?\s*\{\s*["}]', "".join(lines[:20])):
        return JsonLines(file, reading)
    # A title such as "Exported 10:30:00" looks like a transaction, and a comment may look like a header.
    content = [line for line in lines if not spmf.COMMENT.match(line)][:100]
    alike = sum(bool(spmf.TRANSACTION.match(line)) for line in content)
    if (3 * alike > len(content) or b"@ITEM=" in file.head) and find_header(content, reading).score[0] < 2:
        return spmf.Spmf(file, reading)
    return Delimited(file, find_header(lines, reading), reading)


def _open_folder(folder: Path, reading: Reading) -> Source:
    """Names that start with `.` or `_` are other programs' bookkeeping. All else must be Parquet."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    files = [unpack(str(path), reading) for path in paths if path.suffix.lower() in PARQUET_SUFFIXES]
    if not files:
        raise InputError(
            f"The folder {folder} has no Parquet files. Name other files one by one, as in {folder}/*.csv."
        )
    return Parquet(files, reading, folder)
