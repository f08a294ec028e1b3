"""Returns, named runs, a log of loads, and what it takes to remove a transaction and to read a batch as before."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

CREATED = {
    "stored_returns": "dataset_id INTEGER, item_id INTEGER, tid INTEGER",
    "stored_descriptions": "dataset_id INTEGER, item_id INTEGER, tid INTEGER, label VARCHAR, path VARCHAR[]",
    "stored_missing": "dataset_id INTEGER, digest UBIGINT, day DATE",
    "loads": "load_id INTEGER, dataset VARCHAR, version INTEGER, mode VARCHAR, loaded_at TIMESTAMP, source VARCHAR, "
    "since DATE, added BIGINT, replaced BIGINT, removed BIGINT, rejected BIGINT, transactions BIGINT",
}
ADDED = {
    "rejects": "transaction VARCHAR, time TIMESTAMP, customer VARCHAR",
    "runs": "name VARCHAR, dataset_next_tid INTEGER",
}
APPENDED = " and appends"
# Their facts move into `provenance`.
DROPPED = ("batches", "options", "refused_label", "time_note", "is_unchecked")


def upgrade() -> None:
    mining, run = op.get_context().version_table_schema, op.get_bind().exec_driver_sql
    run(f"CREATE SEQUENCE {mining}.load_ids")
    for table, columns in CREATED.items():
        run(f"CREATE TABLE {mining}.{table} ({columns})")
    for table, columns in ADDED.items():
        for column in columns.split(", "):
            run(f"ALTER TABLE {mining}.{table} ADD COLUMN {column}")
    run(f"UPDATE {mining}.runs SET dataset_next_tid = dataset_transactions")
    _describe_items()
    _revise_datasets()


def _describe_items() -> None:
    """It was not kept which transaction gave which label or path, so each counts for its item's commonest."""
    mining, run = op.get_context().version_table_schema, op.get_bind().exec_driver_sql
    labels, paths = (
        f"SELECT dataset_id, item_id, first({name} ORDER BY uses DESC, {name}) AS {name} FROM "
        f"(SELECT dataset_id, item_id, {name}, sum(uses) AS uses FROM {mining}.stored_{name}s GROUP BY ALL) "
        "GROUP BY ALL"
        for name in ("label", "path")
    )
    run(
        f"INSERT INTO {mining}.stored_descriptions SELECT dataset_id, item_id, NULL, label, path "
        f"FROM ({labels}) FULL JOIN ({paths}) USING (dataset_id, item_id)"
    )
    run(f"DROP TABLE {mining}.stored_labels")
    run(f"DROP TABLE {mining}.stored_paths")


def _revise_datasets() -> None:
    mining, run = op.get_context().version_table_schema, op.get_bind().exec_driver_sql
    old_rows = run(f"FROM {mining}.stored_datasets").mappings().all()

    # DuckDB cannot drop a column from a table that this transaction has changed, as the revision before may have.
    run(
        f"CREATE TABLE {mining}.stored_datasets_0003 AS "
        f"SELECT * EXCLUDE ({', '.join(DROPPED)}), NULL::JSON AS provenance, transactions::INTEGER AS next_tid "
        f"FROM {mining}.stored_datasets"
    )
    run(f"DROP TABLE {mining}.stored_datasets")
    run(f"ALTER TABLE {mining}.stored_datasets_0003 RENAME TO stored_datasets")

    columns = ("dataset_id", "source", "fingerprint", "provenance")
    datasets = sa.table("stored_datasets", *map(sa.column, columns), schema=mining)
    for row in old_rows:
        op.execute(
            datasets.update()
            .where(datasets.c.dataset_id == row["dataset_id"])
            .values(
                source=row["source"].removesuffix(APPENDED),
                fingerprint=None,  # The same files may now give other lines.
                provenance=json.dumps(_provenance(row)),
            )
        )


def _provenance(row: Any) -> dict[str, Any]:
    options = json.loads(row["options"]) if row["options"] else None
    key_is_known = options is not None or row["is_unchecked"]
    meanings = row["utility_meaning"].split("; and ") if row["utility_meaning"] else []
    marks = [mark.split(" ", 2) for mark in row["batches"] or ()]  # A digest, or a size, a digest and a path.
    files = [{"digest": mark[0]} for mark in marks if len(mark) == 1]
    files += [{"size": int(mark[0]), "digest": mark[1], "path": mark[2]} for mark in marks if len(mark) == 3]
    return {
        "options": options,
        "key_parts": max(len((options or {}).get("transaction", ())), 1) if key_is_known else None,
        "meanings": [{"kind": kind, "formula": rest} for kind, _, rest in (one.partition(": ") for one in meanings)],
        "has_batches": row["source"].endswith(APPENDED),
        "files_without_ids": files,
        "refused_label": row["refused_label"],
        "time_problem": {"cause": row["time_note"], "fixes": []} if row["time_note"] else None,
    }
