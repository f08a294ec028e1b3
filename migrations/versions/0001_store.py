"""Datasets, runs and patterns.

No table has a key or an index: they make bulk loads many times slower, and foreign keys block later
migrations. An `amount` is a utility as a whole number of its dataset's `unit`, such as 0.01.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

from skybasket.store.schema import SCHEMA

revision = "0001"
down_revision = None

INT, BIG, TEXT, TIME = sa.Integer(), sa.BigInteger(), sa.String(), sa.DateTime()
SECONDS: TypeEngine = sa.Double()
UNIT: TypeEngine = sa.DECIMAL(7, 6)
MONEY: TypeEngine = sa.DECIMAL(38, 6)


def table(name: str, /, **columns: TypeEngine) -> None:
    op.create_table(name, *(sa.Column(*column) for column in columns.items()), schema=SCHEMA)


def upgrade() -> None:
    for sequence in ("dataset_ids", "run_ids"):
        op.execute(sa.schema.CreateSequence(sa.Sequence(sequence, schema=SCHEMA)))

    # fmt: off
    table(
        "stored_datasets", dataset_id=INT, dataset=TEXT, version=INT, source=TEXT, loaded_at=TIME, unit=UNIT,
        group_columns=sa.ARRAY(TEXT), transactions=BIG, items=BIG, lines=BIG, total_utility=MONEY,
        positive_utility=MONEY, fingerprint=TEXT, batches=sa.ARRAY(TEXT),
    )
    table("stored_groups", dataset_id=INT, group_id=INT, group_values=TEXT)
    table("stored_transactions", dataset_id=INT, tid=INT, transaction=TEXT, group_id=INT)
    table("stored_items", dataset_id=INT, item_id=INT, item=TEXT, label=TEXT)
    table("stored_labels", dataset_id=INT, item_id=INT, label=TEXT, uses=BIG)
    table("stored_lines", dataset_id=INT, item_id=INT, tid=INT, amount=BIG)
    table(
        "rejects", dataset=TEXT, dataset_version=INT, source=TEXT, line=BIG, column_name=TEXT, value=TEXT,
        reason=TEXT,
    )

    table(
        "runs", run_id=INT, dataset=TEXT, dataset_version=INT, mode=TEXT, parameters=sa.JSON(), algorithm=TEXT,
        status=TEXT, error=TEXT, started_at=TIME, finished_at=TIME, pattern_count=BIG, pair_twu_source=TEXT,
        pair_join_rows=BIG, sql_seconds=SECONDS, compile_seconds=SECONDS, search_seconds=SECONDS,
        write_seconds=SECONDS, nodes=BIG, joins=BIG, pruned_by_bound=BIG, pruned_by_twu=BIG, pruned_by_pairs=BIG,
        rows_merged=BIG, threads=INT, cluster=sa.JSON(), peak_memory_bytes=BIG, software_version=TEXT,
        dataset_id=INT, dataset_transactions=BIG, workspace=TEXT,
    )
    table(
        "stored_run_groups", run_id=INT, group_id=INT, dataset=TEXT, unit=UNIT, group_key=TEXT, group_values=TEXT,
        transactions=BIG, positive_amount=BIG,
    )
    table("stored_run_items", run_id=INT, code=INT, item=TEXT, label=TEXT, support=INT)
    table(
        "stored_patterns", run_id=INT, pattern_id=BIG, group_id=INT, layer=INT, amount=BIG, support=INT,
        length=INT, codes=sa.ARRAY(INT),
    )
    # fmt: on
