"""Public datasets with known answers, from the folder of reference data."""

import tomllib
from decimal import Decimal

import pytest

from helpers import SHARED, cli, cli_json, need, query

FILES = [SHARED / name for name in ("cases.toml", "analysis_cases.toml")]
DATASETS = {
    name: (reference["datasets"][name], own)
    for reference in (tomllib.loads(file.read_text()) for file in FILES if file.exists())
    for name in reference["datasets"]
    if (own := [case for case in reference["cases"] if case["dataset"] == name])
}


@pytest.mark.parametrize("name", DATASETS or ["missing"])
def test_cases_of_dataset(name, tmp_path):
    need(all(file.exists() for file in FILES), FILES)
    (dataset, cases), db = DATASETS[name], tmp_path / "cases.duckdb"
    cli("load", dataset["file"], *dataset.get("load", []), "--name", name, "--db", db, cwd=SHARED / "data")
    for case in (case for case in cases if "bundles" in case):
        found = cli_json("bundles", name, *case["options"], "--db", db)["bundles"]
        rows = [
            [one["items"], sorted(one["add_ons"]), one["support"], round(one["expected_support"], 3),
             round(one["excess_utility"], 2)]
            for one in found
        ]  # fmt: skip
        assert rows == case["bundles"], case["name"]
    for case in (case for case in cases if "mine" in case):
        run = cli_json("mine", name, *case["mine"], "--db", db)
        totals = f"SELECT count(*), sum(utility), sum(support) FROM mining.patterns WHERE run_id = {run['run_id']}"
        [(count, utility, support)] = query(db, totals)
        assert (count, utility) == (case["patterns"], Decimal(case["utility"])), case["name"]
        assert support == case.get("support", support), case["name"]
        assert run["pattern_count"] == count
