"""skybasket inside someone else's program: their connection, their frames, their dbt project."""

import decimal
import inspect
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import skybasket
from helpers import PAPER_LINES, ROOT, cli, plain_duckdb, query, shop_lines, stored_lines, write_csv
from skybasket import InputError

COLUMNS = dict(zip(("Order ID", "SKU", "Profit"), map(list, zip(*PAPER_LINES, strict=True)), strict=True))


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow", "relation", "other relation", "table", "query"])
@pytest.mark.quick
def test_sources(warehouse, connection, kind):
    table = pa.table(COLUMNS)
    connection.execute('CREATE SCHEMA shop; CREATE TABLE shop."order lines" AS FROM "table"')
    source = {
        "pandas": {"source": pd.DataFrame(COLUMNS).astype({"SKU": "category", "Profit": object})},
        "polars": {"source": pl.DataFrame(COLUMNS)},
        "arrow": {"source": table},
        "relation": {"source": connection.sql('FROM shop."order lines"')},
        "other relation": {"source": plain_duckdb().from_arrow(table)},
        "table": {"table": "shop.order lines"},
        "query": {"query": 'FROM shop."order lines"; '},
    }[kind]
    warehouse.load(name="d", **source)
    assert stored_lines(warehouse, "d") == sorted(PAPER_LINES)


def test_typed_values_that_are_not_values(warehouse):
    frame = pd.DataFrame(
        {
            "tid": [1.0, None, 3.0, 4.0],
            "item": [456.0, 1.0, 1.0, 1.0],
            "utility": [0.1 + 0.2, 1, float("nan"), float("inf")],
        }
    )
    assert warehouse.load(frame, "d", skip_bad_rows=True).rows_rejected == 3
    assert [(t, i, str(u)) for t, i, u in stored_lines(warehouse, "d")] == [("1", "456", "0.300000")]


def test_results_come_in_the_same_forms(warehouse, on_disk):
    for run in (warehouse.mine("paper.csv", min_utility=30), on_disk.mine("paper", min_utility=30)):
        assert run.to_arrow()["utility"].to_pylist() == list(run.to_pandas()["utility"]) == [37, 31]
        assert run.to_polars()["items"].to_list() == [list("abde"), list("ade")]
        assert run.to_relation().aggregate("sum(utility)").fetchall() == [(68,)]


@pytest.mark.quick
def test_the_connection_is_left_as_it_was(connection, capfd):
    connection.execute(
        "SET default_collation = 'nocase'; SET default_order = 'DESC'; SET preserve_insertion_order = false"
    )
    state = "SELECT name, value FROM duckdb_settings() UNION ALL SELECT name, '' FROM (SHOW ALL TABLES) WHERE temporary"
    before = sorted(connection.sql(state).fetchall())
    with skybasket.connect(connection) as warehouse:
        run = warehouse.mine(write_csv("d.csv", [(1, "a", 1), (1, "B", 2), (2, "A", 5)]), top_k=2)
        assert [p.items for p in run.patterns()] == [["A"], ["B", "a"]]
    assert sorted(connection.sql(state).fetchall()) == before
    assert capfd.readouterr() == ("", "")


def test_an_aborted_transaction_is_reported_and_settings_still_come_back(connection):
    connection.execute("SET default_collation = 'nocase'; BEGIN")
    with pytest.raises(InputError, match="Roll it back"):
        skybasket.connect(connection).load(
            query="SELECT 1 AS tid, 1 AS item, x::INTEGER AS utility FROM (VALUES ('a')) t(x)", name="d"
        )
    assert connection.execute("ROLLBACK; SELECT current_setting('default_collation')").fetchall() == [("nocase",)]


