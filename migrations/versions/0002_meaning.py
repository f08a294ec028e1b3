"""What a dataset's utility means, how it was loaded, and from which files."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    mining = op.get_context().version_table_schema
    for name in ("utility_meaning", "options", "command", "refused_label"):
        op.add_column("stored_datasets", sa.Column(name, sa.String()), schema=mining)
    files = op.create_table(
        "stored_files", sa.Column("dataset", sa.String()), sa.Column("path", sa.String()), schema=mining
    )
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
