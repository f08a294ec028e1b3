"""The sections on bundles: how fast they are found, and whether they hold."""

import datetime
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

import generate
from measure import Rows, in_turns, skybasket, table
from reference import SHARED
from skybasket import connect

DB = "bundles.duckdb"
DATA = SHARED / "data"
SOURCES = {
    "Online Retail": [DATA / "online_retail.csv.gz"],
    "Complete Journey": [
        DATA / "journey_lines.parquet", "--catalog", DATA / "journey_products.parquet", "--levels", "product_category",
    ],
    "mushroom": [DATA / "mushroom.txt.gz"],
    "chess": [DATA / "chess.txt.gz"],
}  # fmt: skip
TOP_K = ("--top-k", 1000, "--min-length", 2, "--min-support", 10)


def _load(name: str, *source: object) -> str:
    skybasket("load", *source, "--name", name, "--replace", "--db", DB)
    return name


def _tenfold(name: str) -> Path:
    """Ten copies of each transaction, each with its own customers. Every pair of any basket then has the support."""
    with duckdb.connect(DB, read_only=True) as connection:
        connection.execute(
            f"""COPY (SELECT transaction || '-' || range AS transaction, item, utility,
            customer || '-' || range AS customer FROM mining.lines, range(10) WHERE dataset = '{name}')
            TO 'tenfold.parquet'"""
        )
    return Path("tenfold.parquet")


def bundles() -> str:
    def timed(*arguments: object) -> partial:
        return partial(skybasket, *arguments, "--threads", 2, "--db", DB)

    def beside_top_k() -> Rows:
        for name, source in SOURCES.items():
            top_k, found = in_turns(timed("mine", _load(name, *source), *TOP_K), timed("bundles", name), repeats=5)
            links = f"{found.run['details']['links']:,}"
            yield name, top_k, found, f"**{found.seconds / top_k.seconds:.2f}x**", links, f"{found.megabytes:,.0f}"

    def growing() -> Rows:
        _load("Quest-style, 1M lines", generate.quest(100_000))
        for name in ("Online Retail", "Complete Journey", "Quest-style, 1M lines"):
            larger = _tenfold(name) if name in SOURCES else generate.quest(1_000_000)
            once, tenfold = in_turns(timed("bundles", name), timed("bundles", _load("larger", larger)))
            links = f"{tenfold.run['details']['links']:,}"
            yield name, once, tenfold, f"**{tenfold.seconds / once.seconds:.1f}x**", links, f"{tenfold.megabytes:,.0f}"

    return "\n\n".join((
        table("dataset | top-k, s | `bundles`, s | ratio | links | peak, MB", beside_top_k()),
        table("dataset | as it is, s | ten times the lines, s | ratio | links | peak, MB", growing()),
    ))  # fmt: skip


def holding() -> str:
    warehouse = connect(DB)
    for name in ("Online Retail", "Complete Journey"):
        _load(name, *SOURCES[name])
    cases = {
        "Online Retail": ("Online Retail", {}),
        "Complete Journey, products": ("Complete Journey", {}),
        "Complete Journey, categories": ("Complete Journey", {"level": "product_category"}),
    }

    def rows() -> Rows:
        for title, (name, scope) in cases.items():
            first = warehouse.bundles(name, holdout="30%", **scope).metadata["details"]["later_from"]
            earlier = scope | {"until": datetime.date.fromisoformat(first) - datetime.timedelta(1)}
            common = earlier | {"min_length": 2, "min_support": 20}
            rankings = {
                "`bundles`": warehouse.bundles(name, top_k=20, **earlier).patterns(),
                "top-k by utility": warehouse.mine(name, top_k=20, **common).patterns(),
                "pairs by lift": warehouse.mine(name, top_k=10**7, max_length=2, **common).patterns(20, sort="lift"),
            }
            for ranking, patterns in rankings.items():
                later = [warehouse.explain(name, one.items, since=first, **scope) for one in patterns]
                held = sum((one.adjusted_lift or 0) >= 1.25 and one.p_value <= 0.05 for one in later)
                worth = median(
                    one.support and float(one.utility) * (1 - one.expected_support / one.support) for one in later
                )
                items = len({item for one in patterns for item in one.items})
                yield title, ranking, f"{held} ({held / len(later):.0%})", items, f"{worth:,.0f}"
                title = ""

    return table("data | the first 20 of | hold later | distinct items | median excess utility later", rows(), words=2)
