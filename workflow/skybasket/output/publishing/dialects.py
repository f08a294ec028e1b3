"""What each kind of server needs in order to replace a table's rows all at once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql


@dataclass(frozen=True)
class Dialect:
    """Statements may name the `{table}`, its filled `{draft}`, a `{spare}` name, a `{lock}` number and the `{mark}`."""

    text: Any = field(default_factory=sa.Text)
    lists: Any = None  # By default they are JSON, in `text`.
    digits: int = 38  # Of a utility.
    table_options: dict[str, Any] = field(default_factory=dict)
    rows_per_insert: int = 0  # Where the driver would send a statement for each row.
    begin: tuple[str, ...] = ()  # Starts the transaction. Without a lock, two publishers could both insert.
    undoes_rows: bool | None = True  # Whether a rollback does. None if that must be tried.
    undoes_tables: bool = False  # Whether it also undoes CREATE and DROP. If not, a draft is filled first:
    create: str | None = None  # Makes the draft the table, where there is none.
    swap: str | None = None  # Exchanges the two.
    replace: str | None = None  # Makes the table a copy of the draft.
    refill: str | None = None  # Gives the table the draft's rows.


_RENAME = "ALTER TABLE {draft} RENAME TO {table}"
_MYSQL = Dialect(
    text=mysql.LONGTEXT(),  # TEXT ends at 64 KB.
    table_options={
        f"{name}_{option}": value
        for name in ("mysql", "mariadb")
        for option, value in {"engine": "InnoDB", "charset": "utf8mb4"}.items()
    },
    begin=(
        "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')",  # Never cut a value.
        "DO GET_LOCK('skybasket {lock}', 86400)",
        "START TRANSACTION",
    ),
    create=_RENAME,
    swap="RENAME TABLE {table} TO {spare}, {draft} TO {table}, {spare} TO {draft}",
)
_COPY = "TABLE {table} OPTIONS (description = {mark}) AS SELECT * FROM {draft}"

DIALECTS = {
    "postgresql": Dialect(
        lists=sa.ARRAY(sa.Text()), begin=("SELECT pg_advisory_xact_lock({lock})",), undoes_tables=True
    ),
    "sqlite": Dialect(begin=("BEGIN IMMEDIATE",), undoes_tables=True),  # Its driver would commit DDL at once.
    "duckdb": Dialect(undoes_tables=True),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "mssql": Dialect(text=sa.Unicode(), undoes_tables=True),  # NVARCHAR(max).
    "redshift": Dialect(text=sa.String(65535), rows_per_insert=500, undoes_tables=True),  # Its TEXT is 256 bytes.
    "snowflake": Dialect(begin=("BEGIN",), create=_RENAME, swap="ALTER TABLE {table} SWAP WITH {draft}"),
    "bigquery": Dialect(
        digits=35,  # NUMERIC has 29 before the point.
        rows_per_insert=400,  # A statement takes 10,000 parameters.
        undoes_rows=False,
        create=f"CREATE {_COPY}",
        replace=f"CREATE OR REPLACE {_COPY}",
        refill="MERGE {table} USING {draft} ON FALSE "
        "WHEN NOT MATCHED THEN INSERT ROW WHEN NOT MATCHED BY SOURCE THEN DELETE",
    ),
}
UNKNOWN = Dialect(undoes_rows=None)
