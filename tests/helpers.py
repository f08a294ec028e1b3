"""What many tests need: files of lines, the command as a real process, and plain DuckDB."""

import ast
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
import xlsxwriter

import oracle
from skybasket import InputError
from skybasket.engine import stacks, worker
from skybasket.mining import pairs

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("SKYBASKET_SHARED", ROOT.parent / "shared"))
SEEDS = range(int(os.environ.get("SKYBASKET_TEST_SEEDS", "3")))
NJIT_SEED, CHECKED_SEED = 1, 2
GAVE_UP = "own compile step failed"
COMMAND = (sys.executable, "-m", "skybasket")
# Root ignores permissions unless it gives up that capability.
WITHOUT_PRIVILEGE = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()

# The papers' worked example: each transaction's quantities, and each item's profit.
PAPER = {
    "T1": {"b": 1, "c": 2, "d": 1, "g": 1},
    "T2": {"a": 4, "b": 1, "c": 3, "d": 1, "e": 1},
    "T3": {"a": 4, "c": 2, "d": 1},
    "T4": {"c": 2, "e": 1, "f": 1},
    "T5": {"a": 5, "b": 2, "d": 1, "e": 2},
    "T6": {"a": 3, "b": 4, "c": 1, "f": 2},
    "T7": {"d": 1, "g": 5},
}
PROFITS = {"a": 1, "b": 2, "c": 1, "d": 5, "e": 4, "f": 3, "g": 1}
PAPER_LINES = [(t, item, count * PROFITS[item]) for t, row in PAPER.items() for item, count in row.items()]


def each_kind(seeds):
    """For a test on random utilities of each kind. Two seeds are left to the runs with kernels built in other ways."""
    only = os.environ.get("SKYBASKET_TEST_ONLY_SEED")
    seeds = [int(only)] if only else [one for one in seeds if one not in (NJIT_SEED, CHECKED_SEED)]
    cases = [
        pytest.param(kind, seed, marks=[pytest.mark.oracle, *[pytest.mark.quick] * ((kind, seed) == ("mixed", 0))])
        for kind in oracle.UTILITIES
        for seed in seeds
    ]
    return pytest.mark.parametrize(("kind", "seed"), cases)


def need(condition, what):
    """Skip a test that lacks something from outside, but never in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    need(shutil.which(name), name)
    return shutil.which(name)


def write_csv(path, rows, header=("transaction", "item", "utility"), encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def write_text(text, path="d.csv"):
    """A file whose lines are separated by ` / `."""
    Path(path).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
    return path


def workbook(name, **sheets):
    with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return name


def offers(warehouse, source, **options):
    """The options that a load offers when it stops, each with its comment. It must have stored nothing."""
    before = warehouse.datasets()
    with pytest.raises(InputError) as error:
        warehouse.load(source, "d", **options)
    assert warehouse.datasets() == before
    found = []
    for keywords, comment in re.findall(r"(?m)^  (\w+=.*?) +# (.*)$", str(error.value)):
        call = ast.parse(f"load({keywords})").body[0].value
        found.append(({one.arg: ast.literal_eval(one.value) for one in call.keywords}, comment))
    assert found, error.value
    return found


def dense_lines(transactions, items, density=0.8, seed=1):
    rng = random.Random(seed)
    return [(t, i, rng.randint(1, 9)) for t in range(transactions) for i in range(items) if rng.random() < density]


def shop_lines(sets, noise=600, seed=1):
    """Lines of small random baskets of 40 items, and then of each set in so many orders. Every line earns 1."""
    rng = random.Random(seed)
    baskets = [rng.sample([f"n{number}" for number in range(40)], rng.randint(1, 6)) for _ in range(noise)]
    baskets += [list(members) for members, orders in sets.items() for _ in range(orders)]
    rng.shuffle(baskets)
    return [(number, item, 1) for number, basket in enumerate(baskets) for item in basket]


def cramp(patch):
    """Make tiny data do what large data does: pause, outgrow its buffers, and be split between threads."""
    patch.setattr(worker, "TIME_SLICE", 1)
    patch.setattr(worker, "BATCH", 2)
    patch.setattr(stacks, "FIRST_ROOM", (1, 1, 1))
    patch.setattr(pairs, "SLICE_PAIRS", 1)


def stored_lines(warehouse, name):
    rows = warehouse.sql(f"FROM mining.lines WHERE dataset = '{name}'")
    return sorted((row["transaction"], row["item"], row["utility"]) for row in rows)


def plain_duckdb(path=":memory:", **options):
    connection = duckdb.connect(str(path), **options)
    connection.execute("SET autoinstall_known_extensions = false")
    return connection


def query(path, sql):
    with closing(plain_duckdb(path, read_only=True)) as connection:
        return connection.execute(sql).fetchall()


def cli(*arguments, code=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "This is a bug" not in done.stderr
    assert GAVE_UP not in done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
