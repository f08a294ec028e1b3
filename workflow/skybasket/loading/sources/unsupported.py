"""Formats that people have and that no source reads, so that an error can name them."""

from __future__ import annotations

import re

from skybasket.common.errors import InputError
from skybasket.loading.sources.base import File

SAVE = "Save it as CSV or Parquet."
UNPACK = "Unpack it first; only gzip is read as it is."
BINARY_FORMATS = {
    rb"SQLite format 3\0": ("a SQLite database", "Read a table of it with --url sqlite:///FILE --table NAME."),
    rb"(?s).{8}DUCK[\0-\xff]\0\0": (
        "a DuckDB database",
        "Name it with --db, and read a table of it with --table NAME.",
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


def refuse(file: File, formats: dict[bytes, tuple[str, str]]) -> None:
    for start, (kind, fix) in formats.items():
        if re.match(start, file.head):
            raise InputError(f"{file.name} is {kind}, which is not supported. {fix}")
