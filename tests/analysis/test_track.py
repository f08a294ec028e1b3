"""Patterns over time, and what items earn."""

import random
from decimal import Decimal as D
from pathlib import Path

import numpy as np
import pytest

from helpers import SHARED, cli, cli_json, need, query, write_csv, write_text
from skybasket import InputError
from skybasket.analysis.trend import trends


def year_of_orders():
    """Each month has more orders than the one before, and June has none."""
    rng, lines = random.Random(1), []
    for month in (month for month in range(1, 13) if month != 6):
        shares = {"up": 0.02 * month, "down": 0.3 - 0.025 * month, "flat": 0.2, "spike": 0.6 if month == 12 else 0.1}
        for order in range(150 + 30 * month):
            items = ["bag", *(item for item, share in shares.items() if rng.random() < share)]
            lines += [(f"{month}-{order}", item, 2, f"2025-{month:02}-15", f"S{order % 3}") for item in items]
    return write_csv("d.csv", lines, ("tid", "item", "utility", "date", "store"))


@pytest.mark.quick
def test_every_month_is_there_and_only_real_trends_are_marked(warehouse):
    run = warehouse.mine(year_of_orders(), group="store", max_length=1, until="2025-11")
    points = run.track()
    assert points.values == [f"2025-{month:02}" for month in range(1, 13)]
    assert {one.items[0]: one.trend for one in points} == {
        "up": "rising", "down": "fading", "flat": None, "spike": None, "bag": None,
    }  # fmt: skip
    bags, down = (run.track(item=item) for item in ("bag", "down"))
    assert [(one.support_per_1000, one.utility_per_1000) for one in bags[4:6]] == [(1000, 2000), (None, None)]
    assert (down[-1].transactions, down[-1].support, down[-1].utility) == (510, 0, 0)
    assert {one.trend for one in warehouse.track(run.run_id, by="store")} == {None}
    assert "--until" in points.notes[0]


def test_chance_alone_is_seldom_marked():
    rng, marked = np.random.default_rng(1), 0
    for _ in range(300):
        sizes = rng.integers(20, 2000, rng.integers(2, 30))
        shares = 10 ** rng.uniform(-3, -0.3, 20)
        marked += any(trends(np.array([rng.binomial(sizes, share) for share in shares]), sizes, len(shares)))
    assert marked <= 6


def test_in_a_terminal_a_file_and_a_job():
    cli("mine", year_of_orders(), "--group", "store", "--top-k", 25)
    rows = cli_json("track", 1, "--by", "quarter")
    assert (len(rows), rows[0]["value"], rows[0]["transactions"]) == (25 * 4, "2025-Q1", 630)
    shown = {line.split("  ")[0]: line for line in cli("track").stdout.splitlines()}
    assert "█████ ██████" in shown["bag"]
    assert ("rising" in shown["up"], "fading" in shown["down"], "·" in shown["down"]) == (True, True, True)
    assert "S2" in cli("track", "--by", "store").stdout
    assert "2025-W03" in cli("track", "--by", "week", "--each", "--limit", 1).stdout

    Path("jobs").mkdir()
    write_text("sku,aisle / bag,Bags", "jobs/products.csv")
    Path("jobs/job.toml").write_text(
        'dataset = "j"\n[load]\nfile = "../d.csv"\nupsert = true\ngroup = "store"\ncatalog = "products.csv"\n'
        'levels = ["aisle"]\n[[mine]]\ntop_k = 2\nsince = 2025-03-01\nonly = { store = "S1" }\nlevel = "aisle"\n'
        'track = { by = "quarter", output = "track.parquet" }\n[[items]]\nlast = "4w"\noutput = "items.xlsx"\n'
    )
    assert [cli_json("run", "jobs/job.toml")["runs"][0]["reused"] for _ in range(2)] == [False, True]
    assert query("warehouse.duckdb", "SELECT count(*), max(support), first(items) FROM 'jobs/track.parquet'") == [
        (8, 1440, ["Bags"])
    ]
    assert Path("jobs/items.xlsx").exists()


def test_what_cannot_be_tracked(on_disk):
    run = on_disk.mine("paper")
    for options, message in (({}, "needs times.*time=COLUMN"), ({"level": "aisle"}, "Leave out `level`")):
        with pytest.raises(InputError, match=message):
            run.track(**options)
    on_disk.drop("paper")
    with pytest.raises(InputError, match="was dropped"):
        run.track()


@pytest.mark.quick
def test_items_show_loss_leaders(warehouse):
    warehouse.load(write_text("tid,item,utility / 1,milk,-1 / 1,wine,9 / 1,sofa,-3 / 2,milk,-1 / 2,egg,2 / 3,sofa,-30"))
    found = warehouse.items("d", sort="loss", limit=3)
    assert [(one.item, one.support, one.utility, one.rest_utility, one.loss_leader) for one in found] == [
        ("sofa", 2, -33, 8, False), ("milk", 2, -2, 8, True), ("egg", 1, 2, -1, False),
    ]  # fmt: skip
    assert found.total == len(warehouse.items("d", limit=0)) == 4
    assert "The largest loss is sofa" in warehouse.items("d", limit=1).notes[0]


def test_superstores_tables():
    need((file := SHARED / "data/superstore.csv.gz").exists(), "the reference data")
    cli("load", file, "--utility", "Profit", "--levels", "Category,Sub-Category")
    tables = cli_json("items", "superstore", "--level", "Sub-Category", "--limit", 0)[-1]
    assert [tables["item"], *(round(D(tables[name]), 2) for name in ("utility", "rest_utility"))] == [
        "Tables", D("-17725.48"), D("18308.43"),
    ]  # fmt: skip
    assert [len(cli_json("items", "superstore", *more)) for more in ([], ["--limit", 0])] == [20, 1862]
