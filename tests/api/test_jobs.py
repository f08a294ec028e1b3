"""Job files."""

import os
import shutil
import sqlite3
from pathlib import Path

from helpers import PAPER_LINES, ROOT, cli, cli_json, query, write_csv

JOB = """
db = "shop.duckdb"
dataset = "orders"
keep_runs = 1

[load]
file = "${FILES}"
append = true

[[mine]]
min-utility = 30
publish = { table = "best", url = "sqlite:///out.db" }

[[mine]]
skyline = true
report = "skyline.html"
"""


def test_a_retry_does_nothing_twice():
    Path("jobs").mkdir()
    Path("jobs/job.toml").write_text(JOB)

    def run():
        result = cli_json("run", "jobs/job.toml", env=os.environ | {"FILES": "day*.csv"})
        return (
            result["load"]["version"],
            [(one["run_id"], one["reused"]) for one in result["runs"]],
            result["pruned_runs"],
        )

    write_csv("jobs/day1.csv", PAPER_LINES[:12])
    assert run() == (1, [(1, False), (2, False)], [])
    assert run() == (1, [(1, True), (2, True)], [])
    write_csv("jobs/day2.csv", PAPER_LINES[12:])
    assert run() == (2, [(3, False), (4, False)], [1, 2])
    assert sqlite3.connect("jobs/out.db").execute("SELECT utility FROM best").fetchall() == [(37,), (31,)]
    assert Path("jobs/skyline.html").exists()


def test_the_example_job():
    shutil.copytree(ROOT / "examples", "examples")
    cli("example")
    for reused in (False, True):
        assert [run["reused"] for run in cli_json("run", "examples/nightly.toml")["runs"]] == [reused] * 4
    assert query("warehouse.duckdb", "SELECT count(*) FROM marts.store_bundles") == [(9,)]


def test_all_problems_are_reported_before_anything_runs():
    Path("job.toml").write_text(
        JOB.replace("skyline = true", "skylin = true\nclosed = 'yes'").replace("= 30", "= '${DB_PASSWORD}'")
    )
    done = cli("run", "job.toml", "--json", code=2, env=os.environ | {"DB_PASSWORD": "hunter2"})
    for problem in (
        "FILES is not set",
        "Did you mean 'skyline'",
        "closed must be true or false",
        "[[mine]] 1: --min-utility",
    ):
        assert problem in done.stderr
    assert '"status": "failed"' in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
    assert os.listdir() == ["job.toml"]


def test_values_of_the_wrong_type_are_named():
    Path("job.toml").write_text(
        'dataset = "d"\n[load]\nfile = 1.5\ngroup = [[1]]\n[[mine]]\ninclude = 1.5\nexclude = true\nalgorithm = []\n'
    )
    errors = cli("run", "job.toml", code=2).stderr
    for key in ("file", "group", "include", "exclude", "algorithm"):
        assert f"{key} must be text" in errors
