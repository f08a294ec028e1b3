"""Tables that their own libraries wrote, here and on a real S3 server, and other places where warehouses keep lines."""

import os
import subprocess
import sys
import uuid
from datetime import date, datetime
from decimal import Decimal as D
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from helpers import cli, cli_json, plain_duckdb, stored_lines
from skybasket import InputError, SkybasketError

pytestmark = pytest.mark.filterwarnings("ignore:Delete operation did not match")


def lines(*rows):
    names = ("order_id", "sku", "profit", "day")
    kinds = (pa.int64(), pa.string(), pa.decimal128(9, 2), pa.date32())
    rows = [(order, sku, D(profit), date(2025, 3, day)) for order, sku, profit, day in rows]
    return pa.table(list(zip(*rows, strict=True)), pa.schema(zip(names, kinds, strict=True)))


FIRST = lines((1, "tea", "4", 1), (1, "jam", "3", 1), (2, "tea", "4", 2), (3, "ham", "9", 3))
CORRECTED = lines((2, "tea", "2.5", 2))
AT_LAST = [("1", "jam", 3), ("1", "tea", 4), ("2", "tea", D("2.5"))]


@pytest.fixture
def bucket(seaweed, monkeypatch):
    """A new folder in one bucket, since the server takes long to make room for each."""
    for name, value in seaweed.items():
        monkeypatch.setenv(name, value)
    server = pyarrow.fs.S3FileSystem(
        endpoint_override=seaweed["AWS_ENDPOINT_URL"],
        region="us-east-1",
        allow_bucket_creation=True,
        request_timeout=60,
    )
    server.create_dir("shop")
    return server, f"shop/{uuid.uuid4().hex}"


@pytest.fixture(params=["here", "s3"])
def place(request):
    return f"s3://{request.getfixturevalue('bucket')[1]}/lake" if request.param == "s3" else str(Path("lake").resolve())


def iceberg_catalog(place):
    settings = {"s3.endpoint": os.environ.get("AWS_ENDPOINT_URL", ""), "s3.region": "us-east-1"}
    catalog = SqlCatalog("shop", uri="sqlite:///catalog.db", warehouse=place, **settings)
    catalog.create_namespace("shop")
    return catalog


@pytest.mark.parametrize("settings", [{}, {"delta.enableDeletionVectors": "true"}], ids=["plain", "deletion vectors"])
def test_a_delta_table_after_updates_and_deletes(warehouse, place, settings):
    folder, storage = f"{place}/orders", {"allow_http": "true"}
    deltalake.write_deltalake(folder, FIRST, partition_by="day", configuration=settings, storage_options=storage)
    assert warehouse.load(folder, sync="all").transactions == 3
    table = deltalake.DeltaTable(folder, storage_options=storage)
    table.update({"profit": "2.5"}, predicate="order_id = 2")
    table.delete("order_id = 3")
    summary = warehouse.load(folder, sync="3d")
    assert (summary.transactions_replaced, summary.transactions_removed) == (1, 1)
    assert (stored_lines(warehouse, "orders"), summary.last_time) == (AT_LAST, datetime(2025, 3, 2))


def test_an_iceberg_table_after_updates_and_deletes(warehouse, place):
    table = iceberg_catalog(place).create_table("shop.orders", FIRST.schema)
    with table.update_spec() as partitions:
        partitions.add_identity("day")
    table.append(FIRST)
    earlier = table.metadata_location
    table.overwrite(CORRECTED, overwrite_filter="order_id == 2")
    table.delete("order_id == 3")
    with table.update_schema() as schema:
        schema.rename_column("sku", "item")
    assert warehouse.load(table.location()).last_time == datetime(2025, 3, 2)
    assert stored_lines(warehouse, "orders") == AT_LAST
    assert warehouse.load(earlier, "earlier").transactions == 3


def test_an_iceberg_folder_that_held_another_table_is_not_guessed_at(warehouse):
    catalog = iceberg_catalog(str(Path("lake").resolve()))
    old = catalog.create_table("shop.orders", FIRST.schema)
    for _ in range(3):
        old.append(FIRST)
    catalog.drop_table("shop.orders")
    catalog.create_table("shop.orders", FIRST.schema).append(CORRECTED)
    with pytest.raises(InputError, match="which of its versions is current"):
        warehouse.load(old.location())


def test_a_table_with_a_log_is_never_summed_file_by_file(warehouse, place):
    for rows in (FIRST, CORRECTED):
        deltalake.write_deltalake(f"{place}/orders", rows, mode="overwrite", storage_options={"allow_http": "true"})
    parts = f"{place}/orders/*.parquet" if "://" in place else list(Path(place).glob("orders/*.parquet"))
    for source in (place, parts):
        with pytest.raises(InputError, match="orders is a Delta table"):
            warehouse.load(source, "d")


@pytest.mark.parametrize(("module", "command"), [("deltalake", "deltalake"), ("pyiceberg.table", "pyiceberg")])
def test_a_missing_library_gives_the_command_that_installs_it(warehouse, monkeypatch, module, command):
    deltalake.write_deltalake("deltalake", FIRST)
    table = iceberg_catalog(str(Path("lake").resolve())).create_table("shop.orders", FIRST.schema)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"`pip install {command}`"):
        warehouse.load(module if module == "deltalake" else table.location())


