"""Work that tests kill. Its processes are forked from one that has imported skybasket, to spare each its start."""

import multiprocessing
import signal
import time
from contextlib import contextmanager

import skybasket

IMPORTED = [f"skybasket.{name}" for name in ("api.warehouse", "engine.merging", "loading.pipeline", "store.upgrade")]
STARTS = {"load": "Reading", "mining": "Computing", "write-back": "Storing"}
CHANGES = {
    "sync": lambda warehouse: warehouse.load("changed.csv", "d", sync="20d", keep_days=25),
    "delete": lambda warehouse: warehouse.delete("d", customer=["c1", "c2"], before="2025-03-10"),
    "compact": lambda warehouse: warehouse.compact(),
}


def work(step, pipe):
    warehouse = skybasket.connect("warehouse.duckdb")
    if step in STARTS:
        warehouse.progress = lambda activity, _: activity.startswith(STARTS[step]) and pipe.send("started")
    if step == "load":
        warehouse.load("large.csv", "paper", replace=True)
    elif step in STARTS:
        warehouse.mine("wide", min_utility=1)
    elif step in CHANGES:
        pipe.send("started")
        CHANGES[step](warehouse)
    elif step == "publish":
        run = warehouse.run(2)
        pipe.send("started")
        run.publish("best")
    else:
        pipe.send("started")
        warehouse.migrate()
    pipe.send("done")


@contextmanager
def _begun(step):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(IMPORTED)
    ours, theirs = context.Pipe()
    (victim := context.Process(target=work, args=(step, theirs))).start()
    theirs.close()
    try:
        ours.recv()
        yield victim, ours
    finally:
        victim.kill()
        victim.join()


def seconds_for(step):
    with _begun(step) as (victim, pipe):
        started = time.monotonic()
        while pipe.recv() != "done":
            pass
        seconds = time.monotonic() - started
        victim.join()
    return seconds


def kill(step, seconds):
    """That long after the step has begun. Returns whether the process was still there."""
    with _begun(step) as (victim, _):
        victim.join(seconds)
    assert victim.exitcode in (0, -signal.SIGKILL)
    return victim.exitcode != 0
