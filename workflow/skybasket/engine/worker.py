"""One thread's memory, and the Python side of running a search kernel in it."""

from __future__ import annotations

import weakref
from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

import numpy as np

from skybasket.engine import tasks
from skybasket.engine.goals import Problem
from skybasket.engine.layout import (
    COUNTERS,
    FOUND,
    NODE,
    SORT_KEY,
    STATE,
    TALLY,
    Array,
    Closure,
    Nodes,
    Output,
    Scratch,
    Status,
    blank,
)
from skybasket.engine.memory import Budget
from skybasket.engine.patterns import Patterns
from skybasket.engine.search import search
from skybasket.engine.sparse_root import sparse_root

TIME_SLICE = 4_000_000  # In effort, about one for each cell read: some tens of milliseconds.
FIRST_ROOM = (1024, 1024, 8192)  # A new stack's columns, rows and cells.
BATCH = 1 << 16  # Patterns between two visits to Python.


class Worker(ABC):
    """Searches one task at a time, a time slice at a call."""

    problem: Problem
    task: Any = None

    def __init__(self, hungry: Array, budget: Budget) -> None:
        self.budget = budget
        self.state = blank(STATE, held=-1, time_slice=TIME_SLICE)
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

    @abstractmethod
    def progress(self) -> float:
        """The share of the first items begun, for a worker that searches alone."""

    def attach(self, problem: Problem, task: Any) -> None:
        self.problem, self.task = problem, task
        self.state["depth"], self.state["held"] = 0, -1
        self.state["count_only"] = problem.goal.count_only
        width = len(problem.rules.items) + 2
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
            self.problem.goal.count(count)
        elif count:
            self.problem.goal.take(Patterns.of(output.found[:count], output.items[:written]))
        if status == Status.CRAMPED:
            wanted = int(state["wanted_output"])
            if wanted > len(output.found) and not count:
                self.output = output._replace(found=np.empty(2 * wanted, FOUND), items=np.empty(16 * wanted, np.int32))
            self._grow()
        return status != Status.DONE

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


class MergingWorker(Worker):
    """Runs the `auto` search."""

    def __init__(self, hungry: Array, budget: Budget) -> None:
        super().__init__(hungry, budget)
        self.stack = Nodes.empty(0, *FIRST_ROOM)

    def plant(self, problem: Problem, threads: int = 1) -> tasks.Task:
        assert problem.lines is not None
        lines = problem.lines()
        if (task := sparse_root(problem, lines, threads)) is None:
            return tasks.whole(lines, problem.rules, problem.required)
        problem.offer_singles()
        problem.goal.catch_up()
        return task

    def _widen(self, width: int) -> None:
        self.stack = self.stack._replace(nodes=np.zeros(width, NODE))
        self.unsafe = np.zeros(width, np.bool_)
        self.scratch = Scratch(
            np.zeros(width, TALLY),
            np.empty(width, np.uint32),
            np.empty(width, SORT_KEY),
            np.empty(4 * len(self.stack.rows), np.int32),
            np.empty(width, np.int64),
        )

    def _call(self) -> int:
        problem, task = self.problem, self.task
        closure = Closure(problem.closure == "maximal", self.unsafe) if problem.closure else None
        floor = problem.goal.floor
        return search(task.nodes, task.cursor, self.stack, self.scratch, self.output, floor, problem.rules, closure)

    def _grow(self) -> None:
        state, stack = self.state, self.stack
        columns, rows, cells = (int(state[f"wanted_{name}"]) for name in ("columns", "rows", "cells"))
        used = stack.nodes[state["depth"] - 1] if state["depth"] else blank(NODE)
        self.stack = Nodes(
            stack.nodes,
            self._grown(stack.columns, columns, used["columns"] + used["width"]),
            self._grown(stack.todo, columns, used["columns"] + used["width"]),
            self._grown(stack.rows, rows, used["rows_end"]),
            self._grown(stack.cells, cells, used["cells_end"]),
            self._grown(stack.entries, cells, used["cells_end"]),
        )
        self.scratch = self.scratch._replace(buckets=self._grown(self.scratch.buckets, 4 * len(self.stack.rows), 0))

    def share(self) -> tasks.Task | None:
        """The shallowest node with extensions left, since its subtrees are the largest."""
        depth = int(self.state["depth"])
        if self.task.waiting:
            return self.task
        if self.state["held"] >= 0:
            return None
        for level, node in enumerate(self.stack.nodes[:depth]):
            if node["one_row"] or node["next"] >= node["stop"]:
                continue
            if depth == 1:  # The node is all that the stack holds, and may be a huge root: hand it over.
                task = tasks.Task(self.stack, self.output.path[: node["length"]].copy(), np.array([node["next"]]))
                self.stack = Nodes.empty(len(self.stack.nodes), *FIRST_ROOM)
                self.state["depth"] = 0
                return task
            task = tasks.detach(self.stack, level, self.output.path)
            node["stop"] = node["next"]
            return task
        return None

    def progress(self) -> float:
        if (task := self.task) and task.waiting:
            return float(task.cursor[0] / task.nodes.nodes[0]["stop"])
        root = self.stack.nodes[:1]
        return float(root["next"].sum() / max(root["stop"].sum(), 1)) if self.state["depth"] else 0.0

    def suspend(self) -> list[tasks.Task]:
        """All that is left of the task, as tasks that any process can resume, shallowest first.

        No extension may be held, as one is after a call that found no room.
        """
        depth = int(self.state["depth"])
        if not depth and self.task.nodes.nodes[0]["one_row"]:
            return [self.task]
        return [self.task] * bool(self.task.waiting) + [
            tasks.detach(self.stack, level, self.output.path)
            for level, node in enumerate(self.stack.nodes[:depth])
            if node["one_row"] or node["next"] < node["stop"]
        ]
