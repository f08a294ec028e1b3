"""A gzip file, or a zip of one table, as the bytes that it holds."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any

from skybasket.common.errors import InputError

WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
NO_TABLE = re.compile(
    r"(?i)(.*/)?(__MACOSX/.*|\.[^/]*|(readme|licen[cs]e)(\.txt)?|Thumbs\.db|[^/]*\.(md|pdf|png|jpg))?"
)


@contextmanager
def decompressed(file: BufferedReader, name: str) -> Iterator[Any]:
    """Any other file is given back as it is. So is a workbook, although it is a zip too."""
    start = file.peek(4)
    try:
        if start.startswith(b"\x1f\x8b"):
            yield gzip.GzipFile(fileobj=file)
        elif start.startswith(b"PK\x03\x04") and file.seekable():
            yield _table_in_zip(file, name)
        else:
            yield file
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
        kind = "zip file or workbook" if start.startswith(b"PK") else "gzip file"
        raise InputError(f"{name} is a damaged {kind} ({error}). Export it again.") from None


def _table_in_zip(file: BufferedReader, name: str) -> Any:
    archive = zipfile.ZipFile(file)
    if WORKBOOK_PARTS.intersection(archive.namelist()):
        file.seek(0)
        return file
    tables = [member for member in archive.namelist() if not NO_TABLE.fullmatch(member)]
    if len(tables) != 1:
        held = ", ".join(map(repr, tables[:10])) or "no table"
        raise InputError(f"{name} is a zip file that holds {held}. Unzip it, and name the order lines.")
    try:
        return archive.open(tables[0])
    except RuntimeError:
        raise InputError(f"{name} has a password, or is packed in an unusual way. Unzip it first.") from None
