"""`skybasket run`."""

from pathlib import Path
from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.listing import print_records
from skybasket.cli.params import Db, Json, opened, option


def run(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="JOB.toml", help="The job file.")],
    *,
    check: Annotated[bool, option("Only check the file.", None, None, "--check")] = False,
    db: Db,
    as_json: Json = False,
) -> None:
    """Load, mine, publish and report as a job file says. A retry is safe."""
    from skybasket.jobs.job_file import read_job
    from skybasket.jobs.steps import run_job

    job = read_job(path)
    if check:
        terminal.print_json({"status": "valid"}) if as_json else terminal.say(f"{path} is valid.")
        return
    # An option on the command line wins over the file, and the file over the environment.
    typed = {name: db[name] for name in db if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"}
    with opened(db | job.connection | typed) as warehouse:
        result = run_job(job, warehouse)
    if as_json:
        terminal.print_json(result)
        return
    if result["load"]:
        terminal.say(str(result["load"]))
    if result["delete"]:
        terminal.say(str(result["delete"]))
    terminal.table([{key.replace("_", " "): value for key, value in step.items()} for step in result["runs"]])
    for place in result["items"]:
        terminal.say(f"Wrote the items' figures to {place}.")
    for command in ("recommend", "backtest"):
        for number, listing in enumerate(result[command], 1):
            terminal.say(f"\n[[{command}]] {number}:")
            print_records(listing.columns, listing)
            for note in listing.notes if command == "backtest" else ():
                terminal.say(note)
    for number, rows in enumerate(result["sql"], 1):
        terminal.say(f"\n[[sql]] {number}:")
        terminal.table(rows)
    if result["compact"]:
        terminal.say(str(result["compact"]))
