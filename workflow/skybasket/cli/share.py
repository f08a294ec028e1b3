"""The commands that pass results on."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from skybasket.cli import output, params
from skybasket.cli.params import DEFAULT_DB, opened, option
from skybasket.errors import InputError
from skybasket.wording import counted


def report(
    run: params.WhichRun = None,
    path: Annotated[Path, option("The file to write.", "FILE", None, "--output", "-o")] = Path("report.html"),
    db: params.Db = DEFAULT_DB,
    lock_timeout: params.LockTimeout = 60,
    as_json: params.Json = False,
) -> None:
    """Write a run's report: one HTML file that works offline."""
    with opened(db, lock_timeout) as warehouse:
        found = warehouse.run(run)
        found.report(path)
    output.print_json({"run_id": found.run_id, "path": path}) if as_json else output.say(
        f"Wrote the report of run {found.run_id} to {path}."
    )


def export(
    run: params.WhichRun = None,
    path: Annotated[
        Path | None, option("The file to write. By default, standard output.", "FILE", None, "--output", "-o")
    ] = None,
    format: Annotated[
        str | None,
        option("csv, parquet, json, jsonl, xlsx or spmf. By default, as the file's name ends.", "FORMAT"),
    ] = None,
    limit: Annotated[int | None, option("Only the first N patterns.", "N", min=1)] = None,
    dataset: Annotated[str | None, option("Write this dataset's lines instead of patterns.", "DATASET")] = None,
    db: params.Db = DEFAULT_DB,
    lock_timeout: params.LockTimeout = 60,
    as_json: params.Json = False,
) -> None:
    """Write a run's patterns, or a dataset's lines, to a file."""
    if dataset and (run or limit):
        raise InputError("--dataset writes all of a dataset's lines. It goes with no run and no --limit.")
    path = None if str(path) == "-" else path
    format = format or (None if path else "json" if as_json else "csv")
    if not path and format in ("parquet", "xlsx") and sys.stdout.isatty():
        raise InputError(f"{format} is not text. Name a file with --output.")
    with tempfile.TemporaryDirectory() as folder:
        target = path or Path(folder, "export")
        with opened(db, lock_timeout) as warehouse:
            if dataset:
                warehouse.export_dataset(dataset, target, format)
            else:
                warehouse.run(run).export(target, format, limit)
        if path:
            output.print_json({"path": path}) if as_json else output.say(f"Wrote {path}.")
            return
        with target.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


def publish(
    table: Annotated[str, option("The table to replace, as table or schema.table.", "TABLE")],
    run: params.WhichRun = None,
    url: Annotated[str | None, option("The SQLAlchemy URL of its database. By default, it is in --db.", "URL")] = None,
    overwrite: Annotated[
        bool, option("Also replace a table that skybasket did not create.", None, None, "--overwrite")
    ] = False,
    db: params.Db = DEFAULT_DB,
    lock_timeout: params.LockTimeout = 60,
    as_json: params.Json = False,
) -> None:
    """Put a run's patterns in a table of your own. Readers never see half of them."""
    with opened(db, lock_timeout) as warehouse:
        found = warehouse.run(run)
        found.publish(table, url, overwrite)
    if as_json:
        output.print_json({"run_id": found.run_id, "table": table, "pattern_count": found.pattern_count})
    else:
        output.say(f"Published {counted(found.pattern_count, 'pattern')} of run {found.run_id} to {table}.")
