"""Tells what a file is by its content, whatever its name. The rarer readers are imported only when needed."""

import re
from collections.abc import Sequence
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.loading.dates import DATE
from skybasket.loading.sources import s3, spmf, unsupported
from skybasket.loading.sources.base import PARQUET_SUFFIXES, File, Reading, Source
from skybasket.loading.sources.delimited import Delimited
from skybasket.loading.sources.header import find_header
from skybasket.loading.sources.tables import Parquet
from skybasket.loading.sources.text import BINARY, as_utf8, first_lines, unpack


def open_file(given: str, reading: Reading) -> Source:
    is_folder = not s3.is_file(given) if s3.is_s3(given) else Path(given).is_dir()
    if is_folder or given.endswith(".metadata.json"):
        from skybasket.loading.sources.lakes import open_table

        return open_table(given, reading) or _open_folder(given, reading)
    file = unpack(given, reading)
    if file.head.startswith(b"PAR1"):
        return Parquet([file], reading)
    if file.head.startswith(BINARY):
        from skybasket.loading.sources.workbook import Workbook

        return Workbook(file, reading)
    unsupported.refuse(file, unsupported.BINARY_FORMATS)
    file = as_utf8(file, reading)
    unsupported.refuse(file, unsupported.TEXT_FORMATS)
    lines = first_lines(file)
    top = "".join(line for line in lines[:20] if not line.startswith(("#", "//", "```")))
    if re.match(r'\s*\[?\s*\{\s*["}]', top):
        from skybasket.loading.sources.json_lines import JsonLines

        return JsonLines(file, reading)
    # A title such as "Exported 10:30:00" looks like a transaction, and a comment may look like a header.
    content = [line for line in lines if not spmf.COMMENT.match(line)][:100]
    if reading.shape in (None, "baskets") and _is_fimi(content, reading):
        return spmf.Fimi(file, reading)
    alike = sum(bool(spmf.TRANSACTION.match(line)) and not DATE.match(line) for line in content)
    if (3 * alike > len(content) and not _has_plain_header(content, reading)) or b"@ITEM=" in file.head:
        has_words = any(re.search(r"[^-\d .:\r\n]", line) for line in content)
        if not has_words or find_header(content, reading).score[0] < 2:
            return spmf.Spmf(file, reading)
    header = find_header(lines, reading)
    may_be_baskets = reading.shape == "baskets" or (reading.shape is None and header.score[0] + header.fits < 2)
    return (may_be_baskets and _open_baskets(file, lines, reading)) or Delimited(file, header, reading)


def _has_plain_header(lines: Sequence[str], reading: Reading) -> bool:
    """Then a line such as `2024-01-05 10:22:01,1,tea,4` starts with a time, and is no transaction of SPMF's."""
    header = find_header(lines, reading)
    return header.fits and ":" not in "".join(header.names)


def _is_fimi(lines: Sequence[str], reading: Reading) -> bool:
    """Whole numbers and spaces, but no matrix of 0 and 1."""
    if reading.delimiter or reading.has_ids or not all(re.fullmatch(r"[0-9\s\x1a]+", line) for line in lines):
        return False
    rows = [line.split() for line in lines]
    is_matrix = len(set(map(len, rows))) == 1 and {cell for row in rows for cell in row} <= {"0", "1"}
    return any(re.search(r"\d[^\S\t]+\d", line) for line in lines) and not (is_matrix and reading.shape is None)


def _open_baskets(file: File, lines: Sequence[str], reading: Reading) -> Source | None:
    from skybasket.loading.sources.baskets import Baskets, without_header
    from skybasket.loading.sources.json_lines import JsonLines
    from skybasket.loading.sources.ragged import RaggedText

    text = RaggedText(file, reading.delimiter)
    if re.match(r'\s*\[\s*[\["\d]', "".join(lines[:3])) and re.search(r"[\[\]],?\s*$|.{999}", lines[0]):
        source = Baskets(lambda _: JsonLines(file, reading).arrays(), reading.has_ids)
    elif reading.shape or text.is_clearly_baskets() or (reading.expects_baskets and text.may_be_baskets):
        if not text.has_delimiter and any(" " in line.strip() for line in text.head):
            raise InputError(
                f"{file.name} has only spaces between its words. If they separate the items, add --delimiter space. "
                "If each row is one item, add --delimiter comma."
            )
        source = Baskets(
            lambda _: without_header(file.name, text.rows(), reading.has_ids), reading.has_ids, text.titles
        )
    else:
        return None
    source.come_from(file)
    return source


def _open_folder(folder: str, reading: Reading) -> Source:
    """Names that start with `.` or `_` are other programs' bookkeeping. All else must be Parquet."""
    if s3.is_s3(folder):
        paths = [s3.SCHEME + one.path for one in s3.files_below(folder)]
        if not paths:
            raise InputError(f"There is nothing at {folder}. Check its path.")
    else:
        paths = [str(path) for path in sorted(Path(folder).rglob("*")) if path.is_file()]
    names = [
        path
        for path in paths
        if Path(path).suffix.lower() in PARQUET_SUFFIXES
        if not any(part.startswith((".", "_")) for part in Path(path).relative_to(folder).parts)
    ]
    unsupported.refuse_parts_of_tables(names)
    files = [unpack(name, reading) for name in names]
    if not files:
        raise InputError(
            f"The folder {folder} has no Parquet files. Name other files one by one, as in {folder.rstrip('/')}/*.csv."
        )
    return Parquet(files, reading, folder)
