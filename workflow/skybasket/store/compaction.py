"""Rewrites the database file, so that what was deleted is no longer in its bytes."""

import os
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import identifier, literal
from skybasket.store.database import Database
from skybasket.store.session import Session

COPY = "skybasket_compacted"
# Another process opens the file and then locks it. One that has opened the old file must still find it locked.
GRACE_SECONDS = 0.2
# What must be the same in the copy, beside each table's number of rows.
CONTENTS = {
    "schemas": "schema_name",
    "tables": "schema_name, table_name, comment",
    "columns": "schema_name, table_name, column_name, column_default, is_nullable, comment",
    "constraints": "schema_name, table_name, constraint_type, constraint_column_names",
    "indexes": "schema_name, index_name",
    "views": "schema_name, view_name, comment",
    "sequences": "schema_name, sequence_name",
    "functions": "schema_name, function_name",
    "types": "schema_name, type_name",
}


@dataclass(frozen=True)
class Compaction:
    bytes_before: int
    bytes_after: int

    def __str__(self) -> str:
        return f"Compacted the database from {self.bytes_before / 1e6:,.1f} MB to {self.bytes_after / 1e6:,.1f} MB."


def compact(database: Database) -> Compaction:
    """The file is replaced in one step by a copy that has been checked."""
    if database.borrowed is None and not database.exists():
        raise InputError(f"There is no database {database.path}. Name one with --db.")
    database.close()
    path = database.path
    with database.workspace() as folder:
        draft = folder / "compacted.duckdb"
        try:
            with database.write() as session:
                if database.borrowed is not None or not database.connector.is_attached:
                    raise InputError(
                        "compact replaces the file, so no connection of yours may have it open. Close that, and "
                        "give connect() the file's path."
                    )
                session.execute("CHECKPOINT")  # No log may be left, which would be replayed into the copy.
                size = path.stat().st_size
                _copy(session, draft)
                _copy_permissions(draft, path)
                # Both files stay locked until the old one is closed, which deletes whatever log is beside it.
                if sys.platform != "win32":
                    _replace(draft, path)
                    time.sleep(GRACE_SECONDS)
        finally:
            database.close()
        if sys.platform == "win32":  # It replaces no file that any process has open.
            os.replace(draft, path)
    return Compaction(size, path.stat().st_size)


def _copy(session: Session, draft: Path) -> None:
    """In the same storage format, so that the same clients can open it."""
    tags = session.value("SELECT tags FROM duckdb_databases() WHERE database_name = current_database()")
    version = literal(tags["storage_version"].rstrip("+"))
    try:
        session.execute(f"ATTACH {literal(str(draft))} AS {COPY} (STORAGE_VERSION {version})")
        session.execute(f"COPY FROM DATABASE {identifier(session.catalog)} TO {COPY}")
        session.execute(f"CHECKPOINT {COPY}")
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError) as error:
        raise InputError(f"DuckDB cannot copy all that the database holds, so it was left as it is: {error}") from None
    if differences := _contents(session, session.catalog) ^ _contents(session, COPY):
        raise SkybasketError(f"DuckDB's copy differs in {min(differences)}, so the database was left as it is.")


def _contents(session: Session, catalog: str) -> set[str]:
    def listed(kind: str, columns: str) -> list[Any]:
        return session.rows(f"SELECT {columns} FROM duckdb_{kind}() WHERE database_name = $catalog", catalog=catalog)

    found = {f"the {kind}: {row}" for kind, columns in CONTENTS.items() for row in listed(kind, columns)}
    for schema, table in listed("tables", "schema_name, table_name"):
        count = session.value(f"SELECT count(*) FROM {identifier(catalog, schema, table)}")
        found.add(f"the {count:,} rows of {schema}.{table}")
    return found


def _copy_permissions(draft: Path, path: Path) -> None:
    shutil.copymode(path, draft)
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(draft, -1, path.stat().st_gid)
            os.chown(draft, path.stat().st_uid, -1)  # Only root may.


def _replace(draft: Path, path: Path) -> None:
    os.replace(draft, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