def test_the_callers_decimal_context_changes_nothing(warehouse):
    with decimal.localcontext(prec=4):
        assert warehouse.load(write_csv("d.csv", [(1, "a", 61720), (2, "b", 61729)])).total_utility == 123449
        assert warehouse.mine("d", min_utility="50%").pattern_count == 1


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_an_open_transaction_is_joined(ending):
    with plain_duckdb("own.duckdb") as connection:
        connection.execute("BEGIN; CREATE TABLE orders AS SELECT 1 AS tid, 'a' AS item, 5 AS utility")
        warehouse = skybasket.connect(connection)
        warehouse.load(table="orders")
        for options in ({"item": "nope"}, {"where": "nope > 1"}, {"utility": "item"}):
            with pytest.raises(InputError):
                warehouse.load(table="orders", name="bad", **options)
        warehouse.mine("orders").publish("best")
        connection.execute(ending)
    tables = {name for (name,) in query("own.duckdb", "SELECT table_name FROM duckdb_tables()")}
    assert tables >= {"orders", "best", "runs"} if ending == "COMMIT" else tables == set()


def test_a_file_that_the_caller_has_open_and_threads(on_disk):
    with plain_duckdb("warehouse.duckdb") as connection, ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda k: skybasket.connect("warehouse.duckdb").mine("paper", top_k=k), (1, 2, 3)))
        assert [run.pattern_count for run in runs] == [1, 2, 3]
        assert connection.sql("SELECT count(*) FROM mining.patterns").fetchall() == [(6,)]


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="dbt has no release for Python 3.15")
def test_the_dbt_project_builds():
    project = shutil.copytree(
        ROOT / "examples/dbt", Path("project").resolve(), ignore=shutil.ignore_patterns("*.duckdb")
    )
    cli("example", cwd=project)
    for _ in range(2):
        done = subprocess.run(
            [Path(sys.executable).with_name("dbt"), "build"],
            cwd=project,
            env=os.environ,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout
    db = project / "warehouse.duckdb"
    assert query(db, "SELECT bundle FROM mart_cross_sell WHERE product = 'Brie'") == [
        (["Crackers", "Brie", "Red wine"],)
    ]
    assert query(db, "SELECT count(*) FROM mining.runs") == [(1,)]
    assert query(db, "SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal") == [("v1.0.0+",)]


def test_tools_can_read_every_signature():
    methods = [one for owner in (skybasket.Warehouse, skybasket.Run) for one in vars(owner).values()]
    for function in filter(inspect.isfunction, [skybasket.connect, *methods]):
        assert inspect.signature(function).parameters  # A name imported only for mypy must not raise here.


def test_a_database_in_memory_downloads_nothing():
    setting = "SELECT current_setting('autoinstall_known_extensions') AS downloads"
    assert skybasket.connect(":memory:").sql(setting) == [{"downloads": False}]


def test_rows_in_a_list_are_refused_plainly(warehouse):
    with pytest.raises(InputError, match="may be a table"):
        warehouse.load(PAPER_LINES, "d")
    with pytest.raises(InputError, match="not a dict"):
        warehouse.load([{"item": "tea"}], "d")


def test_a_read_only_connection_says_why_it_cannot_store_a_run(on_disk):
    with plain_duckdb("warehouse.duckdb", read_only=True) as connection, pytest.raises(InputError, match="read-only"):
        skybasket.connect(connection).rules("paper")


@pytest.mark.parametrize(
    "settings", ["SET integer_division = true", "SET TimeZone = 'Asia/Tokyo'; SET lock_configuration = true"]
)
def test_a_connections_settings_change_no_answer(connection, settings):
    orders = "SELECT *, '2025-01-01 20:00+00'::TIMESTAMPTZ AS sold_at, 1 AS utility FROM 'd.csv'"
    write_csv("d.csv", [line[:2] for line in shop_lines({("x", "y"): 30, ("x",): 10}, noise=100)], ("tid", "item"))

    def answers(opened):
        warehouse = skybasket.connect(opened)
        summary = warehouse.load(query=orders, name="d")
        warehouse.rules("d")
        return summary.last_time, opened.sql("SELECT confidence, lift FROM mining.rules ORDER BY ALL").fetchall()

    connection.execute(settings)
    with plain_duckdb() as plain:
        expected = answers(plain)
    assert answers(connection) == expected
    assert 0.75 in [confidence for confidence, _ in expected[1]]


def test_locked_settings_that_would_change_answers_are_named(connection):
    connection.execute("SET default_collation = 'nocase'; SET lock_configuration = true")
    with pytest.raises(InputError, match="default_collation"):
        skybasket.connect(connection).datasets()
