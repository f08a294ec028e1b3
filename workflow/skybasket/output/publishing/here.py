"""Publishes to tables of the database itself."""

from collections.abc import Sequence
from typing import NamedTuple

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.sqltext import identifier, literal, name_parts
from skybasket.output.publishing.publication import MARK, Held, Publication, key_mark
from skybasket.spec.columns import Storage
from skybasket.store.session import Session

TYPES: dict[Storage, str] = {
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "decimal": "DECIMAL(38, 6)",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "text": "VARCHAR",
    "name": "VARCHAR",
    "time": "TIMESTAMP",
    "list": "VARCHAR[]",
}


class _Found(NamedTuple):
    """A column that the table has."""

    type: str
    default: str | None
    comment: str | None


def publish_here(session: Session, publications: Sequence[Publication]) -> bool:
    """In one transaction. The first decides whether anything is written, which is returned."""
    with session.transaction():
        targets = [_Target(session, one) for one in publications]
        if not targets[0].publication.is_due(targets[0].held()):
            return False
        for target in targets:
            try:
                target.write()
            except (duckdb.ProgrammingError, duckdb.DependencyException, duckdb.IntegrityError) as error:
                raise InputError(f"Cannot publish to {target.publication.table}: {error}") from None
    return True


class _Target:
    def __init__(self, session: Session, publication: Publication) -> None:
        self.session, self.publication, self.shape = session, publication, publication.shape
        *schemas, self.name = name_parts(publication.table)
        if len(schemas) == 2 and schemas[0].lower() == session.catalog.lower():
            del schemas[0]
        self.schema = schemas[0] if schemas else "main"
        if len(schemas) > 1 or self.schema.lower() == "mining":
            raise InputError(
                f"Cannot publish to {publication.table}. Name a table or schema.table of this database, outside the "
                "schema `mining`."
            )
        self.table = identifier(session.catalog, self.schema, self.name)
        if self._described("views", "1", by="view_name"):
            raise InputError(f"{publication.table} is a view. Choose another name.")
        described = self._described("columns", "column_name, data_type, column_default, comment")
        self.found = {name: _Found(*rest) for name, *rest in described}
        self.comment, self.has_key = next(iter(self._described("tables", "comment, has_primary_key")), (None, False))
        is_ours = self.comment == MARK or any(one.comment == key_mark(self.name) for one in self.found.values())
        self.leftovers = publication.leftovers(is_ours, self.found) if self.found else []
        self.is_continued = is_ours and not self.leftovers

    def _described(self, kind: str, columns: str, by: str = "table_name") -> list[tuple]:
        return self.session.rows(
            f"SELECT {columns} FROM duckdb_{kind}() WHERE database_name = current_database() "
            f"AND lower(schema_name) = lower($schema) AND lower({by}) = lower($name)",
            schema=self.schema,
            name=self.name,
        )

    def held(self) -> Held:
        if not self.found:
            return Held()
        stamp = self.shape.stamp if self.is_continued and self.shape.stamp in self.found else "NULL"
        lead = self.shape.lead if self.shape.lead in self.found else "NULL"
        figures = f"count(*) = 0, max({stamp}), max({lead}) FILTER ({stamp} = {self.publication.stamp})"
        return Held(*self.session.row(f"SELECT {figures} FROM {self.table}"))

    def write(self) -> None:
        session, publication = self.session, self.publication
        keeps_rows = self.is_continued and publication.replaces
        # DuckDB adds no key to a table with an index, so one that lacks it is made again, if that can lose nothing.
        gains_key = not (self.has_key or keeps_rows) and set(self.found) <= set(self.shape.names)
        if not self.is_continued or gains_key:
            self._create()
        else:
            for column in (one for one in self.shape.columns if one.name not in self.found):
                session.execute(f"ALTER TABLE {self.table} ADD COLUMN {identifier(column.name)} {TYPES[column.type]}")
            is_replaced = " AND ".join(f"{name} = ${name}" for name in publication.replaces) or "true"
            session.execute(f"DELETE FROM {self.table} WHERE {is_replaced}", **publication.replaces)
        session.execute(f"INSERT INTO {self.table} BY NAME {publication.query}")

    def _create(self) -> None:
        """With the user's own columns, comments and indexes, if there is a table already."""
        session, shape = self.session, self.shape
        theirs = {name: one for name, one in self.found.items() if name.lower() not in (*shape.names, *self.leftovers)}
        columns = [f"{identifier(one.name)} {TYPES[one.type]}" for one in shape.columns]
        columns += [f"{identifier(name)} {one.type} DEFAULT {one.default or 'NULL'}" for name, one in theirs.items()]
        indexes = self._described("indexes", "sql, expressions::VARCHAR[]")
        if self.schema.lower() != "main":
            session.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(session.catalog, self.schema)}")
        session.execute(
            f"CREATE OR REPLACE TABLE {self.table} ({', '.join(columns)}, PRIMARY KEY ({', '.join(shape.key)}))"
        )
        comments = {name: one.comment for name, one in self.found.items() if name not in self.leftovers}
        comments[shape.key[-1]] = key_mark(self.name)
        session.execute(f"COMMENT ON TABLE {self.table} IS {literal(self.comment or MARK)}")
        for name, comment in comments.items():
            if comment:
                session.execute(f"COMMENT ON COLUMN {self.table}.{identifier(name)} IS {literal(comment)}")
        for sql, expressions in indexes:
            try:
                session.types(f"SELECT {', '.join(expressions)} FROM {self.table}")
            except duckdb.BinderException:  # It was on a column of the other kind of result.
                continue
            session.execute(sql)
