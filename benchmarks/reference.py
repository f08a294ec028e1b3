"""The public datasets and their known answers."""

import gzip
import os
import shutil
import tomllib
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from measure import skybasket

SHARED = Path(os.environ.get("SKYBASKET_SHARED", Path(__file__).parents[2] / "shared")).resolve()
LOADED = "loaded.duckdb"


class Answer(NamedTuple):
    patterns: int
    utility: Decimal


def _reference() -> dict[str, Any]:
    first, second = (tomllib.loads((SHARED / name).read_text()) for name in ("cases.toml", "analysis_cases.toml"))
    return {"cases": first["cases"] + second["cases"], "datasets": second["datasets"] | first["datasets"]}


def cases(group: str | None = None) -> dict[str, dict[str, Any]]:
    return {case["name"]: case for case in _reference()["cases"] if group in (None, case["group"])}


def text_file(dataset: str) -> Path:
    """The dataset's file, unzipped so that every program reads the same bytes."""
    source = SHARED / "data" / _reference()["datasets"][dataset]["file"]
    target = Path(source.name.removesuffix(".gz"))
    if not target.exists():
        with gzip.open(source) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return target


def loaded(dataset: str) -> str:
    """The dataset's name in LOADED, once it is there."""
    if not Path(f"{dataset}.loaded").exists():
        options = _reference()["datasets"][dataset].get("load", [])
        skybasket("load", text_file(dataset), *options, "--name", dataset, "--replace", "--db", LOADED)
        Path(f"{dataset}.loaded").touch()
    return dataset


def stored_answer(database: str, run_id: int) -> Answer:
    with closing(duckdb.connect(database, read_only=True)) as connection:
        query = f"SELECT count(*), coalesce(sum(utility), 0) FROM mining.patterns WHERE run_id = {run_id}"
        return Answer(*connection.sql(query).fetchall()[0])


def check(case: dict[str, Any], answer: Answer) -> None:
    if answer != (case["patterns"], Decimal(case["utility"])):
        raise SystemExit(f"{case['name']}: skybasket gave {answer}")
