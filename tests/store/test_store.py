"""The schema, dataset versions, and what old runs promise."""

import random
import re
import subprocess
from decimal import Decimal as D
from pathlib import Path

import pytest

import skybasket
from helpers import (
    COMMAND,
    PAPER_LINES,
    ROOT,
    WITHOUT_PRIVILEGE,
    cli,
    dense_lines,
    plain_duckdb,
    query,
    stored_lines,
    write_csv,
)
from skybasket import InputError
from skybasket.loading.sources.origin import Origin
from skybasket.loading.write import batch

GOOD = [(list("abde"), 37), (list("ade"), 31)]
LATEST = "SELECT items, utility FROM mining.latest_patterns ORDER BY pattern_id"


def test_plain_duckdb_reads_everything_even_after_a_rename(on_disk):
    on_disk.mine("paper", min_utility=30)
    Path("warehouse.duckdb").rename("other.duckdb")
    assert query("other.duckdb", LATEST) == GOOD
    assert query("other.duckdb", "SELECT count(*) FROM mining.pattern_items") == [(7,)]
    assert query("other.duckdb", "SELECT count(*) FROM mining.pair_twu('paper', 30)") == [(10,)]
    assert query("other.duckdb", "SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal") == [
        ("v1.0.0+",)
    ]


def test_nothing_outside_the_schema_is_touched(warehouse, connection):
    connection.execute("CREATE TABLE runs AS SELECT 1 AS mine; CREATE TEMP TABLE patterns AS SELECT 2")
    warehouse.mine(write_csv("d.csv", PAPER_LINES), min_utility=30)
    outside = "SELECT table_name FROM information_schema.tables WHERE table_schema <> 'mining' ORDER BY 1"
    assert connection.sql(outside).fetchall() == [("patterns",), ("runs",)]
    assert connection.sql(LATEST).fetchall() == GOOD


def test_a_users_table_in_the_schema_is_never_replaced(warehouse, connection):
    connection.execute("CREATE SCHEMA mining; CREATE TABLE mining.patterns AS SELECT 1")
    with pytest.raises(InputError, match="already holds"):
        warehouse.load(write_csv("d.csv", PAPER_LINES))
    assert connection.sql("SELECT table_name FROM duckdb_tables()").fetchall() == [("patterns",)]


def test_a_newer_file_is_refused(on_disk):
    on_disk.sql("UPDATE mining.alembic_version SET version_num = '9999'")
    for command in (["datasets"], ["mine", "paper"], ["migrate"]):
        assert "newer release" in cli(*command, code=2).stderr


@pytest.mark.parametrize("name", ["mining.duckdb", "memory.duckdb", "main.db", 'it\'s "odd" [1].duckdb'])
def test_awkward_file_names(name):
    run = skybasket.connect(name).mine(write_csv("d.csv", PAPER_LINES), min_utility=30)
    assert [(p.items, p.utility) for p in run.patterns()] == GOOD
    run.publish("best")
    assert query(name, "SELECT count(*) FROM best") == [(2,)]
    assert query(name, f"SELECT count(*) FROM {'mining.' * (name == 'mining.duckdb')}mining.pair_twu('d', 30)") == [
        (10,)
    ]


@pytest.mark.quick
def test_the_first_release_database_opens_whole():
    """The dump was written by revision 0001. Every later revision must lead from it to these answers."""
    with plain_duckdb("old.duckdb") as connection:
        connection.execute((ROOT / "tests/fixtures/store_0001.sql").read_text())
    warehouse = skybasket.connect("old.duckdb")
    assert [(d["dataset"], d["version"], d["total_utility"]) for d in warehouse.datasets()] == [("shop", 2, D("100.5"))]
    assert [run.status for run in warehouse.runs()] == ["failed", "succeeded", "succeeded"]
    assert [(p.labels, p.utility) for p in warehouse.run(1).patterns()] == [
        (list("ABDE"), 37),
        (list("ADE"), 31),
    ]
    assert {(p.group_key, p.layer) for p in warehouse.run(2).patterns()} == {
        (g, n) for g in ("odd", "even") for n in (1, 2)
    }
    assert [reject["value"] for reject in warehouse.sql("FROM mining.rejects")] == ["oops"]
    again = warehouse.mine("shop", skyline=True, layers=2, per_group=True)
    assert (again.run_id, warehouse.diff(2, again.run_id).patterns) == (4, [])


@pytest.fixture
def first_release():
    with plain_duckdb("old.duckdb") as connection:
        connection.execute((ROOT / "tests/fixtures/store_0001.sql").read_text())
        connection.execute("UPDATE mining.stored_datasets SET source = ?", [str(Path("shop.csv").resolve())])
    write_csv("shop.csv", PAPER_LINES)
    return Path("old.duckdb")


