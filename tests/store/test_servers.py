"""Reading from and publishing to real SQLite, PostgreSQL and MariaDB."""

import json
import math
import random
import re
import threading
from decimal import Decimal as D
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from helpers import PAPER_LINES, ROOT, cli, offers, shop_lines, stored_lines, write_csv
from servers import execute, new_database, tables
from skybasket import InputError, SkybasketError
from skybasket.example.groceries import write_example
from skybasket.loading.sources import server_rows
from skybasket.output.publishing import elsewhere
from skybasket.output.publishing.elsewhere import _Writer


def test_tables_and_queries(warehouse, url):
    execute(
        url,
        'CREATE TABLE "Order Lines" ("Order ID" NUMERIC(9, 2), sku TEXT, qty INTEGER, "price %" NUMERIC(20, 6), '
        "shop INTEGER)",
        """INSERT INTO "Order Lines" VALUES (1, '007', 2, 1.234, 10), (1, 'a,"b"\nc', 1, -0.1, 10)""",
        """INSERT INTO "Order Lines" VALUES (2, 'NULL', 1, 5, 9)""",
        "CREATE TABLE profits AS SELECT '007' AS item, 0.5 AS profit",
    )
    warehouse.load(table="Order Lines", url=url, name="d", price="price %", where="shop > 9", group="shop")
    assert stored_lines(warehouse, "d") == [("1", "007", D("2.468")), ("1", 'a,"b"\nc', D("-0.1"))]
    warehouse.load(
        query="""SELECT * FROM "Order Lines" WHERE sku LIKE '0%' AND ':x' <> '';""",
        url=url,
        name="q",
        profits="profits",
    )
    assert stored_lines(warehouse, "q") == [("1", "007", 1)]
    with pytest.raises(InputError, match="missing"):
        warehouse.load(table="missing", url=url)


def test_postgres_values_are_exact_with_any_driver(warehouse, postgres_url):
    execute(
        postgres_url,
        "CREATE TABLE t (tid int, item char(5), utility numeric, store char(8), fee money, sold timestamptz)",
        "INSERT INTO t VALUES (1, 'a', 1234567890123.456789, 'West', 1000.5, '2025-03-01 23:30+00'), "
        "(2, 'b', 2, 'East', 9, '2025-03-02 00:30+00')",
        f"ALTER DATABASE {sa.make_url(postgres_url).database} SET TimeZone = 'Asia/Tokyo'",
    )
    for where in ("store <> 'East'", "fee > '10'", "fee > 10", "day(sold) = 1"):
        warehouse.load(table="t", url=postgres_url, where=where, replace=True)
        assert stored_lines(warehouse, "t") == [("1", "a", D("1234567890123.456789"))]
    assert warehouse.load(table="t", url=postgres_url, utility="fee", replace=True).total_utility == D("1009.5")
    query = "SELECT 1 AS tid, 'a' AS item, 1234567890123.456789::NUMERIC AS utility, DATE '2025-03-01' AS day"
    warehouse.load(query=query, url=postgres_url, name="q", where="month(day) = 3")
    assert stored_lines(warehouse, "q") == [("1", "a", D("1234567890123.456789"))]
    with pytest.raises(InputError, match="unnest"):
        warehouse.load(query="SELECT 1 AS tid, ARRAY['a', 'b'] AS item, 1 AS utility", url=postgres_url, name="d")


def test_mariadb_values_are_exact(warehouse, mariadb_url):
    execute(
        mariadb_url,
        "CREATE TABLE t (tid BINARY(2), item VARBINARY(8), utility FLOAT, paid BIT(1), clock TIME)",
        "INSERT INTO t VALUES (x'ff00', 'ABC', 1234567, 1, '9:30'), (x'fe00', 'ABC', 0.1, 1, '10:30'), "
        "(x'fd00', 'D', 1, 0, '9:00')",
    )
    warehouse.load(table="t", url=mariadb_url, where="paid = 1 AND clock > '9:15'")
    assert stored_lines(warehouse, "t") == [("0xfe00", "ABC", D("0.1")), ("0xff00", "ABC", 1234567)]


