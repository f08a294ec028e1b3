"""`skybasket backtest`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import print_records
from skybasket.cli.params import AllOf, DatasetName, DatasetOrFiles, Db, Given, Json, Output, Target, opened
from skybasket.spec.options import BacktestOptions, ReadOptions


def backtest(
    dataset: DatasetOrFiles,
    *,
    asked: Annotated[Given, AllOf(BacktestOptions, wording="rules")],
    output: Output = None,
    target: Target,
    name: DatasetName = None,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: Db,
    as_json: Json = False,
) -> None:
    """Test suggestions on later orders, beside best sellers and plain confidence. It stores no rules.

    The Columns and Reading options are for a file, as in `skybasket load`.
    """
    with opened(db) as warehouse:
        found = warehouse.backtest(dataset, name=name, output=output, **asked, **target, **reading)
    terminal.print_json(found) if as_json else print_records(found.columns, found)
    for note in found.notes:
        terminal.notice(note) if as_json else terminal.say(note)
