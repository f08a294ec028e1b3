"""`skybasket show`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.listing import print_run
from skybasket.cli.params import Db, Json, Limit, WhichRun, opened, option
from skybasket.spec.columns import BUNDLES, PATTERNS, RULES

SORTS = " ".join(f"For {kind.noun}s: {', '.join(kind.sorts)}." for kind in (PATTERNS, BUNDLES, RULES))


def show(
    run: WhichRun = None,
    *,
    limit: Limit = 20,
    sort: Annotated[str | None, option(SORTS, "MEASURE")] = None,
    item: Annotated[
        list[str] | None, option("Only patterns with this item, by id or label. Repeatable.", "ITEM")
    ] = None,
    group: Annotated[str | None, option("Only this group's patterns.", "GROUP")] = None,
    ids: Annotated[bool, option("List all of a pattern's ids, not its first labels.", None, None, "--ids")] = False,
    db: Db,
    as_json: Json = False,
) -> None:
    """List a run's patterns, bundles or rules, best first."""
    with opened(db) as warehouse:
        found = warehouse.run(run)
        records = found.patterns(limit or None, sort=sort, item=item, group=group)
    if as_json:
        terminal.print_json(records)
        return
    print_run(found, records, found.names_apart() if records else {}, ids)
    if 0 < limit == len(records) < len(found):
        terminal.notice(f"These are the first {limit:,}. For more: skybasket show {found.run_id} --limit {5 * limit}")
    if found.pattern_count and not records:
        terminal.notice("None of them matches.")
    for advice in [] if found.pattern_count else found.advice(flags=True):
        terminal.notice(advice)
