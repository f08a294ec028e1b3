"""How delimited text is broken into lines. DuckDB reads it only if all its rows end alike."""

import mmap
import re
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skybasket.loading.sources.base import File, Reading

BUT_QUOTES_AND_ENDS = bytes(set(range(256)) - set(b'"\r\n'))


class UniformText(NamedTuple):
    path: Path
    line_end: str
    breaks: str  # Characters of which any line break within a cell has one.
    lines: int | None  # Up to the last that is not empty. Unknown if the line ends were mixed.
    has_quotes: bool
    has_open_quotes: bool  # Some line has an odd number of them.
    is_printable: bool = False  # Its cells have only printable ASCII.
    has_split_quotes: bool = False  # Some cell may be like `"a" "b"`, which DuckDB would read as `a b`.


def with_one_line_end(file: File, delimiter: str, reading: Reading) -> UniformText:
    """The file itself or, if its line ends are mixed, a copy in which only quoted cells keep theirs."""
    has_quotes, has_open_quotes, unpaired, last = False, False, b"", b""
    has_split_quotes = False
    feeds = returns = both = controls = 0
    split_quotes = re.compile(rf'" (?<![{re.escape(delimiter)}"\r\n]" ) *"'.encode() if delimiter != " " else b"(?!)")
    with file.path.open("rb") as text:
        while block := text.read(1 << 18):
            block += text.read(block.endswith(b"\r") and text.peek(1).startswith(b"\n"))
            codes, edge, last = np.frombuffer(block, np.int8), last[-16:], block
            controls += int(np.count_nonzero(codes < 32))  # Also those beyond ASCII, which are negative.
            feeds += int(np.count_nonzero(is_feed := codes == ord("\n")))
            if b"\r" in block:
                returns += int(np.count_nonzero(is_return := codes == ord("\r")))
                both += int(np.count_nonzero(is_return[:-1] & is_feed[1:]))
            if b'"' in block or unpaired:
                has_split_quotes = has_split_quotes or bool(split_quotes.search(edge + block))
                unpaired = (unpaired + block.translate(None, BUT_QUOTES_AND_ENDS)).replace(b'""', b"")
                has_quotes, has_open_quotes = True, has_open_quotes or b'"' in unpaired[:-1]
                unpaired = b'"' * unpaired.endswith(b'"')
    found = {end: count for end, count in (("\n", feeds - both), ("\r", returns - both), ("\r\n", both)) if count}
    if len(found) > 1:
        path = _unified(file, delimiter, reading)
        return UniformText(path, "\n", "\r\n", None, has_quotes, has_open_quotes, False, has_split_quotes)
    line_end, ends = found.popitem() if found else ("\n", 0)
    lines = ends - last[len(last.rstrip(b"\r\n")) :].count(line_end.encode()) + 1
    is_printable = controls == feeds + returns and not has_open_quotes
    return UniformText(
        file.path, line_end, line_end[-1], lines, has_quotes, has_open_quotes, is_printable, has_split_quotes
    )


def _unified(file: File, delimiter: str, reading: Reading) -> Path:
    edge = rf"\r\n{re.escape(delimiter)}"
    quoted = re.compile(rf'"(?:(?<![^{edge}]")|(?<=[{edge}] "))[^"]*+(?:""[^"]*+)*+"'.encode())  # Also after a space.
    with (
        file.path.open("rb") as old,
        mmap.mmap(old.fileno(), 0, access=mmap.ACCESS_READ) as content,
        (path := reading.new_path()).open("wb") as new,
    ):
        kept = (cell.span() for cell in quoted.finditer(content) if b"\r" in cell[0])
        for start, stop in chain(kept, [(len(content), len(content))]):
            while block := old.read(min(start - old.tell(), 1 << 20)):
                block += old.read(block.endswith(b"\r") and old.peek(1).startswith(b"\n"))
                new.write(block.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            new.write(old.read(stop - start))
    return path
