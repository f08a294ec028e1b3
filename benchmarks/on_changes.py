"""The sections on what a night costs: one sync, and a year of them."""

import shutil
import subprocess
import sys
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import duckdb
import psycopg

import generate
from measure import Rows, Timing, in_turns, skybasket, table
from skybasket import connect

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from servers import running_postgres

DAYS, A_DAY = 100, 10_000  # Of about ten lines each, so that a day is 1% of 10 million lines.
FIRST_DAY = date(2020, 1, 1)
SYNC = ("--name", "orders", "--sync", "1d")


def days(first: int, last: int, night: int = 0) -> str:
    """A query of these days' lines. They repeat after 100 days, under new ids. On any `night` but 0, one order in a
    hundred is gone, and one has another price."""
    file = generate.quest(DAYS * A_DAY)
    changed = f"{night} > 0 AND day = {last - 1} AND tid % 100"
    return f"""
        SELECT day * {A_DAY} + tid % {A_DAY} AS order_id, 'SKU-' || item AS sku, 'Product ' || item AS product_name,
            (utility / 4 + ({changed} = 1)::INTEGER)::DECIMAL(9, 2) AS margin,
            TIMESTAMP '{FIRST_DAY}' + to_days(day::INTEGER) + to_seconds(tid % {A_DAY} * 8) AS sold_at,
            hash(tid) % 50000 AS customer_id
        FROM '{file}' JOIN range({first}, {last + 1}) AS wanted(day) ON day % {DAYS} = tid // {A_DAY}
        WHERE NOT ({changed} = 0) ORDER BY order_id"""


def from_copy(store: str | None, *arguments: object) -> Timing:
    """A command on a copy of a store, or on a new one."""
    Path("night.duckdb").unlink(missing_ok=True)
    if store:
        shutil.copy(store, "night.duckdb")
        subprocess.run(["sync"], check=True)
    return skybasket(*arguments, "--db", "night.duckdb")


def first_night() -> str:
    """A store of the first 100 days."""
    if not Path("first.duckdb").exists():
        duckdb.sql(f"COPY ({days(0, DAYS - 1)}) TO 'first.parquet'")
        skybasket("load", "first.parquet", *SYNC, "--db", "first.duckdb")
    return "first.duckdb"


def syncing() -> str:
    store, source = first_night(), days(0, DAYS, night=1)
    for file in ("source.parquet", "source.csv"):
        duckdb.sql(f"COPY ({source}) TO '{file}'")
    with duckdb.connect("source.duckdb") as connection:
        connection.execute("CREATE OR REPLACE TABLE lines AS FROM 'source.parquet'")

    def rows(url: str) -> Rows:
        for name, arguments in {
            "PostgreSQL, with two indexes": ("--table", "lines", "--url", url),
            "A table in another DuckDB file": ("source.duckdb", "--table", "lines"),
            "Parquet": ("source.parquet",),
            "CSV": ("source.csv",),
        }.items():
            whole, night = in_turns(*(partial(from_copy, one, "load", *arguments, *SYNC) for one in (None, store)))
            figures = ("transactions", "lines", "total_utility")
            assert [night.run[one] for one in figures] == [whole.run[one] for one in figures]
            yield name, whole, night, f"**{night.seconds / whole.seconds:.2f}**"

    with running_postgres() as url:
        with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as server:
            columns = (
                "order_id BIGINT, sku TEXT, product_name TEXT, margin NUMERIC(9, 2), sold_at TIMESTAMP, customer_id INT"
            )
            server.execute(f"CREATE UNLOGGED TABLE lines ({columns})")
            with (
                server.cursor().copy("COPY lines FROM STDIN (FORMAT csv, HEADER)") as copy,
                open("source.csv", "rb") as file,
            ):
                shutil.copyfileobj(file, copy)
            for statement in ("CREATE INDEX ON lines (order_id)", "CREATE INDEX ON lines (sold_at)", "VACUUM ANALYZE"):
                server.execute(statement)
        return table("source | full load, s | sync, s | ratio", rows(url))


def year() -> str:
    """Each night's source is a file of the last two days. Some nights' stores are kept, to time those in turns."""
    shutil.copy(first_night(), "year.duckdb")
    warehouse, sizes, shown = connect("year.duckdb"), {}, (10, 200, 365)
    for night in range(1, 366):
        file = f"night_{night if night in shown else 0}.parquet"
        duckdb.sql(f"COPY ({days(DAYS + night - 2, DAYS + night - 1, night)}) TO '{file}'")
        if night in shown:
            shutil.copy("year.duckdb", f"before_{night}.duckdb")
        summary = warehouse.load(file, "orders", sync="1d", keep_days=DAYS)
        assert summary.first_time.date() == FIRST_DAY + timedelta(night)
        sizes[night] = Path("year.duckdb").stat().st_size / 1e6

    def sync(night: int) -> Timing:
        return from_copy(f"before_{night}.duckdb", "load", f"night_{night}.parquet", *SYNC, "--keep-days", DAYS)

    def mine(night: int) -> Timing:
        return from_copy(f"before_{night}.duckdb", "mine", "orders", "--min-utility", "0.05%")

    syncs, minings = (in_turns(*(partial(step, night) for night in shown), repeats=5) for step in (sync, mine))
    rows = [
        (
            night,
            f"{own.run['lines']:,}",
            own,
            mining,
            f"{sizes[night]:.0f}",
            f"{max(sizes[n] for n in range(1, night + 1)):.0f}",
        )
        for night, own, mining in zip(shown, syncs, minings, strict=True)
    ]
    return table("night | lines | sync, s | `mine`, s | file, MB | largest so far, MB", rows, words=0)
