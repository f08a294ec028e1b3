"""The Python side of the `auto` search: its stack, and the ways to hand part of it to others."""

from __future__ import annotations

import numpy as np

from skybasket.engine import roots, tasks
from skybasket.engine.kernels.search import search
from skybasket.engine.memory import Budget
from skybasket.engine.problem import Problem
from skybasket.engine.records import (
    DEALT,
    NODE,
    PLACING,
    SORT_KEY,
    TALLY,
    Array,
    Closure,
    Context,
    Nodes,
    Scratch,
    blank,
)
from skybasket.engine.worker import Worker

FIRST_ROOM = (1024, 1024, 8192)  # A new stack's columns, rows and cells.


class MergingWorker(Worker):
    def __init__(self, hungry: Array, budget: Budget) -> None:
        super().__init__(hungry, budget)
        self.stack = Nodes.empty(0, *FIRST_ROOM)

    def plant(self, problem: Problem, threads: int = 1) -> tasks.Task:
        assert problem.lines is not None
        lines = problem.lines()
        if (task := roots.sparse(problem, lines, threads)) is None:
            return roots.whole(lines, problem.constraints, problem.required)
        problem.offer_singles()
        problem.goal.catch_up()
        return task

    def attach(self, problem: Problem, task: tasks.Task) -> None:
        super().attach(problem, task)
        self.forest = None if problem.forest is None else problem.forest.copy()  # Kernels keep a row's gains in it.

    def _widen(self, width: int) -> None:
        self.stack = self.stack._replace(nodes=np.zeros(width, NODE))
        self.unsafe = np.zeros(width, np.bool_)
        self.scratch = Scratch(
            np.zeros(width, TALLY),
            np.empty(width, PLACING),
            np.empty(width, np.uint32),
            np.empty(width, SORT_KEY),
            np.empty(4 * len(self.stack.rows), np.int32),
            np.empty(width, np.int64),
            np.empty(0, DEALT),
        )

    def _call(self) -> int:
        problem, task = self.problem, self.task
        closure = Closure(problem.closure == "maximal", self.unsafe) if problem.closure else None
        scratch = self.scratch._replace(dealt=self.stack.entries.view(DEALT))
        context = Context(self.stack, scratch, self.output, problem.goal.floor, problem.constraints)
        return search(context, task.nodes, task.cursor, closure, self.forest)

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
        if self.state["in_hand"] >= 0:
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
