"""`skybasket explain`."""

from dataclasses import replace
from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import print_records
from skybasket.cli.params import Db, Json, opened, option
from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import counted
from skybasket.spec.columns import Contribution, columns_of


def explain(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset.")],
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="The itemset, by ids or labels.")],
    *,
    group: Annotated[str | None, option("Look only at this group.", "GROUP")] = None,
    limit: Annotated[int, option("List this many transactions, or with 0 all.", "N", min=0)] = 10,
    db: Db,
    as_json: Json = False,
) -> None:
    """Show what any itemset earns, item by item, and the transactions behind it."""
    with opened(db) as warehouse:
        found = warehouse.explain(dataset, items, group=group, limit=limit or None)
    if as_json:
        terminal.print_json(found)
        return
    terminal.say(f"Together these earn {plain_decimal(found.utility, ',')} in {counted(found.support, 'transaction')}.")
    has_labels = any(part.label != part.item for part in found.items)
    print_records(
        [column for column in columns_of(Contribution) if has_labels or column.name != "label"],
        [replace(part, label="") if part.label == part.item else part for part in found.items],
    )
    if found.transactions:
        terminal.say("\nWhere they earn most:")
        terminal.table(found.transactions)
