"""The sections that compare skybasket with itself."""

import os
import re
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

import generate
from measure import Rows, Timing, fresh, in_turns, skybasket, table, timed
from reference import LOADED, SHARED, cases, check, loaded, stored_answer
from skybasket import connect
from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.store.scope import Scope
from skybasket.store.session import Session

BASELINE = """
import duckdb, numba, sqlalchemy, typer

@numba.njit(cache=True)
def kernel(x):
    return x + 1

kernel(1)
"""


def search(dataset: object, *options: object, threads: int = 2) -> Timing:
    """One run on a loaded dataset, timed by its search phase."""
    timing = skybasket("mine", dataset, *options, "--threads", threads, "--db", LOADED)
    timing.seconds = timing.run["search_seconds"]
    return timing


def threads() -> str:
    searches = {
        "chess_negative, minimum 50,000": (loaded("chess_negative"), "--min-utility", 50_000),
        "t10i4d100k, minimum 450": (loaded("t10i4d100k"), "--min-utility", 450),
        "connect, minimum 9,000,000": (loaded("connect"), "--min-utility", 9_000_000),
        "10M Quest-style lines, minimum 0.05%": (generate.quest(1_000_000), "--min-utility", "0.05%"),
        "dense, top 100": (generate.dense(3000, 23), "--top-k", 100),
        "dense with one heavy subtree, top 100": (generate.dense(6000, 24, anchor=20), "--top-k", 100),
    }

    def rows() -> Rows:
        for name, options in searches.items():
            one, two = in_turns(partial(search, *options, threads=1), partial(search, *options))
            yield name, f"{two.run['pattern_count']:,}", one, two, f"{one.seconds / two.seconds:.2f}x"

    text = table("search | patterns | one thread, s | two threads, s | ratio", rows())
    skybasket("prune", "--keep", 1, "--db", LOADED)
    return text


def top_k() -> str:
    def rows() -> Rows:
        for dataset, k in (
            ("retail", 1000),
            ("retail", 10_000),
            ("retail", 100_000),
            ("bms", 1000),
            ("online_retail", 1000),
        ):
            run_id = search(loaded(dataset), "--top-k", k).run["run_id"]
            [row] = connect(LOADED).sql(f"SELECT min(utility) AS least FROM mining.patterns WHERE run_id = {run_id}")
            rising, fixed = in_turns(
                partial(search, dataset, "--top-k", k), partial(search, dataset, "--min-utility", row["least"])
            )
            both = (f"{timing.seconds + timing.run['sql_seconds']:.2f}" for timing in (rising, fixed))
            yield dataset, f"{k:,}", rising, fixed, f"{rising.seconds / fixed.seconds:.1f}x", *both

    return table(
        "dataset | k | top-k search, s | threshold search, s | ratio | top-k with SQL, s | threshold with SQL, s",
        rows(),
    )


def constraints() -> str:
    def checked(case: dict) -> Timing:
        timing = search(loaded(case["dataset"]), *case["mine"])
        check(case, stored_answer(LOADED, timing.run["run_id"]))
        return timing

    [base] = in_turns(partial(checked, cases()["online-threshold"]))

    def rows() -> Rows:
        yield "online-threshold", f"{base.seconds:.3f}", ""
        for name, case in cases("constraints").items():
            [timing] = in_turns(partial(checked, case))
            yield name, f"{timing.seconds:.3f}", f"{timing.seconds / base.seconds:.1f}x"

    return table("case | search, s | of online-threshold", rows())


def groups() -> str:
    skybasket("load", generate.quest(100_000), "--name", "shops", "--group", "tid % 1000", "--replace", "--db", LOADED)
    options = ("mine", "shops", "--top-k", 10, "--min-length", 2, "--min-support", 2, "--threads", 2, "--db", LOADED)
    timings = in_turns(partial(skybasket, *options), partial(skybasket, *options, "--per-group"))
    rows = (
        (name, timing, f"{timing.run['search_seconds']:.2f}")
        for name, timing in zip(("as one", "as 1,000 groups"), timings, strict=True)
    )
    return table("1M lines, top 10 | whole process, s | search, s", rows)


