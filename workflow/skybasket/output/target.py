"""An output file appears whole or not at all, and never in the place of a database or of order lines."""

import filecmp
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.progress import silent
from skybasket.loading.sources.base import PARQUET_SUFFIXES, Reading
from skybasket.spec.options import ReadOptions

Inputs = Sequence[tuple[str, str]]  # Each dataset with the path of a file that it came from.


def _is_input(target: Path, source: Path) -> bool:
    if os.path.isdir(source):
        return target.is_relative_to(source) and target.suffix.lower() in PARQUET_SUFFIXES
    if not target.exists():
        return False
    if not os.access(source, os.R_OK):
        return source.name == target.name  # It may have moved here with its database.
    return target.samefile(source) or (source.name == target.name and filecmp.cmp(source, target, shallow=False))


def _holds_orders(target: Path, folder: Path) -> bool:
    """Whether a file names an order and an item in its header, and is not a dataset that skybasket exported."""
    from skybasket.loading.columns.order_lines import line_chooser
    from skybasket.loading.sources.files import open_file

    chooser = line_chooser(ReadOptions())
    try:
        source = open_file(str(target), Reading(folder, silent, chooser.score, 3))
    except InputError:
        return False
    is_own = source.is_exported or source.is_numbered
    return not is_own and all(chooser.candidates(source, role) for role in ("transaction", "item"))


def _check(path: Path, target: Path, inputs: Inputs) -> None:
    if (target.exists() and not target.is_file()) or not target.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    for dataset, source in inputs:
        if _is_input(target, Path(source)):
            raise InputError(f"{path} is input of the dataset {dataset!r}, which would be lost. Name another file.")
    if target.exists():
        if not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Name another file.")
        with target.open("rb") as file:
            head = file.read(16)
        if head[8:12] == b"DUCK" or head == b"SQLite format 3\0" or target.suffix == ".wal":
            raise InputError(f"{path} is part of a database, and would be lost. Name another file.")


@contextmanager
def replacing(path: Path, inputs: Inputs) -> Iterator[Path]:
    """A draft that takes the file's place, with its owner and permissions, if all goes well."""
    target = path.expanduser().resolve()
    try:
        _check(path, target, inputs)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".skybasket-") as folder:
            if target.exists() and _holds_orders(target, Path(folder)):
                raise InputError(f"{path} holds order lines, which would be lost. Name another file, or delete it.")
            yield (draft := Path(folder, "draft"))
            if target.exists():
                shutil.copymode(target, draft)
                if sys.platform != "win32":
                    with suppress(PermissionError):  # The group comes first, since only root may give a file away.
                        os.chown(draft, -1, target.stat().st_gid)
                        os.chown(draft, target.stat().st_uid, -1)
            os.replace(draft, target)
    except (OSError, duckdb.IOException) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise SkybasketError(f"Cannot write {path}, and no file was changed: {cause}.") from None
