"""`skybasket diff`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import print_records
from skybasket.cli.params import Db, Json, Limit, opened


def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A run's id or name, or a dataset for its newest.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The run to compare it with.")],
    limit: Limit = 20,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Compare two runs: the patterns that came, went or changed, the largest changes first."""
    with opened(db) as warehouse:
        found = warehouse.diff(before, after, limit or None)
    if as_json:
        terminal.print_json(found)
        return
    terminal.say(found.headline())
    print_records(found.columns, found.patterns)
