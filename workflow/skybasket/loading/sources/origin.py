"""From what a user names as the source to open sources."""

import hashlib
import os
import pickle
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.sources import s3, unsupported
from skybasket.loading.sources.base import SEVERAL, Reading, Source
from skybasket.loading.sources.files import open_file
from skybasket.loading.sources.tables import Frame, Parquet, Scanned
from skybasket.spec.options import ReadOptions, TableOptions
from skybasket.store.datasets import FRAME

DUCKDB = "duckdb:///"


@dataclass
class _BasketLists:
    baskets: Sequence[Any]
    ids: Sequence[Any] | None = None

    @classmethod
    def of_series(cls, series: Any) -> _BasketLists:
        """Such as grouping a frame by its orders gives. pandas then has their ids in the index."""
        baskets = series.to_pylist() if hasattr(series, "to_pylist") else series.to_list()
        if not baskets or not all(isinstance(one, SEVERAL) for one in baskets):
            raise InputError("A series must hold a list of items for each basket. Give other rows as a data frame.")
        index: Any = getattr(series, "index", None)
        return cls([[*one] for one in baskets], index.to_list() if getattr(index, "name", None) else None)

    def open(self, reading: Reading) -> Source:
        from skybasket.loading.sources.baskets import Baskets

        if reading.shape not in (None, "baskets"):
            raise InputError("A list of lists is baskets, with no columns to name. Give other rows as a data frame.")
        first = self.baskets[:1000]
        kinds = {type(cell) for row in first for cell in row}
        is_table = len(set(map(len, first))) == 1 and (
            len(kinds) > 1 or kinds & {float, bool} or type(first[0]) is tuple
        )
        if is_table and reading.shape is None:
            raise InputError(
                'These rows may be a table. If each is a basket\'s items, add shape="baskets". Give order lines as a '
                "data frame or an Arrow table, whose columns have names."
            )
        rows = (
            self.baskets if self.ids is None else [[own, *row] for own, row in zip(self.ids, self.baskets, strict=True)]
        )
        has_ids = reading.has_ids or self.ids is not None
        source = Baskets(lambda _: ((at, None, [*row]) for at, row in enumerate(rows, 1)), has_ids)
        source.name = source.origin = "list"
        return source


