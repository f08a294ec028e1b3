"""`skybasket items`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import PREVIEW, print_items
from skybasket.cli.params import Db, Json, Output, Target, Within, opened, option


def items(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset.")],
    *,
    limit: Annotated[
        int | None,
        option("This many, in each group, or with 0 all. By default 20, and all in a file or table.", "N", min=0),
    ] = None,
    sort: Annotated[
        str, option("utility, support, rest, or loss for the largest losses first.", "MEASURE")
    ] = "utility",
    output: Output = None,
    target: Target,
    scope: Within,
    db: Db,
    as_json: Json = False,
) -> None:
    """List what each item earns, and what the rest of its baskets earn, so that loss leaders show."""
    places = " and ".join(map(str, filter(None, (output, target["table"]))))
    with opened(db) as warehouse:
        wanted = PREVIEW if limit is None and not places else limit
        found = warehouse.items(dataset, limit=wanted, sort=sort, output=output, **target, **scope)
    if as_json:
        terminal.print_json(found)
        return
    if places:
        terminal.notice(f"Wrote {len(found):,} rows to {places}.")
        return
    print_items(found.columns, found)
    if len(found) < found.total:
        terminal.notice(f"These are {len(found):,} of {found.total:,}. For all, add --limit 0.")
    for note in found.notes:
        terminal.notice(note + " To list them first, add --sort loss." * (sort != "loss"))
