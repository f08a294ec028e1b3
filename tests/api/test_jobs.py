"""Job files."""

import os
import shutil
import sqlite3
from pathlib import Path

import pytest
import sqlalchemy as sa

from helpers import PAPER_LINES, ROOT, cli, cli_json, query, write_csv
from skybasket import InputError
from skybasket.jobs.job_file import read_job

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


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ("[[mine]]\nscheduler = 5", "scheduler must be text"),
        ("[load]\nfile = 'a.csv'\ncatalog = 5", "catalog must be text"),
        ("[load]\nfile = 'a.csv'\nsync = 3", "such as 3d"),
        ("[[rules]]\nname = '7'", "more than digits"),
        ("[[mine]]\npublish = { table = 't', min_rows = 2, allow_empty = true }", "contradict"),
        ("[delete]\nbefore = 'soon'", "a whole day"),
        ("keep_days = 0", "at least 1"),
    ],
)
def test_checking_finds_what_would_fail_at_night(section, problem):
    Path("job.toml").write_text(f'dataset = "d"\n{section}\n')
    with pytest.raises(InputError, match=problem):
        read_job("job.toml")


@pytest.mark.parametrize("password", ["p@ss/word", "100%41 ?#:&é"])
def test_any_password_may_be_in_a_url(monkeypatch, password):
    monkeypatch.setenv("DB_LOGIN", password)
    monkeypatch.setenv("HOST", "db:5432/shop")
    url = "postgresql://etl:${DB_LOGIN}@${HOST}?sslpassword=${DB_LOGIN}"
    Path("job.toml").write_text(f'dataset = "d"\n[load]\ntable = "t"\nurl = "{url}"')
    job = read_job("job.toml")
    parsed = sa.make_url(job.settings["load"]["url"])
    assert (parsed.password, parsed.query["sslpassword"], parsed.host, parsed.database) == (
        password,
        password,
        "db",
        "shop",
    )
    assert job.masked(f"wrong: {password}") == "wrong: ***"


def test_a_job_deletes_publishes_and_runs_sql():
    rows = [(*line, f"2025-03-0{line[0][1]}", f"buyer-{line[0]}") for line in PAPER_LINES]
    write_csv("d.csv", rows, ("tid", "item", "utility", "day", "customer"))
    Path("job.toml").write_text(
        """
        dataset = "d"
        keep_days = 6
        compact = true
        load = { file = "d.csv" }
        delete = { customer = ["buyer-T7"] }
        mine = { name = "best", top_k = 1, track = { by = "week", table = "weeks" } }
        items = { table = "figures" }
        sql = { query = "SELECT support, utility FROM mining.score('d', ['a', 'b'])" }
        """
    )
    done = cli_json("run", "job.toml")
    assert (done["load"]["transactions"], done["delete"]["removed"], done["sql"]) == (
        6,
        1,
        [[{"support": 3, "utility": 26}]],
    )
    assert query("warehouse.duckdb", "SELECT (SELECT count(*) FROM figures), sum(support) FROM weeks") == [(6, 2)]
    assert b"buyer-T7" not in Path("warehouse.duckdb").read_bytes()
    assert "Compacted the database" in cli("run", "job.toml").stdout
