"""The command line, as a real process."""

import calendar
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from helpers import COMMAND, cli, cli_json, dense_lines, write_csv


def test_from_a_file_to_patterns_to_sql(on_disk):
    run = cli_json("mine", "paper.csv", "--min-utility", "30")
    assert (run["run_id"], run["status"], run["pattern_count"]) == (1, "succeeded", 2)
    assert "a + b + d + e" in cli("show").stdout
    assert [p["utility"] for p in cli_json("show", "paper", "--item", "b")] == [37]
    assert cli_json("sql", "SELECT sum(utility) AS total FROM mining.latest_patterns") == [{"total": 68}]
    assert cli("export", "--format", "spmf").stdout == "a b d e #UTIL: 37\na d e #UTIL: 31\n"
    assert cli_json("mine", "paper")["pattern_count"] == 20
    assert "18 new" in cli("diff", 1, 2).stdout
    assert "28 in 3 transactions" in cli("explain", "paper", "a", "d").stdout
    assert "--top-k 20" in cli("runs").stdout
    assert cli_json("prune", "--keep", 1)["dropped_runs"] == [1]
    assert cli_json("drop", "paper", "--with-runs") == {"dropped_dataset": "paper", "dropped_runs": [2]}
    assert cli_json("datasets") == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("load nope.csv", "no file nope.csv"),
        ("load paper.csv", "--replace"),
        ("load paper.csv --name x --item itme", "Did you mean 'item'"),
        ("load paper.csv --name x --utility item --item utility", "is not a number"),
        ("mine papre", "Did you mean 'paper'"),
        ("mine paper --top-k 3 --skyline", "different modes"),
        ("mine paper --min-utility 0", "above zero"),
        ("mine paper --min-utility 1,000", "thousands"),
        ("mine paper --min-support 0.1", "percentage"),
        ("mine paper --min-length 3 --max-length 2", "--max-length"),
        ("mine paper --maximal", "--min-utility"),
        ("mine paper --algorithm p-miner", "--skyline"),
        ("mine paper --algorithm u-vertical --min-utility 5 --closed", "--closed"),
        ("mine paper --per-group", "--group"),
        ("mine paper --where 1=1", "already a dataset"),
        ("mine paper --top-k 3 --top-k=4", "--top-k is given 2 times"),
        ("load paper.csv --name x --where 1=1 --where 2=2", "--where is given 2 times"),
        ("export -o a.csv --output b.csv", "--output is given 2 times"),
        ("show 7", "no run"),
        ("mine paper --top-k many", "Invalid value for"),
        ("export --limit 0", "--limit"),
        ("mine", "Missing argument"),
        ("sql SELEKT", "syntax"),
    ],
)
def test_bad_input(on_disk, command, message):
    before = on_disk.datasets()
    done = cli(*command.split(), code=2)
    assert (message in done.stderr, done.stdout) == (True, "")
    assert (on_disk.datasets(), on_disk.runs()) == (before, [])


def test_reading_commands_create_no_file():
    assert cli_json("datasets") == cli_json("runs") == []
    for command in ("show", "mine nothing", "drop nothing", "load nothing.csv"):
        cli(*command.split(), code=2)
    assert os.listdir() == []


def test_the_environment_names_the_database():
    cli("migrate", env=os.environ | {"SKYBASKET_DB": "other.duckdb"})
    assert os.listdir() == ["other.duckdb"]


def test_users_text_is_printed_literally():
    odd, column = "[red]\x1b[2J':smile:[/x]", 'it"em [b]'
    path = write_csv("[bold]x'.csv", [(1, odd, 1, odd)], ("tid", column, "utility", "shop"))
    commands = [
        ("mine", path, "--item", column, "--group", "shop", "--per-group"),
        ("explain", "[bold]x'", odd),
        ("sql", "FROM mining.lines"),
    ]
    texts = [cli(*command).stdout for command in commands] + [cli("explain", "[bold]x'", odd + "\x07", code=2).stderr]
    for text in texts:
        assert "[red]\\x1b[2J':smile:[/x]" in text
        assert "\x1b" not in text


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_only_what_is_needed_is_imported(on_disk):
    assert not imported("mine", "--help") & {"duckdb", "sqlalchemy", "numba", "numpy", "pyarrow"}
    Path("d.txt").write_text("1 2:3:1 2\n")
    for file in ("paper.csv", "d.txt"):
        assert not imported("mine", file, "--db", "new.duckdb") & {
            "sqlalchemy",
            "alembic",
            "pandas",
            "jinja2",
            "pydantic",
            "distributed",
            "numba",
        }


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command = [*COMMAND, "mine", write_csv("d.csv", dense_lines(2000, 60)), "--min-utility", "20%"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        seen = b""
        while b"Searching" not in seen or b"%" not in seen:
            seen += os.read(ours, 4096)
        process.terminate()
    assert process.returncode == 130


def test_a_transaction_left_open_is_an_error(on_disk):
    assert "COMMIT" in cli("sql", "begin; create table lost as select 1", code=2).stderr
    cli("sql", "begin; create table kept as select 1; commit")
    assert cli_json("sql", "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'") == [
        {"table_name": "kept"}
    ]


def test_a_long_table_is_whole_and_aligned(on_disk):
    on_disk.mine(write_csv("d.csv", [(1, item, 1) for item in "abcdefghij茶"]), min_utility=1)
    _, header, _, *rows = cli("show", "--limit", 0).stdout.splitlines()
    assert (len(rows), {cell_len(row) for row in rows}) == (2**11 - 1, {len(header)})


def test_money_has_the_same_places_in_a_column_and_a_huge_lift_is_in_plain_digits():
    lines = [(t, "tea", 1000) for t in range(40)] + [("big", item, "0.5") for item in "abcdefg"]
    printed = cli("mine", write_csv("d.csv", lines), "--top-k", 3).stdout
    rows = [re.split(r"\s{2,}", line) for line in printed.splitlines() if line.startswith(("tea", "a + "))]
    assert [(row[1], row[4], row[5]) for row in rows] == [
        ("40,000.00", "1,000.00", "1.00"), ("3.50", "3.50", ">1,000,000"), ("3.00", "3.00", ">1,000,000"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "name",
    [lambda month: f"2025-{month:02}", str, calendar.month_name.__getitem__, lambda month: f"{month}/2025"],
    ids=["iso", "number", "name", "with year"],
)
def test_months_are_printed_in_order_each_with_its_best(name):
    """Later months earn more, and the run has more rows than are printed."""
    lines = [(month, item, month, name(month)) for month in range(12, 0, -1) for item in "abc"]
    file = write_csv("d.csv", lines, ("tid", "item", "utility", "month"))
    printed = cli("mine", file, "--group", "month", "--per-group").stdout
    assert re.findall(r"(?m)^(\S+) +a \+ b \+ c ", printed) == [name(month) for month in range(1, 13)]


@pytest.mark.parametrize(("mistake", "named"), [("--top-k x", "--top-k"), ("--bogus", "--bogus")])
def test_a_mistake_in_the_arguments_is_json_too(mistake, named):
    failure = cli_json("mine", "paper", *mistake.split(), code=2)
    assert (failure["status"], named in failure["error"]) == ("failed", True)
