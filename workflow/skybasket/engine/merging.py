"""The Python side of the `auto` search: its roots and its working space."""

from __future__ import annotations

import numpy as np

from skybasket.engine import roots, tasks
from skybasket.engine.kernels.filling import fill_rows
from skybasket.engine.kernels.search import search
from skybasket.engine.native.jit import prepare
from skybasket.engine.problem import Problem
from skybasket.engine.records import (
    DEALT,
    FATE,
    POINT,
    SORT_KEY,
    TALLY,
    Closure,
    Context,
    Scratch,
    aligned_zeros,
)
from skybasket.engine.stacks import StackWorker

TABLE_COLUMNS = 14


class MergingWorker(StackWorker):
    @staticmethod
    def load_kernels(closure: bool = False, mixed: bool = False) -> None:
        prepare(fill_rows, search, given=["closure"] * closure + ["forest"] * mixed)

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
        super()._widen(width)
        self.unsafe = np.zeros(width, np.bool_)
        self.scratch = Scratch(
            aligned_zeros(width, TALLY),
            np.zeros(width, FATE),
            np.empty(width, np.uint32),
            np.empty(width, SORT_KEY),
            np.empty(4 * len(self.stack.rows), np.int32),
            np.empty(width + 1, np.int64),
            np.zeros(1 << min(width, TABLE_COLUMNS), POINT),
            np.empty(0, DEALT),
        )

    def _call(self) -> int:
        problem, task = self.problem, self.task
        scratch = self.scratch._replace(dealt=self.stack.entries.view(DEALT))
        context = Context(self.stack, scratch, self.output, problem.goal.floor, problem.constraints)
        closure = Closure(problem.closure == "maximal", self.unsafe) if problem.closure else None
        return search(context, task.nodes, task.cursor, closure, self.forest)

    def _grow(self) -> None:
        super()._grow()
        self.scratch = self.scratch._replace(buckets=self._grown(self.scratch.buckets, 4 * len(self.stack.rows), 0))
