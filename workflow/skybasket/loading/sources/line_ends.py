"""DuckDB reads delimited text only if all its rows end alike."""

from __future__ import annotations

import mmap
import re
from pathlib import Path
from typing import NamedTuple

from skybasket.loading.sources.base import File, Reading


class UniformText(NamedTuple):
    path: Path
    line_end: str
    breaks: str  # Characters of which any line break within a cell has one.
    lines: int | None  # Unknown if the line ends were mixed.
    has_quotes: bool


def with_one_line_end(file: File, delimiter: str, reading: Reading) -> UniformText:
    """The file itself or, if its line ends are mixed, a copy in which only quoted cells keep theirs."""
    breaks, has_quotes, last = 0, False, "\n"
    with file.path.open(encoding="latin-1", newline="") as text:
        while block := text.read(1 << 18):
            breaks += block.count("\n") or block.count("\r")
            has_quotes, last = has_quotes or '"' in block, block[-1]
        line_end = text.newlines or "\n"
    if isinstance(line_end, str):
        return UniformText(file.path, line_end, line_end[-1], breaks + (last not in "\r\n"), has_quotes)

    quoted = (
        rf'(?:(?<![^\r\n{re.escape(delimiter)}])|(?<=\A\xef\xbb\xbf)) ?"[^"]*+(?:""[^"]*+)*+"'  # At a cell's start.
    )
    up_to_return = re.compile(rf'((?:{quoted}|[^\r" ]{{1,4096}}+|[" ]){{0,4096}}+)(\r\n?)?'.encode())
    with (
        file.path.open("rb") as old,
        mmap.mmap(old.fileno(), 0, access=mmap.ACCESS_READ) as content,
        (path := reading.new_path()).open("wb") as new,
    ):
        new.writelines(found[1] + b"\n" * bool(found[2]) for found in up_to_return.finditer(content))
    return UniformText(path, "\n", "\r\n", None, has_quotes)
