"""A file or standard input as plain bytes on disk, and text as UTF-8."""

from __future__ import annotations

import gzip
import hashlib
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from skybasket.common.errors import InputError
from skybasket.loading.sources.base import Reading

LONGEST_LINE = 4 << 20
MOST_BLANK_LINES = 3_000_000  # A spreadsheet may save a million.
FILLER = b' \t\r\n,;|"\0'
JSON_ARRAY = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*\[[\0\s]*\{")  # It may be one line, in any encoding.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CONTINUATIONS = {bytes([byte]) for byte in range(0x80, 0xC0)}  # Of a character in UTF-8.
BINARY = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Parquet, xlsx and xls.


@dataclass
class File:
    name: str
    origin: str
    path: Path
    digest: str
    head: bytes
    unusual: bytes  # The first lines that are not plain ASCII, to tell the encoding by.
    encoding: str | None = None

    @property
    def paths(self) -> list[str]:
        """Where the user has it, unless it is a stream."""
        return [self.origin] if os.path.isfile(self.origin) else []


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a line of more than {LONGEST_LINE >> 20} MB, which is the limit. "
        "Look for a quote that is never closed, or for missing line ends."
    )


def unpack(given: str, reading: Reading) -> File:
    """Read a file once, to gunzip it, take its digest, and refuse an endless line at once."""
    name, path = ("standard input", None) if given == "-" else (given, Path(given))
    digest, head, unusual, unbroken, blank_lines = hashlib.sha256(), b"", b"", 0, 0
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            origin, copy = str(path.resolve()) if path else name, None
            zipped = stream.peek(2).startswith(b"\x1f\x8b")
            if zipped or not path or not path.is_file():
                stream, path = gzip.GzipFile(fileobj=stream) if zipped else stream, reading.new_path()
                copy = stack.enter_context(path.open("wb"))
            while chunk := stream.read(1 << 18):
                head = head or chunk
                if not head.startswith(BINARY):
                    unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
                    if unbroken >= LONGEST_LINE and not JSON_ARRAY.match(head):
                        raise _too_long(name)
                    if len(chunk[:4096].translate(None, FILLER)) < 100:
                        blank_lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
                    if blank_lines > MOST_BLANK_LINES:
                        raise InputError(f"{name} has over {MOST_BLANK_LINES:,} empty lines, which is the limit.")
                    if not unusual and not chunk.isascii():
                        # All before it is ASCII, so it starts on a character. Unless it is UTF-16, end it on one.
                        for _ in range(0 if b"\0" in chunk else 3):
                            chunk += stream.read(1) if stream.peek(1)[:1] in CONTINUATIONS else b""
                        unusual = chunk
                digest.update(chunk)
                if copy:
                    copy.write(chunk)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no file {name}. Check its path.") from None
    except PermissionError:
        raise InputError(f"You may not read {name}. Check its permissions.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Export it again.") from None
    if not head.strip():
        raise InputError(f"{name} is empty.")
    return File(name, origin, path, digest.hexdigest(), head, unusual)


def as_utf8(file: File, reading: Reading) -> File:
    encoding = reading.encoding or "utf_8"
    if file.unusual and not reading.encoding:
        from charset_normalizer import from_bytes

        # Every encoding that can decode the text matches. Of those the strictest is right: ids are not
        # prose, and the library's own ranking by language takes some UTF-8 for cp1252.
        matches = from_bytes(file.unusual, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
        encoding = min((match.encoding for match in matches), key=ENCODINGS.index, default=encoding)
    if file.unusual or reading.encoding:
        path = reading.new_path()
        try:
            with (
                file.path.open(encoding=encoding, newline="") as old,
                path.open("w", encoding="utf-8", newline="") as new,
            ):
                new.write(old.read(1).lstrip("\ufeff"))
                shutil.copyfileobj(old, new, 1 << 20)
        except LookupError:
            raise InputError(f"--encoding {encoding!r} is unknown. Try a name such as utf-8 or cp1250.") from None
        except UnicodeError as error:
            raise InputError(
                f"{file.name} is not {encoding} text ({error}). Name its encoding with --encoding."
            ) from None
        with path.open("rb") as stream:
            file = replace(file, path=path, encoding=encoding, head=stream.read(1 << 18))
    if file.head.count(b"\0") > len(file.head) // 5:
        raise InputError(
            f"{file.name} is not text, Parquet or a workbook. If it is UTF-16 without a byte-order mark, "
            "add --encoding utf-16-le."
        )
    return file


def first_lines(file: File) -> list[str]:
    return list(io.StringIO(file.head.decode("utf-8", "ignore"), newline=""))[:500]


def read_cells(
    file: File, reading: Reading, width: int, offset: int, on_ragged: Callable[[Any], str], **dialect: Any
) -> Iterator[Any]:
    """Batches of `width` text columns, from a byte offset on. Empty lines are rows, so that rows can be counted."""
    names = [str(index) for index in range(width)]
    with pa.OSFile(str(file.path)) as stream:
        size = stream.size()
        if offset >= size:
            return
        stream.seek(offset)
        try:
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(use_threads=False, block_size=LONGEST_LINE, column_names=names),
                pyarrow.csv.ParseOptions(ignore_empty_lines=False, invalid_row_handler=on_ragged, **dialect),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            for count, batch in enumerate(reader):
                reading.progress(f"Reading {file.name}", min((count + 1) * LONGEST_LINE / size, 1))
                yield batch
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                raise _too_long(file.name) from None
            raise InputError(f"{file.name} cannot be read as delimited text: {error}") from None
