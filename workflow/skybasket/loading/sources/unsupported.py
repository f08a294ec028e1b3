"""Formats that people have and that no source reads, so that an error can name them."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.loading.sources import s3
from skybasket.loading.sources.base import File

SAVE = "Save it as CSV or Parquet."
UNPACK = "Unpack it first; only gzip and zip are read as they are."
BINARY_FORMATS = {
    rb"SQLite format 3\0": ("a SQLite database", "Read a table of it with --url sqlite:///FILE --table NAME."),
    rb"(?s).{8}DUCK[\0-\xff]\0\0": (
        "a DuckDB database",
        "Name a table of it with --table NAME.",
    ),
    rb"ARROW1|FEA1": ("an Arrow or Feather file", SAVE),
    rb"Obj\x01": ("an Avro file", SAVE),
    rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]": ("a file of R's", SAVE),
    rb"\x80[\x02-\x05]": ("a Python pickle", SAVE),
    rb"\$FL[23]@": ("an SPSS file", SAVE),
    rb"%PDF-\d": ("a PDF", "Export the orders as CSV."),
    rb"BZh\d1AY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf": ("compressed", UNPACK),
}
TEXT_FORMATS = {
    rb"(?i)(?:\s*+%.*+)*+\s*@relation\s": (
        "in Weka's ARFF format",
        "Save it as CSV, and load that with --shape matrix.",
    ),
    rb"%%MatrixMarket": ("in the Matrix Market format", "Save it as CSV, with a transaction and an item on each row."),
    rb"(?i)\s*<(\?xml|!doctype|html|table)": ("XML or HTML", SAVE),
    rb"(?:\s*+[#%@].*+)*+\s*+[-\d<>\[\] ]+ -1 +-2\b": (
        "in SPMF's format for sequences",
        "Only sets of items are mined.",
    ),
    rb"(?:[-+]?\d+(?: \d+:[-\d.e]+){2,} *\r?(?:\n|$)){2}": (
        "in the LIBSVM format",
        "Save it as CSV, with a line a row.",
    ),
}
TABLE_FORMATS = {
    "_delta_log/*": "a Delta table",
    ".hoodie/*": "a Hudi table",
    "metadata/*.metadata.json*": "an Iceberg table",
}


def refuse(file: File, formats: dict[bytes, tuple[str, str]]) -> None:
    for start, (kind, fix) in formats.items():
        if re.match(start, file.head):
            raise InputError(f"{file.name} is {kind}, which is not supported. {fix}")


def _table_format(folder: str) -> str | None:
    def has(pattern: str) -> bool:
        if not s3.is_s3(folder):
            return any(Path(folder).glob(pattern))
        inner, _, names = pattern.partition("/")
        return any(fnmatch(one.base_name, names) for one in s3.files_below(f"{folder}/{inner}"))

    return next((kind for pattern, kind in TABLE_FORMATS.items() if has(pattern)), None)


def _folders_above(file: str) -> list[str]:
    if not s3.is_s3(file):
        return list(map(str, Path(file).absolute().parents))
    parts = file.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts) - 1, 2, -1)]


def refuse_parts_of_tables(files: Sequence[str]) -> None:
    """Such a table keeps the files of rows that it has replaced or deleted, and only its log says which those are."""
    for folder in dict.fromkeys(folder for file in files for folder in _folders_above(file)):
        if kind := _table_format(folder):
            fix = (
                "Export its current rows."
                if "Hudi" in kind
                else "Name that folder by itself, to read its current rows."
            )
            raise InputError(
                f"{folder} is {kind}, whose Parquet files also hold rows that were updated or deleted. {fix}"
            )
