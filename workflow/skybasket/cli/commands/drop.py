"""`skybasket drop`."""

from typing import Annotated

import typer

from skybasket.cli.listing import print_removal
from skybasket.cli.params import Db, Json, opened, option
from skybasket.common.errors import InputError


def drop(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="The dataset to remove.")] = None,
    with_runs: Annotated[
        bool, option("Remove its runs too. By default they stay readable.", None, None, "--with-runs")
    ] = False,
    run: Annotated[list[str] | None, option("Remove the run with this id or name instead. Repeatable.", "RUN")] = None,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Remove a dataset, or some runs."""
    if bool(dataset) == bool(run):
        raise InputError("Name either a dataset, or runs with --run.")
    with opened(db) as warehouse:
        removed = warehouse.drop(dataset, with_runs=with_runs) if dataset else warehouse.drop_runs(run or [])
    print_removal(dataset, removed, as_json)