@dataclass
class Origin:
    """Where the lines are: files or a frame, or else a table or query, in this database or at a URL."""

    source: Any = None
    place: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        if isinstance(self.source, str | os.PathLike):
            self.source = [self.source]
        if (
            isinstance(self.source, list | tuple)
            and self.source
            and all(isinstance(one, SEVERAL) for one in self.source)
        ):
            self.source = _BasketLists(self.source)
        elif isinstance(self.source, list | tuple):
            if others := [one for one in self.source if not isinstance(one, str | os.PathLike)]:
                raise InputError(
                    f"A list must hold paths or baskets, not a {type(others[0]).__name__}. Give rows as a data frame "
                    "or an Arrow table, whose columns have names."
                )
            self.source = [os.path.expanduser(path) for path in self.source] or None
            for path in filter(s3.is_s3, self.source or ()):
                s3.check(path)
            names_rows = (self.place.table or self.place.query) and not self.place.url
            if names_rows and self.source and _is_duckdb(self.source):
                self.source, self.place = None, replace(self.place, url=DUCKDB + self.source[0])
        elif not hasattr(self.source, "columns") and any(hasattr(self.source, name) for name in ("to_list", "chunks")):
            self.source = _BasketLists.of_series(self.source)
        elif not (self.source is None or hasattr(self.source, "__arrow_c_stream__") or _is_dataset(self.source)):
            raise InputError(
                f"Cannot load a {type(self.source).__name__}. Give paths, a data frame, an Arrow table or a relation."
            )
        if sum(given is not None for given in (self.source, self.place.table, self.place.query)) != 1:
            raise InputError("Give exactly one source: files, --table or --query.")
        if self.place.url and self.source is not None:
            raise InputError("--url goes with --table or --query, not with a file.")

    def __str__(self) -> str:
        if isinstance(self.source, list):
            others = f" with {counted(len(self.source) - 1, 'other file')}" if len(self.source) > 1 else ""
            return ("standard input" if self.source[0] == "-" else self.source[0]) + others
        if self.source is not None:
            return "the list" if isinstance(self.source, _BasketLists) else f"the {type(self.source).__name__}"
        return f"the table {self.place.table}" if self.place.table else "the query"

    @property
    def is_in_memory(self) -> bool:
        return self.source is not None and not isinstance(self.source, list)

    @property
    def is_remote(self) -> bool:
        """Whether another program may change it while it is read."""
        paths = self.source if isinstance(self.source, list) else ()
        return bool(self.place.url) or any(s3.is_s3(path) or os.path.isdir(path) for path in paths)

    def default_name(self) -> str:
        if self.place.table:
            return self.place.table.rpartition(".")[2]
        if isinstance(self.source, list) and "-" not in self.source:
            stems = [Path(os.path.abspath(path).removesuffix(".gz").removesuffix(".zip")).stem for path in self.source]
            return "+".join(stems) if len(stems) < 3 else f"{stems[0]}..{stems[-1]}"
        raise InputError("Name the dataset with --name.")

    def content_name(self, options: ReadOptions) -> str:
        """Rows in memory keep one name while they and their options stay the same. Others must get another, or they
        would replace the lines behind earlier runs."""
        digest = hashlib.sha256()
        pickler = pickle.Pickler(SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL)
        pickler.fast = True  # It would remember every object, and equal ones would differ by their identity.
        try:
            if hasattr(rows := self.source, "iloc"):  # Equal pandas frames differ in their buffers.
                from pandas.util import hash_pandas_object

                rows = [*rows.dtypes.astype(str).items()], hash_pandas_object(rows).to_numpy()
            if _is_dataset(rows):  # It would be pickled as its files' names, whatever they hold by now.
                rows = os.urandom(16)
            pickler.dump((rows, options.given()))
        except Exception:  # A stream or a relation, or cells of any kind, each of which refuses in its own way.
            digest.update(os.urandom(16))
        return f"{FRAME}{digest.hexdigest()[:10]}"

    def open(self, reading: Reading) -> list[Source]:
        """The sources that need no database. A table in the database itself is opened later."""
        if isinstance(self.source, list):
            paths = [one for path in self.source for one in (s3.matches(path) if s3.is_s3(path) else [path])]
            if len(set(map(s3.located, paths))) < len(paths):
                raise InputError("A file is named twice, which would double its lines. Name each once.")
            sources = [open_file(path, reading) for path in paths]
            if len(parquet := [source.origin for source in sources if isinstance(source, Parquet)]) > 1:
                unsupported.refuse_parts_of_tables(parquet)
            return sources
        if isinstance(self.source, _BasketLists):
            return [self.source.open(reading)]
        if _is_dataset(dataset := self.source):
            return [Scanned("dataset", dataset.schema, lambda names: dataset.scanner(names).to_reader(), reading)]
        if self.source is not None:
            return [Frame(self.source, reading)]
        if self.place.url and self.place.url.startswith(DUCKDB):
            from skybasket.loading.sources.duckdb_file import DuckDBFile

            return [DuckDBFile(self.place.url.removeprefix(DUCKDB), self.place.table, self.place.query, reading)]
        if self.place.url:
            from skybasket.loading.sources.server_rows import ServerRows
            from skybasket.store.servers import Server

            return [ServerRows(Server(self.place.url, must_exist=True), self.place.table, self.place.query, reading)]
        return []


def _is_dataset(source: Any) -> bool:
    """One of pyarrow's, whose module takes long to import."""
    return any(kind.__module__ == "pyarrow._dataset" and kind.__name__ == "Dataset" for kind in type(source).__mro__)


def _is_duckdb(paths: Sequence[str]) -> bool:
    if len(paths) > 1 or not os.path.isfile(paths[0]):
        return False
    with open(paths[0], "rb") as file:
        return file.read(12)[8:] == b"DUCK"


def side_origin(table: Any, url: str | None) -> Origin:
    """Of a profit table or a catalog. Text names a file if there is one, or if it looks like a path. Otherwise it
    is a query, or names a table."""
    if isinstance(table, str) and not os.path.exists(os.path.expanduser(table)):
        if re.match(r"(?is)(\s|\(|--.*?\n|/\*.*?\*/)*(select|with|from)\s", table):
            return Origin(place=TableOptions(query=table, url=url))
        suffixes = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx", ".json", ".jsonl")
        if table != "-" and os.sep not in table and not s3.is_s3(table) and not table.lower().endswith(suffixes):
            return Origin(place=TableOptions(table, url=url))
    return Origin(table)
