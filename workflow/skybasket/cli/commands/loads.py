"""`skybasket loads`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, Limit, opened


def loads(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="Only this dataset's loads.")] = None,
    limit: Limit = 20,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """List the loads and deletions, newest first, with the transactions that each added, replaced and removed."""
    with opened(db, must_exist=True) as warehouse:
        found = warehouse.loads(dataset, limit or None)
    if as_json:
        terminal.print_json(found)
        return
    terminal.table(
        [
            {"time (UTC)": row["loaded_at"], "dataset": f"{row['dataset']} v{row['version']}", "mode": row["mode"]}
            | {name: row[name] for name in ("added", "replaced", "removed")}
            | {"bad rows": row["rejected"], "now": row["transactions"]}
            for row in found
        ]
    )
    if not found:
        terminal.notice("There are no loads. Start one with `skybasket load`.")