def test_a_query_upgrades_a_first_release_store_once_its_way_is_cleared(first_release):
    warehouse = skybasket.connect(first_release)
    warehouse.sql("CREATE TABLE mining.rules AS SELECT 1 AS own")
    with pytest.raises(InputError, match="Rename it"):
        warehouse.sql("FROM mining.bundles")
    warehouse.sql("ALTER TABLE mining.rules RENAME TO my_rules")
    assert warehouse.sql("FROM mining.bundles") == []
    assert warehouse.sql("FROM mining.my_rules") == [{"own": 1}]


def test_a_first_release_dataset_keeps_its_file_and_its_options(first_release):
    warehouse = skybasket.connect(first_release)
    with pytest.raises(InputError, match="would be lost"):
        warehouse.run(1).export("shop.csv")
    with pytest.raises(InputError, match="name shop in place of the file"):
        warehouse.mine("shop.csv")
    assert warehouse.datasets()[0]["utility_meaning"] is None
    assert [warehouse.mine("shop.csv", **given).pattern_count for given in ({"where": "item = 'a'"}, {})] == [1, 1]


def test_a_first_release_dataset_goes_on_without_times_until_it_is_given_them(first_release):
    warehouse, header = (
        skybasket.connect(first_release),
        ("transaction", "item", "utility", "parity", "date", "customer"),
    )
    [group] = warehouse.datasets()[0]["group_columns"]
    options = {"name": "shop", "group": f"parity AS {group}"}
    night = write_csv("night.csv", [("T20", "a", 1, "odd", "2025-01-31", "Ann")], header)
    summary = warehouse.load(night, append=True, **options)
    assert (summary.version, summary.last_time, summary.customers) == (3, None, 0)
    for scope, fix in (
        ({"last": "7d"}, "replace=True.*time=COLUMN"),
        ({"level": "mixed"}, "replace=True and levels=A,B,C"),
    ):
        with pytest.raises(InputError, match=fix):
            warehouse.mine("shop", **scope)
    with pytest.raises(InputError, match="Nothing was changed"):
        warehouse.load(write_csv("bare.csv", [("T21", "a", "odd")], (*header[:2], "parity")), append=True, **options)
    assert {one.value for one in warehouse.track(1, by=group)} == {"odd", "even"}
    summary = warehouse.load(night, upsert=True, time="date", **options)
    assert summary.transactions - summary.transactions_without_time == 1


def test_a_batch_for_a_first_release_dataset_is_checked_as_any_other(first_release):
    warehouse = skybasket.connect(first_release)
    group = f"side AS {warehouse.datasets()[0]['group_columns'][0]}"
    file = write_csv("n.csv", [(0, "a", 2, 3, 0.5, "odd")], ("tid", "item", "qty", "price", "discount", "side"))
    with pytest.raises(InputError, match="more than one way"):
        warehouse.load(file, "shop", group=group, append=True)
    assert warehouse.load(file, "shop", group=group, append=True, price="price").total_utility == D("106.5")


def test_a_first_release_database_can_be_read_without_writing_to_it(first_release):
    before = first_release.read_bytes()
    with plain_duckdb(first_release, read_only=True) as connection:
        assert [p.utility for p in skybasket.connect(connection).run(1).patterns()] == [37, 31]
    first_release.chmod(0o444)
    done = subprocess.run(
        [*WITHOUT_PRIVILEGE, *COMMAND, "show", "1", "--db", first_release], capture_output=True, text=True
    )
    assert "A + B + D + E" in done.stdout, done.stderr
    assert first_release.read_bytes() == before


@pytest.mark.quick
def test_runs_outlive_their_dataset(on_disk):
    run = on_disk.mine("paper", min_utility=30)
    before = run.patterns()
    on_disk.load(write_csv("more.csv", [("T8", "A", "0.001"), ("T8", "a", 9)]), "paper", append=True)
    assert run.patterns() == before
    on_disk.load("more.csv", "paper", replace=True)
    assert (run.patterns(), on_disk.mine("paper").metadata["dataset_version"]) == (before, 3)
    on_disk.drop("paper")
    assert (run.patterns(), on_disk.datasets()) == (before, [])
    assert on_disk.drop("paper", with_runs=True) == [1, 2]


