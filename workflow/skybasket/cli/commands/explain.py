"""`skybasket explain`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import print_items
from skybasket.cli.params import Db, Json, Within, opened, option
from skybasket.spec.formats import estimate, ratio

MOST_PARTS = 6  # Items with a column in the table of groups.


def explain(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset.")],
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="The itemset, by ids or labels.")],
    *,
    group: Annotated[str | None, option("Look only at this group.", "GROUP")] = None,
    limit: Annotated[int, option("List this many transactions, or with 0 all.", "N", min=0)] = 10,
    scope: Within,
    db: Db,
    as_json: Json = False,
) -> None:
    """Show what any itemset earns, item by item, how it compares with chance, and the transactions behind it."""
    with opened(db) as warehouse:
        found = warehouse.explain(dataset, items, group=group, limit=limit or None, **scope)
    if as_json:
        terminal.print_json(found)
        return
    terminal.say(found.headline())
    if found.expected_support is None and len(found.items) > 1:
        terminal.notice("There is no expected support: so many items have too many splits to try. Name fewer.")
    print_items(found.columns, found.items)
    if found.groups:
        labels = [part.label for part in found.items]
        titles = labels if len(set(labels)) == len(labels) else [part.item for part in found.items]
        terminal.say("")
        terminal.table([
            {"in": one.group_key, "utility": one.utility, "support": one.support}
            | {"lift": terminal.figure(ratio, one.lift), "by chance": terminal.figure(estimate, one.expected_support)}
            | {"adjusted lift": terminal.figure(ratio, one.adjusted_lift)}
            | {f"from {title}": part.utility for title, part in zip(titles[:MOST_PARTS], one.items, strict=False)}
            for one in found.groups
        ])  # fmt: skip
    if found.transactions:
        terminal.say("\nWhere they earn most:")
        terminal.table(found.transactions)
