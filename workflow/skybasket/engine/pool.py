"""The local executor: threads take whole problems while there are any, then share what is under way."""

import threading
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from skybasket.common.progress import Report
from skybasket.engine.memory import Budget
from skybasket.engine.problem import Problem
from skybasket.engine.worker import Worker


class Pool:
    def __init__(self, kind: type[Worker], threads: int, budget: Budget) -> None:
        self.hungry, self.stopped = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self.workers = [kind(self.hungry, budget) for _ in range(threads)]
        self.fresh: deque[Problem] = deque()
        self.shared: list[tuple[Problem, Any]] = []
        self.holders: Counter[int] = Counter()  # By problem: the threads on it, plus its shared tasks.
        self.unfinished = 0
        self.error: BaseException | None = None
        self.changed = threading.Condition()
        self.ended = threading.Event()

    def run(self, problems: Sequence[Problem], report: Report) -> Counter[str]:
        """Solve the problems and return the search counters. The calling thread only waits and reports,
        so it sees Ctrl-C at once."""
        self.fresh.extend(sorted(problems, key=lambda problem: problem.is_small))
        self.unfinished = len(problems)
        threads = [threading.Thread(target=self._work, args=(worker,)) for worker in self.workers]
        try:
            for thread in threads:
                thread.start()
            while problems and not self.ended.wait(0.1):
                report(self._share_done(len(problems)), sum(int(worker.state["nodes"]) for worker in self.workers))
        finally:
            self._stop()
        for thread in threads:  # After Ctrl-C nothing waits: each thread ends with its time slice.
            thread.join()
        if self.error is not None:
            raise self.error
        return sum((worker.counters() for worker in self.workers), Counter())

    def _share_done(self, problems: int) -> float:
        held = [(worker, task) for worker in self.workers if (task := worker.task) is not None]
        tasks = {id(task): task for _, task in [*self.shared, *held]}
        left = sum(task.waiting * task.unit for task in tasks.values()) + sum(w.share_in_hand(t) for w, t in held)
        idle = self.unfinished - len({id(worker.problem) for worker, _ in held})
        return max(1 - (left + idle) / problems, 0)

    def _stop(self, error: BaseException | None = None) -> None:
        with self.changed:
            self.error = self.error or error
            self.stopped[0] = 1
            self.changed.notify_all()
        self.ended.set()

    def _work(self, worker: Worker) -> None:
        try:
            while job := self._next_job(worker is self.workers[0]):
                problem, task = job
                if task is None:
                    threads = max(len(self.workers) // max(self.unfinished, 1), 1)
                    problem.begin(self.stopped, threads)
                    task = worker.plant(problem, threads)
                worker.attach(problem, task)
                del job, task  # A root is large, and only the worker lets go of it in time.
                self._search(worker, problem)
                self._leave(problem)
        except BaseException as error:
            self._stop(error)

    def _search(self, worker: Worker, problem: Problem) -> None:
        while not (self.stopped[0] or problem.goal.abandoned) and worker.advance():
            if self.hungry[0] and (task := worker.share()) is not None:
                with self.changed:
                    self.shared.append((problem, task))
                    self.holders[id(problem)] += 1
                    self.hungry[0] = 0
                    self.changed.notify_all()
        worker.task = None

    def _next_job(self, takes_small: bool) -> tuple[Problem, Any] | None:
        """A shared task that has extensions left, else a new problem, without a task.

        A small problem is nearly all Python, in which threads would only get in each other's way.
        """
        while True:
            with self.changed:
                if self.stopped[0]:
                    return None
                if self.shared:
                    problem, task = self.shared[-1]
                    if task.waiting and not problem.goal.abandoned:
                        self.holders[id(problem)] += 1
                        return problem, task
                    self.shared.pop()
                elif self.fresh and (takes_small or not self.fresh[0].is_small):
                    problem = self.fresh.popleft()
                    self.holders[id(problem)] += 1
                    return problem, None
                else:
                    self.hungry[0] = 1
                    self.changed.wait()
                    continue
            self._leave(problem)

    def _leave(self, problem: Problem) -> None:
        """Let go of a problem. The last thread to do so finishes it."""
        with self.changed:
            self.holders[id(problem)] -= 1
            if self.holders[id(problem)] or self.stopped[0]:
                return
        again = problem.finish(self.stopped)
        with self.changed:
            if again:
                self.fresh.appendleft(problem)  # It holds memory until it is done.
                self.changed.notify_all()
            else:
                self.unfinished -= 1
                if not self.unfinished:
                    self._stop()
