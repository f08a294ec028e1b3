"""`skybasket load`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import AllOf, DbWithMemory, Given, Json, opened, option
from skybasket.spec.options import ChangeOptions, ReadOptions, TableOptions


def load(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="CSV, xlsx, JSON Lines, Parquet, SPMF or FIMI files, a Parquet, Delta or Iceberg folder, any of "
            "those at s3://, a DuckDB file with --table, or - for standard input.",
        ),
    ] = None,
    *,
    name: Annotated[str | None, option("The dataset's name. By default, the file's or table's.", "DATASET")] = None,
    place: Annotated[Given, AllOf(TableOptions)],
    changing: Annotated[Given, AllOf(ChangeOptions, but=("refresh",))],
    reading: Annotated[Given, AllOf(ReadOptions)],
    db: DbWithMemory,
    as_json: Json = False,
) -> None:
    """Store order lines as a dataset.

    Columns with the usual names, such as Order ID, SKU, Quantity and Unit Price, need no option.
    """
    with opened(db) as warehouse, warehouse.lingering():
        summary = warehouse.load(files, name, **changing, **place, **reading)
    terminal.print_json(summary) if as_json else terminal.say(str(summary))
