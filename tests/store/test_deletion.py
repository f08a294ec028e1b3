"""Deleting transactions, and erasing them from the file."""

import stat
from pathlib import Path

import pytest

import skybasket
from helpers import ROOT, cli, cli_json, plain_duckdb, query, stored_lines, write_text
from skybasket import InputError

DB = "warehouse.duckdb"
LINES = (
    "order_id,sku,product_name,profit,day,customer / 1,T,Old tea,4,2025-01-01,ann@example.com / "
    "2,T,Old tea,4,2025-01-02,Bo / 2,J,Jam,oops,2025-01-02,Bo / 3,T,Tea,4,2025-02-01,Bo / "
    "4,H,Ham,oops,2025-02-02,ann@example.com / 5,H,Ham,1,2025-02-03,ann@example.com,stray / "
    "6,H,Ham,9,2025-02-03,17850"
)


@pytest.fixture
def shop(warehouse):
    warehouse.load(write_text(LINES), skip_bad_rows=True)
    return warehouse


def rejected(warehouse):
    return [row["line"] for row in warehouse.sql("SELECT line FROM mining.rejects ORDER BY line")]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "left", "lines"),
    [
        ({"transaction": [2, "6"]}, ["1", "3"], [6, 7]),
        ({"transaction": [1, 5]}, ["2", "3", "6"], [4, 6]),
        ({"transaction": 1}, ["2", "3", "6"], [4, 6, 7]),
        ({"customer": "ann@example.com"}, ["2", "3", "6"], [4]),
        ({"customer": ["17850.0", "Bo"]}, ["1"], [6, 7]),
        ({"before": "2025-02-01"}, ["3", "6"], [6, 7]),
        ({"keep_days": 1}, ["6"], [7]),
    ],
)
def test_transactions_go_with_their_rejected_rows(shop, options, left, lines):
    run = shop.mine("d")
    patterns, done = run.patterns(), shop.delete("d", **options)
    assert ([line[0] for line in stored_lines(shop, "d")], rejected(shop)) == (left, lines)
    assert (done.version, done.removed, run.patterns()) == (2, 4 - len(left), patterns)
    assert shop.delete("d", **options).version == 2


def test_a_label_goes_with_the_lines_that_gave_it(shop):
    assert shop.items("d")[0].label == "Old tea"
    shop.delete("d", before="2025-02-01")
    assert {one.label for one in shop.items("d")} == {"Tea", "Ham"}


def test_a_later_transaction_takes_no_deleted_ones_number(shop):
    shop.delete("d", transaction="1")
    run = shop.mine("d", top_k=1)
    shop.load(write_text("order_id,sku,profit,day,customer / 7,J,50,2025-03-01,Bo"), "d", append=True)
    assert [line[::2] for line in stored_lines(shop, "d")] == [("2", 4), ("3", 4), ("6", 9), ("7", 50)]
    changes = {row["items"][0]: row for row in shop.diff(run, shop.mine("d", top_k=1)).patterns}
    assert changes["J"]["utility_before"] == 0


def test_mining_the_file_does_not_bring_them_back(shop):
    shop.delete("d", customer="Bo")
    with pytest.raises(InputError, match="deleted from"):
        shop.mine("d.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to delete"),
        ({"customer": ""}, "empty"),
        ({"customer": "Ann"}, "keeps none"),
        ({"before": "soon"}, "a whole day"),
        ({"before": "2025"}, "needs times"),
    ],
)
def test_a_deletion_that_makes_no_sense(on_disk, options, message):
    with pytest.raises(InputError, match=message):
        on_disk.delete("paper", **options)


def test_an_erased_customer_leaves_no_trace_in_the_file():
    cli("load", write_text(LINES), "--skip-bad-rows")
    cli("mine", "d")
    assert (
        "Found nothing for 'nobody'"
        in cli("delete", "d", "--customer", "ann@example.com", "--customer", "nobody").stdout
    )
    assert b"ann@example" in Path(DB).read_bytes()
    Path(DB).chmod(0o640)
    assert cli_json("compact")["bytes_after"] == Path(DB).stat().st_size
    assert b"ann@example" not in Path(DB).read_bytes()
    assert (stat.S_IMODE(Path(DB).stat().st_mode), sorted(map(str, Path().iterdir()))) == (0o640, ["d.csv", DB])
    assert cli_json("mine", "d")["run_id"] == 2


