"""`skybasket prune`."""

from typing import Annotated

import typer

from skybasket.cli.listing import print_removal
from skybasket.cli.params import Db, Json, opened, option


def prune(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="Only this dataset's runs.")] = None,
    keep: Annotated[int | None, option("Keep each dataset's N newest succeeded runs.", "N")] = None,
    older_than: Annotated[float | None, option("Remove only runs older than this.", "DAYS", min=0)] = None,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Remove old runs. A dataset's newest succeeded run always stays, as does the newest with each name."""
    with opened(db, must_exist=True) as warehouse:
        removed = warehouse.prune(keep=keep, older_than_days=older_than, dataset=dataset)
    print_removal(None, removed, as_json)
