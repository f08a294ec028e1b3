"""`skybasket mine`."""

from typing import Annotated

from skybasket.cli.listing import print_new_run
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, RunName
from skybasket.spec.options import MineOptions, ReadOptions


def mine(
    dataset: DatasetOrFiles,
    *,
    mining: Annotated[Given, AllOf(MineOptions)],
    run_name: RunName = None,
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find the patterns that earn most, and store them as a new run.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    print_new_run(
        db, lambda warehouse: warehouse.mine(dataset, name=name, run_name=run_name, **mining, **reading), as_json
    )
