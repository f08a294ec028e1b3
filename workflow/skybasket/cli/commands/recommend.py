"""`skybasket recommend`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import describe, print_items
from skybasket.cli.params import AllOf, Db, Given, Json, opened
from skybasket.spec.options import RecommendOptions


def recommend(
    dataset: Annotated[
        str, typer.Argument(metavar="DATASET", help="The dataset, whose live or newest rules are used.")
    ],
    items: Annotated[list[str] | None, typer.Argument(metavar="ITEM...", help="The basket, by ids or labels.")] = None,
    *,
    asked: Annotated[Given, AllOf(RecommendOptions, wording="recommend")],
    db: Db,
    as_json: Json = False,
) -> None:
    """Suggest what to add to a basket, and say why. Where rules give too few, best sellers follow."""
    with opened(db) as warehouse:
        found = warehouse.recommend(dataset, items or [], **asked)
        run = warehouse.run(found.run_id)
    if as_json:
        terminal.print_json(found)
    else:
        terminal.say(describe(run))
        print_items(found.columns, found)
    if not found:
        terminal.notice("There is nothing to suggest: of the items in that run, no other earns anything here.")
