"""A file or standard input as plain bytes on disk, and text as UTF-8."""

import codecs
import hashlib
import io
import os
import re
import shutil
import sys
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from skybasket.common.background import ahead
from skybasket.common.errors import InputError
from skybasket.loading.sources import s3
from skybasket.loading.sources.archives import decompressed
from skybasket.loading.sources.base import File, Reading

LONGEST_LINE = 4 << 20
MOST_BLANK_LINES = 3_000_000  # A spreadsheet may save a million.
FILLER = b' \t\r\n,;|"\0'
JSON_ARRAY = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*\[[\0\s]*\{")  # It may be one line, in any encoding.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CONTINUATIONS = {bytes([byte]) for byte in range(0x80, 0xC0)}  # Of a character in UTF-8.
BINARY = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Parquet, xlsx and xls.


def too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a line of more than {LONGEST_LINE >> 20} MB, which is the limit. "
        "Look for a quote that is never closed, or for missing line ends."
    )


def unpack(given: str, reading: Reading) -> File:
    """Read a file once, to decompress it, take its digest, and refuse an endless line at once."""
    if given not in reading.unpacked:
        reading.unpacked[given] = _unpacked(given, reading)
    return reading.unpacked[given]


def _unpacked(given: str, reading: Reading) -> File:
    name, path = ("standard input", None) if given == "-" else (given, Path(given))
    if s3.is_s3(given):
        path = s3.download(given, reading.new_path())
    digest, head, unusual, size, unbroken, blank_lines = hashlib.sha256(), b"", b"", 0, 0, 0
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            origin, copy = s3.located(given) if path else name, None
            stream = stack.enter_context(decompressed(file, name))
            if stream is not file or not path or not path.is_file():
                path = reading.new_path()
                copy = stack.enter_context(path.open("wb"))
            # Another thread decompresses the next chunks meanwhile.
            for chunk in stack.enter_context(closing(_chunks(stream) if stream is file else ahead(_chunks(stream)))):
                head = head or chunk
                if not head.startswith(BINARY):
                    unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
                    if unbroken >= LONGEST_LINE and not JSON_ARRAY.match(head):
                        raise too_long(name)
                    if len(chunk[:4096].translate(None, FILLER)) < 100:
                        blank_lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
                    if blank_lines > MOST_BLANK_LINES:
                        raise InputError(f"{name} has over {MOST_BLANK_LINES:,} empty lines, which is the limit.")
                    if not unusual and not chunk.isascii():
                        unusual = chunk
                digest.update(chunk)
                size += len(chunk)
                if copy:
                    copy.write(chunk)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"There is no file {name}. Check its path.") from None
    except PermissionError:
        raise InputError(f"You may not read {name}. Check its permissions.") from None
    if not head.strip():
        raise InputError(f"{name} is empty.")
    return File(name, origin, path, digest.hexdigest(), size, head, unusual)


def _chunks(stream: Any) -> Generator[bytes]:
    """Unless the text is UTF-16, each starts and ends on a character."""
    while chunk := stream.read(1 << 18):
        for _ in range(0 if b"\0" in chunk else 3):
            if stream.peek(1)[:1] in CONTINUATIONS:
                chunk += stream.read(1)
        yield chunk


def digest_of_start(path: str, size: int) -> str:
    """The digest that `unpack` gave when the file had only this many bytes."""
    digest = hashlib.sha256()
    with open(path, "rb") as file, decompressed(file, path) as stream:
        while chunk := stream.read(min(size, 1 << 20)):
            digest.update(chunk)
            size -= len(chunk)
    return digest.hexdigest()


def as_utf8(file: File, reading: Reading) -> File:
    if reading.encoding or file.unusual:
        file = _decoded(file, reading.encoding or _encoding_of(file), reading)
    if file.head.count(b"\0") > len(file.head) // 5:
        raise InputError(
            f"{file.name} is not text, Parquet or a workbook. If it is UTF-16 without a byte-order mark, "
            "add --encoding utf-16-le."
        )
    return file


def _encoding_of(file: File) -> str:
    from charset_normalizer import from_bytes

    # Ids are not prose. With no text to judge by language, the strictest encoding that can decode the bytes is best.
    best = from_bytes(file.unusual, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise InputError(f"{file.name} is not text in UTF-8, UTF-16 or cp1252. Name its encoding with --encoding.")
    return best.encoding


def _decoded(file: File, encoding: str, reading: Reading) -> File:
    """Plain UTF-8 is only checked. Any other text is copied, without its byte-order mark."""
    try:
        is_copied = codecs.lookup(encoding).name != "utf-8" or file.head.startswith(codecs.BOM_UTF8)
        path = reading.new_path() if is_copied else file.path
        with (
            file.path.open(encoding=encoding, newline="") as old,
            open(path if is_copied else os.devnull, "w", encoding="utf-8", newline="") as new,
        ):
            new.write(old.read(1).lstrip("\ufeff"))
            shutil.copyfileobj(old, new, 1 << 20)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown. Try a name such as utf-8 or cp1250.") from None
    except UnicodeError as error:
        raise InputError(f"{file.name} is not {encoding} text ({error}). Name its encoding with --encoding.") from None
    with path.open("rb") as stream:
        return replace(file, path=path, encoding=encoding, head=stream.read(1 << 18))


def first_lines(file: File) -> list[str]:
    return list(islice(io.StringIO(file.head.decode("utf-8", "ignore"), newline=""), 500))
