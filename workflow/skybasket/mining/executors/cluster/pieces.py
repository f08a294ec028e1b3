"""What a Dask worker runs: some pieces of a search, for a bounded time and a bounded output.

The function is pure, and returns the work that is left beside the patterns found. So Dask may run it
again after a worker is lost, and the coordinator may split what is left and pass on a higher floor.
"""

import pickle
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from skybasket.common.errors import SkybasketError
from skybasket.common.machine import available_memory
from skybasket.common.version import __version__
from skybasket.engine import roots, tasks
from skybasket.engine.goals import Goal
from skybasket.engine.memory import BYTES_PER_LINE, Budget
from skybasket.engine.merging import MergingWorker
from skybasket.engine.native import SOURCES
from skybasket.engine.patterns import Patterns
from skybasket.engine.problem import Problem
from skybasket.engine.records import TOP_K, Array, Constraints, Floor, Lines

BUILD = f"skybasket {__version__} (engine {SOURCES[:8]})"
OUTPUT_BYTES = 16 << 20
_budget = Budget(0)  # Shared by the tasks that run in this process.


@dataclass
class Cut:
    """Lines cut out of the snapshot: for the subtrees of the items `order[owned]`, or for a whole group."""

    lines: Lines
    order: Array = None
    owned: range | None = None


Work = Cut | list[tasks.Task]


PackedFloor = tuple[Floor, dict[str, int]]  # Without the unused ends of some arrays, and their full lengths.


def packed(floor: Floor) -> PackedFloor:
    used = {"heap": floor.state["heap_size"], "points": floor.state["point_count"], "layer_bests": 0}
    filled = floor._replace(**{name: getattr(floor, name)[:size] for name, size in used.items()})
    return filled, {name: len(getattr(floor, name)) for name in used}


def _unpacked(floor: Floor, lengths: dict[str, int]) -> Floor:
    whole = {name: np.empty(length, getattr(floor, name).dtype) for name, length in lengths.items()}
    for name, array in whole.items():
        array[: len(getattr(floor, name))] = getattr(floor, name)
    # An unpickled record is a copy that belongs to no array, and kernels write to this one.
    return floor._replace(state=np.array([floor.state])[0], **whole)


@dataclass
class Piece:
    problem: int
    work: Work
    floor: PackedFloor
    constraints: Constraints
    required: Array
    closure: Literal["closed", "maximal"] | None
    count_only: bool
    forest: Array


@dataclass
class Outcome:
    problem: int
    left: Work | None = None
    found: list[Patterns] = field(default_factory=list)
    counted: int = 0
    items: int = 0  # In the patterns that were only counted.


@dataclass
class Reply:
    outcomes: list[Outcome]
    counters: Counter[str]
    seconds: float
    worker: str


class _Relay(Goal):
    """Keeps patterns for the coordinator's goal."""

    def __init__(self, piece: Piece, outcome: Outcome) -> None:
        super().__init__(_unpacked(*piece.floor), lambda patterns, _: outcome.found.append(patterns))
        self.count_only, self.outcome = piece.count_only, outcome

    def count(self, patterns: int, items: int) -> None:
        self.outcome.counted += patterns
        self.outcome.items += items


def _first_tasks(piece: Piece) -> list[tasks.Task]:
    work = piece.work
    if not isinstance(work, Cut):
        return work
    _budget.require(BYTES_PER_LINE * len(work.lines.tids))
    if work.owned is None:
        return [roots.whole(work.lines, piece.constraints, piece.required)]
    return [roots.cut(work.lines, piece.constraints, work.order, work.owned)]


def run_pieces(build: str, message: bytes, seconds: float) -> bytes:
    """Both ways go as bytes: those are counted exactly, and a retry can never see arrays already changed."""
    from distributed import get_worker

    if build != BUILD:  # A worker may join after the first check.
        raise SkybasketError(f"A worker has {BUILD}, and the run needs {build}. Install that version on every worker.")
    started, held = time.perf_counter(), 0
    host = get_worker()
    _budget.limit = _budget.used + available_memory(host.memory_manager.memory_limit)
    worker = MergingWorker(np.zeros(1, np.int64), _budget)
    outcomes: list[Outcome] = []

    def spent(outcome: Outcome) -> bool:
        return time.perf_counter() - started > seconds or held + sum(p.nbytes for p in outcome.found) > OUTPUT_BYTES

    pieces: list[Piece] = pickle.loads(message)
    for piece in pieces:
        outcome = Outcome(piece.problem)
        outcomes.append(outcome)
        if len(outcomes) > 1 and spent(outcome):
            outcome.left = piece.work
            continue
        goal, waiting = _Relay(piece, outcome), _first_tasks(piece)
        problem = Problem(goal, piece.constraints, piece.required, piece.closure, forest=piece.forest)
        while waiting and not outcome.left:
            worker.attach(problem, waiting.pop())
            while worker.advance():
                if spent(outcome) and worker.state["in_hand"] < 0:
                    waiting += worker.suspend()
                    break
            if spent(outcome):
                outcome.left = waiting
        if goal.floor.state["kind"] == TOP_K:
            outcome.found = [found.where(found.utilities >= goal.floor.levels[0]) for found in outcome.found]
        held += sum(found.nbytes for found in outcome.found)
    return pickle.dumps(Reply(outcomes, worker.counters(), time.perf_counter() - started, host.address), 5)
