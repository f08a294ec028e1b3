"""`skybasket mine`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import PREVIEW, print_preview
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, opened
from skybasket.spec.options import MineOptions, ReadOptions


def mine(
    dataset: DatasetOrFiles,
    *,
    mining: Annotated[Given, AllOf(MineOptions)],
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find the patterns that earn most, and store them as a new run.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    with opened(db) as warehouse:
        run = warehouse.mine(dataset, name=name, **mining, **reading)
        found = [] if as_json else run.preview(PREVIEW)
    terminal.print_json(run.metadata) if as_json else print_preview(run, found)
    for advice in run.advice(flags=True):
        terminal.notice(advice)
