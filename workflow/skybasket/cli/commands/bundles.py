"""`skybasket bundles`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import print_preview
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, opened
from skybasket.spec.options import BundleOptions, ReadOptions

MOST_SHOWN = 100


def bundles(
    dataset: DatasetOrFiles,
    *,
    bundling: Annotated[Given, AllOf(BundleOptions, wording="bundles")],
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find the bundles worth promoting: those that sell together more than baskets of their size explain.

    They share no item, and are ranked by what that excess is worth. The Columns and Reading options are for a file, as
    in `skybasket load`.
    """
    with opened(db) as warehouse:
        run = warehouse.bundles(dataset, name=name, **bundling, **reading)
        found = run.patterns() if as_json else run.preview(MOST_SHOWN)
    terminal.print_json(run.metadata | {"bundles": found}) if as_json else print_preview(run, found)
    for advice in run.advice(flags=True):
        terminal.notice(advice)
