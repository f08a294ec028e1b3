"""`skybasket example`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import option
from skybasket.common.errors import InputError


def example(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path("groceries.csv"),
    orders: Annotated[int, option("How many orders.", "N", min=1)] = 8000,
    db: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write a synthetic grocery order file to try skybasket on."""
    from skybasket.example.groceries import write_example

    text = io.StringIO()
    write_example(text, orders)
    content = text.getvalue().encode()
    try:
        if file.exists() and file.read_bytes() != content:
            raise InputError(f"{file} exists and is something else. Name another file.")
        file.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
    terminal.notice(f"Wrote {orders:,} synthetic orders to {file}.")
