"""Delta and Iceberg tables. Their folders also hold rows that were updated or deleted, so their libraries read them."""

import importlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from skybasket.common.errors import InputError, SkybasketError
from skybasket.loading.sources import s3
from skybasket.loading.sources.base import Reading, Want
from skybasket.loading.sources.tables import Scanned

METADATA = ".metadata.json"


def open_table(place: str, reading: Reading) -> Scanned | None:
    """The table that is in a folder or at an s3:// path, or that one of Iceberg's metadata files describes."""
    if place.endswith(METADATA):
        return _Iceberg(place, place, reading)
    if _files_in(place, "_delta_log"):
        return _Delta(place, reading)
    files = _files_in(place, "metadata")
    if any(name.endswith(METADATA) for name in files):
        return _Iceberg(place, _current_metadata(place, files), reading)
    return None


def _files_in(place: str, folder: str) -> dict[str, datetime]:
    """By name, when each was written."""
    if s3.is_s3(place):
        return {one.base_name: one.mtime for one in s3.files_below(f"{place.rstrip('/')}/{folder}")}
    return {one.name: datetime.fromtimestamp(one.stat().st_mtime) for one in Path(place, folder).glob("*")}


def _current_metadata(place: str, files: Mapping[str, datetime]) -> str:
    """Only its catalog knows for certain. The files are numbered, and the last is current unless a commit has failed
    or another table was there before."""
    if "version-hint.text" in files:
        return place
    numbers = {name: int(found[1]) for name in files if (found := re.match(rf"v?(\d+).*{METADATA}$", name))}
    last = [name for name in numbers if numbers[name] == max(numbers.values())]
    if len(last) != 1 or files[last[0]] < max(files[name] for name in numbers):
        raise InputError(
            f"The files of the Iceberg table {place} do not show which of its versions is current. Name the "
            f"*{METADATA} file that its catalog has."
        )
    return f"{place.rstrip('/')}/metadata/{last[0]}"


def _library(module: str, extra: str, place: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise InputError(
            f"{place} is a table in the {extra.title()} format, which needs {package}. Install it with "
            f"`pip install {package}`, or install skybasket with its extra, as in `pip install '.[{extra}]'`."
        ) from None


class _Lake(Scanned):
    def __init__(self, place: str, schema: Any, reading: Reading) -> None:
        super().__init__(place, schema, self._scan, reading)
        self.origin = s3.located(place)
        self.files = [] if s3.is_s3(place) else [self.origin]

    def _scan(self, names: list[str]) -> Any:
        raise NotImplementedError

    def fetch(self, wants: Sequence[Want]) -> None:
        with _reported(self.name):
            super().fetch(wants)


@contextmanager
def _reported(place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each library has errors of its own, and passes on those of its storage.
        raise SkybasketError(s3.masked(f"Could not read {place}, and nothing was changed: {error}")) from None


class _Delta(_Lake):
    def __init__(self, place: str, reading: Reading) -> None:
        deltalake = _library("deltalake", "delta", place)
        options = {"allow_http": "true"} if (s3.endpoint() or "").startswith("http:") else None
        with _reported(place):
            self.table = deltalake.DeltaTable(s3.located(place), storage_options=options if s3.is_s3(place) else None)
            schema = pa.schema(self.table.schema().to_arrow())
        super().__init__(place, schema, reading)

    def _scan(self, names: list[str]) -> Any:
        return self.table.scan(names)


class _Iceberg(_Lake):
    def __init__(self, place: str, metadata: str, reading: Reading) -> None:
        tables = _library("pyiceberg.table", "iceberg", place)
        settings = {"s3.endpoint": s3.endpoint(), "s3.region": s3.region()}
        with _reported(place):
            self.table = tables.StaticTable.from_metadata(
                metadata if s3.is_s3(place) else os.path.abspath(metadata),
                {name: value for name, value in settings.items() if value},
            )
            schema = self.table.schema().as_arrow()
        super().__init__(place, schema, reading)

    def _scan(self, names: list[str]) -> Any:
        return self.table.scan(selected_fields=tuple(names)).to_arrow_batch_reader()
