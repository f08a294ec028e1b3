"""Publishes to a table of the database itself."""

from __future__ import annotations

from collections.abc import Collection

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.sqltext import identifier, literal, name_parts
from skybasket.spec.columns import KINDS, ResultKind
from skybasket.spec.options import PublishOptions
from skybasket.store.session import Session

MARK = "Published by skybasket, which replaces these rows."  # The comment by which it knows its own tables.


def check_replaceable(table: str, is_ours: bool, names: Collection[str], coming: ResultKind) -> None:
    """Refuse a table with these column names, unless skybasket made it for this kind of result."""
    if not is_ours:
        raise InputError(
            f"The table {table} exists, and skybasket did not create it. Choose another name, or add --overwrite."
        )
    # The nearest kind, since releases and users add columns.
    held = min(KINDS.values(), key=lambda kind: len({one.name for one in kind.columns} ^ set(names)))
    if held is not coming:
        raise InputError(
            f"The table {table} holds {held.noun}s, and this run has {coming.noun}s, with other columns. "
            "Name the run that you mean, choose another table, or add --overwrite."
        )


def publish_here(session: Session, query: str, kind: ResultKind, options: PublishOptions) -> None:
    table = options.table
    *schemas, name = name_parts(table)
    if len(schemas) == 2 and schemas[0].lower() == session.catalog.lower():
        del schemas[0]
    schema = schemas[0] if schemas else "main"
    if len(schemas) > 1 or schema.lower() == "mining":
        raise InputError(
            f"Cannot publish to {table}. Name a table or schema.table of this database, outside the schema `mining`."
        )
    target = identifier(session.catalog, schema, name)
    with session.transaction():
        existing = session.row(
            "SELECT table_type, table_comment FROM information_schema.tables WHERE table_catalog = current_database() "
            "AND lower(table_schema) = lower($schema) AND lower(table_name) = lower($name)",
            schema=schema, name=name,
        )  # fmt: skip
        if existing and existing[0] == "VIEW":
            raise InputError(f"{table} is a view. Choose another name.")
        if existing and not options.overwrite:
            check_replaceable(table, existing[1] == MARK, session.types(f"FROM {target}"), kind)
        try:
            if schema.lower() != "main":
                session.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(session.catalog, schema)}")
            session.execute(f"CREATE OR REPLACE TABLE {target} AS {query}")
            session.execute(f"COMMENT ON TABLE {target} IS {literal(MARK)}")
        except (duckdb.ProgrammingError, duckdb.DependencyException) as error:
            raise InputError(f"Cannot publish to {table}: {error}") from None
