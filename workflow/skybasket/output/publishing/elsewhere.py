"""Publishes through a SQLAlchemy URL. A table that fits keeps its grants and views, and a failure leaves it alone."""

from __future__ import annotations

import hashlib
import json
import math
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
import sqlalchemy as sa

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import literal, name_parts
from skybasket.output.publishing.dialects import DIALECTS, UNKNOWN, Dialect
from skybasket.output.publishing.here import MARK, check_replaceable
from skybasket.spec.columns import Column, ResultKind, Storage
from skybasket.spec.options import PublishOptions
from skybasket.store.servers import Server

CHECK = "published_by_skybasket_"  # The name of a constraint marks the table where comments do not exist.


def result_table(
    columns: Sequence[Column], dialect: Dialect, schema: str | None, name: str, has_comments: bool
) -> sa.Table:
    types: dict[Storage, Any] = {
        "integer": sa.Integer, "bigint": sa.BigInteger, "decimal": sa.Numeric(dialect.digits, 6), "double": sa.Double,
        "boolean": sa.Boolean, "text": dialect.text, "list": dialect.text if dialect.lists is None else dialect.lists,
    }  # fmt: skip
    parts: list[Any] = [sa.Column(column.name, types[column.type]) for column in columns]
    if not has_comments:
        parts.append(sa.CheckConstraint("run_id > 0", name=CHECK + hashlib.sha256(name.encode()).hexdigest()[:6]))
    return sa.Table(name, sa.MetaData(), *parts, schema=schema, comment=MARK, **dialect.table_options)


def emptied(table: sa.Table) -> sa.Delete:
    return table.delete().with_hint("WITH (TABLOCKX)", dialect_name="mssql")  # Its readers would see a mix.


def publish_elsewhere(server: Server, rows: Path, kind: ResultKind, options: PublishOptions) -> None:
    """`rows` is a Parquet file of the kind's columns."""
    *schemas, name = name_parts(options.table)
    if len(schemas) > 1:
        raise InputError(f"Cannot publish to {options.table}. Name a table or schema.table.")
    with server.connect(f"publish to {options.table} at {server.name}") as connection:
        publication = _Publication(server, connection, rows, kind, schemas[0] if schemas else None, name)
        publication.run(options.table, options.overwrite)


