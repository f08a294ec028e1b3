"""The section on reports: how large they are, and how long they take."""

from functools import partial
from pathlib import Path

from measure import Rows, in_turns, skybasket, table
from on_bundles import SOURCES

DB = ("--db", "reports.duckdb")
RUNS = (
    ("Online Retail", "bundles"),
    ("Online Retail", "bundles --by month"),
    ("Online Retail", "mine --top-k 1000 --min-support 10"),
    ("Online Retail", "rules"),
    ("Complete Journey", "bundles"),
    ("Complete Journey", "mine --top-k 200000 --min-support 5 --max-length 4"),
)


def reports() -> str:
    for name in dict(RUNS):
        skybasket("load", *SOURCES[name], "--name", name, "--replace", *DB)

    def rows() -> Rows:
        for name, command in RUNS:
            search = partial(skybasket, *command.split(), name, "--threads", 2, *DB)
            found, written = in_turns(search, partial(skybasket, "report", *DB))
            size = Path("report.html").stat().st_size / 1000
            yield name, f"`{command}`", f"{found.run['pattern_count']:,}", f"{size:,.0f}", found, written

    return table("dataset | run | rows | KB | the run, s | its report, s", rows(), words=2)
