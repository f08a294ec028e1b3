"""The sections on rules: how fast they are found beside peers, and what their suggestions earn."""

import json
import math
import sys
from functools import partial
from pathlib import Path

import duckdb

from measure import Rows, Timing, in_turns, ratio, skybasket, table, timed
from reference import SHARED
from skybasket import connect

DB = "rules.duckdb"
DATA = SHARED / "data"
SOURCES = {
    "Groceries": [DATA / "groceries_baskets.csv.gz"],
    "Online Retail": [DATA / "online_retail.csv.gz"],
    "Complete Journey": [
        DATA / "journey_lines.parquet", "--catalog", DATA / "journey_products.parquet",
        "--levels", "department,product_category,product_type",
    ],
}  # fmt: skip
SUPPORTS = {"Groceries": (5, 4), "Online Retail": (390, 200)}
PROGRAMS = ("skybasket", "mlxtend", "rusket")
BACKTESTS = {
    "Online Retail": ("Online Retail", {}),
    "without postage": ("Online Retail", {"exclude": ["DOT", "POST"]}),
    "Journey, products": ("Complete Journey", {}),
    "Journey, types": ("Complete Journey", {"level": "product_type"}),
}


def _load(name: str) -> None:
    skybasket("load", *SOURCES[name], "--name", name, "--replace", "--db", DB)


def _from_frame(program: str, support: int) -> Timing:
    script = Path(__file__).with_name("rules_from_frame.py")
    timing = timed([sys.executable, script, program, "lines.parquet", support, f"{program}.json"])
    if timing.failure:
        raise SystemExit(f"{program}: {timing}")
    timing.seconds = json.loads(timing.output.splitlines()[0])["seconds"]
    return timing


def _same_rules() -> int:
    ours, *peers = (json.loads(Path(f"{program}.json").read_text()) for program in PROGRAMS)
    for program, theirs in zip(PROGRAMS[1:], peers, strict=True):
        pairs = zip(ours, theirs, strict=False)
        if len(ours) != len(theirs) or not all(a[:3] == b[:3] and math.isclose(a[3], b[3]) for a, b in pairs):
            raise SystemExit(f"skybasket's {len(ours):,} rules differ from {program}'s {len(theirs):,}.")
    return len(ours)


def rules() -> str:
    def rows() -> Rows:
        for name, supports in SUPPORTS.items():
            _load(name)
            with duckdb.connect(DB, read_only=True) as connection:
                lines = (
                    f"SELECT transaction, item, utility::DOUBLE AS utility FROM mining.lines WHERE dataset = '{name}'"
                )
                connection.execute(f"COPY ({lines} ORDER BY transaction) TO 'lines.parquet'")
            for support in supports:
                ours, mlxtend, rusket = in_turns(*(partial(_from_frame, program, support) for program in PROGRAMS))
                yield (
                    name, support, f"{_same_rules():,}", ours, mlxtend, f"**{ratio(mlxtend, ours.seconds)}**", rusket,
                    ratio(rusket, ours.seconds),
                )  # fmt: skip

    return table("dataset | support | rules | skybasket, s | mlxtend, s | ratio | rusket, s | ratio", rows())


def suggestions() -> str:
    for name in ("Online Retail", "Complete Journey"):
        _load(name)
    tests = [{row.ranking: row for row in connect(DB).backtest(name, **scope)} for name, scope in BACKTESTS.values()]

    def over(*rivals: str) -> list[str]:
        earned = [{name: row.utility_per_basket for name, row in test.items()} for test in tests]
        return [f"**{one['skybasket'] / max(map(one.get, rivals)):.2f}x**" for one in earned]

    def rows() -> Rows:
        for ranking in tests[0]:
            own = (test[ranking] for test in tests)
            yield (
                ranking,
                *(
                    f"{r.utility_per_basket:.2f} ± {r.utility_high - r.utility_per_basket:.2f}, {r.hit_rate:.0%}"
                    for r in own
                ),
            )
        yield "skybasket over the better best sellers", *over("best sellers by utility", "best sellers by orders")
        yield "over the better of the other two", *over("expected utility", "confidence")
        yield "baskets", *(f"{test['skybasket'].baskets:,}" for test in tests)

    return table(f"utility per basket, and hit rate | {' | '.join(BACKTESTS)}", rows())
