"""The sections that run skybasket beside another program."""

import json
import time
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import generate
import peers
from measure import PEER_LIMIT, Rows, Timing, fresh, in_turns, ratio, skybasket, table
from reference import LOADED, SHARED, Answer, cases, check, loaded, stored_answer, text_file
from skybasket import connect

SKYLINES = ("chess-skyline", "mushroom-skyline", "foodmart-skyline", "retail-skyline", "t10-skyline")
THRESHOLDS = ("chess-25k", "ecommerce-1m", "retail-threshold", "t10-threshold", "online-threshold")


def _expected(case: dict[str, Any]) -> Answer:
    return Answer(case["patterns"], Decimal(case["utility"]))


def _ours(case: dict[str, Any], *more: str) -> Timing:
    timing = fresh(text_file(case["dataset"]), *case["mine"], *more, limit=PEER_LIMIT)
    if not timing.stopped:
        check(case, stored_answer("fresh.duckdb", timing.run["run_id"]))
    return timing


def _spmf(case: dict[str, Any], algorithm: str, *arguments: object) -> Timing:
    return peers.spmf(algorithm, text_file(case["dataset"]), list(arguments), _expected(case))


def speed() -> str:
    results = {}

    def rows() -> Rows:
        for name, case in cases("speed").items():
            ours, peer = results[name] = in_turns(partial(_ours, case), partial(_spmf, case, *case["spmf"]))
            phases = [ours.run[f"{phase}_seconds"] for phase in ("sql", "search", "write")]
            yield (
                name,
                case["spmf"][0],
                peer,
                ours,
                f"**{ratio(peer, ours.seconds)}**",
                f"{ours.seconds - sum(phases):.2f}",
                *(f"{seconds:.3f}" for seconds in phases),
                ratio(peer, phases[1]),
                f"{peer.megabytes:,.0f}",
                f"{ours.megabytes:,.0f}",
            )

    header = (
        "case | SPMF's algorithm | SPMF, s | skybasket, s | ratio | start and load | SQL | search | write | "
        "SPMF / search | SPMF, MB | skybasket, MB"
    )
    text = table(header, rows(), words=2)
    times = {name: (ours.seconds, peer.seconds, peer.stopped) for name, (ours, peer) in results.items()}
    Path("speed.json").write_text(json.dumps(times))
    mean = geometric_mean(peer.seconds / ours.seconds for ours, peer in results.values() if not peer.failure)
    return f"{text}\n\nThe geometric mean of the ratios is **{mean:.1f}x**."


def levels() -> str:
    file, taxonomy = peers.without_repeats(text_file("foodmart_54k")), Path("taxonomy.txt")
    pairs = (SHARED / "data/foodmart_54k_taxonomy.txt").read_text().splitlines()
    taxonomy.write_text("".join(f"{pair}\n" for pair in dict.fromkeys(pairs)))
    ratios = []

    def ours(case: dict[str, Any]) -> Timing:
        timing = fresh(file, "--taxonomy", taxonomy, *case["mine"])
        check(case, stored_answer("fresh.duckdb", timing.run["run_id"]))
        return timing

    def rows() -> Rows:
        for case in cases("levels").values():
            minimum = case["mine"][-1]
            theirs = partial(peers.spmf, "FEACP", file, [minimum, taxonomy], _expected(case), 300)
            own, peer = in_turns(partial(ours, case), theirs)
            ratios.extend([] if peer.failure else [peer.seconds / own.seconds])
            yield (
                f"{int(minimum):,}", f"{case['patterns']:,}", peer, own, f"**{ratio(peer, own.seconds)}**",
                f"{own.run['search_seconds']:.2f}", f"{peer.megabytes:,.0f}", f"{own.megabytes:,.0f}",
            )  # fmt: skip

    text = table("minimum | patterns | FEACP, s | skybasket, s | ratio | search | FEACP, MB | skybasket, MB", rows(), 0)
    return f"{text}\n\nThe geometric mean of the ratios is **{geometric_mean(ratios):.1f}x**."