def test_a_joined_select_star(warehouse, url):
    execute(
        url,
        "CREATE TABLE orders AS SELECT 1 AS order_id, 'East' AS store",
        "CREATE TABLE items AS SELECT 1 AS order_id, 'a' AS sku, 5 AS profit",
    )
    joined = "SELECT * FROM orders JOIN items ON orders.order_id = items.order_id ORDER BY sku"
    warehouse.load(query=joined, url=url, name="d", group="store")
    assert stored_lines(warehouse, "d") == [("1", "a", 5)]


def test_a_servers_lines_are_checked_too(warehouse, url):
    execute(url, "CREATE TABLE t AS SELECT 1 AS tid, 'a' AS sku, 2 AS qty, 10 AS price, 0.25 AS discount")
    rate = offers(warehouse, None, table="t", url=url)[0][0]
    assert warehouse.load(table="t", url=url, **rate).total_utility == 15


def test_context_from_a_server(warehouse, url):
    execute(
        url,
        "CREATE TABLE sold (tid INTEGER, sku INTEGER, profit INTEGER, sold_at TIMESTAMP, customer_id NUMERIC(9, 1))",
        "INSERT INTO sold VALUES (1, 7, 2, '2024-01-31 23:05:00', 41)",
        "CREATE TABLE products (sku INTEGER, aisle VARCHAR(9))",
        "INSERT INTO products VALUES (7, 'Tins')",
    )
    warehouse.load(table="sold", url=url, catalog="products", levels="aisle")
    [line] = warehouse.sql("SELECT time, customer, category FROM mining.lines, mining.item_categories")
    assert list(map(str, line.values())) == ["2024-01-31 23:05:00", "41", "Tins"]