def test_files_and_folders_on_s3(warehouse, bucket):
    server, name = bucket
    pq.write_to_dataset(FIRST, f"{name}/orders", partition_cols=["day"], filesystem=server)
    for file, text in {"a.csv": "1,tea,4", "b.csv": "2,jam,x", "products.txt": None}.items():
        with server.open_output_stream(f"{name}/exports/{file}") as stream:
            stream.write((f"order_id,sku,profit\n{text}\n" if text else "sku,aisle\ntea,Drinks\n").encode())
    summary = warehouse.load(f"s3://{name}/orders/", catalog=f"s3://{name}/exports/products.txt", levels="aisle")
    assert (summary.dataset, summary.total_utility, summary.last_time, summary.levels) == (
        "orders", 20, datetime(2025, 3, 3), {"aisle": 1},
    )  # fmt: skip
    with pytest.raises(InputError, match=f"s3://{name}/exports/b.csv, line 2"):
        warehouse.load(f"s3://{name}/exports/*.csv", "d")
    assert [warehouse.mine(f"s3://{name}/exports/a.csv").metadata["dataset_version"] for _ in range(2)] == [1, 1]
    with pytest.raises(InputError, match="There is nothing at"):
        warehouse.load(f"s3://{name}/typo.csv")


def test_no_credential_is_stored_or_printed(bucket, seaweed):
    server, name = bucket
    pq.write_table(FIRST, f"{name}/orders.parquet", filesystem=server)
    deltalake.write_deltalake(f"s3://{name}/delta", FIRST, storage_options={"allow_http": "true"})
    Path("job.toml").write_text(f'dataset = "d"\n[load]\nfile = "s3://{name}/delta"\nsync = "3d"\n')
    key, secret = seaweed["AWS_ACCESS_KEY_ID"], seaweed["AWS_SECRET_ACCESS_KEY"]
    wrong = os.environ | {"AWS_SECRET_ACCESS_KEY": f"{secret}-wrong"}
    outputs = [
        cli("load", f"s3://{name}/orders.parquet", "--json"),
        cli("run", "job.toml", "--json"),
        cli("run", "job.toml", code=1, env=wrong),
        cli("load", f"s3://{key}:{secret}@{name}/orders.parquet", code=2),
        cli("load", f"s3://{name}/orders.parquet?secret_key={secret}", code=2),
        cli("loads", "--json"),
    ]
    written = "".join(done.stdout + done.stderr for done in outputs).encode() + Path("warehouse.duckdb").read_bytes()
    assert (key.encode() in written, b"s3cret" in written) == (False, False)


def test_a_pyarrow_dataset(warehouse):
    pq.write_to_dataset(FIRST, "orders", partition_cols=["day"])
    dataset = pyarrow.dataset.dataset("orders", partitioning="hive")
    assert warehouse.load(dataset, "d").last_time == datetime(2025, 3, 3)
    assert warehouse.load(dataset.filter(pyarrow.dataset.field("order_id") > 1), "d", sync="all").total_utility == 13
    assert warehouse.mine(dataset, top_k=1).patterns()[0].utility == 9


def test_a_table_in_another_duckdb_file(warehouse):
    with plain_duckdb("shop.duckdb") as shop:
        shop.register("first", FIRST)
        shop.execute("CREATE SCHEMA s; CREATE TABLE s.lines AS SELECT * REPLACE (day::TIMESTAMPTZ AS day) FROM first")
        shop.execute("CREATE TABLE products AS SELECT 'tea' AS sku, 'Drinks' AS aisle")
    content = Path("shop.duckdb").read_bytes()
    catalog = "SELECT sku, upper(aisle) AS aisle FROM products"
    warehouse.load("shop.duckdb", table="s.lines", catalog=catalog, levels="aisle", sync="2d")
    assert warehouse.sql("SELECT category FROM mining.categories") == [{"category": "DRINKS"}]
    assert Path("shop.duckdb").read_bytes() == content
    with plain_duckdb("shop.duckdb") as shop:
        shop.execute("DELETE FROM s.lines WHERE order_id = 3; UPDATE s.lines SET profit = 2.5 WHERE order_id = 2")
    assert warehouse.load(url="duckdb:///shop.duckdb", query="FROM s.lines", name="lines", sync="2d").lines_read == 1
    assert stored_lines(warehouse, "lines") == AT_LAST
    with pytest.raises(InputError, match="typo"):
        warehouse.load("shop.duckdb", table="typo")


def test_a_locked_duckdb_file_may_be_tried_again(warehouse):
    code = "import duckdb, sys; c = duckdb.connect('shop.duckdb'); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(SkybasketError, match="lock") as error:
            warehouse.load("shop.duckdb", table="lines")
    assert error.value.exit_code == 1


def test_a_catalog_may_be_a_query_whose_text_is_not_stored():
    pq.write_table(FIRST, "orders.parquet")
    catalog = "SELECT 'tea' AS sku, 'Drinks' AS aisle WHERE 'hunter2' <> ''"
    assert cli_json("load", "orders.parquet", "--catalog", catalog, "--levels", "aisle")["levels"] == {"aisle": 1}
    assert b"hunter2" not in Path("warehouse.duckdb").read_bytes()
