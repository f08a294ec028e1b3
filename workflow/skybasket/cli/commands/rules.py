"""`skybasket rules`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import PREVIEW, print_preview
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, DbWithMemory, Given, Json, opened
from skybasket.spec.options import ReadOptions, RuleOptions


def rules(
    dataset: DatasetOrFiles,
    *,
    ruling: Annotated[Given, AllOf(RuleOptions, wording="rules")],
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Find what to suggest to a basket that has some items, and store the rules for `skybasket recommend`.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    with opened(db) as warehouse:
        run = warehouse.rules(dataset, name=name, **ruling, **reading)
        found = [] if as_json else run.preview(PREVIEW)
    terminal.print_json(run.metadata) if as_json else print_preview(run, found)
    for advice in run.advice(flags=True):
        terminal.notice(advice)
