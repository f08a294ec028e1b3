"""The Dask executor, on a real scheduler with worker processes on loopback."""

import os
import random
import signal
import socket
import sys
from contextlib import contextmanager

import pytest
from distributed import Client, LocalCluster

import oracle
from helpers import cli, cli_json, dense_lines, start, wait_until, write_csv
from skybasket import InputError, SkybasketError
from skybasket.engine import goals
from skybasket.mining.executors.cluster import coordinator, cuts

MODES = ("threshold", "top-k", "skyline")


@contextmanager
def cluster(workers, **options):
    options |= {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as opened,
    ):
        yield opened


@pytest.fixture(scope="module")
def client():
    with cluster(2) as opened:
        yield opened


@pytest.fixture
def tiny_slices(client, monkeypatch):
    """Suspend every task after one step, so that tiny data is split and resumed like a large search."""

    def set_slice(effort):
        from skybasket.engine import worker

        before, worker.TIME_SLICE = worker.TIME_SLICE, effort
        return before

    monkeypatch.setattr(coordinator, "TASK_SECONDS", 0.0005)
    before = client.run(set_slice, 200)
    yield
    client.run(set_slice, max(before.values()))


def summary(run):
    return sorted((p.group_key, p.items, p.utility, p.support, p.layer) for p in run.patterns())


@pytest.mark.parametrize("kind", oracle.UTILITIES)
def test_every_mode_and_constraint_matches_brute_force(warehouse, client, tiny_slices, monkeypatch, kind):
    rng = random.Random(f"cluster {kind}")
    lines = oracle.random_lines(rng, kind)
    warehouse.load(write_csv("d.csv", lines))
    for round, mode in enumerate(MODES * 3):
        options = oracle.random_mode(rng, lines, mode)
        if round > 2:
            oracle.random_constraints(rng, lines, options)
        monkeypatch.setattr(goals, "HELD_BYTES", 0 if round > 5 else goals.HELD_BYTES)
        assert oracle.found(warehouse.mine("d", scheduler=client, **options)) == oracle.answer(lines, **options), (
            options
        )


@pytest.mark.parametrize("small", [0, 50_000])
def test_groups(warehouse, client, tiny_slices, monkeypatch, small):
    monkeypatch.setattr(cuts, "SMALL_GROUPS", small)
    lines = [(t, item, utility, t % 12) for t, item, utility in dense_lines(120, 7, 0.5)]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "shop")), group="shop")
    for options in ({"top_k": 4}, {"skyline": True, "include": "3"}, {"min_utility": "25%", "closed": True}):
        assert summary(warehouse.mine("d", per_group=True, scheduler=client, **options)) == summary(
            warehouse.mine("d", per_group=True, **options)
        )


@pytest.mark.parametrize("kind", ["mixed", "ties", "zeros"])
def test_levels_and_scopes(warehouse, client, tiny_slices, monkeypatch, kind):
    rng = random.Random(f"cluster levels {kind}")
    months = {month: oracle.random_lines(rng, kind, month) for month in ("2025-01", "2025-02", "2025-03")}
    lines = [(*line, f"{month}-15") for month, own in months.items() for line in own]
    parents = oracle.random_taxonomy(rng, lines)
    file = write_csv("d.csv", lines, ("transaction", "item", "utility", "date"))
    warehouse.load(file, taxonomy=write_csv("t.csv", parents.items(), ("child", "parent")))
    warehouse.mine("d", level="mixed")  # Or each worker would compile it.
    for round, mode in enumerate(MODES * 2):
        options = oracle.random_mixed_options(rng, lines, parents, mode, constrained=round > 2)
        run = warehouse.mine("d", scheduler=client, level="mixed", until="2025-01", **options)
        assert oracle.found(run) == oracle.answer(months["2025-01"], parents, **options), options
        monkeypatch.setattr(cuts, "SMALL_GROUPS", rng.choice((0, 50_000)))
        run = warehouse.mine("d", scheduler=client, level="mixed", since="2025-02", by="month", **options)
        for month in ("2025-02", "2025-03"):
            assert oracle.found(run, month) == oracle.answer(months[month], parents, **options), options
    asked = {"level": "1", "last": "40d", "by": "week", "closed": True}
    assert summary(warehouse.mine("d", scheduler=client, **asked)) == summary(warehouse.mine("d", **asked))


