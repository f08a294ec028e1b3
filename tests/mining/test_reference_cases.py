"""Public datasets with known answers, from cases.toml in the folder of reference data."""

import tomllib
from decimal import Decimal

import pytest

from helpers import SHARED, cli, cli_json, need, query

CASES = SHARED / "cases.toml"
REFERENCE = tomllib.loads(CASES.read_text()) if CASES.exists() else {"datasets": {"missing": {}}}


@pytest.mark.parametrize("name", REFERENCE["datasets"])
def test_cases_of_dataset(name, tmp_path):
    need(CASES.exists(), CASES)
    dataset, db = REFERENCE["datasets"][name], tmp_path / "cases.duckdb"
    cli("load", dataset["file"], *dataset.get("load", []), "--name", name, "--db", db, cwd=SHARED / "data")
    for case in (case for case in REFERENCE["cases"] if case["dataset"] == name):
        run = cli_json("mine", name, *case["mine"], "--db", db)
        totals = f"SELECT count(*), sum(utility), sum(support) FROM mining.patterns WHERE run_id = {run['run_id']}"
        [(count, utility, support)] = query(db, totals)
        assert (count, utility) == (case["patterns"], Decimal(case["utility"])), case["name"]
        assert support == case.get("support", support), case["name"]
        assert run["pattern_count"] == count
