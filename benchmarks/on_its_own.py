"""The sections that compare skybasket with itself."""

import os
import re
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import duckdb

import generate
from measure import Rows, Timing, in_turns, skybasket, table, timed
from reference import LOADED, SHARED, cases, check, loaded, stored_answer
from skybasket import connect
from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.store.scope import Scope
from skybasket.store.session import Session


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
    command = Path(sys.executable).with_name("skybasket")
    imports = [sys.executable, "-c", "import duckdb, numpy, pyarrow, typer, numba"]
    programs = (imports, [command, "mine", "paper", *options], [command, "--help"])
    baseline, ours, helping = in_turns(*(partial(timed, program) for program in programs), repeats=9)

    def rows() -> Rows:
        yield "a script that only imports duckdb, numpy, pyarrow, typer and numba", baseline
        yield f"mining the papers' example: **{ours.seconds / baseline.seconds:.2f}x** that", ours
        yield "`--help`", helping
        with tempfile.TemporaryDirectory() as cold:
            for name, more in (
                ("the first run ever", []),
                ("then the first with `--closed` or `--maximal`", ["--closed"]),
                ("then the first by a paper's algorithm", ["--algorithm", "u-vertical"]),
            ):
                yield f"{name}, which compiles", timed(["env", f"SKYBASKET_CACHE_DIR={cold}", *programs[1], *more])
        with tempfile.TemporaryDirectory() as cold:
            yield (
                "`compile`, which compiles everything",
                timed(["env", f"SKYBASKET_CACHE_DIR={cold}", command, "compile"]),
            )

    return table("process | s", rows())


NJIT_CASES = ("chess-1m", "connect-threshold", "retail-threshold", "online-top100")


def njit() -> str:
    def in_way(way: str, cache: str, *arguments: object) -> Timing:
        with patch.dict(os.environ, SKYBASKET_KERNELS=way, SKYBASKET_CACHE_DIR=cache):
            return skybasket(*arguments, "--threads", 2, "--db", LOADED)

    def rows() -> Rows:
        with tempfile.TemporaryDirectory() as cache:
            for number, name in enumerate(NJIT_CASES):
                case = cases()[name]
                arguments = "mine", loaded(case["dataset"]), *case["mine"]
                programs = [partial(in_way, way, cache, *arguments) for way in ("native", "njit")]
                first, second = (program() for program in programs)  # Each compiles what it lacks.
                if number == 0:
                    yield "the first run ever", first, second, f"{second.seconds / first.seconds:.1f}x", "", "", ""
                both = first, second = in_turns(*programs)
                for timing in both:
                    check(case, stored_answer(LOADED, timing.run["run_id"]))
                searches = [timing.run["search_seconds"] for timing in both]
                yield (
                    name,
                    *both,
                    f"{second.seconds / first.seconds:.1f}x",
                    *(f"{seconds:.3f}" for seconds in searches),
                    f"{searches[1] / searches[0]:.1f}x",
                )

    return table("case | native, s | njit, s | ratio | native's search, s | njit's search, s | ratio", rows())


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


def hard() -> str:
    lines, products = (SHARED / "data" / f"journey_{name}.parquet" for name in ("lines", "products"))
    retail = SHARED / "data" / "online_retail.csv.gz"
    categories = (
        f"SELECT basket_id, product_category AS item, sales_value FROM '{lines}' JOIN '{products}' USING (product_id) "
        "WHERE item IS NOT NULL"
    )
    basket = "SELECT 1 AS tid, range AS item, 1 AS utility FROM range({})".format
    searches = {
        "Complete Journey's categories": (["--query", categories], "--min-utility 5000"),
        "accidents shape": ([generate.quest(340_183, 468, 34, 1000, 12)], "--min-utility 300000", "--skyline"),
        "Online Retail, counted": ([retail, "--count"], "--top-k 20", "--top-k 100", "--skyline"),
        "Online Retail": ([retail], "--top-k 1000000", "--min-utility 0.5% --maximal", "--min-utility 0.45% --maximal"),
        "one basket of 100,000 equal items": (["--query", basket(100_000)], "--top-k 20"),
    }

    def rows() -> Rows:
        for name, (source, *asked) in searches.items():
            skybasket("load", *source, "--name", "hard", "--replace", "--db", LOADED)
            for options in asked:
                [timing] = in_turns(partial(search, "hard", *options.split()))
                yield name, f"`{options}`", f"{timing.run['pattern_count']:,}", f"{timing.run['nodes']:,}", timing
        skybasket("drop", "hard", "--db", LOADED)

    return table("dataset | options | patterns | nodes | search, s", rows(), words=2)
