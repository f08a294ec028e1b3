"""A table or query in another DuckDB file, which is opened read-only and only while it is read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import identifier, literal
from skybasket.loading.sources.base import Reading, Want
from skybasket.loading.sources.tables import InDuckDB, Query, Scanned
from skybasket.loading.sources.window import narrow
from skybasket.store.connector import database_name
from skybasket.store.session import Session


class DuckDBFile(Scanned):
    def __init__(self, file: str, table: str | None, query: str | None, reading: Reading) -> None:
        self.file = os.path.realpath(file)
        if not os.path.isfile(self.file):
            raise InputError(f"There is no database file {file}. In a URL, an absolute path needs four slashes.")
        with self._opened() as self.session:
            rows = Query(self.session, table, query)
            schema = self.session.arrow(f"FROM {rows.relation} LIMIT 0").schema
        super().__init__(f"{rows.name} in {self.file}", schema, self._scan, reading)
        self.relation, self.files = rows.relation, [self.file]

    @contextmanager
    def _opened(self) -> Iterator[Session]:
        name = database_name(Path(self.file))
        try:
            with closing(duckdb.connect(config={"autoinstall_known_extensions": False})) as connection:
                connection.execute(f"ATTACH {literal(self.file)} AS {name} (TYPE duckdb, READ_ONLY); USE {name}")
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield Session(connection)
        except (duckdb.Error, OSError) as error:
            is_busy = "lock" in str(error).lower() or not isinstance(error, duckdb.ProgrammingError | duckdb.DataError)
            kind = SkybasketError if is_busy and "not a valid DuckDB" not in str(error) else InputError
            raise kind(f"Could not read {self.file}, and nothing was changed: {error}") from None

    def fetch(self, wants: Sequence[Want]) -> None:
        with self._opened() as self.session:
            super().fetch(wants)

    def _scan(self, names: list[str]) -> duckdb.DuckDBPyRelation:
        if self.wanted:
            fields = [identifier(name) for name in self.columns]
            self.narrowed = narrow(InDuckDB(self.session), self.relation, fields, self.wanted)
        relation = self.narrowed.relation if self.narrowed else self.relation
        return self.session.connection.sql(f"SELECT {', '.join(map(identifier, names))} FROM {relation}")
