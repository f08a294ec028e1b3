"""One thread's memory, and the Python side of running a search kernel in it."""

import weakref
from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

import numpy as np

from skybasket.engine.memory import Budget
from skybasket.engine.patterns import Patterns
from skybasket.engine.problem import Problem
from skybasket.engine.records import (
    COUNTERS,
    FOUND,
    STATE,
    Array,
    Output,
    Status,
    blank,
)

TIME_SLICE = 4_000_000  # In effort, about one for each cell read: some tens of milliseconds.
BATCH = 1 << 16  # Patterns between two visits to Python.


class Worker(ABC):
    """Searches one task at a time, a time slice at a call."""

    problem: Problem
    task: Any = None

    def __init__(self, hungry: Array, budget: Budget) -> None:
        self.budget = budget
        self.state = blank(STATE, in_hand=-1, time_slice=TIME_SLICE)
        self.output = Output(
            self.state, np.empty(0, np.int32), np.empty(BATCH, FOUND), np.empty(8 * BATCH, np.int32), hungry
        )

    @abstractmethod
    def plant(self, problem: Problem, threads: int = 1) -> Any:
        """The task that covers the whole problem. Building it may take that many threads."""

    @abstractmethod
    def _call(self) -> int: ...

    @abstractmethod
    def _widen(self, width: int) -> None:
        """Make room for this many items."""

    @abstractmethod
    def _grow(self) -> None:
        """Make the room that the state asks for."""

    @abstractmethod
    def share(self) -> Any:
        """Part of the work under way, as a task that any number of threads can join, or None."""

    def share_in_hand(self, task: Any) -> float:
        """The share of the problem that is left of the extension it has taken. Another thread asks."""
        return task.unit

    def attach(self, problem: Problem, task: Any) -> None:
        self.problem, self.task = problem, task
        self.state["depth"], self.state["in_hand"] = 0, -1
        self.state["count_only"] = problem.goal.count_only
        width = len(problem.constraints.items) + 2
        if width > len(self.output.path):
            self.output = self.output._replace(path=np.empty(2 * width, np.int32))
            self._widen(2 * width)
        self.output.path[: len(task.prefix)] = task.prefix

    def advance(self) -> bool:
        """Search for one slice and hand the patterns to the goal. False once the task is done."""
        status = self._call()
        state, output = self.state, self.output
        count, written = int(state["patterns"]), int(state["written"])
        state["patterns"] = state["written"] = 0
        if count and state["count_only"]:
            self.problem.goal.count(count, written)
        elif count:
            self._deliver(Patterns.of(output.found[:count], output.items[:written]))
        if status == Status.CRAMPED:
            wanted = int(state["wanted_output"])
            if wanted > len(output.found) and not count:
                self.output = output._replace(found=np.empty(2 * wanted, FOUND), items=np.empty(16 * wanted, np.int32))
            self._grow()
        return status != Status.DONE

    def _deliver(self, patterns: Patterns) -> None:
        self.problem.goal.take(patterns)

    def counters(self) -> Counter[str]:
        return Counter({name: int(self.state[name]) for name in COUNTERS})

    def _grown(self, records: Array, wanted: int, used: int) -> Array:
        """The same array, or a larger one that starts with its first `used` records."""
        if wanted <= len(records):
            return records
        size = wanted + min(wanted, 1 << 22)
        self.budget.claim(size * records.itemsize)
        larger = np.empty(size, records.dtype)
        weakref.finalize(larger, self.budget.release, larger.nbytes)
        larger[:used].view(np.uint8)[:] = records[:used].view(np.uint8)
        return larger
