"""From what a user names as the source to open sources with their columns chosen."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skybasket.common.errors import InputError
from skybasket.loading.layout import Layout
from skybasket.loading.raw import align
from skybasket.loading.sources.base import Reading, Source
from skybasket.loading.sources.files import open_file
from skybasket.loading.sources.tables import Frame, Query
from skybasket.spec.options import TableOptions
from skybasket.store.session import Session


@dataclass
class Origin:
    """Where the lines are: files or a frame, or else a table or query, in this database or at a URL."""

    source: Any = None
    place: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        if isinstance(self.source, str | os.PathLike):
            self.source = [self.source]
        if isinstance(self.source, list | tuple):
            if others := [one for one in self.source if not isinstance(one, str | os.PathLike)]:
                raise InputError(
                    f"A list must hold paths, not a {type(others[0]).__name__}. Give rows as a data frame or an "
                    "Arrow table, whose columns have names."
                )
            self.source = [os.path.expanduser(path) for path in self.source] or None
        elif self.source is not None and not hasattr(self.source, "__arrow_c_stream__"):
            raise InputError(
                f"Cannot load a {type(self.source).__name__}. Give paths, a data frame, an Arrow table or a relation."
            )
        if sum(given is not None for given in (self.source, self.place.table, self.place.query)) != 1:
            raise InputError("Give exactly one source: files, --table or --query.")
        if self.place.url and self.source is not None:
            raise InputError("--url goes with --table or --query, not with a file.")

    def default_name(self) -> str:
        if self.place.table:
            return self.place.table.rpartition(".")[2]
        if isinstance(self.source, list) and "-" not in self.source:
            stems = [Path(os.path.abspath(path).removesuffix(".gz")).stem for path in self.source]
            return "+".join(stems) if len(stems) < 3 else f"{stems[0]}..{stems[-1]}"
        raise InputError("Name the dataset with --name.")

    def open(self, reading: Reading) -> list[Source]:
        """The sources that need no database. A table in the database itself is opened later."""
        if isinstance(self.source, list):
            if len({os.path.realpath(path) for path in self.source}) < len(self.source):
                raise InputError("A file is named twice, which would double its lines. Name each once.")
            return [open_file(path, reading) for path in self.source]
        if self.source is not None:
            return [Frame(self.source, reading)]
        if self.place.url:
            from skybasket.loading.sources.server_rows import ServerRows
            from skybasket.store.servers import Server

            return [ServerRows(Server(self.place.url, must_exist=True), self.place.table, self.place.query, reading)]
        return []


def profit_origin(profits: Any, url: str | None) -> Origin:
    """Text names a file if there is one, or if it looks like a path. Otherwise it names a table."""
    if isinstance(profits, str) and not os.path.exists(profits):
        suffixes = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx", ".json", ".jsonl")
        if profits != "-" and os.sep not in profits and not profits.lower().endswith(suffixes):
            return Origin(place=TableOptions(profits, url=url))
    return Origin(profits)


class Input:
    """An origin with its columns chosen."""

    def __init__(self, origin: Origin, reading: Reading, layout: Callable[[Source], Layout]) -> None:
        self.origin, self.layout = origin, layout
        self._choose(origin.open(reading))

    def _choose(self, sources: Sequence[Source]) -> None:
        self.sources, self.layouts = sources, [self.layout(source) for source in sources]
        align(sources, self.layouts)
        for source, layout in zip(sources, self.layouts, strict=True):
            source.fetch(list(layout.wants().values()))

    def connect(self, session: Session) -> None:
        if not self.sources:
            self._choose([Query(session, self.origin.place.table, self.origin.place.query)])

    def leave_out(self, digests: Sequence[str]) -> None:
        """Forget the SPMF files that have these digests, and all but the first of equal files."""
        own = [source.digest for source in self.sources]
        kept = [i for i, digest in enumerate(own) if digest not in (*digests, *own[:i])]
        self.sources, self.layouts = [self.sources[i] for i in kept], [self.layouts[i] for i in kept]
