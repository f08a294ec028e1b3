"""Publishes through a SQLAlchemy URL. Rows are replaced in one transaction, so grants and views survive."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
import sqlalchemy as sa

from skybasket.errors import InputError
from skybasket.results.publish import MARK, not_ours
from skybasket.servers import Server
from skybasket.sqltext import name_parts

CHECK = "published_by_skybasket_"  # The name of a constraint marks the table where comments do not exist.


def _table(server: Server, schema: str | None, name: str) -> sa.Table:
    texts = sa.ARRAY(sa.Text()) if server.has_copy else sa.Text()  # Elsewhere, a JSON array.
    columns: dict[str, Any] = {
        "run_id": sa.Integer, "pattern_id": sa.BigInteger, "items": texts, "labels": texts, "length": sa.Integer,
        "utility": sa.Numeric(38, 6), "support": sa.Integer, "utility_share": sa.Double,
        "utility_per_transaction": sa.Double, "lift": sa.Double, "all_confidence": sa.Double, "layer": sa.Integer,
        "group_key": sa.Text,
    }  # fmt: skip
    table = sa.Table(
        name, sa.MetaData(), *(sa.Column(*column) for column in columns.items()), schema=schema, comment=MARK
    )
    if not server.engine.dialect.supports_comments:
        table.append_constraint(
            sa.CheckConstraint("support > 0", name=CHECK + hashlib.sha256(name.encode()).hexdigest()[:6])
        )
    return table


def _is_ours(inspector: sa.Inspector, table: sa.Table) -> bool:
    if inspector.dialect.supports_comments:
        return inspector.get_table_comment(table.name, table.schema)["text"] == MARK
    return any(
        str(check["name"]).startswith(CHECK) for check in inspector.get_check_constraints(table.name, table.schema)
    )


def _batches(patterns: Path) -> Iterator[list[dict[str, Any]]]:
    with pa.OSFile(str(patterns)) as file:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(10_000):
            yield batch.to_pylist()


def publish_remote(server: Server, patterns: Path, name: str, overwrite: bool) -> None:
    *schemas, own_name = name_parts(name)
    if len(schemas) > 1:
        raise InputError(f"Cannot publish to {name}. Name a table or schema.table.")
    table = _table(server, schemas[0] if schemas else None, own_name)
    with server.connect(f"publish to {name} at {server.name}") as connection:
        if server.is_sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # Its driver would commit DDL at once.
        elif connection.dialect.name == "postgresql":  # Otherwise two publishers could both delete, then both insert.
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(own_name))))
        inspector = sa.inspect(connection)
        exists = inspector.has_table(table.name, table.schema)
        ours = exists and _is_ours(inspector, table)
        if exists and not ours and not overwrite:
            raise not_ours(name)
        if (
            ours
            and [column["name"] for column in inspector.get_columns(table.name, table.schema)] == table.columns.keys()
        ):
            connection.execute(table.delete())
        else:
            if exists:
                table.drop(connection)
            table.create(connection)

        if server.has_copy:
            driver: Any = connection.connection.driver_connection
            with driver.cursor() as cursor, cursor.copy(f"COPY {server.table_name(name)} FROM STDIN") as copy:
                for batch in _batches(patterns):
                    for row in batch:
                        copy.write_row(list(row.values()))
        else:
            for batch in _batches(patterns):
                for row in batch:
                    row["items"], row["labels"] = (
                        json.dumps(row[key], ensure_ascii=False) for key in ("items", "labels")
                    )
                connection.execute(table.insert(), batch)
        connection.commit()