def pami() -> str:
    def rows() -> Rows:
        for case in (cases()[name] for name in ("foodmart-threshold", "chess-25k", "t10-threshold")):
            theirs = partial(peers.pami, text_file(case["dataset"]), case["mine"][1], _expected(case))
            ours, peer = in_turns(partial(_ours, case), theirs)
            yield (
                case["name"],
                peer,
                ours,
                ratio(peer, ours.seconds),
                f"{peer.megabytes:,.0f}",
                f"{ours.megabytes:,.0f}",
            )

    return table("case | PAMI, s | skybasket, s | ratio | PAMI, MB | skybasket, MB", rows())


def skylines() -> str:
    warehouse = connect(LOADED)

    def query(case: dict[str, Any]) -> Timing:
        started = time.perf_counter()
        run = warehouse.mine(case["dataset"], skyline=True, threads=2)
        seconds = time.perf_counter() - started
        check(case, stored_answer(LOADED, run.run_id))
        return Timing(seconds)

    def rows() -> Rows:
        for case in (cases()[name] for name in SKYLINES):
            warehouse.mine(loaded(case["dataset"]), skyline=True)
            quantities, profits = peers.skymine_files(text_file(case["dataset"]))
            api, ours, peer, skymine = in_turns(
                partial(query, case),
                partial(_ours, case, "--algorithm", "p-miner"),
                partial(_spmf, case, "SFUPMinerUemax"),
                partial(peers.spmf, "SkyMine", quantities, [profits], _expected(case)),
            )
            yield (
                case["dataset"],
                peer,
                f"{api.seconds:.3f}",
                ratio(peer, api.seconds),
                ours,
                ratio(peer, ours.seconds),
                skymine,
                ratio(skymine, ours.seconds),
                *(f"{timing.megabytes:,.0f}" for timing in (ours, peer, skymine)),
            )

    header = (
        "dataset | SFUPMinerUemax, s | `auto` by API, s | ratio | `p-miner`, s | ratio | SkyMine, s | "
        "SkyMine / `p-miner` | `p-miner`, MB | SFUPMinerUemax, MB | SkyMine, MB"
    )
    return table(header, rows())


def fhm() -> str:
    def rows() -> Rows:
        for case in (cases()[name] for name in THRESHOLDS):
            ours, peer = in_turns(
                partial(_ours, case, "--algorithm", "u-vertical"), partial(_spmf, case, "FHM", case["mine"][1])
            )
            counts = (
                f"{ours.run[name]:,}" if ours.run else "" for name in ("joins", "pruned_by_bound", "pruned_by_pairs")
            )
            yield case["name"], peer, ours, ratio(peer, ours.seconds), *counts

    return table(
        "case | FHM, s | `u-vertical`, s | ratio | joins | pruned by strategy 1 | pruned by strategy 2", rows()
    )


def upgrowth() -> str:
    accidents = Path("accidents_shape.txt")
    if not accidents.exists():
        skybasket(
            "load",
            generate.quest(340_183, 468, 34, 1000, 12),
            "--name",
            "accidents",
            "--replace",
            "--db",
            "accidents.duckdb",
        )
        skybasket("export", "--dataset", "accidents", "-o", accidents, "--db", "accidents.duckdb")

    def rows() -> Rows:
        retail = text_file("retail")
        for file, minimum in ((retail, 20_000), (retail, 5000), (accidents, 1_000_000), (accidents, 300_000)):
            auto = fresh(file, "--min-utility", minimum)
            answer = stored_answer("fresh.duckdb", 1)
            ours, peer = in_turns(
                partial(fresh, file, "--min-utility", minimum, "--algorithm", "u-vertical", limit=PEER_LIMIT),
                partial(peers.spmf, "UPGrowth", file, [minimum], answer),
            )
            assert ours.stopped or stored_answer("fresh.duckdb", 1) == answer
            yield (
                file.stem.replace("_", " "),
                f"{minimum:,}",
                f"{answer.patterns:,}",
                peer,
                ours,
                ratio(peer, ours.seconds),
                auto,
                f"{peer.megabytes:,.0f}",
                f"{ours.megabytes:,.0f}",
            )

    return table(
        "dataset | minimum | patterns | UPGrowth, s | `u-vertical`, s | ratio | `auto`, s | UPGrowth, MB | "
        "`u-vertical`, MB",
        rows(),
    )
