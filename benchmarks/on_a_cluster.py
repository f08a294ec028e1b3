"""The Dask executor, with worker processes on this machine."""

from distributed import Client, LocalCluster

import generate
from measure import Rows, table
from reference import LOADED, cases, loaded
from skybasket import connect
from skybasket.mining.executors.cluster.coordinator import TASK_SECONDS


def cluster() -> str:
    warehouse, file = connect(LOADED), generate.dense(3000, 31)
    runs = {"one thread, no cluster": warehouse.mine(file, top_k=100, threads=1)}
    floors = []
    for workers in (1, 2):
        with (
            LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as local,
            Client(local) as client,
        ):
            warehouse.mine(generate.dense(3000, 20), scheduler=client)  # Every worker loads its kernels.
            runs[f"{workers} worker{'s' * (workers > 1)}"] = warehouse.mine(file, top_k=100, scheduler=client)
            for name in ("chess-top1000", "retail-top1000", "online-top100", "chess-skyline", "mushroom-skyline") * (
                workers > 1
            ):
                case = cases()[name]
                options = {"skyline": True} if "skyline" in name else {"top_k": int(case["mine"][1])}
                here, there = (
                    warehouse.mine(loaded(case["dataset"]), scheduler=where, **options) for where in (None, client)
                )
                assert not warehouse.diff(here.run_id, there.run_id).patterns
                floors.append(there.metadata["nodes"] / here.metadata["nodes"])
    local_run, one, two = (run.metadata for run in runs.values())
    assert not any(warehouse.diff(local_run["run_id"], run["run_id"]).patterns for run in (one, two))

    def measured() -> Rows:
        for name, run in runs.items():
            row, cluster = run.metadata, run.metadata["cluster"]
            yield (
                name,
                f"{row['search_seconds']:.1f}",
                f"{one['search_seconds'] / row['search_seconds']:.2f}x",
                f"{row['nodes']:,}",
                *(
                    (cluster["tasks"], f"{cluster['bytes_sent'] / 1e6:.0f}", f"{cluster['coordinator_seconds']:.1f}")
                    if cluster
                    else ("",) * 3
                ),
            )

    def estimated() -> Rows:
        work, serial = two["cluster"]["task_seconds"], two["cluster"]["coordinator_seconds"]
        for workers in (8, 32, 128):
            times = [max(length * work / workers, length * serial) + 3 * TASK_SECONDS for length in (1, 100)]
            yield workers, *(f"{length * work / seconds:.0f}x" for length, seconds in zip((1, 100), times, strict=True))

    return "\n\n".join([
        table(("executor | search, s | speed-up over one worker | nodes | tasks | MB sent | "
        "coordinator busy, s"), measured()),
        "On five top-k and skyline cases, "
        f"two workers visited {min(floors):.2f} to {max(floors):.2f} times the local number of nodes.",
        table(("workers | estimated speed-up, this search | estimated, "
        "a search 100 times as long"), estimated(), words=0),
    ])  # fmt: skip
