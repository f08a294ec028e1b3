"""`skybasket diff`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, Limit, opened


def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="A run's id, or a dataset for its newest run.")],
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
    terminal.say(
        f"From run {found.before} to run {found.after}: {found.new:,} new, {found.gone:,} gone, "
        f"{found.left:,} left the list, {found.changed:,} changed, {found.unchanged:,} unchanged."
    )
    figures = ("utility_before", "utility_after", "support_before", "support_after")
    terminal.table([
        {"change": row["change"], "group": row["group_key"], "items": terminal.bundle(row["names"])}
        | {name.replace("_", " "): row[name] for name in figures}
        for row in found.patterns
    ])  # fmt: skip
