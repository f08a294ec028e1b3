"""`skybasket drop` and `skybasket prune`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened, option
from skybasket.common.errors import InputError
from skybasket.common.wording import counted


def _report_removal(dataset: str | None, run_ids: Sequence[int], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"dropped_dataset": dataset, "dropped_runs": run_ids})
    else:
        terminal.say(f"Dropped {f'the dataset {dataset} and ' if dataset else ''}{counted(len(run_ids), 'run')}.")


def drop(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="The dataset to remove.")] = None,
    with_runs: Annotated[
        bool, option("Remove its runs too. By default they stay readable.", None, None, "--with-runs")
    ] = False,
    run: Annotated[list[int] | None, option("Remove this run instead. Repeatable.", "ID")] = None,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Remove a dataset, or some runs."""
    if bool(dataset) == bool(run):
        raise InputError("Name either a dataset, or runs with --run.")
    with opened(db) as warehouse:
        removed = warehouse.drop(dataset, with_runs=with_runs) if dataset else warehouse.drop_runs(run or [])
    _report_removal(dataset, removed, as_json)


def prune(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="Only this dataset's runs.")] = None,
    keep: Annotated[int | None, option("Keep each dataset's N newest succeeded runs.", "N")] = None,
    older_than: Annotated[float | None, option("Remove only runs older than this.", "DAYS")] = None,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Remove old runs. A dataset's newest succeeded run always stays."""
    with opened(db) as warehouse:
        removed = warehouse.prune(keep=keep, older_than_days=older_than, dataset=dataset)
    _report_removal(None, removed, as_json)