class _Publication:
    def __init__(
        self, server: Server, connection: sa.Connection, rows: Path, kind: ResultKind, schema: str | None,
        name: str,
    ) -> None:  # fmt: skip
        self.server, self.connection, self.rows, self.kind = server, connection, rows, kind
        columns = kind.columns
        self.lists = [column.name for column in columns if column.type == "list"]
        self.doubles = [column.name for column in columns if column.type == "double"]
        self.dialect = DIALECTS.get(connection.dialect.name, UNKNOWN)
        self.table, self.draft, spare = (
            result_table(columns, self.dialect, schema, each, connection.dialect.supports_comments)
            for each in (name, *(f"skybasket_draft_{os.urandom(6).hex()}" for _ in range(2)))
        )
        self.words = {"mark": literal(MARK), "lock": zlib.crc32(name.encode())} | {
            word: self._name(table)
            for word, table in {"table": self.table, "draft": self.draft, "spare": spare}.items()
        }

    def _name(self, table: sa.Table) -> str:
        return ".".join(self.server.quote(part) for part in (table.schema, table.name) if part)

    def _execute(self, statement: str) -> None:
        self.connection.exec_driver_sql(statement.format(**self.words))

    def run(self, name: str, overwrite: bool) -> None:
        connection, dialect, table = self.connection, self.dialect, self.table
        for statement in dialect.begin:
            self._execute(statement)
        inspector = sa.inspect(connection)
        exists = inspector.has_table(table.name, table.schema)
        if exists and table.name in inspector.get_view_names(table.schema):
            raise InputError(f"{name} is a view. Choose another name.")
        ours = exists and self._is_ours(inspector)
        found = {c["name"]: c["type"] for c in inspector.get_columns(table.name, table.schema)} if ours else {}
        if exists and not overwrite:
            check_replaceable(name, ours, found, self.kind)
        fits = list(found) == table.columns.keys()

        if fits and self._undoes_rows(inspector):
            for column in self.lists:
                table.columns[column].type = found[column]
            connection.execute(emptied(table))
            self._fill(table)
        elif dialect.undoes_tables:
            if exists:
                table.drop(connection)
            table.create(connection)
            self._fill(table)
        elif step := (fits and dialect.refill) or ((dialect.swap or dialect.replace) if exists else dialect.create):
            self._by_draft(step)
        elif not exists and self._undoes_rows(inspector):
            with self._created(table, keep=True):
                self._fill(table)
        else:
            raise InputError(
                f"skybasket knows no way to write {name} at {self.server.name} that could not stop halfway. "
                f"{'Drop the table first, or export' if exists else 'Export'} the patterns and load that file."
            )

    def _is_ours(self, inspector: sa.Inspector) -> bool:
        place = (self.table.name, self.table.schema)
        if inspector.dialect.supports_comments:
            return inspector.get_table_comment(*place)["text"] == MARK
        return any(str(check["name"]).startswith(CHECK) for check in inspector.get_check_constraints(*place))

    def _undoes_rows(self, inspector: sa.Inspector) -> bool:
        if engine := self.dialect.table_options.get(option := f"{inspector.dialect.name}_engine"):
            return inspector.get_table_options(self.table.name, self.table.schema).get(option) == engine
        if self.dialect.undoes_rows is not None:
            return self.dialect.undoes_rows
        with self._created(self.draft):
            self.connection.execute(self.draft.insert(), {"run_id": 1})
            self.connection.rollback()
            return not self.connection.execute(self.draft.select()).all()

    @contextmanager
    def _created(self, table: sa.Table, keep: bool = False) -> Iterator[None]:
        """A new table that is dropped afterwards or, to `keep` it, only after a failure."""
        try:
            table.create(self.connection)
            self.connection.commit()
            yield
        except BaseException:
            self.connection.invalidate()  # Ctrl-C may have left it in the middle of a statement.
            with suppress(SkybasketError), self.server.connect("tidy up") as other:
                table.drop(other, checkfirst=True)
                other.commit()
            raise
        if not keep:
            table.drop(self.connection, checkfirst=True)
            self.connection.commit()

    def _by_draft(self, step: str) -> None:
        with self._created(self.draft):
            self._fill(self.draft)
            self._execute(step)
            if step == self.dialect.swap:
                try:
                    self.draft.drop(self.connection)
                except sa.exc.DBAPIError:  # A foreign key refers to the user's table, which must then stay.
                    self._execute(step)
                    raise

    def _fill(self, table: sa.Table) -> None:
        """Insert the rows, and commit."""
        if self.server.has_copy:
            driver: Any = self.connection.connection.driver_connection
            with driver.cursor() as cursor, cursor.copy(f"COPY {self._name(table)} FROM STDIN") as copy:
                for batch in self._batches(table):
                    for row in batch:
                        copy.write_row(list(row.values()))
        else:
            for batch in self._batches(table):
                if self.dialect.rows_per_insert:
                    self.connection.execute(table.insert().values(batch))
                else:
                    self.connection.execute(table.insert(), batch)
        self.connection.commit()

    def _batches(self, table: sa.Table) -> Iterator[list[dict[str, Any]]]:
        takes_lists = sa.ARRAY if self.server.has_copy else (sa.ARRAY, sa.JSON)  # SQLAlchemy writes JSON itself.
        as_json = [name for name in self.lists if not isinstance(table.columns[name].type, takes_lists)]
        with pa.OSFile(str(self.rows)) as file:
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(self.dialect.rows_per_insert or 10_000):
                rows = batch.to_pylist()
                for row in rows:
                    row |= {name: json.dumps(row[name], ensure_ascii=False) for name in as_json}
                    row |= {name: None for name in self.doubles if not math.isfinite(row[name] or 0)}
                yield rows
