"""`skybasket track`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import PREVIEW, describe, print_records
from skybasket.cli.params import Db, Json, Output, Target, WhichRun, Within, opened, option
from skybasket.cli.sparklines import print_track


def track(
    run: WhichRun = None,
    *,
    limit: Annotated[
        int | None,
        option(
            "This many patterns, or with 0 all. By default 20, and all as JSON, in a file or in a table.", "N", min=0
        ),
    ] = None,
    item: Annotated[list[str] | None, option("Only patterns with this item. Repeatable.", "ITEM")] = None,
    each: Annotated[bool, option("List each period or group on a row of its own.", None, None, "--each")] = False,
    output: Output = None,
    target: Target,
    scope: Within,
    db: Db,
    as_json: Json = False,
) -> None:
    """Follow a run's patterns through every month, or as --by says, and mark those that rise or fade."""
    places = " and ".join(map(str, filter(None, (output, target["table"]))))
    with opened(db) as warehouse:
        found = warehouse.run(run, but_rules=True)
        wanted = PREVIEW if limit is None and not (as_json or places) else limit
        points = found.track(limit=wanted, item=item, output=output, **target, **scope)
    if as_json:
        terminal.print_json(points)
    elif places:
        terminal.notice(f"Wrote {len(points):,} rows to {places}.")
    else:
        terminal.say(describe(found))
        if each:
            print_records(points.columns, points, found.names_apart())
        elif points:
            terminal.say("How many of each 1,000 transactions have the pattern:")
            print_track(points, found.names_apart())
            if points.periods and not any(point.trend for point in points):
                terminal.say("None of these rises or fades beyond chance.")
        if wanted and wanted < points.total:
            terminal.notice(f"These are the best {wanted:,} of {points.total:,}. For all, add --limit 0.")
    for note in points.notes:
        terminal.notice(note)
