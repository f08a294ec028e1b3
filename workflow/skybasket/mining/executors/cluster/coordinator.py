"""Feeds a Dask cluster with pieces of a search, and gathers what they find.

Only a window of tasks is out at a time. That is the back-pressure, and it lets each new task carry the
floor as it now stands. Scheduling, transport and retries are Dask's.
"""

import json
import pickle
import queue
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from skybasket.common.errors import SkybasketError
from skybasket.common.progress import Report
from skybasket.common.sqltext import literal
from skybasket.engine import tasks
from skybasket.engine.memory import Budget
from skybasket.engine.records import FIXED
from skybasket.mining.executors.cluster.cuts import Cutter
from skybasket.mining.executors.cluster.pieces import BUILD, Piece, Reply, Work, packed, run_pieces
from skybasket.mining.plan import Plan
from skybasket.store.session import Session

TASK_SECONDS = 1.0
FIRST_TASK_SECONDS = 0.02  # While a floor is still low, tasks start few and short.
SECONDS_WITHOUT_WORKERS = 60

Parcel = list[tuple[int, Work]]  # One task's work, by problem.


class Coordinator:
    def __init__(self, client: Client, folder: Path) -> None:
        self.client, self.snapshot = client, folder / "snapshot.parquet"
        self.workers: set[str] = set()
        self.task_seconds: list[float] = []
        self.bytes_sent = self.bytes_received = self.largest_task = 0
        self.waited = self.elapsed = 0.0
        self.slots, self.staffed_at = 1, time.monotonic()
        self._count_slots()

    def admit(self, plan: Plan, budget: Budget) -> None:
        """The lines never come into this process's memory together. Each worker judges its own pieces."""

    def keep(self, session: Session, tid_lists: str, ranked: str) -> None:
        session.execute(
            f"COPY (SELECT position, rank, tid, amount {ranked}) TO {literal(str(self.snapshot))} (FORMAT parquet)"
        )

    def description(self) -> dict[str, Any]:
        cluster = {
            "workers": sorted(self.workers),
            "tasks": len(self.task_seconds),
            "bytes_sent": self.bytes_sent,
            "bytes_received": self.bytes_received,
            "largest_task_bytes": self.largest_task,
            "task_seconds": sum(self.task_seconds),
            "longest_task_seconds": max(self.task_seconds, default=0),
            "coordinator_seconds": self.elapsed - self.waited,
        }
        return {"cluster": json.dumps(cluster), "threads": self.slots}

    def _count_slots(self) -> None:
        self.counted_at = time.monotonic()
        if slots := sum(self.client.nthreads().values()):
            self.slots, self.staffed_at = slots, self.counted_at
        elif self.counted_at - self.staffed_at > SECONDS_WITHOUT_WORKERS:
            raise SkybasketError("The Dask cluster has no workers left. Start some, and run this again.")

    def run(self, plan: Plan, report: Report) -> Counter[str]:
        self.problems = [group.problem() for group in plan.groups]
        self.report, self.counters = report, Counter[str]()
        self.out: set[Future] = set()
        unsolved, started = list(range(len(self.problems))), time.perf_counter()
        try:
            with closing(Cutter(plan, self.snapshot, self.slots)) as cutter:
                while unsolved:
                    for index in unsolved:
                        if cutter.is_cut(plan.groups[index]):
                            self.problems[index].offer_singles()
                    self._search(cutter, unsolved)
                    unsolved = [index for index in unsolved if self.problems[index].goal.finish(np.zeros(1))]
        except KilledWorker:
            raise SkybasketError(
                "One task killed several workers, most likely for lack of memory. Give them more."
            ) from None
        except (CancelledError, ConnectionError, CommClosedError, ClosedClientError) as error:
            raise SkybasketError(f"The Dask scheduler was lost, and nothing was stored: {error}") from None
        finally:
            with suppress(Exception):
                self.client.cancel(list(self.out))
            self.elapsed += time.perf_counter() - started
        return self.counters

    def _search(self, cutter: Cutter, indexes: Sequence[int]) -> None:
        fresh, begun = cutter.pieces(indexes), 0
        upcoming = next(fresh, None)
        resumed: list[Parcel] = []  # Taken first and last in, first out, so that few pile up.
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self.stale = set(indexes)
        rising = len(indexes) == 1 and self.problems[indexes[0]].goal.floor.state["kind"] != FIXED
        seconds, returned = FIRST_TASK_SECONDS if rising else TASK_SECONDS, 0
        while upcoming or resumed or self.out:
            window = min(2 * self.slots, 1 + returned // 2) if rising else 2 * self.slots
            while len(self.out) < window and (resumed or upcoming):
                if resumed:
                    parcel = resumed.pop()
                elif upcoming:
                    parcel, begun = list(upcoming[0]), begun + upcoming[1]
                    upcoming = None
                self._submit(parcel, seconds, finished)
                upcoming = upcoming or next(fresh, None)
            if self.out and (reply := self._receive(finished)):
                returned, seconds = returned + 1, min(seconds * 1.25, TASK_SECONDS)
                idle = 0 if upcoming else window - len(self.out) - len(resumed)
                resumed += self._absorb(reply, idle)
            self.report(begun / max(int(cutter.costs.sum()), 1), self.counters["nodes"])

    def _submit(self, parcel: Parcel, seconds: float, finished: queue.SimpleQueue[Future]) -> None:
        pieces = []
        for index, work in parcel:
            problem = self.problems[index]
            if index in self.stale:
                self.stale.remove(index)
                problem.goal.catch_up()
            if not problem.goal.abandoned:
                goal, floor = problem.goal, packed(problem.goal.floor)
                pieces.append(
                    Piece(
                        index,
                        work,
                        floor,
                        problem.constraints,
                        problem.required,
                        problem.closure,
                        goal.count_only,
                        problem.forest,
                    )
                )
        if not pieces:
            return
        message = pickle.dumps(pieces, 5)
        self.bytes_sent += len(message)
        self.largest_task = max(self.largest_task, len(message))
        with warnings.catch_warnings():
            # Scattered data would die with its worker. Inside the task, Dask can send it again.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self.client.submit(run_pieces, BUILD, message, seconds, pure=False)
        self.out.add(future)
        future.add_done_callback(finished.put)

    def _receive(self, finished: queue.SimpleQueue[Future]) -> Reply | None:
        if time.monotonic() - self.counted_at > 2:
            self._count_slots()
        started = time.perf_counter()
        try:
            future = finished.get(timeout=0.2)
        except queue.Empty:
            return None
        finally:
            self.waited += time.perf_counter() - started
        try:
            message = future.result(timeout=1)
        except TimeoutError:  # Its worker was lost with the result, and Dask is computing it again.
            finished.put(future)
            return None
        self.out.remove(future)
        future.release()
        self.bytes_received += len(message)
        return pickle.loads(message)

    def _absorb(self, reply: Reply, idle: int) -> list[Parcel]:
        """Take a task's patterns, and make what it left into new tasks: enough for the idle workers."""
        self.workers.add(reply.worker)
        self.task_seconds.append(reply.seconds)
        self.counters += reply.counters
        parcels: list[Parcel] = []
        untouched: Parcel = []
        for outcome in reply.outcomes:
            goal = self.problems[outcome.problem].goal
            goal.count(outcome.counted, outcome.items)
            for patterns in outcome.found:
                goal.take(patterns)
                self.stale.add(outcome.problem)
            if isinstance(outcome.left, list):
                parcels += [[(outcome.problem, part)] for part in _split(outcome.left, idle)]
            elif outcome.left is not None:
                untouched.append((outcome.problem, outcome.left))
        return [untouched] * bool(untouched) + parcels


def _split(left: list[tasks.Task], idle: int) -> list[Work]:
    """The shallowest node has the largest subtrees and the most rows. It is dealt out; the rest stay together."""
    if not left or not left[0].waiting:
        return [left] * bool(left)
    count = min(max(idle - 1, 1), left[0].waiting)
    parts: list[Work] = [[tasks.part_of(left[0], index, count)] for index in range(count)]
    return parts[::-1] + [left[1:]] * bool(left[1:])
