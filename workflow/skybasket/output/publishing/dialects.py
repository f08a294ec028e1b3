"""What each kind of server needs in order to replace a table's rows all at once."""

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
    smallest: float = 0  # A double that is nearer to zero than this is written as zero.
    name_bytes: int | None = None  # The longest name, where that is not counted in characters.
    lock: str | None = None  # Without one, two publishers could both insert.
    begin: tuple[str, ...] = ()  # Starts the transaction.
    add_column: str = "ADD"
    adds_keys: bool = True  # Whether ALTER TABLE adds a primary key,
    drops_columns: bool = False  # and whether it drops any column within a transaction. If not, a table is made again.
    retype: str | None = None  # Gives a `{column}` of an empty table another `{type}`, and keeps its indexes.
    hides_rows: str | None = None  # Asks whether row security applies to the table whose name is the parameter.
    undoes_rows: bool | None = True  # Whether a rollback does. None if that must be tried.
    undoes_tables: bool = False  # Whether it also undoes CREATE and DROP. If not, a draft is filled first:
    create: str | None = None  # Makes the draft the table, where there is none.
    swap: str | None = None  # Exchanges the two.
    replace: str | None = None  # Makes the table a copy of the draft.
    refill: str | None = None  # Gives the table the draft's `{columns}`, in place of the `{replaced}` rows.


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
        "START TRANSACTION",
    ),
    lock="DO GET_LOCK('skybasket {lock}', 86400)",
    create=_RENAME,
    swap="RENAME TABLE {table} TO {spare}, {draft} TO {table}, {spare} TO {draft}",
)
_COPY = "TABLE {table} OPTIONS (description = {mark}) AS SELECT * FROM {draft}"

DIALECTS = {
    "postgresql": Dialect(
        lists=sa.ARRAY(sa.Text()),
        name_bytes=63,  # It would cut a longer one short.
        lock="SELECT pg_advisory_xact_lock({lock})",
        undoes_tables=True,
        drops_columns=True,
        retype="ALTER TABLE {table} ALTER COLUMN {column} TYPE {type} USING NULL",
        hides_rows="SELECT row_security_active(CAST(:table AS text))",
    ),
    # Its driver would commit DDL at once.
    "sqlite": Dialect(begin=("BEGIN IMMEDIATE",), undoes_tables=True, adds_keys=False),
    "duckdb": Dialect(undoes_tables=True, adds_keys=False),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "mssql": Dialect(text=sa.Unicode(), undoes_tables=True, drops_columns=True),  # NVARCHAR(max).
    "redshift": Dialect(
        text=sa.String(65535),  # Its TEXT is 256 bytes.
        rows_per_insert=500,
        name_bytes=127,
        undoes_tables=True,
        drops_columns=True,
    ),
    "oracle": Dialect(smallest=1e-130, undoes_rows=None),  # Its DOUBLE PRECISION is a NUMBER, which ends there.
    "snowflake": Dialect(begin=("BEGIN",), create=_RENAME, swap="ALTER TABLE {table} SWAP WITH {draft}"),
    "bigquery": Dialect(
        digits=35,  # NUMERIC has 29 before the point.
        rows_per_insert=400,  # A statement takes 10,000 parameters.
        add_column="ADD COLUMN",
        adds_keys=False,
        undoes_rows=False,
        create=f"CREATE {_COPY}",
        replace=f"CREATE OR REPLACE {_COPY}",
        refill="MERGE {table} AS held USING {draft} AS coming ON FALSE WHEN NOT MATCHED THEN INSERT ({columns}) "
        "VALUES ({values}) WHEN NOT MATCHED BY SOURCE AND {replaced} THEN DELETE",
    ),
}
UNKNOWN = Dialect(undoes_rows=None)
