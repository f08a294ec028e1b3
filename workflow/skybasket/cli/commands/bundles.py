"""`skybasket bundles`."""

from typing import Annotated

from skybasket.cli.listing import print_new_run
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, RunName
from skybasket.spec.options import BundleOptions, ReadOptions

MOST_SHOWN = 100


def bundles(
    dataset: DatasetOrFiles,
    *,
    bundling: Annotated[Given, AllOf(BundleOptions, wording="bundles")],
    run_name: RunName = None,
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find the bundles worth promoting: those that sell together more than baskets of their size explain.

    They share no item, and are ranked by what that excess is worth. The Columns and Reading options are for a file, as
    in `skybasket load`.
    """
    print_new_run(
        db,
        lambda warehouse: warehouse.bundles(dataset, name=name, run_name=run_name, **bundling, **reading),
        as_json,
        MOST_SHOWN,
    )
