"""Publishes through a SQLAlchemy URL. Readers see the old rows or the new, and a failure leaves the old."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
import sqlalchemy as sa

from skybasket.common.errors import InputError, SkybasketError
from skybasket.output.publishing.dialects import DIALECTS, UNKNOWN
from skybasket.output.publishing.publication import Publication
from skybasket.output.publishing.server_table import ServerTable
from skybasket.store.servers import Server


def publish_elsewhere(server: Server, files: Sequence[tuple[Publication, Path]]) -> bool:
    """Each publication comes with a Parquet file of its rows. The first decides whether anything is written, which is
    returned."""
    with server.connect(f"publish to {files[0][0].table} at {server.name}", writes=True) as connection:
        connection.execution_options(no_parameters=False)  # SQLAlchemy doubles a % in a name, for the driver to undo.
        dialect = DIALECTS.get(connection.dialect.name, UNKNOWN)
        writers = [_Writer(ServerTable(server, connection, dialect, one), path) for one, path in files]
        targets = [writer.target for writer in writers]
        for target in sorted(targets, key=lambda one: one.words["lock"]) if dialect.lock else ():
            target.execute(str(dialect.lock))
        for statement in dialect.begin:
            targets[0].execute(statement)
        for target in targets:
            target.inspect()
        if not targets[0].publication.is_due(targets[0].held()):
            return False
        if dialect.undoes_tables:
            for writer in writers:
                writer.write_with_its_table()
        else:
            _write_after_the_tables(writers)
        connection.commit()
    return True


def _write_after_the_tables(writers: Sequence[_Writer]) -> None:
    """Here each change to a table commits at once. So those come first, and then one transaction has all the rows.
    A table that must be made, or cannot roll back, is written by itself."""
    connection, first = writers[0].connection, writers[0]
    for target in (writer.target for writer in writers[1:] if not writer.target.exists):
        target.table.create(connection)
        connection.commit()
        target.inspect()
    in_place = [writer for writer in writers if writer.target.can_be_altered() and writer.undoes_rows()]
    for writer in writers:
        if writer.target.can_be_altered():
            writer.target.alter_columns()
    if first not in in_place:
        first.write_by_itself()
    for statement in first.dialect.begin:
        first.target.execute(statement)
    for writer in in_place:
        writer.target.empty()
        writer.fill(writer.target.table)
    connection.commit()
    for writer in writers[1:]:
        if writer not in in_place:
            writer.write_by_itself()
    for writer in in_place:
        writer.target.add_key_and_marks()


class _Writer:
    def __init__(self, target: ServerTable, rows: Path) -> None:
        self.target, self.rows = target, rows
        self.server, self.connection, self.dialect = target.server, target.connection, target.dialect

    def write_with_its_table(self) -> None:
        """Within a transaction that also undoes changes to the table."""
        target = self.target
        if not target.can_be_altered():
            target.make_again()
            self.fill(target.table, is_new=True)
            return
        target.empty()
        target.alter_columns()
        self.fill(target.table)
        target.add_key_and_marks()

    def write_by_itself(self) -> None:
        target, dialect = self.target, self.dialect
        if target.can_be_altered() and dialect.refill:
            names = [self.server.quote(column.name) for column in target.draft.columns]
            conditions = (f"held.{name} = {self.server.literal(value)}" for name, value in target.replaces.items())
            self._by_draft(
                dialect.refill,
                columns=", ".join(names),
                values=", ".join(f"coming.{name}" for name in names),
                replaced=" AND ".join(conditions) or "TRUE",
            )
        elif not target.replaces and (step := (dialect.swap or dialect.replace) if target.exists else dialect.create):
            if target.exists:
                target.add_their_columns(target.draft)
                target.add_their_indexes(target.draft)
            self._by_draft(step)
        elif not target.exists and self.undoes_rows():
            with self._created(target.table, keep=True):
                self.fill(target.table, is_new=True)
                self.connection.commit()
        else:
            fix = "Drop the table first, or export" if target.exists else "Export"
            raise InputError(
                f"skybasket knows no way to write {target.publication.table} at {self.server.name} that could not stop "
                f"halfway. {fix} the rows and load that file."
            )

    def undoes_rows(self) -> bool:
        target = self.target
        if engine := self.dialect.table_options.get(option := f"{self.connection.dialect.name}_engine"):
            return target.inspector.get_table_options(target.table.name, target.table.schema).get(option) == engine
        if self.dialect.undoes_rows is not None:
            return self.dialect.undoes_rows
        with self._created(target.draft):
            self.connection.execute(target.draft.insert(), dict.fromkeys(target.publication.shape.key, "1"))
            self.connection.rollback()
            return not self.connection.execute(target.draft.select()).all()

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

    def _by_draft(self, step: str, **words: str) -> None:
        draft = self.target.draft
        with self._created(draft):
            self.fill(draft, is_new=True)
            self.connection.commit()
            self.target.execute(step, **words)
            if step == self.dialect.swap:
                try:
                    draft.drop(self.connection)
                except sa.exc.DBAPIError:  # A foreign key refers to the user's table, which must then stay.
                    self.target.execute(step)
                    raise

    def fill(self, table: sa.Table, is_new: bool = False) -> None:
        target = self.target
        names = [name for name in target.publication.shape.names if is_new or name in target.found]
        copies = self.server.has_copy and not target.hides_rows  # Row security allows no COPY.
        if copies:
            driver: Any = self.connection.connection.driver_connection
            statement = f"COPY {target.name_of(table)} ({', '.join(map(self.server.quote, names))}) FROM STDIN"
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
                for batch in self._batches(table, names, copies):
                    for row in batch:
                        copy.write_row(list(row.values()))
            return
        # Only these columns, since a table that could not be altered may lack one of the key's.
        columns = [sa.column(table.columns[name].name, table.columns[name].type) for name in names]
        insert = sa.table(table.name, *columns, schema=table.schema).insert()
        for batch in self._batches(table, names, copies):
            if self.dialect.rows_per_insert:
                self.connection.execute(insert.values(batch))
            else:
                self.connection.execute(insert, batch)

    def _batches(self, table: sa.Table, names: list[str], copies: bool) -> Iterator[list[dict[str, Any]]]:
        columns = self.target.publication.shape.columns
        takes_lists = sa.ARRAY if copies else (sa.ARRAY, sa.JSON)  # SQLAlchemy writes JSON itself.
        lists = [one.name for one in columns if one.type == "list"]
        as_json = [name for name in lists if not isinstance(table.columns[name].type, takes_lists)]
        doubles = [one.name for one in columns if one.type == "double"]
        with pa.OSFile(str(self.rows)) as file:
            size = self.dialect.rows_per_insert or 10_000
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(size, columns=names):
                rows = batch.select(names).to_pylist()
                for row in rows:
                    row |= {name: json.dumps(row[name], ensure_ascii=False) for name in as_json}
                    row |= {name: storable(row[name], self.dialect.smallest) for name in doubles}
                yield rows


def storable(number: float | None, smallest: float) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return number if abs(number) >= smallest else 0.0
