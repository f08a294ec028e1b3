"""Times, customers, categories, bundles and rules; what a dataset's utility means, and how it was loaded."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ADDED = {
    "stored_datasets": (
        "utility_meaning VARCHAR, options VARCHAR, command VARCHAR, refused_label VARCHAR, time_column VARCHAR, "
        "time_format VARCHAR, time_note VARCHAR, customer_column VARCHAR, first_time TIMESTAMP, last_time TIMESTAMP, "
        "untimed BIGINT, customers BIGINT, levels VARCHAR[], has_taxonomy BOOLEAN, lines_revised INTEGER, "
        "levels_revised INTEGER, is_unchecked BOOLEAN"
    ),
    "stored_transactions": "time TIMESTAMP, customer VARCHAR",
    "stored_items": "categories INTEGER[]",
    "runs": "details JSON",
}
CREATED = {
    "stored_files": "dataset VARCHAR, path VARCHAR",
    "stored_categories": "dataset_id INTEGER, item_id INTEGER, item VARCHAR, name VARCHAR, level INTEGER, "
    "parent_id INTEGER",
    "stored_catalog": "dataset_id INTEGER, item VARCHAR, level INTEGER, name VARCHAR",
    "stored_paths": "dataset_id INTEGER, item_id INTEGER, path VARCHAR[], uses BIGINT",
    "stored_bundles": "run_id INTEGER, pattern_id BIGINT, rank INTEGER, amounts BIGINT[], add_ons INTEGER[], "
    "expected_support DOUBLE, excess_amount DOUBLE, p_value DOUBLE, customers INTEGER, top_customer_share DOUBLE, "
    "later_support INTEGER, later_expected_support DOUBLE, holds BOOLEAN",
    "stored_rules": "run_id INTEGER, group_id INTEGER, antecedent INTEGER[], consequent INTEGER, support INTEGER, "
    "antecedent_support INTEGER, amount BIGINT, score FLOAT",
    "stored_rule_items": "run_id INTEGER, group_id INTEGER, code INTEGER, item VARCHAR, label VARCHAR, "
    "name VARCHAR, support INTEGER, is_frequent BOOLEAN, seller_rank INTEGER",
}


def upgrade() -> None:
    mining, run = op.get_context().version_table_schema, op.get_bind().exec_driver_sql
    for table, columns in ADDED.items():
        for column in columns.split(", "):
            run(f"ALTER TABLE {mining}.{table} ADD COLUMN {column}")
    for table, columns in CREATED.items():
        run(f"CREATE TABLE {mining}.{table} ({columns})")
    run(
        f"UPDATE {mining}.stored_datasets SET untimed = transactions, customers = 0, levels = [], "
        "has_taxonomy = false, lines_revised = 0, levels_revised = 0, is_unchecked = true"
    )
    files = sa.table("stored_files", sa.column("dataset"), sa.column("path"), schema=mining)
    datasets = sa.table(
        "stored_datasets", *map(sa.column, ("dataset", "source", "fingerprint", "options")), schema=mining
    )

    # The fingerprint told whether there had been options, but not which.
    op.execute(datasets.update().where(datasets.c.fingerprint.startswith("plain ")).values(options="{}"))
    for dataset, source in op.get_bind().execute(sa.select(datasets.c.dataset, datasets.c.source)).all():
        joined = str(source).removesuffix(" and appends")
        paths = {joined, *joined.split(", ")}  # A path may itself hold a comma.
        op.bulk_insert(files, [{"dataset": dataset, "path": path} for path in sorted(paths) if _is_absolute(path)])


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\")) or path[1:3] == ":\\"
