"""`skybasket runs`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import options_text
from skybasket.cli.params import Db, Json, Limit, opened


def runs(
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="Only this dataset's runs.")] = None,
    limit: Limit = 0,
    *,
    db: Db,
    as_json: Json = False,
) -> None:
    """List the runs, newest first."""
    with opened(db, must_exist=True) as warehouse:
        found = warehouse.runs(dataset, limit or None)
    if as_json:
        terminal.print_json([run.metadata for run in found])
        return
    rows = []
    for run in found:
        started, finished = run.metadata["started_at"], run.metadata["finished_at"]
        rows.append(
            {
                "run": str(run.run_id),
                **({"name": run.name} if any(one.name for one in found) else {}),
                "dataset": f"{run.dataset} v{run.metadata['dataset_version']}",
                "command": "mine" if run.kind.noun == "pattern" else run.metadata["mode"],
                "options": options_text(run),
                "status": run.status,
                "patterns": run.pattern_count,
                "started (UTC)": started,
                "seconds": finished and (finished - started).total_seconds(),
            }
        )
    terminal.table(rows)
    if not found:
        terminal.notice("There are no runs. Start one with `skybasket mine`.")
