"""The Python side of the papers' search, U-Vertical and P-Miner."""

from dataclasses import dataclass, field

import numpy as np

from skybasket.engine.kernels.joins import ELEMENT, JOIN_NODE, LIST, JoinContext, Lists, fill_singles, search_by_joins
from skybasket.engine.native import prepare
from skybasket.engine.problem import Problem
from skybasket.engine.records import Array, Lines, blank
from skybasket.engine.worker import Worker


@dataclass
class JoinTask:
    root: Lists
    transactions: int
    prefix: Array = field(default_factory=lambda: np.empty(0, np.int32))
    cursor: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    @property
    def waiting(self) -> int:
        return max(len(self.root.lists) - int(self.cursor[0]), 0)

    @property
    def unit(self) -> float:
        return 1 / max(len(self.root.lists), 1)


def utility_lists(lines: Lines, order: Array) -> JoinTask:
    """The single items' utility-lists, from lines that follow `order` and then the tid."""
    sizes = np.bincount(lines.items, minlength=len(order))[order]
    root = Lists(
        np.zeros(1, JOIN_NODE),
        np.zeros(len(order), LIST),
        lines.tids.view(np.uint32),
        np.empty(len(lines.tids), ELEMENT),
    )
    root.lists["rank"], root.lists["stop"] = np.arange(len(order)), np.cumsum(sizes)
    root.lists["start"] = root.lists["stop"] - sizes
    root.nodes[0]["width"], root.nodes[0]["need"] = len(order), 1
    transactions = int(lines.tids.max(initial=0)) + 1
    fill_singles(lines, root, np.zeros(transactions, np.int64))
    return JoinTask(root, transactions)


class JoiningWorker(Worker):
    """Runs the papers' search. Threads share the single items, and each searches below its own."""

    stack = Lists(np.zeros(0, JOIN_NODE), np.empty(0, LIST), np.empty(0, np.uint32), np.empty(0, ELEMENT))

    def plant(self, problem: Problem, threads: int = 1) -> JoinTask:
        return utility_lists(problem.read(), problem.order)

    def attach(self, problem: Problem, task: JoinTask) -> None:
        super().attach(problem, task)
        self.places = np.zeros(task.transactions, np.int32)

    def share(self) -> JoinTask | None:
        return self.task if self.task.waiting else None

    def _widen(self, width: int) -> None:
        self.stack = self.stack._replace(nodes=np.zeros(width, JOIN_NODE))

    def _call(self) -> int:
        problem, task = self.problem, self.task
        assert problem.pairs is not None
        context = JoinContext(
            self.stack, self.places, problem.order, problem.pairs, self.output, problem.goal.floor, problem.constraints
        )
        return search_by_joins(context, task.root, task.cursor)

    def _grow(self) -> None:
        state, stack = self.state, self.stack
        used = stack.nodes[state["depth"] - 1] if state["depth"] else blank(JOIN_NODE)
        self.stack = Lists(
            stack.nodes,
            self._grown(stack.lists, int(state["wanted_columns"]), used["lists"] + used["width"]),
            self._grown(stack.tids, int(state["wanted_cells"]), used["elements_end"]),
            self._grown(stack.elements, int(state["wanted_cells"]), used["elements_end"]),
        )


def load_kernels() -> None:
    prepare(fill_singles, search_by_joins)
