"""The Python side of the `auto` search: its roots and its working space."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from skybasket.common.errors import SkybasketError
from skybasket.engine import rarity, roots, tasks
from skybasket.engine.kernels.filling import fill_band, fill_rows, measure_band
from skybasket.engine.kernels.search import search
from skybasket.engine.memory import Budget
from skybasket.engine.native import prepare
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

NARROW, TABLE_COLUMNS = 62, 14  # The most columns that fit the bits of a number, and a table of their subsets.
FIRST_ATTEMPT, PROBE_SLICES = 32, 8  # In time slices: when, and how many it gets for each one so far.


class MergingWorker(StackWorker):
    def plant(self, problem: Problem, threads: int = 1) -> tasks.Task:
        lines = problem.read()
        if (rows := roots.sparse(problem, lines, threads)) is None:
            return roots.whole(lines, problem.constraints, problem.required)
        del lines  # The utility-lists take as much memory again.
        problem.offer_singles()
        problem.goal.catch_up()
        return roots.below_singles(problem, rows)

    def advance(self) -> bool:
        """A search that goes on and on among rare patterns gets an attempt to rule those out."""
        problem, state = self.problem, self.state
        if problem.may_be_narrowed and state["depth"] and state["effort"] >= state["time_slice"]:
            slices, node = next(problem.slices), self.stack.nodes[state["depth"] - 1]
            if slices >= FIRST_ATTEMPT and slices.bit_count() == 1:
                support = int(self.stack.rows["weight"][node["rows"] : node["rows_end"]].sum())
                if rarity.seems_rare(problem, support):
                    rarity.rule_out_rare(problem, partial(self._probe, iter(range(PROBE_SLICES * slices))))
        return super().advance()

    def _probe(self, allowance: Iterator[int], problem: Problem) -> bool:
        helper = MergingWorker(np.zeros(1, np.int64), Budget(self.budget.limit - self.budget.used))
        with suppress(SkybasketError):  # If there is no memory for it, the search goes on without.
            for _ in allowance:
                if helper.task is None:
                    helper.attach(problem, roots.whole(problem.read(), problem.constraints, problem.required))
                if self.problem.stopped[0] or problem.goal.abandoned:
                    break
                if not helper.advance():
                    return True
        return False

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
            np.empty(width, np.int64),
            np.empty(NARROW + 1, np.int64),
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


def load_kernels(closure: bool, mixed: bool, lines: int) -> None:
    bands = (measure_band, fill_band) if lines >= roots.FEWEST_LINES and not mixed else ()
    prepare(fill_rows, search, *bands, given=["closure"] * closure + ["forest"] * mixed)
