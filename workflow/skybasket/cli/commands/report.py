"""`skybasket report`."""

from pathlib import Path
from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, WhichRun, opened, option


def report(
    run: WhichRun = None,
    path: Annotated[Path, option("The file to write.", "FILE", None, "--output", "-o")] = Path("report.html"),
    limit: Annotated[
        int | None, option("Hold about this many rows, or with 0 all. By default, up to 40,000.", "N", min=0)
    ] = None,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """Write a run's report: one HTML file that works offline."""
    with opened(db) as warehouse:
        found = warehouse.run(run)
        found.report(path, limit)
    terminal.print_json({"run_id": found.run_id, "path": path}) if as_json else terminal.say(
        f"Wrote the report of run {found.run_id} to {path}."
    )
