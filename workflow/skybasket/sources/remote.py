"""A table or query in any SQLAlchemy database, copied to a temporary file in bounded memory."""

from __future__ import annotations

import datetime
import glob
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from skybasket.servers import Server
from skybasket.sources.base import ROWS_PER_BATCH, Reading, Source, Want, row_batches, row_schema
from skybasket.sqltext import literal
from skybasket.store.session import Session

FRACTION = "DECIMAL(38, 12)"
# The types that expressions see, by PostgreSQL's type number and by Python's types. The rest is text.
POSTGRES_TYPES = {
    16: "BOOLEAN", 20: "BIGINT", 21: "BIGINT", 23: "BIGINT", 700: "DOUBLE", 701: "DOUBLE", 1700: FRACTION,
    1082: "DATE", 1114: "TIMESTAMP", 1184: "TIMESTAMPTZ",
}  # fmt: skip
PYTHON_TYPES: list[tuple[set[type], str]] = [
    (set(), "VARCHAR"), ({bool}, "BOOLEAN"), ({int}, "BIGINT"), ({int, Decimal}, FRACTION), ({int, float}, "DOUBLE"),
    ({datetime.date}, "DATE"), ({datetime.datetime}, "TIMESTAMP"),
]  # fmt: skip


class Remote(Source):
    is_text = False
    implies_point = True

    def __init__(self, server: Server, table: str | None, query: str | None, reading: Reading) -> None:
        self.server, self.reading, self.path = server, reading, reading.new_path()
        self.name = self.origin = f"{f'table {table}' if table else 'query'} at {server.name}"
        self.relation = server.table_name(table) if table else f"({str(query).strip().rstrip(';')}\n) source_rows"
        with server.connect(f"read the {self.name}", checking=True) as connection:
            result = connection.exec_driver_sql(f"SELECT * FROM {self.relation} WHERE 1 = 0")
            self.columns = list(result.keys())

    def fetch(self, wants: Sequence[Want]) -> None:
        columns = (f"{self.server.quote(self.columns[want.position])} AS c{i}" for i, want in enumerate(wants))
        query = f"SELECT {', '.join(columns)} FROM {self.relation}"
        self.reading.progress(f"Reading the {self.name}", None)
        with self.server.connect(f"read the {self.name}") as connection:
            if self.server.has_copy:
                self._copy(connection.connection.driver_connection, query)
            else:
                self._stream(connection.execution_options(stream_results=True).exec_driver_sql(query), wants)

    def _copy(self, connection: Any, query: str) -> None:
        with connection.cursor() as cursor, self.path.open("wb", 1 << 20) as file:
            cursor.execute("SET LOCAL DateStyle = ISO; SET LOCAL client_encoding = UTF8")
            cursor.execute(f"{query} LIMIT 0")
            self.types = [POSTGRES_TYPES.get(column.type_code, "VARCHAR") for column in cursor.description]
            with cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)") as copy:
                file.writelines(copy)

    def _stream(self, result: Any, wants: Sequence[Want]) -> None:
        seen: list[set[type]] = [set() for _ in wants]

        def rows() -> Iterator[tuple[int, None, Any]]:
            line = 1
            while chunk := result.fetchmany(ROWS_PER_BATCH):
                for kinds, values in zip(seen, zip(*chunk, strict=True), strict=True):
                    kinds.update(map(type, values))
                yield from ((number, None, row) for number, row in enumerate(chunk, line))
                line += len(chunk)

        with pa.ipc.new_stream(str(self.path), row_schema(len(wants))) as writer:
            for batch in row_batches(rows(), [Want(index, want.use) for index, want in enumerate(wants)]):
                writer.write_batch(batch)
        self.types = [
            next((name for allowed, name in PYTHON_TYPES if kinds - {type(None)} <= allowed), "VARCHAR")
            for kinds in seen
        ]

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        columns = []
        for index, (want, kind) in enumerate(zip(wants, self.types, strict=True)):
            cell = f"c{index}"
            if want.use == "other":
                cell += f"::{kind}"
            elif self.server.has_copy and kind in (FRACTION, "DOUBLE"):
                cell = f"chr(1) || {cell}" if want.use == "number" else rf"regexp_replace({cell}, '\.0+$', '')"
            columns.append(f"{cell} AS c{index}")
        if self.server.has_copy:
            names = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(wants)))
            rows = (
                f"(SELECT row_number() OVER () AS line, NULL::VARCHAR AS problem, * FROM read_csv("
                f"{literal(glob.escape(str(self.path)))}, columns = {{{names}}}, header = true, auto_detect = false, "
                """delim = ',', quote = '"', escape = '"', hive_partitioning = false))"""
            )
        else:
            reader = pa.ipc.open_stream(pa.OSFile(str(self.path)))
            rows = session.stream(reader.schema, reader)
        return f"SELECT line, problem, {', '.join(columns)} FROM {rows}"