@pytest.mark.quick
def test_append_never_doubles(warehouse):
    warehouse.load(write_csv("d.csv", PAPER_LINES[:12]))
    for version in (2, 2):
        summary = warehouse.load(write_csv("more.csv", [*PAPER_LINES[9:], ("T8", "h", "0.5")]), "d", append=True)
        assert summary.version == version
        assert stored_lines(warehouse, "d") == sorted([*PAPER_LINES, ("T8", "h", D("0.5"))])
    for changed in ([("T7", "d", 5)], [("T7", "d", 5), ("T7", "g", 6)], [("T8", "h", "0.5"), ("T8", "i", 0)]):
        with pytest.raises(InputError, match="different lines"):
            warehouse.load(write_csv("bad.csv", [("T9", "a", 1), *changed]), "d", append=True)
    assert warehouse.datasets()[0]["transactions"] == 8


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_load_in_many_slices_keeps_every_line(warehouse, monkeypatch, shuffled):
    monkeypatch.setattr(batch, "SLICE_LINES", 20)
    lines = dense_lines(40, 4)
    if shuffled:
        random.Random(1).shuffle(lines)
    files = [write_csv("a.csv", lines[:70]), write_csv("b.csv", lines[70:])]
    warehouse.load(files, name="d", transaction="transaction")
    more = [(t + 100, item, utility) for t, item, utility in lines]
    warehouse.load(write_csv("c.csv", lines + more + more), name="d", append=True)
    expected = [*lines, *((t, item, 2 * utility) for t, item, utility in more)]
    assert stored_lines(warehouse, "d") == sorted((str(t), str(item), utility) for t, item, utility in expected)


def test_refresh_keeps_the_version_of_equal_data(warehouse):
    def version(lines, header=("tid", "item", "utility", "label")):
        return warehouse.load(write_csv("d.csv", lines, header), refresh=True).version

    lines = [(*line, "name") for line in PAPER_LINES]
    assert [
        version(lines),
        version(lines[::-1]),
        version(lines[:-2]),
        version([(*line[:3], "new") for line in lines[:-2]]),
    ] == [1, 1, 2, 3]


def test_mining_a_file_follows_it(warehouse):
    def version(path):
        return warehouse.mine(path).metadata["dataset_version"]

    assert [
        version(write_csv("d.csv", PAPER_LINES)),
        version("d.csv"),
        version(write_csv("d.csv", PAPER_LINES[1:])),
    ] == [1, 1, 2]
    Path("elsewhere").mkdir()
    with pytest.raises(InputError, match=re.escape("was loaded from")):
        warehouse.mine(write_csv("elsewhere/d.csv", PAPER_LINES))
    warehouse.load(write_csv("more.csv", [("T9", "a", 1)]), "d", append=True)
    with pytest.raises(InputError, match="has appended lines"):
        warehouse.mine("d.csv")


def test_mine_refuses_a_name_that_was_taken_while_it_read_its_file(warehouse, connection, monkeypatch):
    Path("elsewhere").mkdir()
    other, real_open = write_csv("elsewhere/d.csv", PAPER_LINES), Origin.open

    def open_late(*arguments):
        monkeypatch.setattr(Origin, "open", real_open)
        skybasket.connect(connection).load(other)
        return real_open(*arguments)

    monkeypatch.setattr(Origin, "open", open_late)
    with pytest.raises(InputError, match="was loaded from"):
        warehouse.mine(write_csv("d.csv", PAPER_LINES[:1]))
    assert stored_lines(warehouse, "d") == sorted(PAPER_LINES)


def test_overlapping_files_in_one_append_count_once(warehouse):
    files = [
        write_csv(f"{n}.csv", lines) for n, lines in enumerate((PAPER_LINES[:12], PAPER_LINES[9:], PAPER_LINES[9:]))
    ]
    warehouse.load(files, "d", append=True)
    assert stored_lines(warehouse, "d") == sorted(PAPER_LINES)


def test_refresh_sees_what_a_condition_depends_on(warehouse, connection):
    connection.execute("CREATE TABLE blocked AS SELECT 'a' AS id")
    options = {"refresh": True, "where": "item NOT IN (SELECT id FROM blocked)"}
    assert warehouse.load(write_csv("d.csv", PAPER_LINES), **options).items == 6
    connection.execute("INSERT INTO blocked VALUES ('b')")
    assert warehouse.load("d.csv", **options).items == 5


def test_a_dataset_named_like_its_file_keeps_its_options(warehouse):
    warehouse.load(write_csv("orders", PAPER_LINES), where="item = 'g'")
    assert warehouse.mine("orders").pattern_count == 1


def test_prune(on_disk):
    for _ in range(4):
        on_disk.mine("paper")
    assert on_disk.prune(older_than_days=1) == []
    assert on_disk.prune(keep=2) == [1, 2]
    assert on_disk.prune(older_than_days=0) == [3]
    assert on_disk.sql("SELECT DISTINCT run_id FROM mining.stored_patterns") == [{"run_id": 4}]
    assert on_disk.run().patterns(1)[0].items == list("abde")
