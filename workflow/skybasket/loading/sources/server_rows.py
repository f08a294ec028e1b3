"""A table or query in any SQLAlchemy database, copied to a temporary file in bounded memory."""

import glob
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import sqlalchemy as sa

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading.dates import dated_types
from skybasket.loading.sources import server_types
from skybasket.loading.sources.base import (
    ROWS_PER_BATCH,
    SOUND,
    Reading,
    Source,
    Want,
    row_batches,
    row_schema,
)
from skybasket.loading.sources.server_types import FRACTION, ServerType
from skybasket.loading.sources.window import narrow
from skybasket.store.servers import Server
from skybasket.store.session import Session

MYSQL = ("mysql", "mariadb")
DUPLICATE_COLUMN = 1060  # MySQL's error for a subquery such as a joined SELECT *.
UNWRAPPED = ("mssql",)  # These take neither ORDER BY nor WITH in a subquery, so a query is run as it is.


class _AtServer(NamedTuple):
    server: Server
    connection: sa.Connection
    preamble: str  # Defines the relation.

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return self.connection.exec_driver_sql(self.preamble + sql).all()

    def literal(self, value: Any) -> str:
        return self.server.literal(value)

    def first_value(self, field: str, relation: str) -> Any:
        rows = sa.select(sa.text("{field}")).select_from(sa.text("{relation}")).where(sa.text("{field} IS NOT NULL"))
        template = self.server.compiled(rows.limit(1))  # Servers differ in how they say LIMIT.
        found = self.rows(template.format(field=field, relation=relation))
        return found[0][0] if found else None


