"""No command takes a user's file, or the options that a dataset was loaded with."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skybasket
from helpers import COMMAND, PAPER_LINES, WITHOUT_PRIVILEGE, cli, dense_lines, stored_lines, write_csv, write_text
from skybasket import InputError

STORES = "tid,item,profit,store / 1,a,5,East / 2,b,3,West"


def test_no_output_replaces_an_input(warehouse):
    write_text("item,profit / a,2", "p.csv")
    run = warehouse.mine(write_text("tid,item,qty / 1,a,1", "o.csv"), profits="p.csv")
    warehouse.load(write_text("tid,item,qty / 2,a,1", "more.csv"), "o", append=True, profits="p.csv")
    warehouse.load(write_csv("other.csv", PAPER_LINES))
    os.link("o.csv", "hard.csv")
    Path("soft.csv").symlink_to("o.csv")
    warehouse.drop("o")
    for name in ("o.csv", "./o.csv", "hard.csv", "soft.csv", "p.csv", "more.csv", "other.csv"):
        before = Path(name).read_bytes()
        for write in (run.export, run.report, lambda path: warehouse.export_dataset("other", path)):
            with pytest.raises(InputError, match="would be lost"):
                write(name)
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_an_input_is_known_after_its_folder_has_moved(transfer):
    Path("old").mkdir()
    skybasket.connect("old/w.duckdb").mine(write_csv("old/o.csv", PAPER_LINES))
    transfer("old", "new")
    assert "would be lost" in cli("export", "-o", "new/o.csv", "--db", "new/w.duckdb", code=2).stderr


def test_no_output_lands_among_a_folders_parts_or_on_a_database(warehouse):
    Path("lake").mkdir()
    pq.write_table(pa.table({"tid": [1], "item": [1], "utility": [1]}), "lake/0.parquet")
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.execute("CREATE TABLE t (x)")
    run = warehouse.mine("lake")
    for name in ("lake/0.parquet", "lake/1.parquet", "shop.db"):
        with pytest.raises(InputError, match="would be lost"):
            run.export(name, "parquet")
    run.report("lake/report.html")


def test_no_output_replaces_orders_that_were_never_loaded(on_disk):
    run = on_disk.mine("paper")
    with pytest.raises(InputError, match="holds order lines"):
        run.report(write_text(STORES))
    for name in ("out.csv", "out.xlsx", "out.parquet", "out.json", "out.txt"):
        for write in (run.export, lambda path: on_disk.export_dataset("paper", path), run.report, run.export):
            write(name)


def test_a_replaced_output_keeps_its_permissions(on_disk):
    run = on_disk.mine("paper")
    for name, write in {"out.csv": run.export, "out.html": run.report}.items():
        Path(name).touch(0o600)
        write(name)
        assert (Path(name).stat().st_mode & 0o777, Path(name).stat().st_size > 0) == (0o600, True)
    Path("out.csv").chmod(0o400)
    done = subprocess.run([*WITHOUT_PRIVILEGE, *COMMAND, "export", "-o", "out.csv"], capture_output=True, text=True)
    assert (done.returncode, "read-only" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.json", "out.txt"])
@pytest.mark.parametrize("room", [1000, 20_000])
def test_an_export_to_a_full_disk_names_its_file(on_disk, name, room):
    on_disk.mine(write_csv("d.csv", dense_lines(30, 13)), min_utility=1)
    Path(name).write_text("before")

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert f"Cannot write {name}" in cli("export", "-o", name, code=1, preexec_fn=fill_the_disk).stderr
    assert (Path(name).read_text(), list(Path().glob(".skybasket-*"))) == ("before", [])


def test_exported_ids_come_back_the_same(warehouse):
    ids = ["-A", "'-A", "=1+1", "+44", "@home", "'plain", "-5", "''=x"]
    warehouse.load(write_csv("d.csv", [(one, one, 1) for one in ids]))
    warehouse.export_dataset("d", "out.csv")
    warehouse.load("out.csv")
    assert stored_lines(warehouse, "out") == stored_lines(warehouse, "d") == sorted((one, one, 1) for one in ids)


def test_exported_lists_split_into_the_same_items(warehouse):
    warehouse.load(write_csv("d.csv", [("=1", "=a;'-b", 2), ("=2", "'-b;=a", 3)]))
    warehouse.export_dataset("d", "out.csv")
    warehouse.load("out.csv", split=";", count=True)
    assert stored_lines(warehouse, "out") == [(tid, item, 1) for tid in ("=1", "=2") for item in ("'-b", "=a")]


@pytest.mark.parametrize("odd", [0, 1500000001])
def test_ids_that_spmf_cannot_mine_are_renumbered(warehouse, odd):
    warehouse.load(write_csv("d.csv", [(1, odd, 2), (1, 5, 3)]))
    warehouse.export_dataset("d", "out.txt")
    assert Path("out.txt").read_text().splitlines()[1:] == [f"@ITEM=1={odd}", "@ITEM=2=5", "1 2:5:2 3"]


def test_mine_keeps_the_options_of_load(warehouse):
    options = {"group": "store", "where": "store = 'East'"}
    warehouse.load(write_text(STORES), **options)
    for given in ({}, options):
        run = warehouse.mine("d.csv", per_group=True, **given)
        assert (run.metadata["dataset_version"], [p.group_key for p in run.patterns()]) == (1, ["East"])
    write_text(f"{STORES} / 3,a,4,East")
    assert [p.utility for p in warehouse.mine("d.csv").patterns()] == [9]
    with pytest.raises(InputError, match="""with group="store", where="store = 'East'","""):
        warehouse.mine("d.csv", group="store")
    assert warehouse.mine("d.csv", name="all").pattern_count == 2
    assert warehouse.datasets()[1]["total_utility"] == 9


def test_a_dataset_that_mine_made_follows_its_options(warehouse):
    assert [warehouse.mine(write_text(STORES), **options).pattern_count for options in ({"where": "tid = 1"}, {})] == [
        1,
        2,
    ]


def test_mine_does_not_lose_a_profit_frame(warehouse):
    warehouse.load(write_text("tid,item,qty,price / 1,a,1,9"), profits=pa.table({"item": ["a"], "profit": [2]}))
    with pytest.raises(InputError, match="name d in place of the file"):
        warehouse.mine("d.csv")
