"""The sections on large files, and on what the checks cost."""

import sys
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

import generate
from measure import Rows, Timing, fresh, in_turns, skybasket, table, timed
from reference import SHARED
from skybasket import connect

UNCHECKED = """
import sys, duckdb
file, columns, label = sys.argv[1:]
with duckdb.connect("fresh.duckdb") as connection:
    connection.execute(f'''
        SET enable_progress_bar = false;
        BEGIN;
        CREATE TEMP TABLE raw AS SELECT {columns} FROM '{file}';
        CREATE TABLE items AS SELECT item, (row_number() OVER ())::INTEGER AS item_id, {label} FROM raw GROUP BY item;
        CREATE TABLE orders AS SELECT id, (row_number() OVER ())::INTEGER AS tid FROM raw GROUP BY id;
        CREATE TABLE lines AS SELECT item_id, tid, sum(amount)::BIGINT AS amount
            FROM raw JOIN items USING (item) JOIN orders USING (id) GROUP BY ALL;
        COMMIT
    ''')
"""
CSV_COLUMNS = '"Order ID" AS id, SKU AS item, Description, (Quantity * Price::DECIMAL(9, 2) * 100)::BIGINT AS amount'


def scale() -> str:
    def rows() -> Rows:
        before = None
        for transactions in (100_000, 1_000_000, 10_000_000):
            [timing] = in_turns(
                partial(fresh, generate.quest(transactions), "--min-utility", "0.05%", "--memory-limit", "4GB")
            )
            phases = [timing.run[f"{phase}_seconds"] for phase in ("sql", "search", "write")]
            yield (
                f"{connect('fresh.duckdb').datasets()[0]['lines']:,}", f"{timing.run['pattern_count']:,}", timing,
                f"{timing.seconds / before:.1f}x" if before else "", f"{timing.seconds - sum(phases):.1f}",
                *(f"{seconds:.1f}" for seconds in phases), f"{timing.megabytes:,.0f}",
            )  # fmt: skip
            before = timing.seconds

    return table(
        "lines | patterns | whole process, s | step | start and load | SQL | search | write | peak, MB", rows(), words=0
    )


def large_csv() -> Path:
    """The 10 million Quest-style lines as a shop would export them."""
    if not (path := Path("large.csv")).exists():
        duckdb.sql(
            f"""COPY (SELECT 'INV-0-' || tid AS "Order ID", 'SKU-' || item AS "SKU",
            'Product number ' || item AS "Description", 1 + item % 5 AS "Quantity",
            (utility / 4)::DECIMAL(9, 2) AS "Price" FROM '{generate.quest(1_000_000)}') TO '{path}'"""
        )
    return path


def loading() -> str:
    def unchecked(*arguments: object) -> Timing:
        Path("fresh.duckdb").unlink(missing_ok=True)
        if (timing := timed([sys.executable, "-c", UNCHECKED, *arguments])).failure:
            raise SystemExit(timing.failure)
        return timing

    def checked(file: Path) -> Timing:
        Path("fresh.duckdb").unlink(missing_ok=True)
        return skybasket("load", file, "--db", "fresh.duckdb")

    def rows() -> Rows:
        for name, file, *selected in (
            ("Parquet of whole numbers", generate.quest(1_000_000), "tid AS id, item, utility AS amount", ""),
            ("CSV with text ids and labels", large_csv(), CSV_COLUMNS, "any_value(Description)"),
        ):
            bare, ours = in_turns(partial(unchecked, file, *selected), partial(checked, file), repeats=5)
            yield (
                name, f"{file.stat().st_size / 1e6:,.0f}", bare, ours, f"**{ours.seconds / bare.seconds:.2f}x**",
                f"{bare.megabytes:,.0f}", f"{ours.megabytes:,.0f}",
            )  # fmt: skip

    return table("file | MB | unchecked SQL, s | `load`, s | ratio | SQL, peak MB | `load`, peak MB", rows())


WITHOUT_CHECKS = """
from skybasket.cli import main
from skybasket.loading import pipeline
from skybasket.loading.columns import hints

pipeline.check_lines = lambda _, lines: lines
hints.hint_columns = lambda *_: {}
main()
"""


def checks() -> str:
    """The checks' whole cost, with that of reading the columns that only they need."""

    def load(program: str, file: Path) -> Timing:
        Path("fresh.duckdb").unlink(missing_ok=True)
        timing = timed([sys.executable, "-c", program, "load", file, "--db", "fresh.duckdb"])
        if timing.failure:
            raise SystemExit(timing.failure)
        return timing

    def rows() -> Rows:
        for name in ("superstore.csv.gz", "online_retail.csv.gz", "journey_lines.parquet"):
            programs = ("from skybasket.cli import main; main()", WITHOUT_CHECKS)
            pairs = [[load(one, SHARED / "data" / name).seconds for one in programs] for _ in range(40)]
            share = median(1 - bare / whole for whole, bare in pairs)
            yield name, f"{min(whole for whole, _ in pairs):.2f}", f"{share:.0%}"

    return table("file | fastest load, s | the checks' share", rows())
