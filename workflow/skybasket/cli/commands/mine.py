"""`skybasket mine`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import PREVIEW, print_run
from skybasket.cli.params import AllOf, DbWithMemory, Given, Json, opened, option
from skybasket.spec.options import MineOptions, ReadOptions


def mine(
    dataset: Annotated[
        list[str], typer.Argument(metavar="DATASET|FILE...", help="A dataset, or files to load first as one.")
    ],
    *,
    mining: Annotated[Given, AllOf(MineOptions)],
    name: Annotated[str | None, option("The name of the files' dataset.", "DATASET", "Reading")] = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find the patterns that earn most, and store them as a new run.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    with opened(db) as warehouse:
        run = warehouse.mine(dataset, name=name, **mining, **reading)
        across_groups = (mining["per_group"] or mining["by"]) and (run.pattern_count or 0) > PREVIEW
        patterns = [] if as_json else run.patterns(PREVIEW, sort="utility" if across_groups else None)
    terminal.print_json(run.metadata) if as_json else print_run(run, patterns)
    for advice in run.advice():
        terminal.notice(advice)
