"""A worker that searches depth first on a stack of nodes, and the ways to hand part of that to others."""

import numpy as np

from skybasket.engine import tasks
from skybasket.engine.memory import Budget
from skybasket.engine.records import NODE, Array, Nodes, blank
from skybasket.engine.worker import Worker

FIRST_ROOM = (1024, 1024, 8192)  # A new stack's columns, rows and cells.


class StackWorker(Worker):
    def __init__(self, hungry: Array, budget: Budget) -> None:
        super().__init__(hungry, budget)
        self.stack = Nodes.empty(0, *FIRST_ROOM)

    def _widen(self, width: int) -> None:
        self.stack = self.stack._replace(nodes=np.zeros(width, NODE))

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

    def share(self) -> tasks.Task | None:
        """The shallowest node with extensions left, since its subtrees are the largest."""
        depth = int(self.state["depth"])
        if self.task.waiting:
            return self.task
        if self.state["in_hand"] >= 0:
            return None
        share = self.task.unit
        for level, node in enumerate(self.stack.nodes[:depth]):
            if node["one_row"] or node["next"] >= node["stop"]:
                share /= tasks.extensions_of(node)
                continue
            if depth == 1:  # The node is all that the stack holds, and may be a huge root: hand it over.
                task = tasks.Task(self.stack, self.output.path[: node["length"]].copy(), np.array([node["next"]]))
                self.stack = Nodes.empty(len(self.stack.nodes), *FIRST_ROOM)
                self.state["depth"] = 0
            else:
                task = tasks.detach(self.stack, level, self.output.path)
                node["next"] = node["stop"]
            task.share = share
            return task
        return None

    def share_in_hand(self, task: tasks.Task) -> float:
        unit, left = task.unit, 0.0
        for node in self.stack.nodes[: min(self.state["depth"], 50)]:
            unit /= tasks.extensions_of(node)
            left += 0 if node["one_row"] else unit * max(int(node["stop"] - node["next"]), 0)
        return left + unit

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
