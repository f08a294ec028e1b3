"""`skybasket sql`."""

import sys
from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened


def sql(
    query: Annotated[str, typer.Argument(metavar="SQL", help="The statements, or - for standard input.")],
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Run SQL on the database, such as: SELECT labels, utility FROM mining.latest_patterns"""
    query = sys.stdin.read() if query == "-" else query
    with opened(db) as warehouse:
        rows = warehouse.sql(query)
    if as_json:
        terminal.print_json(rows)
    elif rows:
        terminal.table(rows, exact=True)
    else:
        terminal.notice("No rows.")
