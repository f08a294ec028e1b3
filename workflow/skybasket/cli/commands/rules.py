"""`skybasket rules`."""

from typing import Annotated

from skybasket.cli.listing import print_new_run
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, RunName
from skybasket.spec.options import ReadOptions, RuleOptions


def rules(
    dataset: DatasetOrFiles,
    *,
    ruling: Annotated[Given, AllOf(RuleOptions, wording="rules")],
    run_name: RunName = None,
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find what to suggest to a basket that has some items, and store the rules for `skybasket recommend`.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    print_new_run(
        db, lambda warehouse: warehouse.rules(dataset, name=name, run_name=run_name, **ruling, **reading), as_json
    )
