"""A span of work on one DuckDB connection, which leaves nothing of its own behind."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.sqltext import identifier, literal, statement

# Settings that would change what the SQL means. A caller's connection gets its own values back.
PINNED = {
    "default_collation": "",
    "default_order": "ASCENDING",
    "integer_division": "false",
    "preserve_insertion_order": "true",
}
_numbers = itertools.count()


class _Stream:
    """Arrow batches for DuckDB to read once. A producer's error ends the stream and is raised afterwards:
    inside DuckDB it would be garbled, and would abort a caller's transaction."""

    def __init__(self, schema: Any, batches: Iterable[Any]) -> None:
        self.schema, self.batches = schema, iter(batches)  # That lets go of a list once it is read.
        self.error: BaseException | None = None

    def _watched(self) -> Iterator[Any]:
        try:
            yield from self.batches
        except (Exception, KeyboardInterrupt) as error:
            self.error = error

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        import pyarrow as pa

        return pa.RecordBatchReader.from_batches(self.schema, self._watched()).__arrow_c_stream__()


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self.temporaries: list[str] = []
        self._streams: dict[str, _Stream] = {}
        self.is_ready = False  # Its store is known to be up to date, with no runs of dead processes.
        settings = ", ".join(f"current_setting('{name}')::VARCHAR" for name in PINNED)
        self.catalog, *values = self.row(f"SELECT current_database(), {settings}")
        self.in_transaction = self.is_callers_transaction = self.has_open_transaction()
        self.mining = identifier(self.catalog, "mining")  # In a file named mining.duckdb, `mining` is ambiguous.
        self._changed: dict[str, str] = {}
        self._unlike = [name for name, value in zip(PINNED, values, strict=True) if value != PINNED[name]]

    def __enter__(self) -> Self:
        """It may be entered again while the connection has had no other user."""
        if self._unlike and self.is_locked():
            wanted = ", ".join(f"{name} = {literal(PINNED[name])}" for name in self._unlike)
            raise InputError(f"This connection's settings are locked, and would change answers. First set {wanted}.")
        for name in self._unlike:
            self.pin(name, PINNED[name])
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(duckdb.Error):  # An aborted transaction refuses everything; its rollback drops these.
            self.drop(*self.temporaries)
            while self._streams:
                self.connection.unregister(self._streams.popitem()[0])
        while self._changed:
            name, value = self._changed.popitem()
            # Most settings are the database's, so a second connection can restore them if this one is aborted.
            (self.connection.cursor() if self.is_aborted() else self.connection).execute(
                f"SET {name} = {literal(value)}"
            )

    def pin(self, name: str, value: str) -> None:
        """Change a setting until the session ends."""
        self._changed.setdefault(name, self.value(f"SELECT current_setting('{name}')::VARCHAR"))
        self.execute(f"SET {name} = {literal(value)}")

    def is_locked(self) -> bool:
        """Whether the connection's owner has forbidden changes to its settings."""
        return self.value("SELECT current_setting('lock_configuration')")

    def has_open_transaction(self) -> bool:
        """Two statements share a transaction id only inside one."""
        return self.value("SELECT txid_current()") == self.value("SELECT txid_current()")

    def is_aborted(self) -> bool:
        try:
            self.connection.execute("SELECT 1").fetchall()
        except duckdb.Error:
            return True
        return False

    def sql(self, name: str, /, **parts: object) -> str:
        return statement(name, False, mining=self.mining, **parts)

    def execute(self, sql: str, /, **parameters: Any) -> duckdb.DuckDBPyConnection:
        result = self.connection.execute(sql, parameters or None)
        for stream in self._streams.values():
            if stream.error is not None:
                error, stream.error = stream.error, None
                raise error
        return result

    def rows(self, sql: str, /, **parameters: Any) -> list[Any]:
        return self.execute(sql, **parameters).fetchall()

    def row(self, sql: str, /, **parameters: Any) -> Any:
        return next(iter(self.rows(sql, **parameters)), None)

    def value(self, sql: str, /, **parameters: Any) -> Any:
        return self.row(sql, **parameters)[0]

    def records(self, sql: str, /, **parameters: Any) -> list[dict[str, Any]]:
        result = self.execute(sql, **parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrow(self, sql: str) -> Any:
        return self.connection.sql(sql).to_arrow_table()

    def next_value(self, sequence: str) -> int:
        return self.value("SELECT nextval($sequence)", sequence=f"{self.mining}.{sequence}")

    def types(self, sql: str) -> dict[str, str]:
        """A query's columns. Unlike running it, this leaves an open transaction usable if a name is wrong."""
        relation = self.connection.sql(sql)
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def insert(self, table: str, /, **values: Any) -> None:
        names, marks = ", ".join(map(identifier, values)), ", ".join(f"${name}" for name in values)
        self.execute(f"INSERT INTO {self.mining}.{table} ({names}) VALUES ({marks})", **values)

    def update(self, table: str, condition: str, /, **values: Any) -> None:
        changes = ", ".join(f"{name} = ${name}" for name in values)
        self.execute(f"UPDATE {self.mining}.{table} SET {changes} WHERE {condition}", **values)

    def temporary(self, sql: str, /, **parameters: Any) -> str:
        """Keep a query's rows until the session ends, and return the table's name."""
        name = f"temp.main.{self.reserved_name()}"
        self.execute(f"CREATE TEMP TABLE {name} AS {sql}", **parameters)
        return name

    def held(self, rows: Any) -> str:
        """The same for an Arrow batch or table."""
        batches = rows.to_batches() if hasattr(rows, "to_batches") else [rows]
        return self.temporary(f"FROM {self.stream(rows.schema, batches)}")

    def reserved_name(self) -> str:
        """For a temporary table that DuckDB creates by itself."""
        name = f"skybasket_{next(_numbers)}"
        self.temporaries.append(f"temp.main.{name}")
        return name

    def drop(self, *names: str) -> None:
        """Drop those that are this session's temporary tables."""
        for name in names:
            if name in self.temporaries:
                self.execute(f"DROP TABLE IF EXISTS {name}")
                self.temporaries.remove(name)

    def stream(self, schema: Any, batches: Iterable[Any]) -> str:
        """Name Arrow batches, for one query to read."""
        name = f"skybasket_{next(_numbers)}"
        self._streams[name] = _Stream(schema, batches)
        self.connection.register(name, self._streams[name])
        return name

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit at the end, or join the transaction that is already open and leave it to its owner."""
        if self.in_transaction:
            yield
            return
        self.execute("BEGIN")
        self.in_transaction = True
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(duckdb.Error):
                self.execute("ROLLBACK")
            raise
        finally:
            self.in_transaction = False
