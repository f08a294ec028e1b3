"""`skybasket publish`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.params import AllOf, Db, Given, Json, WhichRun, opened
from skybasket.common.wording import counted
from skybasket.spec.options import PublishOptions


def publish(
    run: WhichRun = None,
    *,
    target: Annotated[Given, AllOf(PublishOptions, but=("keep_newer",), wording="target")],
    db: Db,
    as_json: Json = False,
) -> None:
    """Put a run's patterns in a table of your own. Readers never see half of them."""
    table = PublishOptions.of(target).table
    with opened(db) as warehouse:
        found = warehouse.run(run)
        is_written = found.publish(**target)
    if as_json:
        terminal.print_json(
            {"run_id": found.run_id, "table": table, "pattern_count": found.pattern_count, "published": is_written}
        )
    elif is_written:
        terminal.say(f"Published {counted(found.pattern_count, found.kind.noun)} of run {found.run_id} to {table}.")
    else:
        terminal.say(f"{table} has the {found.kind.noun}s of run {found.run_id} already.")
