"""`skybasket load`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import AllOf, DbWithMemory, Given, Json, opened, option
from skybasket.spec.options import ReadOptions, TableOptions


def load(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="CSV, xlsx, JSON Lines, Parquet, SPMF or FIMI files, a folder of Parquet, or - for standard input.",
        ),
    ] = None,
    *,
    name: Annotated[str | None, option("The dataset's name. By default, the file's or table's.", "DATASET")] = None,
    place: Annotated[Given, AllOf(TableOptions)],
    replace: Annotated[bool, option("Replace the dataset. Its runs stay.", None, None, "--replace")] = False,
    append: Annotated[bool, option("Add the transactions that the dataset lacks.", None, None, "--append")] = False,
    upsert: Annotated[bool, option("Append, and replace transactions that changed.", None, None, "--upsert")] = False,
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Store order lines as a dataset.

    Columns with the usual names, such as Order ID, SKU, Quantity and Unit Price, need no option.
    """
    with opened(db) as warehouse, warehouse.lingering():
        summary = warehouse.load(files, name, replace=replace, append=append, upsert=upsert, **place, **reading)
    terminal.print_json(summary) if as_json else terminal.say(str(summary))