def test_postgres_zoned_times_and_arrays(warehouse, postgres_url):
    execute(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET TimeZone = 'Asia/Tokyo'")
    rows = "SELECT 1 AS tid, ARRAY['tea', 'milk, whole'] AS items, '2024-01-31 23:05+00'::timestamptz AS sold_at"
    summary = warehouse.load(name="d", query=rows, url=postgres_url, split=",")
    assert (str(summary.last_time), stored_lines(warehouse, "d")[0]) == ("2024-01-31 23:05:00", ("1", "milk, whole", 1))


def test_only_secrets_are_masked(postgres):
    url = postgres.removesuffix("postgres") + "db1?connect_timeout=1"
    assert '"db1" does not exist' in cli("load", "--table", "t", "--url", url, code=1).stderr


def test_a_source_that_drops_mid_stream_changes_nothing(on_disk, postgres):
    query = (
        "SELECT n AS tid, 1 AS item, CASE WHEN n = 90000 "
        "THEN pg_terminate_backend(pg_backend_pid())::INTEGER ELSE 1 END "
        "AS utility FROM generate_series(1, 200000) AS n"
    )
    with pytest.raises(SkybasketError, match="nothing was changed"):
        on_disk.load(query=query, url=postgres, name="paper", replace=True)
    assert stored_lines(on_disk, "paper") == sorted(PAPER_LINES)


def test_passwords_appear_nowhere(postgres):
    password = sa.make_url(postgres).password
    load = (
        "load",
        "--query",
        "SELECT 1 AS tid, 1 AS item, 1 AS utility",
        "--name",
        "d",
        "--replace",
        "--json",
        "--url",
    )
    outputs = [
        cli(*load, postgres),
        cli(*load, postgres.replace(f":{password}", "") + f"?password={password}"),
        cli(*load, postgres.replace(password, password + "-wrong"), code=1),
        cli(*load, postgres.replace(password, f"x@{password}"), code=2),
        cli(*load, postgres.replace("postgresql+psycopg", "nosuch"), code=2),
        cli("load", postgres, code=2),
        cli("datasets", "--json"),
    ]
    assert not any(password in done.stdout + done.stderr for done in outputs)
    assert password.encode() not in Path("warehouse.duckdb").read_bytes()


def test_publishing(on_disk, url):
    execute(url, "CREATE TABLE precious AS SELECT 1 AS x")
    run = on_disk.mine("paper", min_utility=30)
    with pytest.raises(InputError, match="overwrite=True"):
        run.publish("precious", url)
    assert execute(url, "SELECT * FROM precious") == [(1,)]
    run.publish("precious", url, overwrite=True)
    execute(url, "CREATE VIEW best AS SELECT items, utility FROM precious")
    on_disk.mine("paper", top_k=1).publish("precious", url)
    [(items, utility)] = execute(url, "SELECT * FROM best")
    assert (json.loads(items) if isinstance(items, str) else items, utility) == (list("abde"), 37)


@pytest.mark.parametrize("server", [None, "sqlite", "psycopg"])
def test_a_table_that_serves_rules_is_not_replaced_by_another_kind_of_run(request, on_disk, server):
    url = server and new_database(request, server)
    on_disk.rules("paper", min_support=1).publish("served", url)
    patterns = on_disk.mine("paper")

    def runs(column):
        query = f"SELECT DISTINCT run_id FROM served WHERE {column} IS NOT NULL"
        return [row[0] for row in execute(url, query)] if url else [row["run_id"] for row in on_disk.sql(query)]

    done = cli("publish", "--table", "served", *(["--url", url] if url else []), code=2)
    assert "holds rules, and this run has patterns" in done.stderr
    assert runs("consequent") == [1]
    patterns.publish("served", url, overwrite=True)
    assert runs("length") == [2]


def test_bundles_are_published(warehouse, url):
    warehouse.load(write_csv("d.csv", shop_lines({"abc": 30, "ab": 25, "xy": 400})))
    for holdout, holds in ((None, None), ("30%", True)):
        warehouse.bundles("d", max_length=2, holdout=holdout).publish("bundles", url)
        assert execute(url, "SELECT length, holds FROM bundles") == [(2, holds)] * 2


def test_the_manuals_query_serves_a_basket_from_postgres(warehouse, postgres_url):
    with open("groceries.csv", "w") as file:
        write_example(file, 3000)
    execute(postgres_url, "CREATE SCHEMA IF NOT EXISTS marts")
    losing = """"Unit Price" - (SKU LIKE 'DAI-00_' AND Store = 'Harbour')::INTEGER * 5"""
    warehouse.rules("groceries.csv", utility=losing, max_length=3, min_support=40).publish("marts.rules", postgres_url)
    query = re.search(r"```sql\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.DOTALL)[1]
    rng, items = random.Random(1), [one.item for one in warehouse.items("groceries")]
    baskets = [rng.sample([*items, "unknown"], size) for size in (0, 1, 2, 3, 8) for _ in range(10)]
    sources = set()
    with psycopg.connect(re.sub(r"\+\w+:", ":", postgres_url, count=1), cursor_factory=psycopg.RawCursor) as shop:
        for basket, found in zip(baskets, warehouse.recommend("groceries", baskets), strict=True):
            assert shop.execute(query, [basket, 3]).fetchall() == [
                (one.item, one.label, one.score or 0) for one in found
            ]
            sources |= {one.source for one in found}
    assert execute(postgres_url, "SELECT min(score) < 0 FROM marts.rules") == [(True,)]
    assert sources == {"rule", "best seller"}


def test_rules_are_published(warehouse, url):
    warehouse.rules(write_csv("d.csv", shop_lines({"ab": 30}, noise=0))).publish("rules", url)
    assert sorted(execute(url, "SELECT consequent, confidence, seller_rank FROM rules")) == [("a", 1, 1), ("b", 1, 2)]


def test_any_text_and_an_infinite_lift_are_published(warehouse, url):
    basket = [(0, f"{'é☕🍵' * 100}{n}", 1) for n in range(200)]
    run = warehouse.mine(write_csv("d.csv", basket + [(n, "x", 0) for n in range(1, 200)]), top_k=1)
    assert run.patterns()[0].lift == math.inf
    run.publish("best", url)
    [(items, lift)] = execute(url, "SELECT items, lift FROM best")
    assert (json.loads(items) if isinstance(items, str) else items, lift) == (run.patterns()[0].items, None)


@pytest.mark.parametrize("existing", ["nothing", "ours", "theirs"])
@pytest.mark.parametrize("failure", [sa.exc.DataError("", "", Exception("refused")), KeyboardInterrupt()])
def test_a_failed_publish_changes_nothing(on_disk, url, monkeypatch, existing, failure):
    if existing == "ours":
        on_disk.mine("paper", top_k=2).publish("best", url)
    elif existing == "theirs":
        execute(url, "CREATE TABLE best AS SELECT 1 AS run_id")
    before, batches = existing != "nothing" and execute(url, "SELECT run_id FROM best"), _Writer._batches

    def fail_halfway(*arguments):
        yield from batches(*arguments)
        raise failure

    monkeypatch.setattr(_Writer, "_batches", fail_halfway)
    with pytest.raises((SkybasketError, KeyboardInterrupt)):
        on_disk.mine("paper").publish("best", url, overwrite=True)
    assert tables(url) == ["best"] * bool(before)
    assert not before or execute(url, "SELECT run_id FROM best") == before


def test_a_table_that_others_refer_to_stays(on_disk, mariadb_url):
    execute(
        mariadb_url,
        "CREATE TABLE best (id INT PRIMARY KEY) ENGINE InnoDB",
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES best (id)) ENGINE InnoDB",
        "INSERT INTO best VALUES (1)",
    )
    with pytest.raises(SkybasketError, match="nothing was changed"):
        on_disk.mine("paper").publish("best", mariadb_url, overwrite=True)
    assert (execute(mariadb_url, "SELECT * FROM best"), sorted(tables(mariadb_url))) == ([(1,)], ["best", "child"])


@pytest.mark.parametrize("kind", ["text[]", "json"])
def test_both_postgres_drivers_write_the_tables_own_type(on_disk, postgres_url, kind):
    run = on_disk.mine("paper", top_k=1)
    run.publish("best", postgres_url)
    if kind == "json":
        execute(
            postgres_url,
            *(f"ALTER TABLE best ALTER {name} TYPE json USING to_json({name})" for name in ("items", "labels")),
        )
    for driver in ("psycopg", "psycopg2"):
        run.publish("best", re.sub(r"psycopg2?", driver, postgres_url))
        assert execute(postgres_url, "SELECT items, pg_typeof(items)::text FROM best") == [(list("abde"), kind)]


def test_an_unknown_server_is_tried_before_it_is_trusted(on_disk, mariadb_url, monkeypatch):
    monkeypatch.setattr(elsewhere, "DIALECTS", {})
    run = on_disk.mine("paper", top_k=2)
    with pytest.raises(InputError, match="could not stop halfway"):  # MyISAM has no rollback.
        run.publish("best", mariadb_url)
    assert tables(mariadb_url) == []
    for _ in range(2):
        run.publish("best", f"{mariadb_url}?init_command=SET default_storage_engine=InnoDB")
    assert (execute(mariadb_url, "SELECT count(*) FROM best"), tables(mariadb_url)) == ([(2,)], ["best"])


def test_a_query_can_be_read_unwrapped_as_sql_server_needs(warehouse, mariadb_url, monkeypatch):
    monkeypatch.setattr(server_rows, "UNWRAPPED", ("mysql",))
    warehouse.load(query="SELECT 'x' AS note, 5 AS profit, 'a' AS sku, 1 AS tid ORDER BY 1", url=mariadb_url, name="d")
    assert stored_lines(warehouse, "d") == [("1", "a", 5)]


def test_readers_never_see_half_a_table(on_disk, url):
    on_disk.load(write_csv("d.csv", [(1, i, 1) for i in range(14)]))
    runs = [on_disk.mine("d", top_k=k) for k in (11_000, 12_000)]
    runs[0].publish("Best bundles", url)
    publishers = [threading.Thread(target=run.publish, args=("Best bundles", url)) for run in runs * 2]
    for thread in publishers:
        thread.start()
    counts = set()
    while not counts or any(thread.is_alive() for thread in publishers):
        counts.update(*execute(url, 'SELECT count(*) FROM "Best bundles"'))
    assert counts <= {11_000, 12_000}


def test_publishing_in_the_same_file(on_disk):
    on_disk.sql("CREATE TABLE precious AS SELECT 1")
    run = on_disk.mine("paper", min_utility=30)
    for table in ("Precious", "mining.runs"):
        with pytest.raises(InputError):
            run.publish(table, overwrite=table == "mining.runs")
    cli("publish", "--table", "marts.best")
    on_disk.mine("paper", top_k=1).publish("marts.best")
    assert on_disk.sql("SELECT run_id, utility FROM marts.best") == [{"run_id": 2, "utility": 37}]