def startup() -> str:
    data, options = SHARED / "data", ("--min-utility", 30, "--db", "paper.duckdb")
    skybasket(
        "load",
        data / "paper_lines.csv",
        "--profits",
        data / "paper_profits.csv",
        "--name",
        "paper",
        "--replace",
        *options[2:],
    )
    Path("baseline.py").write_text(BASELINE)
    timed([sys.executable, "baseline.py"])
    command = Path(sys.executable).with_name("skybasket")
    programs = ([sys.executable, "baseline.py"], [command, "mine", "paper", *options], [command, "--help"])
    baseline, ours, helping = in_turns(*(partial(timed, program) for program in programs), repeats=9)

    def rows() -> Rows:
        yield "a script that imports duckdb, sqlalchemy, typer and numba, and calls a cached kernel", baseline
        yield f"mining the papers' example: **{ours.seconds / baseline.seconds:.2f}x** that", ours
        yield "`--help`", helping
        with tempfile.TemporaryDirectory() as cold:
            for name, more in (
                ("the first run ever", []),
                ("then the first with `--closed` or `--maximal`", ["--closed"]),
                ("then the first by a paper's algorithm", ["--algorithm", "u-vertical"]),
            ):
                yield f"{name}, which compiles", timed(["env", f"SKYBASKET_CACHE_DIR={cold}", *programs[1], *more])

    return table("process | s", rows())


SCOPES = ("", "--last 90d", "--only store_id=367", "--by month", "--level mixed", "--level product_category")


def scopes() -> str:
    lines, products = (SHARED / "data" / f"journey_{name}.parquet" for name in ("lines", "products"))
    context = ("--group", "store_id", "--catalog", products, "--levels", "department,product_category,product_type")
    skybasket("load", lines, "--name", "journey", *context, "--replace", "--db", "journey.duckdb")
    commands = [f"mine journey --top-k 100 {scope}".strip() for scope in SCOPES]
    commands += ["items journey --level product_category", "track journey --by week"]
    timings = in_turns(*(partial(skybasket, *command.split(), "--db", "journey.duckdb") for command in commands))
    rows = (
        (
            f"`{re.sub(' journey| --top-k 100', '', command)}`",
            timing,
            f"{timing.seconds / timings[0].seconds:.1f}x",
            f"{timing.megabytes:,.0f}",
        )
        for command, timing in zip(commands, timings, strict=True)
    )
    return table("command | s | of the first | peak, MB", rows)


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


def large_csv() -> str:
    def rows() -> Rows:
        for copies in (1, 2):
            duckdb.sql(
                f"""COPY (SELECT 'INV-' || range || '-' || tid AS "Order ID", 'SKU-' || item AS "SKU",
                'Product number ' || item AS "Description", 1 + item % 5 AS "Quantity",
                (utility / 4)::DECIMAL(9, 2) AS "Price"
                FROM '{generate.quest(1_000_000)}', range({copies})) TO 'large.csv'"""
            )
            Path("fresh.duckdb").unlink(missing_ok=True)
            timing = skybasket("load", "large.csv", "--db", "fresh.duckdb")
            yield (
                f"{os.path.getsize('large.csv') / 1e6:,.0f}",
                f"{timing.run['lines']:,}",
                timing,
                f"{timing.megabytes:,.0f}",
            )
        os.remove("large.csv")

    return table("CSV, MB | lines | load, s | peak, MB", rows(), words=0)


WITHOUT_CHECKS = """
from skybasket.cli import main
from skybasket.loading import checks, layout, staging

checks.CHECKS, checks.rows_of_totals, checks.label_varies = (), lambda *_: None, lambda *_: None
layout._add_hints, staging.columns_for_checks = lambda *_: None, lambda _: []
main()
"""


def scoring() -> str:
    """`evaluate` on the best patterns of the Complete Journey, beside the run that found them."""
    lines, products = (SHARED / "data" / f"journey_{name}.parquet" for name in ("lines", "products"))
    items = {"products": "product_id", "categories": "product_category"}

    def rows() -> Rows:
        for name, item in items.items():
            with closing(duckdb.connect()) as connection:
                warehouse, session = connect(connection), Session(connection)
                query = (
                    f"SELECT basket_id, {item} AS item, sales_value FROM '{lines}' LEFT JOIN '{products}' "
                    "USING (product_id) WHERE item IS NOT NULL"
                )
                warehouse.load(query=query, name=name)
                run = warehouse.mine(name, top_k=100_000, min_length=2, max_length=4, min_support=2, threads=2)
                patterns, started = run.patterns(), time.perf_counter()
                scores = evaluate(session, Scope.seen_by(session, run.metadata), [Itemset(p.items) for p in patterns])
                seconds = time.perf_counter() - started
            assert [score[:2] for score in scores] == [(pattern.support, pattern.utility) for pattern in patterns]
            mined = (run.metadata["finished_at"] - run.metadata["started_at"]).total_seconds()
            yield name, f"{len(scores):,}", f"{mined:.1f}", f"{seconds:.1f}", f"{seconds / mined:.1f}x"

    return table("items | itemsets | mining, s | scoring, s | ratio", rows())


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
