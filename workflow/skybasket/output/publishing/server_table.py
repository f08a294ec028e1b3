"""A table on a server: what it is now, and the changes to its columns, key and marks that a publication needs.

Only what skybasket itself put there is ever taken away, unless --overwrite is given for a table of the user's.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sa

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal, name_parts
from skybasket.output.publishing.dialects import Dialect
from skybasket.output.publishing.publication import MARK, Held, Publication, key_mark
from skybasket.spec.columns import Storage
from skybasket.spec.published import Shape
from skybasket.store.servers import Server

CONSTRAINT = "published_by_skybasket_"  # The name of its key marks a table too, also where comments do not exist.


def result_table(shape: Shape, dialect: Dialect, schema: str | None, name: str, known_as: str = "") -> sa.Table:
    """A draft is `known_as` the table that it will become."""
    types: dict[Storage, Any] = {
        "integer": sa.Integer,
        "bigint": sa.BigInteger,
        "decimal": sa.Numeric(dialect.digits, 6),
        "double": sa.Double,
        "boolean": sa.Boolean,
        "text": dialect.text,
        "name": sa.Unicode(255),  # Short enough for a key.
        "time": sa.DateTime,
        "list": dialect.text if dialect.lists is None else dialect.lists,
    }
    columns = [sa.Column(column.name, types[column.type], autoincrement=False) for column in shape.columns]
    key = sa.PrimaryKeyConstraint(*shape.key, name=CONSTRAINT + os.urandom(3).hex())
    table = sa.Table(name, sa.MetaData(), *columns, key, schema=schema, comment=MARK, **dialect.table_options)
    table.columns[shape.key[-1]].comment = key_mark(known_as or name)
    return table


class ServerTable:
    def __init__(self, server: Server, connection: sa.Connection, dialect: Dialect, publication: Publication) -> None:
        self.server, self.connection, self.dialect, self.publication = server, connection, dialect, publication
        *schemas, name = name_parts(publication.table)
        if len(schemas) > 1:
            raise InputError(f"Cannot publish to {publication.table}. Name a table or schema.table.")
        for part in (*schemas, name):
            self._check_length(part)
        self.table, self.draft, spare = (
            result_table(publication.shape, dialect, schemas[0] if schemas else None, each, name)
            for each in (name, *(f"skybasket_draft_{os.urandom(6).hex()}" for _ in range(2)))
        )
        tables = {"table": self.table, "draft": self.draft, "spare": spare}
        self.words = {word: self.name_of(table) for word, table in tables.items()}
        self.words |= {"mark": literal(MARK), "lock": str(zlib.crc32(name.encode()))}

    def _check_length(self, name: str) -> None:
        length, longest, unit = len(name), self.connection.dialect.max_identifier_length, "characters"
        if self.dialect.name_bytes:
            length, longest, unit = len(name.encode()), self.dialect.name_bytes, "bytes"
        if length > longest:
            raise InputError(f"{name!r} has {length} {unit}, and {self.server.name} takes {longest}. Shorten it.")

    def name_of(self, table: sa.Table) -> str:
        return ".".join(self.server.quote(part) for part in (table.schema, table.name) if part)

    def execute(self, statement: str, /, **words: str) -> None:
        sql = statement.format(**self.words, **words)
        self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    def inspect(self) -> None:
        """Once it is locked. Refuses one that may not be written."""
        inspector, place = sa.inspect(self.connection), (self.table.name, self.table.schema)
        self.inspector, self.exists = inspector, inspector.has_table(*place)
        self.found: dict[str, Any] = {}
        self.leftovers: list[str] = []
        self.is_ours = self.is_continued = self.hides_rows = False
        if not self.exists:
            return
        if self.table.name in inspector.get_view_names(self.table.schema):
            raise InputError(f"{self.publication.table} is a view. Choose another name.")
        self.found = {column["name"]: column for column in inspector.get_columns(*place)}
        self.key = inspector.get_pk_constraint(*place)
        if inspector.dialect.supports_comments:
            self.comment, constraints = inspector.get_table_comment(*place)["text"], [self.key["name"]]
        else:
            self.comment = None
            constraints = [self.key["name"], *(one["name"] for one in inspector.get_check_constraints(*place))]
        self.is_ours = (
            self.comment == MARK
            or any(column.get("comment") == key_mark(self.table.name) for column in self.found.values())
            or any(str(name).startswith(CONSTRAINT) for name in constraints)
        )
        self.leftovers = self.publication.leftovers(self.is_ours, self.found)
        self.is_continued = self.is_ours and not self.leftovers
        if self.dialect.hides_rows:
            question = sa.text(self.dialect.hides_rows)
            self.hides_rows = bool(self.connection.scalar(question, {"table": self.words["table"]}))
        for column in self.publication.shape.columns:
            if column.type == "list" and column.name in self.found and column.name not in self._misfits():
                self.table.columns[column.name].type = self.found[column.name]["type"]

    def held(self) -> Held:
        if not self.exists:
            return Held()
        stamp = self.table.columns[self.publication.shape.stamp]
        if not (self.is_continued and stamp.name in self.found):
            count = self.connection.scalar(sa.select(sa.func.count()).select_from(self.table))
            return Held(not (count or self.hides_rows))
        highest = self.connection.scalar(sa.select(sa.func.max(stamp)))
        best, lead = None, self.publication.shape.lead
        if self.publication.adds and lead in self.found:
            own = stamp == self.publication.stamp
            best = self.connection.scalar(sa.select(sa.func.max(self.table.columns[lead])).where(own))
        return Held(highest is None and not self.hides_rows, highest, best)

    @property
    def replaces(self) -> dict[str, str | int]:
        """As the publication says, unless the table has held something else. Then all its rows go."""
        return self.publication.replaces if self.is_continued else {}

    def _misfits(self) -> list[str]:
        """In a table of the user's: the columns that have the name of one of ours, and another type."""
        if self.is_ours:
            return []
        lists = [column.name for column in self.publication.shape.columns if column.type == "list"]
        return [
            column.name
            for column in self.table.columns
            if (found := self.found.get(column.name))
            and not (column.name in lists and isinstance(found["type"], sa.JSON))
            if isinstance(found["type"], sa.types.NullType) or self._type(found["type"]) != self._type(column.type)
        ]

    def _type(self, kind: Any) -> str:
        return kind.compile(self.connection.dialect)

    def _in_the_way(self) -> list[str]:
        """The columns of another kind of result, and in a table of the user's those that need a value from us."""
        required = (
            name
            for name, column in self.found.items()
            if name not in self.table.columns and (not column["nullable"] or name in self.key["constrained_columns"])
            if not (column.get("default") or column.get("identity") or column.get("autoincrement") is True)
        )
        return self.leftovers if self.is_ours else list(required)

    def can_be_altered(self) -> bool:
        """Whether it can be given the right columns and marks where it stands."""
        if not self.exists or self.dialect.drops_columns:
            return self.exists
        lacks_key = not (self.key["constrained_columns"] or self.dialect.adds_keys) and self.dialect.undoes_tables
        gains_key = lacks_key and not self.replaces and set(self.found) <= set(self.table.columns.keys())
        return self.is_continued and not gains_key

    def alter_columns(self) -> None:
        """A table that is not continued has no rows by now."""
        dropped, misfits = self._in_the_way(), self._misfits()
        if not self.dialect.retype:
            dropped, misfits = [*dropped, *misfits], []
        if set(dropped) & set(self.key["constrained_columns"]):
            self.execute("ALTER TABLE {table} DROP CONSTRAINT {name}", name=self.server.quote(str(self.key["name"])))
            self.key["constrained_columns"] = []
        for name in dropped:
            self.execute("ALTER TABLE {table} DROP COLUMN {column}", column=self.server.quote(name))
            del self.found[name]
        for column in self.table.columns:
            words = {"column": self.server.quote(column.name), "type": self._type(column.type)}
            if column.name in misfits:
                self.execute(str(self.dialect.retype), **words)
            elif column.name not in self.found:
                with self._if_allowed(column.primary_key and self.is_continued):
                    self.execute(f"ALTER TABLE {{table}} {self.dialect.add_column} {{column}} {{type}}", **words)
                    self.found[column.name] = {}

    def add_key_and_marks(self) -> None:
        """To a table of the user's, or one that an earlier release made, once it has its new rows."""
        if self.is_continued and self.key["constrained_columns"]:
            return
        if not self.key["constrained_columns"] and self.dialect.adds_keys:
            with self._if_allowed():
                self.connection.execute(sa.schema.AddConstraint(self.table.primary_key))
        if self.connection.dialect.supports_comments and self.dialect.adds_keys:
            with self._if_allowed(self.is_ours):
                key = self.table.columns[self.publication.shape.key[-1]]
                self.connection.execute(sa.schema.SetColumnComment(key))
                if not self.comment:
                    self.connection.execute(sa.schema.SetTableComment(self.table))

    @contextmanager
    def _if_allowed(self, is_optional: bool = True) -> Iterator[None]:
        """Whoever publishes may not own the table, and its earlier rows may lack a key. The new rows matter more."""
        has_savepoints = self.connection.dialect.name == "postgresql"  # There, an error ends the transaction.
        with (
            suppress(sa.exc.DBAPIError) if is_optional else nullcontext(),
            self.connection.begin_nested() if has_savepoints else nullcontext(),
        ):
            yield

    def empty(self) -> None:
        """PostgreSQL's DELETE would leave the rows that row security hides, and a replicated table refuses it without
        a key. Its TRUNCATE has readers wait."""
        if self.replaces:
            if self.publication.about:  # Any other is only added to.
                self.connection.execute(self.table.delete().filter_by(**self.replaces))
            return
        if self.dialect.hides_rows and (self.hides_rows or not self.key["constrained_columns"]):
            with self._if_allowed(not self.hides_rows):
                self.execute("TRUNCATE {table}")
                return
        self.connection.execute(emptied(self.table))

    def make_again(self) -> None:
        """Where a rollback undoes that."""
        statements = []
        if self.exists:
            self.add_their_columns(self.table)
            if self.connection.dialect.name == "sqlite":
                theirs = "SELECT sql FROM sqlite_master WHERE tbl_name = :name AND type <> 'table' AND sql IS NOT NULL"
                statements = list(self.connection.scalars(sa.text(theirs), {"name": self.table.name}))
            self.table.drop(self.connection)
        self.table.create(self.connection)
        for statement in statements:  # Its indexes and triggers, unless they were on a column that is gone.
            with suppress(sa.exc.OperationalError):
                self.execute("{statement}", statement=statement)

    def add_their_columns(self, table: sa.Table) -> None:
        """To the description of a table that will take this one's place."""
        for name, column in self.found.items():
            if name.lower() not in table.columns and name not in self._in_the_way():
                kind = self.dialect.text if isinstance(column["type"], sa.types.NullType) else column["type"]
                default: Any = sa.literal_column(column["default"]) if column.get("default") else None
                table.append_column(sa.Column(name, kind, server_default=default, comment=column.get("comment")))
        table.comment = self.comment or MARK

    def add_their_indexes(self, table: sa.Table) -> None:
        """But not on a column that has become a long text, which takes none."""
        now_long = [name for name in self._misfits() if isinstance(table.columns[name].type, sa.String)]
        for index in self.inspector.get_indexes(self.table.name, self.table.schema):
            names = index["column_names"]
            if all(name in table.columns and name not in now_long for name in map(str, names)):
                columns = (table.columns[str(name)] for name in names)
                sa.Index(index["name"], *columns, unique=index["unique"], **index.get("dialect_options", {}))


def emptied(table: sa.Table) -> sa.Delete:
    return table.delete().with_hint("WITH (TABLOCKX)", dialect_name="mssql")  # Its readers would see a mix.
