"""Reading from and publishing to real SQLite and PostgreSQL."""

import json
import threading
import uuid
from decimal import Decimal as D
from pathlib import Path

import pytest
import sqlalchemy as sa

from helpers import PAPER_LINES, cli, stored_lines, write_csv
from skybasket import InputError, SkybasketError


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    if request.param == "sqlite":
        return f"sqlite:///{Path('shop.db').resolve()}"
    server, name = request.getfixturevalue("postgres"), f"shop_{uuid.uuid4().hex}"
    execute(server, f"CREATE DATABASE {name}")
    return server.removesuffix("postgres") + name


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        for statement in statements:
            result = connection.execute(sa.text(statement))
        return [tuple(row) for row in result] if result.returns_rows else None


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


def test_decimals_are_exact_on_both_paths(warehouse, postgres, monkeypatch):
    from skybasket.servers import Server

    query = "SELECT 1 AS tid, 'a' AS item, 1234567890123.456789::NUMERIC AS utility, DATE '2025-03-01' AS day"
    for name in ("copied", "streamed"):
        warehouse.load(query=query, url=postgres, name=name, where="month(day) = 3")
        assert stored_lines(warehouse, name) == [("1", "a", D("1234567890123.456789"))]
        monkeypatch.setattr(Server, "has_copy", property(lambda _: False, lambda *_: None), raising=False)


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
    with pytest.raises(InputError, match="--overwrite"):
        run.publish("precious", url)
    assert execute(url, "SELECT * FROM precious") == [(1,)]
    run.publish("precious", url, overwrite=True)
    execute(url, "CREATE VIEW best AS SELECT items, utility FROM precious")
    on_disk.mine("paper", top_k=1).publish("precious", url)
    [(items, utility)] = execute(url, "SELECT * FROM best")
    assert (json.loads(items) if isinstance(items, str) else items, utility) == (list("abde"), 37)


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
