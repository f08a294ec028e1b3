"""What every source offers, and how Python values become the text of cells."""

import glob
import itertools
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.progress import Progress
from skybasket.loading.sources.window import Narrowed, WindowColumns
from skybasket.store.session import Session

SOUND = "NULL::VARCHAR AS problem, NULL::VARCHAR AS excerpt"
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq", "")  # Of the files that count in a folder.
LINE_COLUMNS = ("transaction", "item", "label", "utility")  # How an exported dataset's header starts.
SEVERAL = (list, tuple, set, frozenset, np.ndarray)
LIST_FIX = "Give each item of a transaction a row of its own, or read a list of items with --split , --count."
ROWS_PER_BATCH = 50_000
HEAD_ROWS = 500
SURE = 3  # A row that names so many of the wanted columns is the header.
LONGEST_ID = 10**80  # A larger whole number keeps its exponent.


class Flaw(NamedTuple):
    """What is wrong with a whole row, and the text that shows it."""

    problem: str
    excerpt: str


Row = tuple[int, Flaw | None, Sequence[Any]]  # With its line and its cells.


class Want(NamedTuple):
    """A column to read: as an id or label, as a number, for an expression to see, or whatever it holds."""

    position: int
    use: Literal["text", "number", "other", "any"]
    optional: bool = False  # A row is sound even if this cell is not.
    additive: bool = False  # Its values are summed, so one cell must not stand for several rows.


@dataclass
class Reading:
    """What sources need in order to open."""

    folder: Path  # For temporary files.
    progress: Progress
    score: Callable[[Sequence[str]], int]  # How many of the wanted columns a row names: is it the header?
    enough: int  # The score of a header that names all that a load needs.
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    shape: str | None = "lines"  # None if the content is to show it.
    has_ids: bool = False  # Each basket starts with its transaction.
    expects_baskets: bool = False  # They continue a dataset of baskets, and may be too few to show it.
    unpacked: dict[str, File] = field(default_factory=dict)  # The files that were read already, by their given names.

    def new_path(self) -> Path:
        return self.folder / f"source-{os.urandom(6).hex()}"

    def as_pattern(self, file: Path) -> str:
        """DuckDB takes a path for a glob pattern, in which a backslash cannot be escaped."""
        path = file.resolve()
        if any("\\" in part for part in path.parts[1:]):
            (link := self.new_path()).symlink_to(path)
            path = link
        return glob.escape(str(path))


@dataclass
class File:
    name: str
    origin: str
    path: Path
    digest: str
    size: int  # Like the digest, of its bytes once they are gunzipped.
    head: bytes
    unusual: bytes  # The first block that is not plain ASCII. The whole file might not fit in memory.
    encoding: str | None = None

    @property
    def paths(self) -> list[str]:
        """Where the user has it, unless it is a stream."""
        return [self.origin] if os.path.isfile(self.origin) else []


