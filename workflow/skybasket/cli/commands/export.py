"""`skybasket export`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, WhichRun, opened, option
from skybasket.common.errors import InputError


def export(
    run: WhichRun = None,
    path: Annotated[
        Path | None, option("The file to write. By default, standard output.", "FILE", None, "--output", "-o")
    ] = None,
    format: Annotated[
        str | None,
        option("csv, parquet, json, jsonl, xlsx or spmf. By default, as the file's name ends.", "FORMAT"),
    ] = None,
    limit: Annotated[int | None, option("Only the first N patterns.", "N", min=1)] = None,
    dataset: Annotated[str | None, option("Write this dataset's lines instead of patterns.", "DATASET")] = None,
    *,
    db: Db,
    as_json: Json = False,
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
        with opened(db) as warehouse:
            if dataset:
                warehouse.export_dataset(dataset, target, format)
            else:
                warehouse.run(run).export(target, format, limit)
        if path:
            terminal.print_json({"path": path}) if as_json else terminal.say(f"Wrote {path}.")
            return
        with target.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