class ServerRows(Source):
    """A name that a query has several times, as a join's key, is one column if its copies agree."""

    is_text = False
    implies_point = True

    def __init__(self, server: Server, table: str | None, query: str | None, reading: Reading) -> None:
        self.server, self.reading, self.path = server, reading, reading.new_path()
        self.name = self.origin = f"{f'table {table}' if table else 'query'} at {server.name}"
        self.files, self.dialect = server.files, server.engine.dialect.name
        self.query = str(query).strip().rstrip(";")
        self.as_it_is = not table and self.dialect in UNWRAPPED
        self.relation, self.preamble = server.table_name(table) if table else f"({self.query}\n) source_rows", ""
        with server.connect(f"read the {self.name}", checking=True) as connection:
            self._describe(connection)
        self.columns = list(dict.fromkeys(self.names))
        kinds = dict(zip(self.names, self.kinds, strict=True))
        self.dates = dated_types(kinds[name].type for name in self.columns)
        self.fields = [server.quote(name) for name in self.names]
        if len(self.columns) < len(self.names):
            self.fields = [f"field_{at}" for at in range(len(self.names))]
            self.preamble = f"WITH source_rows ({', '.join(self.fields)}) AS ({self.query}\n) "
            self.relation = "source_rows"

    def _describe(self, connection: sa.Connection) -> None:
        try:
            result = connection.exec_driver_sql(
                self.query if self.as_it_is else f"SELECT * FROM {self.relation} WHERE 1 = 0"
            )
        except sa.exc.DBAPIError as error:
            if self.dialect not in MYSQL or getattr(error.orig, "args", ())[:1] != (DUPLICATE_COLUMN,):
                raise
            connection.exec_driver_sql("SET SESSION sql_select_limit = 0")
            result = connection.exec_driver_sql(self.query)
        self.names = list(result.keys())
        codes: list[Any] = [column[1] for column in result.cursor.description]
        result.close()
        self.kinds, self.nested = [ServerType()] * len(codes), [False] * len(codes)
        if self.dialect in MYSQL:
            self.kinds = [server_types.MYSQL.get(code, ServerType()) for code in codes]
        elif self.dialect == "postgresql":
            self.kinds = [server_types.POSTGRES.get(code, ServerType("VARCHAR")) for code in codes]
            arrays = connection.exec_driver_sql("SELECT oid::int8 FROM pg_type WHERE typcategory = 'A'").all()
            self.nested = [(code,) in arrays for code in codes]

    def fetch(self, wants: Sequence[Want]) -> None:
        # Each wanted column's copies, as wants of the query's own columns.
        self.copies = [
            [want._replace(position=at) for at, name in enumerate(self.names) if name == self.columns[want.position]]
            for want in wants
        ]
        wants = [copy for copies in self.copies for copy in copies]
        for want in wants:
            if want.use == "text" and self.nested[want.position]:
                raise InputError(
                    f"Column {self.names[want.position]!r} of the {self.name} holds arrays. Give each item a row of "
                    "its own, as unnest() does in a --query, or read a list of items with --split , --count."
                )
        as_text = "({})::text" if self.dialect == "postgresql" and not self.server.has_copy else "{}"
        cells = (as_text.format(self.kinds[want.position].select.format(self.fields[want.position])) for want in wants)
        columns = ", ".join(f"{cell} AS c{index}" for index, cell in enumerate(cells))
        self.types = [self.kinds[want.position].type for want in wants]
        self.reading.progress(f"Reading the {self.name}", None)
        with self.server.connect(f"read the {self.name}") as connection:
            if self.dialect == "postgresql":
                for setting in ("DateStyle = ISO", "client_encoding = UTF8", "extra_float_digits = 3"):
                    connection.exec_driver_sql(f"SET LOCAL {setting}")
            if self.wanted and not self.as_it_is:
                fields = [self.fields[self.names.index(name)] for name in self.columns]
                database = _AtServer(self.server, connection, self.preamble)
                self.narrowed = narrow(database, self.relation, fields, self.wanted)
            relation = self.narrowed.relation if self.narrowed else self.relation
            query = self.query if self.as_it_is else f"{self.preamble}SELECT {columns} FROM {relation}"
            if self.server.has_copy:
                self._copy(connection.connection.driver_connection, query)
            else:
                self._stream(connection.execution_options(stream_results=True).exec_driver_sql(query), wants)

    def _copy(self, connection: Any, query: str) -> None:
        with (
            connection.cursor() as cursor,
            self.path.open("wb", 1 << 20) as file,
            cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)") as copy,
        ):
            file.writelines(copy)

    def _stream(self, result: Any, wants: Sequence[Want]) -> None:
        seen: list[set[type]] = [set() for _ in wants]

        def rows() -> Iterator[tuple[int, None, Any]]:
            line = 1
            while chunk := result.fetchmany(ROWS_PER_BATCH):
                fetched, columns = list(zip(*chunk, strict=True)), []
                for index, want in enumerate(wants):
                    convert = self.kinds[want.position].convert or server_types.plain_value
                    values = fetched[want.position if self.as_it_is else index]
                    columns.append([None if value is None else convert(value) for value in values])
                    seen[index] |= server_types.kinds_of(columns[-1])
                yield from ((number, None, row) for number, row in enumerate(zip(*columns, strict=True), line))
                line += len(chunk)

        with pa.ipc.new_stream(str(self.path), row_schema(wants)) as writer:
            for batch in row_batches(rows(), [want._replace(position=index) for index, want in enumerate(wants)]):
                writer.write_batch(batch)
        self.types = [known or server_types.type_of(kinds) for known, kinds in zip(self.types, seen, strict=True)]

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        if self.server.has_copy:
            names = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(self.types)))
            rows = (
                f"(SELECT row_number() OVER () AS line, {SOUND}, * FROM read_csv("
                f"{literal(glob.escape(str(self.path)))}, columns = {{{names}}}, header = true, auto_detect = false, "
                """delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false))"""
            )
        else:
            reader = pa.ipc.open_stream(pa.OSFile(str(self.path)))
            rows = session.stream(reader.schema, reader)
        if len(self.types) > len(wants):
            rows = session.temporary(f"FROM {rows}")
        columns, first = [], 0
        for index, (want, copies) in enumerate(zip(wants, self.copies, strict=True)):
            cell, kind = f"c{first}", self.types[first]
            if len(copies) > 1:
                cell = self._agreed(session, rows, want, [f"c{first + copy}" for copy in range(len(copies))])
            if want.use == "other" or (want.use, kind) == ("any", "TIMESTAMPTZ"):  # Not in the session's zone.
                cell += f"::{kind}"
            elif self.dialect == "postgresql":
                is_fraction = kind in (FRACTION, "DOUBLE")
                if want.use == "number":
                    columns.append(f"{is_fraction} AS c{index}_typed")
                elif is_fraction:
                    cell = rf"regexp_replace({cell}, '\.0+$', '')"
            elif want.use == "number":
                columns.append(f"{' OR '.join(f'c{first + n}_typed' for n in range(len(copies)))} AS c{index}_typed")
            columns.append(f"{cell} AS c{index}")
            first += len(copies)
        return f"SELECT line, problem, excerpt, {', '.join(columns)} FROM {rows}"

    def _agreed(self, session: Session, rows: str, want: Want, copies: Sequence[str]) -> str:
        cells = ", ".join(copies)
        if not want.optional and session.rows(f"FROM {rows} WHERE least({cells}) <> greatest({cells}) LIMIT 1"):
            raise InputError(
                f"The {self.name} has {len(copies)} columns named {self.columns[want.position]!r}, with different "
                "values. Select the one that you mean."
            )
        return f"coalesce({cells})"