def test_floors_are_passed_on_and_the_run_is_described(on_disk, client):
    on_disk.load(write_csv("d.csv", dense_lines(1500, 22)))
    for mode in (["--top-k", 50], ["--skyline"]):
        local, remote = (
            cli_json("mine", "d", *mode, *more) for more in ([], ["--scheduler", client.scheduler.address])
        )
        assert on_disk.diff(local["run_id"], remote["run_id"]).patterns == []
        assert remote["nodes"] <= 2 * local["nodes"]
        assert set(remote["cluster"]["workers"]) <= set(client.nthreads())
        assert remote["cluster"]["tasks"] > 2 < remote["cluster"]["bytes_sent"]


def test_a_task_gets_only_the_rows_that_it_needs(warehouse, client):
    rng = random.Random(1)
    lines = [(t, item, 1) for t in range(30_000) for item in rng.sample(range(400), 3)]
    run = warehouse.mine(write_csv("d.csv", lines), min_utility=12, scheduler=client)
    assert run.metadata["cluster"]["largest_task_bytes"] < 16 * len(lines) / 3
    assert summary(run) == summary(warehouse.mine("d", min_utility=12))


def test_a_killed_worker_changes_nothing(warehouse, client, monkeypatch):
    monkeypatch.setattr(coordinator, "TASK_SECONDS", 0.05)
    local = warehouse.mine(write_csv("d.csv", dense_lines(1000, 22)), min_utility="9.5%")
    victims = list(client.run(os.getpid).values())[:1]

    def kill(activity, _):
        if "patterns" in activity and activity.startswith("Searching") and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    warehouse.progress = kill
    remote = warehouse.mine("d", min_utility="9.5%", scheduler=client)
    assert (victims, warehouse.diff(local.run_id, remote.run_id).patterns) == ([], [])
    assert remote.pattern_count == local.pattern_count > 0
    client.wait_for_workers(2)


def test_ctrl_c_cancels_the_clusters_work(on_disk, client):
    def tasks():
        return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    on_disk.load(write_csv("d.csv", dense_lines(3000, 90)))
    wait_until(lambda: not tasks())
    with start("mine", "d", "--min-length", 12, "--scheduler", client.scheduler.address) as process:
        wait_until(tasks)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    wait_until(lambda: not tasks())
    assert on_disk.runs()[0].status == "interrupted"


def test_too_many_patterns(warehouse, client):
    with pytest.raises(InputError, match="`top_k`"):
        warehouse.mine(
            write_csv("d.csv", [(1, i, 1) for i in range(60)]),
            min_utility=1,
            max_patterns=10**5,
            scheduler=client,
        )


def test_an_unreachable_scheduler(on_disk):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = cli("mine", "paper", "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}", code=1)
    assert ("No Dask scheduler answered" in done.stderr, on_disk.runs()) == (True, [])


def test_workers_without_this_version(on_disk):
    def downgrade():
        from skybasket.mining.executors.cluster import pieces

        pieces.BUILD = "skybasket 0.0.1"

    def uninstall():
        sys.modules["skybasket.mining.executors.cluster.pieces"] = None

    with cluster(1) as other:
        for change, message in ((downgrade, "has skybasket 0.0.1"), (uninstall, "no usable skybasket")):
            other.run(change)
            with pytest.raises(SkybasketError, match=message):
                on_disk.mine("paper", scheduler=other)


def test_an_adaptive_cluster_starts_from_no_workers(on_disk):
    with cluster(0) as other:
        other.cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert on_disk.mine("paper", min_utility=30, scheduler=other).pattern_count == 2


def test_a_search_keeps_to_a_workers_memory_limit(on_disk, client):
    def set_limit(dask_worker, limit):
        manager = dask_worker.memory_manager
        manager.memory_pause_fraction = manager.memory_spill_fraction = False
        before, manager.memory_limit = manager.memory_limit, limit
        return before

    before = client.run(set_limit, limit=1000)
    try:
        with pytest.raises(SkybasketError, match=r"MB of memory.*`min_utility`.*workers that have more memory"):
            on_disk.mine("paper", scheduler=client)
    finally:
        client.run(set_limit, limit=max(before.values()))