class Source(ABC):
    name: str  # For messages.
    origin: str  # What `mining.datasets` shows. Never holds a password.
    columns: Sequence[str]
    files: Sequence[str] = ()  # The real paths of those that it reads.
    dates: Sequence[int] = ()  # The columns whose type or first values are dates.
    head: Sequence[Sequence[Any]] = ()  # Its first rows, if finding its header meant reading them.
    rounded: Set[int] = frozenset()  # Once it is read: the columns whose long numbers have lost digits.
    digest: str | None = None  # Of a file's bytes,
    size: int | None = None  # and their number.
    encoding: str | None = None
    wanted: WindowColumns | None = None  # In a sync, all that will count. A source that can leaves out the rest.
    narrowed: Narrowed | None = None  # Once it is read, if it has.
    shape = "lines"  # Any other has the `roles` that its form gives it, and no columns to misread.
    roles: Mapping[str, int] = MappingProxyType({})
    key_columns: Sequence[str] = ()  # Those that make its transactions, unless an option says otherwise.
    index_columns = 0  # How many of the first columns were a frame's index.
    is_text = True  # Expressions see its cells as trimmed text.
    is_trimmed = False
    is_escaped = False  # skybasket exported it, with an apostrophe before text that looks like a formula.
    is_columnar = False  # Reading a column again costs less than keeping a copy.
    is_numbered = False  # Its transactions have no ids but their positions.
    implies_point = False  # Unless its values show otherwise, 1.234 is a little more than one.

    @property
    def is_exported(self) -> bool:
        return tuple(self.columns[: len(LINE_COLUMNS)]) == LINE_COLUMNS

    def come_from(self, file: File) -> None:
        self.name, self.origin, self.digest, self.encoding = file.name, file.origin, file.digest, file.encoding
        self.files, self.size = file.paths, file.size

    def wrap(self, inner: Source) -> None:
        """Stand for another source, whose rows this one reshapes."""
        for name in ("name", "origin", "digest", "size", "encoding", "files", "dates", "implies_point"):
            setattr(self, name, getattr(inner, name))

    def rows(self) -> Iterator[Row] | None:
        """Every row with all its cells, if Python reads them anyway."""
        return None

    def sample(self, session: Session) -> Sequence[Sequence[Any]]:
        """Its first rows, even if they must be read for this."""
        if self.head:
            return self.head
        wants = [Want(at, "any", optional=True) for at in range(len(self.columns))]
        self.fetch(wants)
        cells = ", ".join(f"c{at}::VARCHAR" for at in range(len(wants)))
        return session.rows(f"SELECT {cells} FROM ({self.select(session, wants)}) LIMIT {HEAD_ROWS}")

    def notes(self) -> list[str]:
        """For the load's summary."""
        return []

    def fetch(self, wants: Sequence[Want]) -> None:  # noqa: B027
        """Do the slow work that needs no database, before the database is locked."""

    @abstractmethod
    def select(self, session: Session, wants: Sequence[Want]) -> str:
        """A query of `line`, `problem` and `excerpt` (NULL for a sound row), and c0, c1, ... for the wanted columns.

        A number that comes as text may have `c0_typed`: it was a number in the source, so its point is a decimal point.
        """


def row_schema(wants: Sequence[Want], typed: bool = True) -> Any:
    """Unless `typed`, all cells are text in the source."""
    return _batch([], wants, typed).schema


def cell_text(value: Any, use: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        if use == "number":
            return str(value)
        if value != value:
            return None
        return str(int(value)) if -LONGEST_ID < value < LONGEST_ID and value == int(value) else str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        text = bytes(value).rstrip(b"\0").decode(errors="replace")  # BINARY(n) is padded with zeros.
        return text if text and text.isprintable() and "\ufffd" not in text else f"0x{value.hex()}"
    if isinstance(value, (dict, *SEVERAL)):
        if use == "text":
            raise InputError(f"{value!r:.80} is not an id or a label. {LIST_FIX}")
        members = value if isinstance(value, dict) else value.tolist() if isinstance(value, np.ndarray) else [*value]
        return json.dumps(members, default=str, ensure_ascii=False)
    return str(value)


def was_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def row_batches(rows: Iterable[Row], wants: Sequence[Want], typed: bool = True) -> Iterator[Any]:
    for chunk in itertools.batched(rows, ROWS_PER_BATCH, strict=False):
        yield _batch(chunk, wants, typed)


def _batch(rows: Sequence[Row], wants: Sequence[Want], typed: bool) -> Any:
    columns = {
        "line": np.array([line for line, _, _ in rows], np.int64),
        "problem": arrays.texts([flaw and flaw.problem for _, flaw, _ in rows]),
        "excerpt": arrays.texts([flaw and flaw.excerpt for _, flaw, _ in rows]),
    }
    for index, want in enumerate(wants):
        values = [cells[want.position] for _, _, cells in rows]
        columns[f"c{index}"] = arrays.texts([cell_text(value, want.use) for value in values])
        if typed and want.use == "number":
            columns[f"c{index}_typed"] = arrays.truths(list(map(was_number, values)))
    return arrays.batch(**columns)


def streamed(session: Session, rows: Iterable[Row], wants: Sequence[Want]) -> str:
    """What `Source.select` gives, for rows that Python reads."""
    return f"FROM {session.stream(row_schema(wants), row_batches(rows, wants))}"


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip().strip("\x1a")) for cell in cells)


def best_header(rows: Sequence[Sequence[str]], reading: Reading) -> tuple[tuple[int, int], int]:
    """How well the likeliest of some first rows serves as the header, and its index.

    If no row names a wanted column, it is the first of the widest, for the message that lists the columns.
    """
    scores = []
    for row in rows or [[]]:
        scores.append((reading.score(row), sum(bool(cell.strip()) for cell in row)))
        if scores[-1][0] >= SURE:
            break
    best = max(scores)
    index = next(i for i, score in enumerate(scores) if (score[0] == best[0] if best[0] > 1 else score == best))
    return scores[index], index