OWN = """
CREATE SCHEMA own; CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE SEQUENCE own.ids START 5;
CREATE TABLE own.z (id INT PRIMARY KEY DEFAULT nextval('own.ids'), how mood CHECK (how <> 'sad'), twice AS (2 * id));
CREATE TABLE own.a (z INTEGER REFERENCES own.z (id), big HUGEINT); CREATE INDEX by_big ON own.a (big);
INSERT INTO own.z (how) VALUES ('glad'); INSERT INTO own.a VALUES (5, 1e30);
CREATE VIEW best AS SELECT max(utility) FROM warehouse.mining.patterns; CREATE MACRO half(x) AS x / 2;
COMMENT ON TABLE own.z IS 'mine'; COMMENT ON COLUMN own.a.big IS 'large'
"""


def test_compacting_keeps_all_that_the_user_has(on_disk):
    on_disk.mine("paper").publish("marts.best")
    on_disk.sql(OWN)
    asked = (
        "FROM own.z, own.a, best, marts.best AS published, (SELECT half(3)), mining.score('paper', ['a']) ORDER BY ALL"
    )
    tags = "SELECT tags FROM duckdb_databases() WHERE database_name = 'warehouse'"
    before = query(DB, asked), query(DB, tags)
    on_disk.compact()
    assert (query(DB, asked), query(DB, tags)) == before
    assert on_disk.sql("INSERT INTO own.z (how) VALUES ('glad') RETURNING id") == [{"id": 6}]
    assert on_disk.mine("paper").publish("marts.best")


def test_a_file_that_the_caller_has_open_is_not_replaced(on_disk):
    with plain_duckdb(DB) as connection:
        for warehouse in (on_disk, skybasket.connect(connection)):
            with pytest.raises(InputError, match="no connection of yours"):
                warehouse.compact()
    assert "no database" in cli("compact", "--db", "typo.duckdb", code=2).stderr


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_a_released_store_can_be_synced_and_deleted_from(revision):
    with plain_duckdb(DB) as connection:
        connection.execute((ROOT / f"tests/fixtures/store_{revision}.sql").read_text())
        patterns = connection.sql("FROM mining.patterns ORDER BY ALL").fetchall()
    warehouse = skybasket.connect(DB)
    asked = (
        "SELECT transaction, item, label, utility, time, customer, group_values ->> '$.*' AS groups FROM mining.lines"
    )
    asked += " WHERE dataset = 'shop' ORDER BY ALL"
    lines, [group] = (
        warehouse.sql(asked),
        warehouse.sql("FROM mining.datasets WHERE dataset = 'shop'")[0]["group_columns"],
    )
    first, second, *_ = dict.fromkeys(line["transaction"] for line in lines)

    assert warehouse.delete("shop", transaction=first).removed == 1
    lines = [line for line in lines if line["transaction"] != first]
    assert warehouse.sql(asked) == lines

    lines = [line for line in lines if line["transaction"] != second] + [lines[-1] | {"transaction": "new"}]
    rows = (
        f"{x['transaction']},{x['item']},{x['utility']},{x['time'] or ''},{x['customer'] or ''},{x['groups'][0] or ''}"
        for x in lines
    )
    file = write_text(" / ".join([f"order id,sku,utility,date,customer,{group}", *rows]))
    summary = warehouse.load(file, "shop", sync="all", group=group, utility="utility", where="true")
    assert (summary.transactions_added, summary.transactions_removed) == (1, 1)
    warehouse.compact()
    assert sorted(map(str, warehouse.sql(asked))) == sorted(map(str, lines))
    assert query(DB, "FROM mining.patterns ORDER BY ALL") == patterns
