"""`skybasket publish`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, WhichRun, opened, option
from skybasket.common.wording import counted


def publish(
    table: Annotated[str, option("The table to replace, as table or schema.table.", "TABLE")],
    run: WhichRun = None,
    url: Annotated[str | None, option("The SQLAlchemy URL of its database. By default, it is in --db.", "URL")] = None,
    overwrite: Annotated[
        bool, option("Also replace a table of your own, or of another kind of run.", None, None, "--overwrite")
    ] = False,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Put a run's patterns in a table of your own. Readers never see half of them."""
    with opened(db) as warehouse:
        found = warehouse.run(run)
        found.publish(table, url, overwrite)
    if as_json:
        terminal.print_json({"run_id": found.run_id, "table": table, "pattern_count": found.pattern_count})
    else:
        terminal.say(f"Published {counted(found.pattern_count, found.kind.noun)} of run {found.run_id} to {table}.")
