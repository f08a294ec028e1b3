"""The section on mining after a batch of 1%: afresh, by reusing the last run, and with SPMF's incremental miners."""

import math
import time
from decimal import Decimal
from functools import partial
from pathlib import Path

import generate
import peers
from measure import Rows, Timing, in_turns, skybasket, table, timed
from reference import text_file
from skybasket import InputError, Warehouse, connect
from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.store import datasets
from skybasket.store.scope import Scope

DB = "remining.duckdb"
PEER_LIMIT = 120  # For both of its steps.
ALGORITHMS = ("EIHI", "HUI-LIST-INS")
MOST_CANDIDATES = 1_000_000


def quest_file() -> Path:
    if not (path := Path("quest.txt")).exists():
        warehouse = connect(":memory:")
        warehouse.load(generate.quest(1_000_000), "quest")
        warehouse.export_dataset("quest", path, "spmf")
    return path


def afresh(warehouse: Warehouse, share: str) -> Timing:
    started, run = time.perf_counter(), warehouse.mine("all", min_utility=share)
    return Timing(time.perf_counter() - started, run={"patterns": len(run)})


def by_reuse(warehouse: Warehouse, earlier: list[list[str]], share: str, minimum: int) -> Timing:
    """An itemset with some share of all utility has that share in the earlier lines or in the batch. So only the batch
    is searched, and those two lists are scored. This is reuse at its best: nothing is removed, and nothing stored."""
    started = time.perf_counter()
    try:
        batch = warehouse.mine("batch", min_utility=share, max_patterns=MOST_CANDIDATES).patterns()
    except InputError:
        return Timing(time.perf_counter() - started, failure="over a million candidates")
    candidates = {*map(tuple, earlier), *(tuple(one.items) for one in batch)}
    with warehouse._database.read() as session:
        scores = evaluate(session, Scope(datasets.require(session, "all")), list(map(Itemset, candidates)))
    return Timing(time.perf_counter() - started, run={"patterns": sum(one.utility >= minimum for one in scores)})


def incrementally(algorithm: str, file: Path, minimum: int, cut: int, lines: int, patterns: int) -> Timing:
    driver = Path(__file__).with_name("Incremental.java")
    whole = timed(["java", "-cp", peers.jar(), driver, algorithm, file, minimum, cut, lines], PEER_LIMIT)
    if whole.stopped or whole.failure:
        return Timing(0, failure=f"stopped at {PEER_LIMIT}" if whole.stopped else "crashed")
    seconds, found = whole.output.split()[-2:]
    wrong = int(found) != patterns and f"{float(seconds):.2f}, wrong: {int(found):,} patterns"
    return Timing(float(seconds), failure=wrong or None)


def case(name: str, file: Path, share: str) -> tuple[object, ...]:
    lines = [line for line in file.read_text().splitlines(keepends=True) if line[0].isdigit()]
    cut = len(lines) * 99 // 100
    for path, part in {"all.txt": lines, "earlier.txt": lines[:cut], "batch.txt": lines[cut:]}.items():
        Path(path).write_text("".join(part))
    Path(DB).unlink(missing_ok=True)
    warehouse = connect(DB)
    earlier = [one.items for one in warehouse.mine("earlier.txt", name="all", min_utility=share).patterns()]
    warehouse.load("batch.txt")
    total = warehouse.load("batch.txt", "all", append=True).total_utility
    minimum, patterns = math.ceil(total * Decimal(share[:-1]) / 100), len(warehouse.mine("all", min_utility=share))

    fresh, reused, command = in_turns(
        partial(afresh, warehouse, share),
        partial(by_reuse, warehouse, earlier, share, minimum),
        partial(skybasket, "mine", "all", "--min-utility", share, "--db", DB),
    )
    others = [incrementally(one, Path("all.txt"), minimum, cut, len(lines), patterns) for one in ALGORITHMS]
    assert reused.failure or reused.run["patterns"] == patterns
    return name, share, f"{patterns:,}", command, fresh, reused, *others


def remining() -> str:
    def rows() -> Rows:
        yield case("retail", text_file("retail"), "0.02%")
        yield case("t10i4d100k", text_file("t10i4d100k"), "0.05%")
        yield case("chess", text_file("chess"), "25%")
        yield case("10 million lines", quest_file(), "0.05%")
        yield case("10 million lines", quest_file(), "0.2%")

    header = "data | minimum | patterns | `mine`, whole process | afresh | reusing the last run | EIHI | HUI-LIST-INS"
    return table(header, rows(), words=2)
